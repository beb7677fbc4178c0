"""The chance of a yes-or-no outcome given a row's score, as draws from its posterior.

A logistic curve is fitted to held-out scores. It holds however the labelled rows were chosen, so long as the
choice looked only at the columns, and it can then be applied to every other row.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, logit

from tabsense.learn.shares.rates import N_DRAWS

_KNOTS = (0.15, 0.5, 0.8, 0.95)  # quantiles of the score, at which the curve may bend
_STEP = 0.05  # rows this close in standard deviations share their chance, which bounds the cost
# A model whose scores hardly vary has usually shrunk them too far, so the slope's prior leans to this.
_USUAL_SLOPE, _PULL = 1.8, 0.25
# Rare classes are commoner among unusual rows, which `suggest` seeks out.
_NOVELTY_MEAN, _NOVELTY_SPREAD = 0.08, 0.2
_CHOICE_SPREAD = 0.25  # what else may set chosen rows apart from random ones, in log-odds


class ScoredRows(NamedTuple):
    scores: NDArray  # log-odds of the outcome
    novelty: NDArray  # how unusual each row is, as a normal score; zero if that played no part in the choice
    is_chosen: NDArray  # picked by `suggest` for its columns, and not drawn at random
    weights: NDArray


@dataclass(frozen=True)
class OutcomeCurve:
    """Row 0 of ``coefficients`` is the estimate, and the other rows are draws."""

    centre: float
    spread: float
    knots: NDArray
    coefficients: NDArray  # the intercept comes first

    def chances(self, rows: ScoredRows) -> tuple[NDArray, NDArray]:
        """Draws by groups of similar rows, and each row's group."""
        features, groups = self.features(rows)
        return expit(self.coefficients @ features.T), groups

    def mean(self, rows: ScoredRows) -> NDArray:
        chances, groups = self.chances(rows)
        return chances @ np.bincount(groups, rows.weights) / rows.weights.sum()

    def with_mean(self, rows: ScoredRows, means: NDArray) -> Self:
        """The same slopes, with each draw's intercept set so that ``rows`` have that mean chance."""
        features, groups = self.features(rows)
        shares = np.bincount(groups, rows.weights) / rows.weights.sum()
        points = self.coefficients @ features.T
        wanted = logit(means)
        shifts = wanted - points @ shares
        for _ in range(30):
            chances = expit(points + shifts[:, None])
            mean = (chances @ shares).clip(1e-12, 1 - 1e-12)
            slope = (chances * (1 - chances)) @ shares / (mean * (1 - mean))
            shifts += (step := ((wanted - logit(mean)) / slope.clip(1e-3)).clip(-3, 3))
            if np.abs(step).max() < 1e-2:
                break
        return self.shifted(shifts)

    def shifted(self, shifts: NDArray) -> Self:
        return replace(self, coefficients=np.c_[self.coefficients[:, 0] + shifts, self.coefficients[:, 1:]])

    def features(self, rows: ScoredRows) -> tuple[NDArray, NDArray]:
        steps = np.round(((rows.scores - self.centre) / self.spread).clip(-20, 20) / _STEP)
        keys = (steps * 64 + np.round(rows.novelty)) * 2 + rows.is_chosen
        groups = np.unique(keys, return_inverse=True)[1]
        sizes = np.bincount(groups)
        score, novelty, is_chosen = (
            np.bincount(groups, values) / sizes for values in (steps * _STEP, rows.novelty, rows.is_chosen)
        )
        bends = np.maximum((score[:, None] - self.knots) * np.where(self.knots < 0, -1, 1), 0)
        return np.column_stack([np.ones(len(sizes)), score, novelty, is_chosen, bends]), groups


def fit_curve(
    held: ScoredRows, outcomes: NDArray, table_scores: NDArray, random: np.random.Generator
) -> OutcomeCurve:
    """Laplace's approximation, which is good for the slopes. Set the level with ``with_mean``."""
    centre, spread = float(table_scores.mean()), float(table_scores.std())
    curve = OutcomeCurve(centre, max(spread, 1e-3), np.empty(0), np.empty(0))
    curve = replace(curve, knots=(np.quantile(table_scores, _KNOTS) - centre) / curve.spread)
    features, groups = curve.features(held)
    totals, hits = np.bincount(groups, held.weights), np.bincount(groups, held.weights * outcomes)
    rate = (hits.sum() + 0.5) / (totals.sum() + 1)
    prior = np.r_[
        logit(rate),
        spread + _PULL * (_USUAL_SLOPE - spread),
        _NOVELTY_MEAN * (1 - 2 * rate),
        np.zeros(1 + len(_KNOTS)),
    ]
    slope_std = 0.7 + 0.1 * spread
    precisions = (
        np.r_[3 + spread, slope_std, _NOVELTY_SPREAD, _CHOICE_SPREAD, np.full(len(_KNOTS), 0.3 * slope_std)]
        ** -2
    )

    def loss(weights: NDArray) -> float:
        points = features @ weights
        return totals @ np.logaddexp(0, points) - hits @ points + precisions @ (weights - prior) ** 2 / 2

    weights = prior
    for _ in range(50):
        chances = expit(features @ weights)
        hessian = (features.T * totals * chances * (1 - chances)) @ features + np.diag(precisions)
        gradient = features.T @ (totals * chances - hits) + precisions * (weights - prior)
        step = np.linalg.solve(hessian, gradient)
        if gradient @ step < 1e-6:
            break
        sizes, before = 0.5 ** np.arange(20), loss(weights)
        weights = weights - step * next((size for size in sizes if loss(weights - size * step) <= before), 0)
    noise = np.linalg.solve(np.linalg.cholesky(hessian).T, random.normal(size=(len(weights), N_DRAWS))).T
    return replace(curve, coefficients=np.vstack([weights, weights + noise]))
