"""What follows an amount: a unit (12 kg), a magnitude (20.0K) or a remark (120 in all)."""

import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from tabsense.table.columns import MOST_GRADES
from tabsense.table.names import mentions, says_money_or_count
from tabsense.table.parsing.numbers import MAGNITUDE_WORDS, MAGNITUDES, is_symbol

_ALSO_UNITS = {"m", "mm", "MM", "mil", "b", "B", "t", "T"}  # metres, bytes, tonnes and so on
_LEAST_KELVIN = 200
_LEAST_BESIDE_MILLIONS = 10_000
_LONGEST_REMARKED = 200
_HEDGE = r"about|around|approx|approximately|circa|ca|est|estimate|estimated"
# A phrase must open with one of these words or with punctuation, since any other word may be a unit.
_OPENER = rf"{_HEDGE}|in(?= )|or|at|as|for|from|to|so|on|by|with|see|only|total|incl|including|excl|excluding"
_REMARK = re.compile(
    rf"^(?:(?:{_HEDGE})\.?|[~≈]) ?(?=\W?\d)"
    rf"|(?<=\S)(?: ?[*†‡+?]+| ?\[\w{{1,9}}\]| ?\([^()]+\)|(?:[,;]| [-–]) [^\W\d].*| (?:{_OPENER})\b\D*)$",
    re.IGNORECASE,
)
_CHANGES_THE_AMOUNT = re.compile(rf"\b(?:per|each|dozen|hundred|{MAGNITUDE_WORDS})s?\b", re.IGNORECASE)


def common_unit(units: NDArray[np.object_]) -> str:
    """A sign, or a word beside many different numbers: 4G and 5G are levels."""
    written, counts = np.unique(units[units != ""], return_counts=True)
    if not len(written):
        return ""
    unit = str(written[counts.argmax()])
    return unit if is_symbol(unit) or counts.max() > MOST_GRADES else ""


def is_magnitude(units: NDArray[np.object_]) -> NDArray[np.bool_]:
    return np.array([unit.lower() in MAGNITUDES for unit in units], dtype=bool)


def are_magnitudes(name: str, values: NDArray[np.float64], units: NDArray[np.object_]) -> bool:
    """Whether letters such as K and m multiply this column's numbers, as against being their unit."""
    is_suffixed = is_magnitude(units)
    suffixes, others = set(units[is_suffixed]), units[~is_suffixed]
    if not suffixes or mentions(name, "temperature|temp|kelvin|molar|molarity|concentration"):
        return False
    if any(map(is_symbol, set(others))):
        return True
    if np.count_nonzero(others != "") > np.count_nonzero(is_suffixed) / 2:  # seats 12A to 12K, or m and km
        return False
    bare = values[units == ""]
    if suffixes <= _ALSO_UNITS:
        is_large = len(bare) > 0 and np.median(np.abs(bare)) >= _LEAST_BESIDE_MILLIONS
        return is_large or says_money_or_count(name) or suffixes == {"m", "b"}
    if len(bare) or len({MAGNITUDES[suffix.lower()] for suffix in suffixes}) > 1 or says_money_or_count(name):
        return True
    is_kelvin = suffixes == {"K"} and values.min() >= _LEAST_KELVIN
    return not is_kelvin and len(values) > MOST_GRADES  # 4K and 8K are levels


def without_remarks(spellings: Sequence[str]) -> list[str]:
    """Without footnote marks, hedges and phrases, unless those hold the number or change its meaning."""
    return [_without_remark(text.strip()) for text in spellings]


def _without_remark(text: str) -> str:
    if len(text) > _LONGEST_REMARKED:
        return text
    rest = _REMARK.sub(lambda remark: remark[0] if _CHANGES_THE_AMOUNT.search(remark[0]) else "", text)
    return rest if re.search(r"\d", rest) else text
