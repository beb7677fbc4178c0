"""Cut each column into bands: rules that no row satisfies two of."""

import math
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from tabsense.rules.calendar import VALUES
from tabsense.rules.precision import both_widths, equal_range
from tabsense.rules.syntax import And, Compare, Condition, DatePart, Expression, InSet, Missing, Number, Ref
from tabsense.table.columns import Table

# A cut may move this share of a band's rows to land on a rounder number.
_SLACK = 0.2
_FARTHEST = 4  # standard deviations
_none = partial(np.empty, 0)

Subject = str | Expression  # a column's name, or what is derived from columns


@dataclass(frozen=True)
class Bands:
    """A column's bands. The first ``len(ranks)`` are ranges in rising order; a band for blanks comes last."""

    conditions: tuple[Condition, ...]
    ranks: NDArray[np.float64] = field(default_factory=_none)  # the share of rows below each range's middle
    means: NDArray[np.float64] = field(default_factory=_none)  # in standard deviations from the column's mean
    is_cycle: bool = False  # the bands are evenly spaced values, and the last is next to the first
    bendiness: float = 1.0  # how freely the effect may leave its trend, compared with other columns

    def rise(self, linearity: float) -> NDArray:
        """For each range, a mixture of its standardised value, with that share, and its standardised rank."""
        return linearity * self.means + (1 - linearity) * (self.ranks - 0.5) * np.sqrt(12)


def bands_of(table: Table, name: str, n_ranges: int, n_levels: int) -> Bands:
    """At most ``n_ranges`` ranges of a number or date, or the ``n_levels`` commonest levels."""
    column, values = table.columns[name], table.values[name]
    blank = table.is_blank(name)
    for_blanks = (Missing(name),) if blank.any() else ()
    if column.has_levels:
        counts = np.bincount(values[values >= 0], minlength=len(column.levels))
        common = [code for code in np.argsort(-counts, kind="stable")[:n_levels] if counts[code]]
        return Bands((*(InSet(name, (column.levels[code],)) for code in common), *for_blanks))

    ranges = ranges_of(Ref(name), values[~blank], n_ranges, is_date=column.kind == "date")
    return replace(ranges, conditions=(*ranges.conditions, *for_blanks))


def bands_of_part(subject: DatePart) -> Bands:
    """One for each value, since months that the table lacks will come. A Monday need not be like a Sunday."""
    conditions = tuple(Compare(subject, "==", Number(float(value))) for value in VALUES[subject.part])
    return Bands(conditions, is_cycle=subject.part != "weekday")


def ranges_of(subject: Expression, values: NDArray, n_ranges: int, *, is_date: bool = False) -> Bands:
    """``values`` are those of ``subject``, without blanks."""
    distinct, counts = np.unique(values, return_counts=True)
    by_start = {
        int(np.searchsorted(distinct, cut if is_date else equal_range(cut)[0])): cut
        for cut in (roundest(low, high, is_date) for low, high in _windows(distinct, counts, n_ranges))
    }
    by_start.pop(0, None)  # every range has at least one value
    starts, cuts = [0, *sorted(by_start)], sorted(by_start.values())
    if not cuts:
        return Bands(())
    sizes = np.add.reduceat(counts, starts)
    ranks = (np.cumsum(sizes) - sizes / 2) / sizes.sum()
    means = np.add.reduceat(_standardised(distinct, counts) * counts, starts) / sizes
    under = [Compare(subject, "<", Number(cut)) for cut in cuts]
    over = [Compare(subject, ">=", Number(cut)) for cut in cuts]
    between = [And((over[low], under[high])) for low, high in pairwise(range(len(cuts)))]
    return Bands((under[0], *between, over[-1]), ranks, means)


def _standardised(distinct: NDArray, counts: NDArray) -> NDArray:
    values = distinct / np.abs(distinct).max()
    for _ in range(2):  # the second time, wild values no longer squeeze the others together
        values = values - np.average(values, weights=counts)
        values = (values / (np.sqrt(np.average(values**2, weights=counts)) or 1)).clip(-_FARTHEST, _FARTHEST)
    return values


def _windows(distinct: NDArray, counts: NDArray, n_ranges: int) -> list[tuple[float, float]]:
    """For each cut, the two values between which it may fall."""
    if len(distinct) <= n_ranges:
        return list(pairwise(distinct.tolist()))
    # Capping a common value's weight leaves ranges for the tail of a column that is mostly zero.
    weights = np.minimum(counts, counts.sum() / n_ranges)
    middles = (np.cumsum(weights) - weights / 2) * n_ranges / weights.sum()
    steps = np.arange(1, n_ranges)
    lows = np.searchsorted(middles, steps - _SLACK).clip(1, len(distinct) - 1) - 1
    highs = np.searchsorted(middles, steps + _SLACK).clip(1, len(distinct) - 1)
    return list(zip(distinct[lows].tolist(), distinct[highs].tolist(), strict=True))


def roundest(low: float, high: float, is_date: bool = False) -> float:
    """The cut with the fewest digits that parts ``low`` from ``high``, as float32 values too if any can."""
    if is_date:
        return float(math.floor(high)) if math.floor(high) > low else high
    if low < 0 <= high:
        return 0.0
    magnitude = math.floor(math.log10(max(abs(low), abs(high))))
    middle = low / 2 + high / 2
    for above, at_most in ((both_widths(low)[1], both_widths(high)[0]), (low, high)):
        for digits in range(-magnitude, 15 - magnitude):
            for candidate in (middle, high):
                if (
                    abs(candidate) < 1e300
                    and above < equal_range(cut := round(candidate, digits))[0] <= at_most
                ):
                    return cut
    return high
