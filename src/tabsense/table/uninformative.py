"""Columns and levels that say nothing about a new row, and why."""

import re
from collections import Counter
from collections.abc import Collection, Mapping

import numpy as np
from numpy.typing import NDArray

from tabsense.table.names import is_record_noun, says_key, says_measure, says_personal

EMPTY, CONSTANT, IDENTIFIER = "empty", "constant", "identifier"
EARLIER_SCORE = "earlier score"

_PREDICTION = re.compile(r"(previous_)*prediction")
_SCORE_NAME = re.compile(r"(previous_)*(prediction(_low|_high)?|p_.+|reason_\d+)", re.DOTALL)
_ARRAY_COLUMN = re.compile(r"x?\d+")
_EMAIL = re.compile(r"\S+@\S+\.\w+")
_SOME_ROWS = 10  # below this, it is no surprise that every value differs
_FEW_ROWS = 20  # below this, it is no surprise that most values differ, or that none does
_SENTENCE_WORDS = 5
_COMMON_ROWS, _COMMON_SHARE = 5, 0.01  # a common level reaches both
# Measured whole numbers would repeat about n²/(2 x range) times. Keys never do.
_TELLING_REPEATS = 20
_FIRST_YEAR, _LAST_YEAR = 1700, 2100
_LONGEST_SERIES = 200  # a longer run of consecutive numbers is a counter, wherever it starts


def earlier_scores(names: Collection[str]) -> list[str]:
    """The columns that `predict` added. They were computed from the labels, and new rows lack them."""
    return list(filter(_SCORE_NAME.fullmatch, names)) if any(map(_PREDICTION.fullmatch, names)) else []


def reason_against_values(name: str, values: NDArray[np.float64], *, is_quantity: bool) -> str | None:
    """``is_quantity`` says that the values are dates or have a unit, and so are no keys."""
    filled = values[~np.isnan(values)]
    if not len(filled):
        return EMPTY
    if filled.min() == filled.max():
        return CONSTANT if len(filled) == len(values) >= _FEW_ROWS else None
    if is_quantity or (filled != np.floor(filled)).any() or says_measure(name):
        return None
    distinct = np.unique(filled)
    if _is_named_key(name, len(distinct), len(filled)):
        return IDENTIFIER
    return IDENTIFIER if len(distinct) == len(filled) and _is_counter(name, distinct) else None


def reason_against_levels(name: str, counts: Mapping[str, int], n_rows: int) -> str | None:
    """``counts`` has the most frequent level first."""
    n_filled = sum(counts.values())
    if len(counts) <= 1:
        return EMPTY if not counts else CONSTANT if n_filled == n_rows >= _FEW_ROWS else None
    singles = [level for level, count in counts.items() if count == 1]
    single_share = len(singles) / n_filled
    is_telling = n_filled >= (_SOME_ROWS if single_share == 1 else _FEW_ROWS)
    n_words = sum(level.count(" ") + 1 for level in singles)
    if is_telling and single_share > 0.5 and n_words >= _SENTENCE_WORDS * len(singles):
        return IDENTIFIER  # long cells that are no text, such as street addresses
    if next(iter(counts.values())) >= max(_COMMON_ROWS, _COMMON_SHARE * n_filled):
        return None
    rarely_repeats = is_telling and single_share > (0.5 if _is_personal(name, singles) else 0.8)
    return IDENTIFIER if rarely_repeats or _is_named_key(name, len(counts), n_filled) else None


def useful_levels(name: str, counts: Mapping[str, int]) -> list[str]:
    """All levels, or without the singletons if those are personal or unlikely to come again."""
    singles = [level for level, count in counts.items() if count == 1]
    if len(singles) < _FEW_ROWS or len(singles) == len(counts):
        return list(counts)
    # Good-Turing: how often each singleton can be expected in as many new rows.
    n_returns = 2 * Counter(counts.values())[2] / len(singles)
    if n_returns >= 0.25 and not _is_personal(name, singles):
        return list(counts)
    return [level for level, count in counts.items() if count > 1]


def _is_personal(name: str, singles: list[str]) -> bool:
    return says_personal(name) or 2 * sum(map(bool, map(_EMAIL.fullmatch, singles))) > len(singles)


def _is_named_key(name: str, n_distinct: int, n_filled: int) -> bool:
    mostly_distinct = n_distinct == n_filled or (n_filled >= _FEW_ROWS and n_distinct > 0.9 * n_filled)
    return mostly_distinct and (says_key(name) or (n_filled >= _SOME_ROWS and is_record_noun(name)))


def _is_counter(name: str, ascending: NDArray[np.float64]) -> bool:
    """Whether whole numbers that never repeat count the rows, as against years, or doses in steps."""
    first, last, n_values = float(ascending[0]), float(ascending[-1]), len(ascending)
    if first < 0 or (first >= _FIRST_YEAR and last <= _LAST_YEAR):
        return False
    is_crowded = n_values**2 / (2 * (last - first)) > _TELLING_REPEATS
    if last - first >= n_values:  # there are gaps
        return is_crowded and bool(np.gcd.reduce(np.diff(ascending).astype(np.int64)) == 1)
    starts_a_count = first % 100 <= 1 or first >= 1_000 or n_values > _LONGEST_SERIES
    # A short array is more likely an example made with `arange` than a table with row numbers.
    return starts_a_count and (is_crowded or (n_values >= _SOME_ROWS and not _ARRAY_COLUMN.fullmatch(name)))
