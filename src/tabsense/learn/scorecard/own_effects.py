"""Points for each word, beyond those that it gets through the head's features."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.optimize import minimize

from tabsense.learn.splits import Fold
from tabsense.learn.targets import OutOfSample, Targets

_SCALES = np.array([0.5, 1.0, 2.0, 4.0])  # how far the own effects move a typical row's points
_SEARCH = {"maxiter": 40, "maxcor": 5, "ftol": 1e-4}


class OwnEffects:
    """With many labels, each derived rule can have points of its own, beyond those of the mixtures.

    ``mixtures`` (rules by features) are fitted too if they are given, for an offset that lacks them.
    """

    def __init__(
        self, truth: sparse.csr_array, coverage: NDArray, targets: Targets, mixtures: NDArray | None = None
    ) -> None:
        self._mixtures = np.empty((len(coverage), 0)) if mixtures is None else mixtures
        self._truth, self._coverage, self._targets = truth, coverage, targets
        # A rare rule may have a larger effect, by its inverse document frequency.
        spreads = 1 - np.log(coverage.clip(1e-6))
        self._spreads = (spreads / np.sqrt(spreads**2 @ coverage))[:, None]

    def points(self, effects: NDArray, rows: NDArray) -> NDArray:
        return self._truth[rows] @ effects - self._coverage @ effects

    def fit(self, offset: NDArray, scale: float, rows: NDArray) -> NDArray:
        """Rules by outputs: the ridge estimate from ``rows``, on top of the points in ``offset``."""
        truth, targets, spreads = self._truth[rows], self._targets.take(rows), scale * self._spreads
        offset, mixtures = offset[rows], scale * self._mixtures
        shape = (sum(mixtures.shape), targets.n_outputs)

        def effects_of(weights: NDArray) -> NDArray:
            own, shared = np.split(weights.reshape(shape), [len(spreads)])
            return spreads * own + mixtures @ shared

        def loss(weights: NDArray) -> tuple[float, NDArray]:
            effects = effects_of(weights)
            points = offset + truth @ effects - self._coverage @ effects
            slopes = targets.slopes(targets.expected(points))
            by_rule = truth.T @ slopes - np.outer(self._coverage, slopes.sum(axis=0))
            gradient = np.vstack([spreads * by_rule, mixtures.T @ by_rule])
            return targets.row_losses(points).sum() + weights @ weights / 2, gradient.ravel() + weights

        found = minimize(loss, np.zeros(shape).ravel(), jac=True, method="L-BFGS-B", options=_SEARCH)
        return effects_of(found.x)

    def held_out(self, offset: NDArray, scale: float, folds: Sequence[Fold]) -> NDArray:
        """The points of the folds' test rows, in order."""
        return np.vstack([self.points(self.fit(offset, scale, train), test) for train, test in folds])

    def choose_scale(self, offset: OutOfSample, fold: Fold) -> float | None:
        """The scale with the least loss on the fold's test rows; None if the effects do not lower it."""
        losses, start = self._targets.take(fold.test).row_losses, offset.held_out[fold.test]
        best, least = None, losses(start).sum()
        for scale in _SCALES * np.sqrt(self._targets.noise):
            loss = losses(start + self.held_out(offset.left_out, scale, [fold])).sum()
            if loss >= least:
                break
            best, least = float(scale), loss
        return best
