"""Scores, from class probabilities or predicted amounts. An undefined score is None."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from tabsense.metrics import mean_auc, r_squared
from tabsense.results.records import Metric

N_BLOCKS = 20


def _accuracy(y: NDArray, probabilities: NDArray) -> float:
    return float(np.mean(probabilities.argmax(axis=1) == y))


_METRICS: dict[Metric, Callable[[NDArray, NDArray], float]] = {
    "accuracy": _accuracy,
    "auc": mean_auc,
    "r2": r_squared,
}


def score(metric: Metric, y: NDArray, predicted: NDArray) -> float | None:
    value = _METRICS[metric](y, predicted) if len(y) else np.nan
    return None if np.isnan(value) else value


def jackknife(metric: Metric, y: NDArray, predicted: NDArray, row_ids: NDArray) -> tuple[float | None, ...]:
    """The score without each block of rows in turn, from which standard errors follow with no refit.

    A row is in the same block for every model and fold, so differences are paired, and a row that two folds
    test is not counted as two.
    """
    # Fibonacci hashing: neither a sorted file nor one with a period lines up with the blocks.
    blocks = (row_ids * ((5**0.5 - 1) / 2) % 1 * N_BLOCKS).astype(int)
    scores = (score(metric, y[blocks != block], predicted[blocks != block]) for block in range(N_BLOCKS))
    return tuple(None if value is None else round(value, 6) for value in scores)
