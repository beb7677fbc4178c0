"""The extra uncertainty of rows that are outside the labelled range, or have a level with no label."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from tabsense.learn.splits import Fold
from tabsense.model.parts import NewLevels, Trend
from tabsense.table.columns import Table

_MOST_ROWS = 5000
_MOST_TRENDS = 200
_LOG_RATIO = 5  # in a column whose values span a smaller ratio, logarithms change little
_BENDING = 0.25  # how far a slope is expected to change outside the labelled range, as a share of itself


class _Number(NamedTuple):
    """A column's labelled rows, as they are or in logarithms, whichever correlates more with the points."""

    standardised: NDArray  # zero for a blank
    low: float
    high: float
    unit: float  # the labelled rows' standard deviation, or the table's if they do not vary
    is_log: bool

    @classmethod
    def of(cls, values: NDArray, sample: NDArray, points: NDArray, is_time: bool) -> Self:
        scales = [cls._on_scale(values, sample, is_log=False)]
        everywhere = np.r_[values[:_MOST_ROWS], sample]
        if (
            not is_time
            and np.nanmin(values) > 0
            and 0 < np.nanmin(everywhere) < np.nanmax(everywhere) / _LOG_RATIO
        ):
            scales.append(cls._on_scale(np.log(values), np.log(sample), is_log=True))
        return max(scales, key=lambda scale: abs(scale.standardised @ points[:_MOST_ROWS]))

    @classmethod
    def _on_scale(cls, values: NDArray, sample: NDArray, is_log: bool) -> Self:
        low, high = float(np.nanmin(values)), float(np.nanmax(values))
        values = values[:_MOST_ROWS]
        varied = values if np.nanmax(values) > np.nanmin(values) else np.r_[values, sample]
        size = float(np.nanmax(np.abs(varied))) or 1.0  # dividing by it keeps the squares finite
        unit = float(np.nanstd(varied / size)) or 1.0
        return cls(
            np.nan_to_num(values / size - np.nanmean(values / size)) / unit, low, high, unit * size, is_log
        )


def ageing_rates(labelled: Table, folds: Sequence[Fold], errors: NDArray) -> dict[str, float]:
    """For the column that the folds follow in time, how fast the errors grow with the forecast horizon.

    ``errors`` are those of the folds' test rows, in order. Of several such columns, the one in which most
    test rows are later than their training rows stands for all.
    """
    leads = {
        name: np.concatenate([_lead(labelled.values[name], fold) for fold in folds])
        for name, column in labelled.columns.items()
        if not column.has_levels
    }
    name = max(leads, key=lambda name: np.count_nonzero(leads[name]), default=None)
    if name is None or np.count_nonzero(leads[name]) < len(errors) / 2:
        return {}
    squares = (leads[name] / leads[name].max()) ** 2
    within_folds = (
        np.mean((squares - squares.mean()) * errors**2) / squares.var() if np.ptp(squares) > 0 else 0
    )
    # An error that a whole period shares, beyond its noise, has also built up since the period began.
    periods = np.split(errors, np.cumsum([len(test) for _, test in folds])[:-1])
    between_folds = np.mean([some.mean() ** 2 - some.var() / len(some) for some in periods]) / squares.mean()
    most = np.mean(errors**2) / squares.mean()
    return {name: float(np.sqrt(np.clip(max(within_folds, between_folds), 0, most)) / leads[name].max())}


def _lead(values: NDArray, fold: Fold) -> NDArray:
    """How far each test row is above the training rows."""
    return np.nan_to_num(values[fold.test] - np.fmax.reduce(values[fold.train])).clip(0)


def fit_trends(
    labelled: Table,
    sample: Table,
    points: NDArray,
    weights: NDArray,
    noise: float,
    ageing: Mapping[str, float],
) -> tuple[Trend, ...]:
    """Each number's labelled range, and its slope in a Bayesian linear regression of the labels' points."""
    names = [
        name
        for name, column in labelled.columns.items()
        if not column.has_levels and not labelled.is_blank(name)[:_MOST_ROWS].all()
    ]
    if not names or not np.ptp(points):
        return ()
    numbers = [
        _Number.of(labelled.values[name], sample.values[name], points, name in ageing) for name in names
    ]
    features = np.array([number.standardised for number in numbers])
    points, weights = points[:_MOST_ROWS] - points[:_MOST_ROWS].mean(), weights[:_MOST_ROWS]
    kept = np.sort(np.argsort(-np.abs(features @ points), kind="stable")[:_MOST_TRENDS])
    matrix = features[kept]

    gram, variance = (matrix * weights) @ matrix.T, points.var() or 1.0
    for _ in range(2):  # the second time, the noise includes what a straight line cannot fit
        noise = max(noise, 1e-9 * variance)
        covariance = np.linalg.inv(gram / noise + np.eye(len(kept)) * len(kept) / variance)
        slopes = covariance @ (matrix @ (weights * points)) / noise
        noise = max(noise, float(np.mean((points - slopes @ matrix) ** 2)))
    stds = np.sqrt(covariance.diagonal().clip(0) + (_BENDING * slopes) ** 2)

    trends = []
    for position, slope, std in zip(kept, slopes.tolist(), stds.tolist(), strict=True):
        _, low, high, unit, is_log = numbers[position]
        # Held-out rows were themselves about this far outside, so their errors allow for it already.
        margin = (high - low) * 2 / labelled.n_rows
        fields = (
            low - margin,
            high + margin,
            slope / unit,
            math.hypot(std / unit, ageing.get(names[position], 0)),
        )
        if np.isfinite(fields).all():
            trends.append(Trend(names[position], *fields, is_log))
    return tuple(trends)


def fit_new_levels(labelled: Table, points: NDArray, folds: Sequence[Fold]) -> tuple[NewLevels, ...]:
    """A level that has no label may differ from the rest as much as the labelled levels do."""
    found = []
    for name, column in labelled.columns.items():
        codes = labelled.values[name]
        if not column.has_levels or (codes < 0).all():
            continue
        known, positions = np.unique(codes[codes >= 0], return_inverse=True)
        variance = variance_between(positions, points[codes >= 0]) if len(known) > 1 else points.var() / 2
        # Where held-out rows had new levels themselves, their errors allow for it already.
        were_known = [np.isin(codes[test], codes[train]) for train, test in folds]
        variance *= np.concatenate(were_known).mean() if folds else 1
        if variance > 0.01 * points.var():
            found.append(NewLevels(name, tuple(known.tolist()), float(np.sqrt(variance))))
    return tuple(found)


def variance_between(levels: NDArray, points: NDArray) -> float:
    """The variance of the levels' means, less the part that is noise."""
    counts = np.bincount(levels)
    if len(counts) == len(points):
        return 0.0
    residuals = points - (np.bincount(levels, points) / counts)[levels]
    return float(points.var(ddof=1) - residuals @ residuals / (len(points) - len(counts)))
