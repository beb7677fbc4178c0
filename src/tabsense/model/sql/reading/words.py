"""A cell of text as its words in lower case, with one space before and after each.

This follows ``table.text.words``. Engines disagree on which characters are letters and on how to lower them,
so the query spells out both.
"""

from collections.abc import Collection

from tabsense.model.sql.reading.cell import DIGITS, LETTERS, Cell
from tabsense.table.text.words import JOINING, STANDING_ALONE, character_class, lower_cases, search_text

# Every match of the pattern {1} in {0} becomes {2}, in which the second text stands for the first group.
_REPLACING = {
    "duckdb": ("REGEXP_REPLACE({0}, {1}, {2}, 'g')", "\\1"),
    "postgres": ("REGEXP_REPLACE({0}, {1}, {2}, 'g')", "\\1"),
    "spark": ("REGEXP_REPLACE({0}, {1}, {2})", "$1"),
    "bigquery": ("REGEXP_REPLACE({0}, {1}, {2})", "\\1"),
    "snowflake": ("REGEXP_REPLACE({0}, {1}, {2})", "\\1"),
}


def read_words(cell: Cell, phrases: Collection[str]) -> str:
    """Only the letters of ``phrases`` are lowered, since no other letter can be part of a match."""
    engine = cell.engine
    wanted = set("".join(map(search_text, phrases)))
    lowers = {chr(code): chr(lower) for code, lower in lower_cases().items() if chr(lower) in wanted}
    text = engine.in_code_order.format(f"COALESCE({cell.text}, '')")
    if engine.dialect == "sqlite":
        return cell.read("words", _by_recursion(text, lowers))
    if lowers:
        text = f"TRANSLATE({text}, {engine.text(''.join(lowers))}, {engine.text(''.join(lowers.values()))})"
    replace, group = _REPLACING[engine.dialect]
    alone, joining = character_class(STANDING_ALONE), character_class(JOINING)
    text = replace.format(text, engine.text(f"([{alone}])"), engine.text(f" {group} "))
    return cell.read(
        "words", replace.format(f"' ' || {text} || ' '", engine.text(f"[^{joining}{alone}]+"), "' '")
    )


def _by_recursion(text: str, lowers: dict[str, str]) -> str:
    """SQLite has no regular expressions. Each round takes a run of plain letters and the character after."""
    rest = f"LTRIM(todo, '{LETTERS}{DIGITS}')"
    letter = f"SUBSTR({rest}, 1, 1)"
    capitals = " ".join(f"WHEN '{upper}' THEN '{lower}'" for upper, lower in lowers.items() if upper > "~")
    spaced = (
        f"CASE WHEN {letter} <= '~' THEN ' ' "
        f"WHEN {letter} GLOB '[{character_class(JOINING)}]' "
        f"THEN {f'CASE {letter} {capitals} ELSE {letter} END' if capitals else letter} "
        f"WHEN {letter} GLOB '[{character_class(STANDING_ALONE)}]' THEN ' ' || {letter} || ' ' ELSE ' ' END"
    )
    plain = f"SUBSTR(todo, 1, LENGTH(todo) - LENGTH({rest}))"
    # No "!" is left in the text, so it can mark the spaces while runs of them are squeezed into one.
    squeezed = "REPLACE(REPLACE(REPLACE(done || ' ', ' ', ' !'), '! ', ''), '!', '')"
    return (
        f"(WITH RECURSIVE _split(todo, done) AS (SELECT LOWER({text}), ' ' UNION ALL "
        f"SELECT SUBSTR({rest}, 2), done || {plain} || {spaced} FROM _split WHERE todo <> '') "
        f"SELECT {squeezed} FROM _split WHERE todo = '')"
    )
