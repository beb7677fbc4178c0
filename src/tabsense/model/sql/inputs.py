"""A table's cells, in SQL, as the values that a model reads: doubles and level codes, NULL for a blank."""

import re
import sys
import unicodedata
from collections import defaultdict
from collections.abc import Collection

from tabsense.model.parts import Model
from tabsense.model.sql.engines import Engine
from tabsense.rules.syntax import InSet, Missing, Ref, walk
from tabsense.table.cells import SECONDS_A_DAY
from tabsense.table.columns import BLANK, UNSEEN, Column, composed_key
from tabsense.table.levels import level_code
from tabsense.table.parsing.ambiguity import BLANK_MARKERS

# SQL's TRIM takes only the space unless it is told otherwise; Python's takes these too.
_NO_BREAK_SPACE = "\xa0"
_SPACES = " \t\n\r\u202f\u3000"
_TRUTH_WORDS = ("no", "yes", "n", "y", "f", "t", "0", "1", "0.0", "1.0")
_NOT_FINITE = ("nan", "inf", "-inf", "infinity", "-infinity")
_WHOLE_NUMBER = re.compile(r"-?\d+(\.0)?")


def columns_read(model: Model) -> dict[str, list[int]]:
    """The columns that a rule or a tree reads, each with the codes of the levels that they name."""
    columns = model.columns_by_name
    codes: dict[str, set[int]] = defaultdict(set)
    for node in (node for card in model.scorecards for term in card.terms for node in walk(term.condition)):
        if isinstance(node, Ref | InSet | Missing):
            codes[node.column].update(columns[node.column].codes_of(getattr(node, "levels", ())))
    for tree in model.trees:
        for index, position in enumerate(tree.column):
            if position >= 0:
                codes[model.columns[position].name].update(tree.left_levels.get(index, ()))
    return {name: sorted(codes[name]) for name in columns if name in codes}


def read_cell(cell: str, column: Column, codes: Collection[int], engine: Engine) -> str:
    """The first step: a double, or text that ``read_value`` can look up."""
    if column.kind == "date":
        return f"{engine.seconds.format(cell)} / {engine.double(SECONDS_A_DAY)}"
    if column.kind == "number":
        number = engine.translate("CAST({} AS DOUBLE)", cell)
        if engine.dialect == "sqlite":  # any column may hold text, and the cast makes zero of a word
            return f"CASE WHEN CAST({cell} AS NUMERIC) = {cell} THEN {number} END"
        return number
    text = engine.translate("COALESCE(CAST({} AS TEXT), '')", cell)
    # Most cells are spelt as at fit, and tidying one costs more than all the rest of its scoring.
    usual = ", ".join(engine.text(spelling) for spelling in ["", *(column.levels[code] for code in codes)])
    spaced = f"REPLACE({text}, {engine.invisible(_NO_BREAK_SPACE)}, ' ')"
    tidied = engine.translate("LOWER(TRIM({}, {}))", spaced, engine.invisible(_SPACES))
    return f"CASE WHEN {text} IN ({usual}) THEN {text} ELSE {tidied} END"


def read_value(cell: str, column: Column, codes: Collection[int], engine: Engine) -> str:
    """The second step. Levels outside ``codes`` score as unseen ones do, so they need no place here."""
    if not column.has_levels:  # in every engine, NaN fails this test
        return f"CASE WHEN ABS({cell}) <= {engine.number(sys.float_info.max)} THEN {cell} END"
    choices = {engine.text(column.levels[code]): code for code in codes}
    for spelling, code in _other_spellings(column, codes).items():
        # Engines differ in which letters they can put in lower case, so each lowers both sides itself.
        key = engine.text(spelling.lower()) if spelling.isascii() else f"LOWER({engine.text(spelling)})"
        choices.setdefault(key, code)
    cases = " ".join(f"WHEN {key} THEN {'NULL' if code == BLANK else code}" for key, code in choices.items())
    return f"CASE {cell} {cases} ELSE {UNSEEN} END"


def _other_spellings(column: Column, codes: Collection[int]) -> dict[str, int]:
    """Ways in which a warehouse may spell a blank or those levels, each with its code in Python."""
    candidates = ["", *(spelling for code in codes for spelling in _variants(column.levels[code]))]
    if column.kind == "boolean":
        candidates += [*_TRUTH_WORDS, *sorted(BLANK_MARKERS)]
    found = {spelling: level_code(spelling, column) for spelling in candidates}
    if all(map(_WHOLE_NUMBER.fullmatch, column.levels)):  # the column may be one of floats
        found |= dict.fromkeys(_NOT_FINITE, BLANK)
    return {spelling: code for spelling, code in found.items() if code == BLANK or code in codes}


def _variants(level: str) -> list[str]:
    if _WHOLE_NUMBER.fullmatch(level):
        return [level.removesuffix(".0") + decimals for decimals in ("", ".0", ".00")]
    bases = (level.replace(_NO_BREAK_SPACE, " "), composed_key(level))
    spellings = [
        spelling
        for base in bases
        for spelling in (base, base.lower(), base.upper(), base.title(), base.capitalize())
    ]
    return [*spellings, *(unicodedata.normalize("NFD", spelling) for spelling in spellings)]
