"""The text that a level may have in a table: as people write it, and as an engine prints it once typed."""

import datetime as dt
import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection
from contextlib import suppress
from decimal import Decimal

from tabsense.model.sql.reading.cell import NO_BREAK_SPACE
from tabsense.table.columns import BLANK, Column, level_key
from tabsense.table.levels import BOOLEAN_LEVELS, TRUTH_WORDS, level_code
from tabsense.table.parsing.ambiguity import BLANK_MARKERS

WHOLE_NUMBER = re.compile(r"(-?\d+)(\.0+)?")
_NUMBER = re.compile(r"[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:e[-+]?[0-9]{1,2})?")
_IN_OTHER_BASE = re.compile(r"0x[0-9a-f]+|0b[01]+")
_TIME = re.compile(r"\d\d?:\d\d[:.\d]*")
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d(?:[t ][:.\d]+)?")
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


def typed_spellings(column: Column) -> dict[str, list[int]]:
    """The levels that an engine may load as booleans, numbers, times or dates, by how it then prints them."""
    found = defaultdict(list)
    for key, code in column.code_by_key.items():
        if (printed := _printed(key)) is not None:
            found[printed].append(code)
    words = column.code_by_key.keys() - BLANK_MARKERS
    is_boolean = words <= TRUTH_WORDS.keys()
    for word in sorted(words & TRUTH_WORDS.keys()):
        code, truth = column.code_by_key[word], TRUTH_WORDS[word]
        if is_boolean or (word.isalpha() and len(word) > 1):  # beside M, F is no boolean
            found[str(truth).lower()].append(code)
        if is_boolean and word.isalpha():  # SQLite's booleans are 0 and 1
            found[str(int(truth))].append(code)
    return dict(found)


def has_guessed_dates(column: Column) -> bool:
    """Whether an engine may take levels such as 1.2.10 for dates, in an order of its own choosing."""
    return any(_LIKE_A_DATE.fullmatch(key) and not _ISO_DATE.fullmatch(key) for key in column.code_by_key)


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


def _printed(key: str) -> str | None:
    """Without zeros at the end of a fraction, and without the time at midnight."""
    if _NUMBER.fullmatch(key):
        return _without_zeros(format(Decimal(key), "f"))
    if _IN_OTHER_BASE.fullmatch(key):
        return str(int(key, 0))
    with suppress(ValueError):
        if _TIME.fullmatch(key):
            return _without_zeros(dt.time.fromisoformat(key if key[2] == ":" else f"0{key}").isoformat())
        if _ISO_DATE.fullmatch(key):
            return _without_zeros(dt.datetime.fromisoformat(key).isoformat(" ")).removesuffix(" 00:00:00")
    return None


def _without_zeros(text: str) -> str:
    return text.rstrip("0").rstrip(".") if "." in text else text
