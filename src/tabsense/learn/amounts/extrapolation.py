"""How much less is known of rows that are unlike every labelled row."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from tabsense.learn.splits import Fold
from tabsense.model.parts import NewLevels, Trend
from tabsense.table.columns import Table

_MOST_ROWS = 5000
_MOST_TRENDS = 200
_BENDING = 0.25  # how far a slope is expected to change outside the labelled range, as a share of itself


def fit_trends(
    labelled: Table, sample: Table, points: NDArray, weights: NDArray, noise: float
) -> tuple[Trend, ...]:
    """Each number's labelled range, and its slope in a Bayesian linear regression of the labels' points."""
    names = [
        name
        for name, column in labelled.columns.items()
        if not column.has_levels and not labelled.is_blank(name)[:_MOST_ROWS].all()
    ]
    if not names or not np.ptp(points):
        return ()
    features, units = zip(*(_standardised(labelled, sample, name) for name in names), strict=True)
    points, weights = points[:_MOST_ROWS] - points[:_MOST_ROWS].mean(), weights[:_MOST_ROWS]
    kept = np.sort(np.argsort(-np.abs(np.array(features) @ points), kind="stable")[:_MOST_TRENDS])
    matrix = np.array(features)[kept]

    gram, variance = (matrix * weights) @ matrix.T, points.var() or 1.0
    for _ in range(2):  # the second time, the noise includes what a straight line cannot fit
        noise = max(noise, 1e-9 * variance)
        covariance = np.linalg.inv(gram / noise + np.eye(len(kept)) * len(kept) / variance)
        slopes = covariance @ (matrix @ (weights * points)) / noise
        noise = max(noise, float(np.mean((points - slopes @ matrix) ** 2)))
    doubts = np.sqrt(covariance.diagonal().clip(0) + (_BENDING * slopes) ** 2)

    trends = []
    for position, slope, doubt in zip(kept, slopes.tolist(), doubts.tolist(), strict=True):
        name, unit = names[position], units[position]
        low, high = float(np.nanmin(labelled.values[name])), float(np.nanmax(labelled.values[name]))
        # Held-out rows were themselves about this far outside, so their errors allow for it already.
        margin = (high - low) * 2 / labelled.n_rows
        numbers = (low - margin, high + margin, slope / unit, doubt / unit)
        if np.isfinite(numbers).all():
            trends.append(Trend(name, *numbers))
    return tuple(trends)


def _standardised(labelled: Table, sample: Table, name: str) -> tuple[NDArray, float]:
    """The labelled rows' values and their unit, which comes from all rows if these do not vary."""
    values = labelled.values[name][:_MOST_ROWS]
    everywhere = np.r_[values, sample.values[name]]
    size = float(np.nanmax(np.abs(everywhere))) or 1.0  # dividing by it keeps the squares finite
    varied = values if np.nanmax(values) > np.nanmin(values) else everywhere
    unit = float(np.nanstd(varied / size)) or 1.0
    return np.nan_to_num(values / size - np.nanmean(values / size)) / unit, unit * size


def fit_new_levels(labelled: Table, points: NDArray, folds: Sequence[Fold]) -> tuple[NewLevels, ...]:
    """A level that has no label may differ from the rest as much as the labelled levels do."""
    found = []
    for name, column in labelled.columns.items():
        codes = labelled.values[name]
        if not column.has_levels or (codes < 0).all():
            continue
        known, positions = np.unique(codes[codes >= 0], return_inverse=True)
        variance = _variance_between(positions, points[codes >= 0]) if len(known) > 1 else points.var() / 2
        # Where held-out rows had new levels themselves, their errors allow for it already.
        were_known = [np.isin(codes[test], codes[train]) for train, test in folds]
        variance *= np.concatenate(were_known).mean() if folds else 1
        if variance > 0.01 * points.var():
            found.append(NewLevels(name, tuple(known.tolist()), float(np.sqrt(variance))))
    return tuple(found)


def _variance_between(levels: NDArray, points: NDArray) -> float:
    """The variance of the levels' means, less the part that is noise."""
    counts = np.bincount(levels)
    if len(counts) == len(points):
        return 0.0
    residuals = points - (np.bincount(levels, points) / counts)[levels]
    return float(points.var(ddof=1) - residuals @ residuals / (len(points) - len(counts)))
