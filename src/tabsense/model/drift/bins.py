"""Counting rows into a histogram's bins, and the evidence that two sets of counts differ."""

import math

import numpy as np
from numpy.typing import NDArray

from tabsense.model.record.profile import Histogram
from tabsense.rules.evaluate import truth_matrix
from tabsense.table.columns import BLANK, UNSEEN, Table

BLANKS, NEW_LEVELS, UNCOMMON_LEVELS, FIRST_LEVEL = range(4)
MOST_ROWS = 10_000  # that are compared; more would only find changes too small to matter
LEAST_EFFECT = 0.1
_FALSE_ALARMS = 0.02  # Chernoff's bound on their rate, which overstates it about tenfold
# As shares of the rows. Words and scores are fitted to the table, so new rows always differ a little.
LEAST_GAP = {"values": 0.03, "length": 0.1, "words": 0.2, "scores": 0.25}


def measured(histogram: Histogram, table: Table, scores: NDArray) -> NDArray:
    """Each row's value of the histogram's quantity. ``scores`` are rows by outputs."""
    if histogram.quantity == "scores":
        return scores.argmax(axis=1) if scores.shape[1] > 2 else scores[:, -1]
    if histogram.quantity == "values":
        return table.values[histogram.column]
    if histogram.quantity == "words":
        values = truth_matrix(histogram.rules, table).sum(axis=1)
    else:
        import pyarrow.compute as pc

        values = pc.utf8_length(table.texts[histogram.column]).to_numpy()
    return np.where(table.is_blank(histogram.column), np.nan, values)


def bins_of(histogram: Histogram, values: NDArray) -> NDArray:
    if histogram.codes is None:
        return np.where(np.isnan(values), BLANKS, 1 + np.searchsorted(histogram.edges, values, "right"))
    by_code = np.full(max(values.max(initial=0), *histogram.codes, 0) + 3, UNCOMMON_LEVELS)
    by_code[[BLANK, UNSEEN, *histogram.codes]] = [
        BLANKS,
        NEW_LEVELS,
        *range(FIRST_LEVEL, len(histogram.counts)),
    ]
    return by_code[values]


def count(histogram: Histogram, values: NDArray) -> NDArray:
    return np.bincount(bins_of(histogram, values), minlength=len(histogram.counts))


def needed_evidence(histograms: tuple[Histogram, ...]) -> float:
    """By Chernoff's bound, over every test of every histogram together."""
    return math.log(max(sum(2 * len(one.counts) for one in histograms), 1) / _FALSE_ALARMS)


def evidence(histogram: Histogram, counts: NDArray) -> float:
    """The greatest log-likelihood ratio of a change in one bin, or in all the ranges up to an edge."""
    both = np.array([histogram.counts, counts], float)
    sizes = both.sum(axis=1, keepdims=True)
    inside = both if histogram.codes is not None else np.hstack([both, both[:, 1:].cumsum(axis=1)])
    inside = inside[:, np.ptp(inside / sizes, axis=0) >= LEAST_GAP[histogram.quantity]]
    cells = np.array([inside, sizes - inside])
    expected = cells.sum(axis=1, keepdims=True) * sizes / sizes.sum()
    ratios = np.divide(cells, expected, out=np.ones_like(cells), where=cells > 0)
    return float((cells * np.log(ratios)).sum(axis=(0, 1)).max(initial=0))


def share_changes(histogram: Histogram, counts: NDArray) -> NDArray:
    return counts / counts.sum() - np.divide(histogram.counts, sum(histogram.counts))


def effect(histogram: Histogram, counts: NDArray) -> float:
    """Roughly how far the change moves an average row's points, as a share of their usual spread."""
    return float(np.abs(share_changes(histogram, counts)) @ histogram.pulls)
