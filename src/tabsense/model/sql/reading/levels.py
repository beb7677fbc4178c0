"""A category's or boolean's cell as its level's code, or NULL for a blank."""

from collections.abc import Collection

from tabsense.model.sql.engines import Engine
from tabsense.model.sql.reading.cell import DIGITS, Cell
from tabsense.model.sql.reading.spellings import (
    WHOLE_NUMBER,
    has_guessed_dates,
    written_spellings,
)
from tabsense.model.sql.search import MOST_CASES, TextIndex
from tabsense.table.columns import BLANK, UNSEEN
from tabsense.table.typed_levels import typed_spellings

_MOST_NESTED = 12  # SQLite parses about 25 functions within each other
_NOT_FINITE = "'nan', 'inf', '-inf', 'infinity', '-infinity'"
_UNMATCHABLE = ("%e+%", "%e-%", "%:%+%", "%:%-%")  # numbers that have lost digits, and times with a zone


def read_level(cell: Cell, codes: Collection[int]) -> str:
    """Levels outside ``codes`` score as unseen ones do, so they need no place in the query."""
    column, engine = cell.column, cell.engine
    wholes = [found for found in map(WHOLE_NUMBER.fullmatch, column.levels) if found]
    has_decimals = any(whole[2] for whole in wholes)
    by_key = written_spellings(column, codes, has_decimals)

    text = f"COALESCE({cell.text}, '')"
    if capitals := _capitals(by_key, engine):
        key = _in_lower_case(cell, text, capitals)
    elif len(codes) <= MOST_CASES:
        # Most cells are spelt as at fit, and tidying one costs more than all the rest of its scoring.
        usual = {"": BLANK} | {column.levels[code]: code for code in codes}
        is_usual = f"{text} IN ({', '.join(map(engine.text, usual))})"
        key = cell.read("text", f"CASE WHEN {is_usual} THEN {text} ELSE {cell.tidied(text)} END")
        by_key = usual | by_key
    else:
        key = cell.read("text", cell.tidied(text))
    if wholes and not has_decimals:
        is_padded = f"{cell.trim_start(key, f'-{DIGITS}')} IN ('.0', '.00', '.000') AND {key} NOT LIKE '.%'"
        key = cell.let("whole", f"CASE WHEN {is_padded} THEN {cell.before(key, '.')} ELSE {key} END")

    refusal = ""
    if column.kind != "boolean" and ((printed := typed_spellings(column)) or has_guessed_dates(column)):
        key, by_printed_key, refusal = _typed_keys(cell, key, printed, set(codes))
        by_key |= by_printed_key
    found = _look_up(cell, key, by_key)
    return cell.let("x", f"CASE {refusal} ELSE {found} END" if refusal else found)


def _capitals(keys: Collection[str], engine: Engine) -> list[str]:
    """The capitals of these keys' letters that the engine's LOWER may not lower as Python does."""
    letters = "".join(keys)
    capitals = ["İ"] if "İ".lower() in letters else []
    if engine.may_lower_only_ascii:
        uppers = {letter.upper() for letter in set(letters)}
        capitals += sorted(upper for upper in uppers if len(upper) == 1 and upper.isupper() and upper > "~")
    return capitals


def _in_lower_case(cell: Cell, text: str, capitals: list[str]) -> str:
    text = cell.read("text", text)
    for start in range(0, len(capitals), _MOST_NESTED):
        lowers = {capital: capital.lower() for capital in capitals[start : start + _MOST_NESTED]}
        text = cell.let(f"lowered{start}_", cell.replaced(text, lowers))
    return cell.let("tidied", cell.tidied(text))


def _typed_keys(
    cell: Cell, key: str, printed: dict[str, list[int]], codes: set[int]
) -> tuple[str, dict[str, int], str]:
    """A key for typed cells too, the codes of such keys, and a WHEN that stops at those with no one level."""
    known, engine = cell.column.code_by_key, cell.engine
    # A stored 1234 is the level 01234, but the text 1234 is not. Tidied text never starts with a space.
    mark = "" if all([known.get(spelling)] == some for spelling, some in printed.items()) else " "
    is_typed = cell.peek("typed", cell.is_typed)
    trimmed = cell.trim_end(cell.trim_end(key, "0"), ".")
    shortest = f"CASE WHEN {key} LIKE '%.%' AND {key} NOT LIKE '%e%' THEN {trimmed} ELSE {key} END"
    key = cell.let(
        "key",
        f"CASE WHEN NOT ({is_typed}) THEN {key} WHEN {key} IN ('', {_NOT_FINITE}) THEN '' "
        f"ELSE '{mark}' || REPLACE({shortest}, ' 00:00:00', '') END",
    )
    wanted = {mark + spelling: some for spelling, some in printed.items() if not codes.isdisjoint(some)}
    patterns = [*_UNMATCHABLE, *(["%-__-__%"] if has_guessed_dates(cell.column) else [])]
    doubts = [f"{key} LIKE '{pattern}'" for pattern in patterns]
    if merged := [engine.text(spelling) for spelling, some in wanted.items() if len(some) > 1]:
        doubts.append(f"{key} IN ({', '.join(merged)})")
    failure = cell.failure(key, "is not stored as text, and so could be several levels. Give it as text.")
    refusal = f"WHEN {is_typed} AND ({' OR '.join(doubts)}) THEN {engine.integer(failure)}"
    return key, {spelling: some[0] for spelling, some in wanted.items()}, refusal


def _look_up(cell: Cell, key: str, by_key: dict[str, int]) -> str:
    engine = cell.engine
    if len(by_key) <= 2 * MOST_CASES:
        cases = (
            f"WHEN {engine.text(text)} THEN {'NULL' if code == BLANK else code}"
            for text, code in by_key.items()
        )
        return f"CASE {key} {' '.join(cases)} ELSE {UNSEEN} END"
    index = TextIndex(by_key, engine)
    found = index.code(cell.let("page", index.page(key)), key)
    return f"NULLIF(COALESCE({found}, {UNSEEN}), {BLANK})"
