"""The text that a level may have in a table, as people write it."""

import re
import unicodedata
from collections.abc import Collection

from tabsense.model.sql.reading.cell import NO_BREAK_SPACE
from tabsense.table.blanks import BLANK_MARKERS
from tabsense.table.columns import BLANK, Column, level_key
from tabsense.table.levels import BOOLEAN_LEVELS, TRUTH_WORDS, level_code
from tabsense.table.typed_levels import ISO_DATE

WHOLE_NUMBER = re.compile(r"(-?\d+)(\.0+)?")
_LIKE_A_DATE = re.compile(r"\d+[-/. ]\d+[-/. ]\d+.*")


def written_spellings(column: Column, codes: Collection[int], with_decimals: bool) -> dict[str, int]:
    """Tidied text for those levels and for a blank, each with the code that Python gives it."""
    found = {"": BLANK} | {level_key(column.levels[code]): code for code in codes}
    variants = [variant for code in codes for variant in _variants(column.levels[code], with_decimals)]
    variants += BOOLEAN_LEVELS
    if column.kind == "boolean":
        variants += [*TRUTH_WORDS, *sorted(BLANK_MARKERS)]
    wanted = {BLANK, *codes}
    for variant in variants:
        if (code := level_code(variant, column)) in wanted:
            for lowered in _lowered(variant):
                found.setdefault(lowered, code)
    return found


def has_guessed_dates(column: Column) -> bool:
    """Whether an engine may take levels such as 1.2.10 for dates, in an order of its own choosing."""
    return any(_LIKE_A_DATE.fullmatch(key) and not ISO_DATE.fullmatch(key) for key in column.code_by_key)


def _variants(level: str, with_decimals: bool) -> list[str]:
    if whole := WHOLE_NUMBER.fullmatch(level):
        return [whole[1] + decimals for decimals in ("", ".0", ".00")] if with_decimals else []
    if level.isascii():
        return []
    spellings = [
        spelling
        for base in (level.replace(NO_BREAK_SPACE, " "), level_key(level))
        for spelling in (base, base.lower(), base.upper(), base.title(), base.capitalize())
    ]
    return [*spellings, *(unicodedata.normalize("NFD", spelling) for spelling in spellings)]


def _lowered(text: str) -> tuple[str, ...]:
    """An engine lowers by the word or by the letter, which differ at a final sigma."""
    return text.lower(), "".join(map(str.lower, text))
