"""Codes that look like numbers, and would merge or lose their spelling if they were read as such."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tabsense.table.cells import LONG_NUMBER, Numbers, Text, as_text
from tabsense.table.columns import MOST_GRADES
from tabsense.table.names import mentions, says_code, says_key, says_measure

_PADDED = re.compile(r"\+?0\d+")
_LONG = re.compile(r"-?\d{16,}")
_ENDS_IN_ZERO = r"\d+\.\d+0"
_CLAUSE = re.compile(r"(\d+)\.(\d+)")
_NO_CLAUSE = r"\.(0\d|\d{3})"  # the part after the point is no count, as in 4.05
_CLAUSE_NAMES = "version|release|section|clause|paragraph|chapter|article|diagnosis|diag"
_N_GLANCED_AT = 1_000


def are_codes(name: str, text: Text) -> bool:
    """Whether cells such as 01234, 4.10 or 9100000000000000001 are names of things."""
    if says_measure(name):
        return False
    strings = text.array.dictionary if pa.types.is_dictionary(text.array.type) else text.array
    is_named = says_code(name) or mentions(name, _CLAUSE_NAMES)
    signs = [_PADDED.pattern, _LONG.pattern]
    if is_named or not _has(strings[:_N_GLANCED_AT], _NO_CLAUSE):
        signs.append(_ENDS_IN_ZERO)
    if not _has(strings, rf"^\s*({'|'.join(signs)})\s*$"):  # one pass settles a clean column
        return False
    counts = _counts(text)
    return _are_long_codes(counts) or _are_padded_codes(name, counts) or _are_clauses(counts, is_named)


def are_long_codes(name: str, numbers: Numbers) -> bool:
    """The same question for whole numbers that a frame or a file holds as such."""
    is_long = numbers.exact is not None and (np.abs(numbers.values) >= LONG_NUMBER).any()
    return bool(is_long) and are_codes(name, as_text(numbers))


def _has(strings: pa.Array, pattern: str) -> bool:
    return bool(pc.any(pc.match_substring_regex(strings, pattern)).as_py())


def _counts(text: Text) -> dict[str, int]:
    """Rows by spelling, of the cells with a digit."""
    pairs = zip(text.spellings, text.counts.tolist(), strict=True)
    return {cell.strip(): count for cell, count in pairs if count and re.search(r"\d", cell)}


def _are_long_codes(counts: dict[str, int]) -> bool:
    """A few huge values are the tail of an amount, unless a float cannot tell them apart."""
    long = list(filter(_LONG.fullmatch, counts))
    return 2 * len(long) > len(counts) or len(set(map(float, long))) < len(long)


def _are_padded_codes(name: str, counts: dict[str, int]) -> bool:
    """Codes are padded to one width. Amounts have many widths, and padding is the exception."""
    padded = set(filter(_PADDED.fullmatch, counts))
    if not padded:
        return False
    if says_code(name) or says_key(name) or len(counts) <= MOST_GRADES:
        return True
    padded_widths = set(map(len, padded))
    widths = {len(cell) for cell in counts if cell not in padded}
    n_other_width = sum(count for cell, count in counts.items() if len(cell) not in padded_widths)
    has_adjacent_widths = any(width + 1 in widths for width in widths)  # unlike ZIP beside ZIP+4
    return not (has_adjacent_widths and n_other_width > sum(counts[cell] for cell in padded))


def _are_clauses(counts: dict[str, int], is_named: bool) -> bool:
    """4.10 is the clause after 4.9 if the parts after the point count up, and a price if they are cents."""
    clauses = [found for found in map(_CLAUSE.fullmatch, counts) if found]
    minors = {clause[2] for clause in clauses}
    if is_named:
        return len(set(map(len, minors))) > 1 and any(re.fullmatch(_ENDS_IN_ZERO, cell) for cell in counts)
    if any(re.match(_NO_CLAUSE, f".{minor}") for minor in minors):
        return False
    would_merge = len({float(clause[0]) for clause in clauses}) < len(clauses)
    return would_merge and max(map(int, minors)) <= max(20, 2 * len(minors))
