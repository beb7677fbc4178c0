"""Quantiles of the held-out errors: over all rows, and near several sizes of prediction."""

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtrit
from scipy.stats import rankdata

from tabsense.model.parts import LocalErrors

FEWEST_FOR_QUANTILES = 40

_SHARES = np.linspace(0, 1, 201).clip(0.001, 0.999)
_RANKS = (0.05, 0.2, 0.5, 0.8, 0.95)  # of the predictions that get quantiles of their own
_BORROWED_ROWS = 25  # local quantiles are shrunk towards the global ones by this many rows' weight


def error_quantiles(errors: NDArray, n_independent: float, weights: NDArray | None = None) -> NDArray:
    """Empirical quantiles, or those of Student's t if the errors are few."""
    degrees = max(n_independent - 1, 1)
    if len(errors) < FEWEST_FOR_QUANTILES:
        return stdtrit(degrees, _SHARES) * np.sqrt(np.mean(errors**2))
    order = np.argsort(errors)
    weights = np.ones(len(errors)) if weights is None else weights[order]
    # With equal weights these are the ranks of conformal prediction: 1 / (n + 1), 2 / (n + 1) and so on.
    one_group = weights @ weights / weights.sum() * len(errors) / n_independent
    shares = (np.cumsum(weights) + (one_group - weights) / 2) / (weights.sum() + one_group)
    # A few entities say less about the next one than the number of their rows suggests.
    inflation = stdtrit(degrees, 0.95) / stdtrit(len(errors) - 1, 0.95)
    return inflation * np.interp(_SHARES, shares, errors[order])


def local_errors(errors: NDArray, predicted: NDArray, n_independent: float) -> tuple[LocalErrors, ...]:
    """The errors' shape can change with the prediction, as when a large count may still turn out zero."""
    if n_independent < FEWEST_FOR_QUANTILES:
        return ()
    knots = np.unique(np.quantile(predicted, _RANKS, method="nearest"))
    ranks = rankdata(predicted)
    knot_ranks = [ranks[predicted == knot][0] for knot in knots]
    found = []
    for knot, peak in zip(knots.tolist(), np.eye(len(knots)), strict=True):
        weights = np.interp(ranks, knot_ranks, peak) + _BORROWED_ROWS / n_independent
        found.append(LocalErrors(knot, tuple(error_quantiles(errors, n_independent, weights).tolist())))
    return tuple(found)
