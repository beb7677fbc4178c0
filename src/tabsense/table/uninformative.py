"""Columns that say nothing about a new row, and why."""

import re
from collections.abc import Collection

import numpy as np
from numpy.typing import NDArray

EMPTY, CONSTANT, IDENTIFIER, FREE_TEXT = "empty", "constant", "identifier", "free text"
EARLIER_SCORE = "earlier score"
GUESSES = (IDENTIFIER, FREE_TEXT)  # the reasons that `include=` overrules

_PREDICTION = re.compile(r"(previous_)*prediction")
_SCORE_NAME = re.compile(r"(previous_)*(prediction(_low|_high)?|p_.+|reason_\d+)", re.DOTALL)
_KEY_NAME = re.compile(
    r"(.* )?(id|uuid|guid|key|identifier|phone)|.+ (no|nr|num|number)"
    r"|(row|customer|client|user|account|order|record)id|index|row|unnamed 0"
)
_FEW_ROWS = 20  # below this, it is no surprise that every value differs, or that none does
_MANY_ROWS = 200
_SENTENCE_WORDS = 5
# Whole numbers that were measured would repeat about n²/(2 x range) times. Keys never do.
_TELLING_REPEATS = 20


def earlier_scores(names: Collection[str]) -> list[str]:
    """The columns that `predict` added. They were computed from the labels, and new rows lack them."""
    return list(filter(_SCORE_NAME.fullmatch, names)) if any(map(_PREDICTION.fullmatch, names)) else []


def reason_against_values(name: str, values: NDArray[np.float64], *, is_date: bool) -> str | None:
    filled = values[~np.isnan(values)]
    if not len(filled):
        return EMPTY
    span = float(filled.max()) - float(filled.min())
    if span == 0:
        return CONSTANT if len(filled) == len(values) >= _FEW_ROWS else None
    if is_date or (filled != np.floor(filled)).any():
        return None
    n_distinct = len(np.unique(filled))
    if _is_named_key(name, n_distinct, len(filled)):
        return IDENTIFIER
    never_repeats = n_distinct == len(filled) and len(filled) ** 2 / (2 * span) > _TELLING_REPEATS
    return IDENTIFIER if never_repeats else None


def reason_against_levels(name: str, counts: dict[str, int], n_rows: int) -> str | None:
    n_filled = sum(counts.values())
    if len(counts) <= 1:
        return EMPTY if not counts else CONSTANT if n_filled == n_rows >= _FEW_ROWS else None
    singles = [level for level, count in counts.items() if count == 1]
    single_share = len(singles) / n_filled
    n_words = sum(level.count(" ") + 1 for level in singles)
    if single_share > 0.5 and n_words >= _SENTENCE_WORDS * len(singles) and n_filled >= _FEW_ROWS:
        return FREE_TEXT
    rarely_repeats = n_filled >= _FEW_ROWS and single_share > (0.5 if n_filled >= _MANY_ROWS else 0.8)
    return IDENTIFIER if rarely_repeats or _is_named_key(name, len(counts), n_filled) else None


def _is_named_key(name: str, n_distinct: int, n_filled: int) -> bool:
    words = re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())
    mostly_distinct = n_distinct == n_filled or (n_filled >= _FEW_ROWS and n_distinct > 0.9 * n_filled)
    return mostly_distinct and _KEY_NAME.fullmatch(" ".join(words)) is not None
