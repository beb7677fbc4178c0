"""Make a rule give one answer for 0.7, whether it was stored in 32 bits or in 64.

As a float32, 0.7 is 0.699999988. A rule's constant therefore stands for both forms of itself.
"""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from tabsense.rules.syntax import Comparator
from tabsense.table.columns import Column

# Past these limits, a constant's float32 form could be another real value, such as the next cent.
_DIGITS = 7
_LARGEST = 1e5


def both_widths(value: float) -> tuple[float, float]:
    """The least and greatest that ``value`` may become, or may have been, when stored as a float32."""
    with np.errstate(all="ignore"):
        narrow = np.float32(value)
    forms = (value, float(narrow), float(str(narrow)))
    return min(forms), max(forms)


def shortened(value: float) -> float:
    """Rounded to the digits that a float32 can hold."""
    return float(f"{value:.{_DIGITS}g}")


@lru_cache(maxsize=1 << 14)
def equal_range(constant: float) -> tuple[float, float]:
    """The least and greatest values that count as equal to a rule's constant."""
    is_short = 1e-30 < abs(constant) < _LARGEST and shortened(constant) == constant
    return both_widths(constant) if is_short else (constant, constant)


def exact_tests(comparator: Comparator, constant: float, column: Column) -> list[tuple[Comparator, float]]:
    """A test of ``column`` against a constant, as exact ones. All must hold; for "!=", either."""
    # A date is never a float32, and its seconds need every digit.
    low, high = equal_range(constant) if column.kind == "number" else (constant, constant)
    if low < high and comparator == "==":
        return [(">=", low), ("<=", high)]
    if low < high and comparator == "!=":
        return [("<", low), (">", high)]
    return [(comparator, low if comparator in ("<", ">=") else high)]


def as_written(values: NDArray[np.float64]) -> NDArray[np.float64]:
    """Float32 values as the short decimals that they came from, lest arithmetic grow their error."""
    with np.errstate(all="ignore"):
        is_narrow = values.astype(np.float32) == values
        is_narrow &= np.rint(values) != values
        if not is_narrow.any():
            return values
        narrow = values[is_narrow]
        scale = 10 ** (_DIGITS - 1 - np.floor(np.log10(np.abs(narrow))))
        short = np.rint(narrow * scale) / scale
    restored = values.copy()
    restored[is_narrow] = np.where(short.astype(np.float32) == narrow, short, narrow)
    return restored
