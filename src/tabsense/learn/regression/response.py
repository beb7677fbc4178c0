"""From a regression's held-out errors to its ``Response``: the link, the bounds and the intervals."""

from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from tabsense.learn.regression.bounds import natural_bounds
from tabsense.learn.regression.extrapolation import ageing_rates, fit_new_levels, fit_trends, variance_between
from tabsense.learn.regression.quantiles import FEWEST_FOR_QUANTILES, error_quantiles, local_errors
from tabsense.learn.regression.scale import Scale
from tabsense.learn.regression.widths import fit_widths
from tabsense.learn.splits import Fold
from tabsense.learn.training_set import TrainingSet
from tabsense.model.parts import Response
from tabsense.model.scoring.intervals import bounded_points, extrapolation, in_units
from tabsense.table.columns import Table

_MOST_ERRORS = 20_000


def fit_response(
    training: TrainingSet, scale: Scale, folds: Sequence[Fold], held_rows: NDArray, held_points: NDArray
) -> Response:
    """``held_points`` are those of ``held_rows``, from models that had not seen them."""
    labelled, sample = training.table.take(training.rows), training.table.take(training.prepared.sample)
    clipped, groups = scale.outliers.clipped, training.splits.groups
    ageing = {}
    if folds and training.splits.times is not None:
        ageing = ageing_rates(labelled, folds, clipped[held_rows] - held_points)
    some = np.argsort(held_rows)[:_MOST_ERRORS]  # the labelled rows are shuffled, so these are a fair sample
    held_rows, held_points = held_rows[some], held_points[some]

    noise = float(np.mean((clipped[held_rows] - held_points) ** 2))
    response = Response(
        "log" if scale.is_log else "identity",
        errors=(),
        shift=scale.shift,
        trends=fit_trends(
            labelled, sample, clipped, _once_a_group(groups, np.arange(len(clipped))), noise, ageing
        ),
        new_levels=fit_new_levels(labelled, clipped, folds),
    )
    lowest, highest = natural_bounds(_distinct_labels(training), _continued(response, sample, scale))
    response = replace(response, lowest=lowest, highest=highest)

    predicted = bounded_points(held_points, response)
    weights = _once_a_group(groups, held_rows)
    widths, factors = fit_widths(
        labelled.take(held_rows),
        [name for name in labelled.columns if name not in ageing],  # a calm period does not promise another
        predicted,
        np.abs(clipped[held_rows] - predicted),
        weights,
        grows=not scale.is_log and lowest == 0 and highest is None,
    )
    errors = _errors(*((labels[held_rows] - predicted) / factors for labels in (scale.points, clipped)))
    n_independent = len(errors) if groups is None else _n_independent(errors, groups[held_rows])
    return replace(
        response,
        errors=tuple(error_quantiles(errors, n_independent).tolist()),
        local_errors=local_errors(errors, predicted, n_independent),
        widths=widths,
    )


def _once_a_group(groups: NDArray | None, rows: NDArray) -> NDArray:
    """Weights that add up to one in each group, since its rows are not independent."""
    if groups is None:
        return np.ones(len(rows))
    _, positions, counts = np.unique(groups[rows], return_inverse=True, return_counts=True)
    return 1 / counts[positions]


def _n_independent(errors: NDArray, groups: NDArray) -> float:
    """The effective sample size, given the correlation of the errors within a group."""
    _, positions, counts = np.unique(groups, return_inverse=True, return_counts=True)
    shared = np.clip(variance_between(positions, errors) / (errors.var() or 1), 0, 1)
    return float(np.sum(counts / (1 + (counts - 1) * shared)))


def _distinct_labels(training: TrainingSet) -> NDArray:
    """A label that repeats within a group counts once."""
    if training.splits.groups is None:
        return training.labels
    return np.unique(np.column_stack([training.splits.groups, training.labels]), axis=0)[:, 1]


def _continued(response: Response, sample: Table, scale: Scale) -> NDArray:
    """The amounts to expect outside the labelled range if the trends go on; NaN for rows inside it."""
    drift, _ = extrapolation(response, sample)
    return np.where(drift != 0, in_units(scale.centre + drift, response), np.nan)


def _errors(true: NDArray, clipped: NDArray) -> NDArray:
    """The errors for the intervals. Outliers recur, so they count, except the most extreme on each side."""
    if len(true) < FEWEST_FOR_QUANTILES:
        return clipped
    low, high = np.sort(true)[[1, -2]]
    return true.clip(min(low, clipped.min()), max(high, clipped.max()))
