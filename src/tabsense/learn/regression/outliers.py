"""Tell the extreme labels that the columns explain from those that may be typing errors."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import gammaln

from tabsense.table.columns import UNSEEN, Table

_MOST_ROWS = 20_000  # ordinary rows to compare the extreme ones with
_MOST_TESTS = 3  # in the rule that describes a segment
_MOST_CUTS = 40  # roughly how many different tests a number offers
_SIGNIFICANCE = 0.01


class Outliers(NamedTuple):
    clipped: NDArray  # the labels, with unexplained extremes pulled in
    is_explained: NDArray  # whether the row is in a segment where extreme labels are usual


def clip_outliers(labels: NDArray, table: Table, rows: NDArray, groups: NDArray | None) -> Outliers:
    """Winsorise the labels, except those in a segment of rows where extreme labels are usual."""
    low, high = _fences(labels)
    clipped, is_explained = labels.clip(low, high), np.zeros(len(labels), bool)
    for is_extreme in (labels > high, labels < low):
        # One entity's rows can repeat one mistake, so it takes two entities to confirm an amount.
        sources = np.flatnonzero(is_extreme) if groups is None else groups[is_extreme]
        if len(np.unique(sources)) < 2:
            continue
        compared = np.flatnonzero(is_extreme | (np.arange(len(labels)) < _MOST_ROWS))
        for segment in _segments(table.take(rows[compared]), is_extreme[compared]):
            members = compared[segment]
            extremes = members[is_extreme[members]]
            if groups is None or len(np.unique(groups[extremes])) > 1:
                clipped[extremes] = _within_segment(labels[extremes], (low + high) / 2)
                is_explained[members] = True
    return Outliers(clipped, is_explained)


def _fences(labels: NDArray) -> tuple[float, float]:
    """The range of ordinary labels. At most ten lie beyond each end, since typing errors are rare."""
    tail = min(0.1, 10 / len(labels))
    low, high = np.quantile(labels, tail, method="higher"), np.quantile(labels, 1 - tail, method="lower")
    reach = high - low if high > low else np.inf
    return low - reach, high + reach


def _within_segment(extremes: NDArray, centre: float) -> NDArray:
    """A segment's labels can hold a typing error too, so none may be far beyond the next largest."""
    distances = np.sort(np.abs(extremes - centre))
    limit = distances[-2] + max(distances[-2] - distances[0], distances[-2] / 5)
    return extremes.clip(centre - limit, centre + limit)


def _segments(table: Table, is_extreme: NDArray) -> Iterator[NDArray]:
    """Sets of rows, each described by a few tests on columns, with more extremes than chance allows."""
    from sklearn.tree import DecisionTreeClassifier  # slow to import, and seldom needed

    features = np.column_stack([_ordered(table, name, is_extreme) for name in table.columns])
    tree = DecisionTreeClassifier(
        criterion="entropy", max_depth=_MOST_TESTS, min_samples_leaf=2, random_state=0
    ).fit(features, is_extreme)
    leaves = tree.apply(features)
    n_cuts = np.array([len(column.levels) or _MOST_CUTS for column in table.columns.values()]).clip(
        None, _MOST_CUTS
    )
    for leaf in np.unique(leaves[is_extreme]):
        segment = np.flatnonzero(leaves == leaf)
        n_inside = int(is_extreme[segment].sum())
        # An upper bound on the chance that so many of the extremes fall in a given set of this size.
        log_chance = (
            _log_binomial(int(is_extreme.sum()), n_inside)
            + _log_binomial(len(segment), n_inside)
            - _log_binomial(table.n_rows, n_inside)
        )
        tested = tree.tree_.feature[tree.decision_path(features[segment[:1]]).indices]  # negative at the leaf
        log_tried = np.log(len(table.columns) * n_cuts[tested[tested >= 0]]).sum()
        if n_inside > 1 and log_chance + log_tried < np.log(_SIGNIFICANCE):
            yield segment


def _ordered(table: Table, name: str, is_extreme: NDArray) -> NDArray:
    """A number's ranks, with blanks last; for a level, its share of extremes if it has several."""
    values = table.values[name]
    if not table.columns[name].has_levels:
        return np.unique(values, return_inverse=True)[1]
    codes = values - UNSEEN
    n_extremes = np.bincount(codes, is_extreme)[codes]
    return np.where(n_extremes > 1, n_extremes / np.bincount(codes)[codes], 0)


def _log_binomial(n: int, k: int) -> float:
    return float(gammaln(n + 1) - gammaln(k + 1) - gammaln(n - k + 1))
