"""Least squares on a few features, chosen by adding and dropping one at a time."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

REQUIRED = 1e9

_N_ROUNDS = 2
_OVERSHOOT = 1.4
_COLLINEARITY_TOLERANCE = 1e-3  # the least share of a feature's variance that the chosen ones must leave


class Stepwise:
    """``features`` are features by rows and ``values`` rows by outputs, both centred.

    A feature's weight for the last output must have the sign in ``signs``, unless that is 0. Its gain
    counts ``favours`` times. One with the favour ``REQUIRED`` is kept even if it gains little.
    """

    def __init__(self, features: NDArray, values: NDArray, signs: NDArray, favours: NDArray) -> None:
        self._features, self._signs, self._favours = features, signs, favours
        self._overlaps = cache(lambda feature: (features @ features[feature]).astype(float))
        self._products = (features @ values.astype(features.dtype)).astype(float)
        self._squares = np.einsum("ij,ij->i", features, features).astype(float)
        self.total = float((values**2).sum())

    def choose(self, n_most: int, tolerance: float) -> list[int]:
        """The fewest features, up to ``n_most``, that leave a sum of squares within ``tolerance``."""
        chosen: list[int] = []
        for _ in range(_N_ROUNDS):
            # Adding too many and then pruning drops early picks that later ones have made redundant.
            chosen = self._add(chosen, int(_OVERSHOOT * n_most) + 2, tolerance / 2)
            chosen = self._drop(chosen, n_most, tolerance)
        return chosen

    def weights(self, chosen: list[int], values: NDArray | None = None) -> NDArray:
        """Chosen features by outputs, for the given ``values`` or else for those that guided the choice."""
        products = self._products[chosen] if values is None else self._features[chosen] @ values
        return self._inverse(chosen) @ products

    def unexplained(self, chosen: list[int]) -> float:
        return self.total - float(np.vdot(self.weights(chosen), self._products[chosen]))

    def _inverse(self, chosen: list[int]) -> NDArray:
        gram = np.array([self._overlaps(feature)[chosen] for feature in chosen])
        return np.linalg.inv(gram.reshape(len(chosen), len(chosen)))

    def _add(self, start: list[int], n_most: int, tolerance: float) -> list[int]:
        products, squares, left = self._products.copy(), self._squares.copy(), self.total
        least = _COLLINEARITY_TOLERANCE * self._squares + 1e-6 * self._squares.max(initial=1e-9)
        roots = np.zeros((min(n_most, len(squares)), len(squares)))  # a Cholesky factor of the overlaps
        chosen: list[int] = []
        for step in range(len(roots)):
            if step < len(start):
                pick = start[step]
            else:
                is_open = (squares > least) & (self._signs * products[:, -1] >= 0)
                gains = is_open * self._favours * np.einsum("ij,ij->i", products, products)
                pick = int((gains / np.maximum(squares, least)).argmax())
                if (left <= tolerance and self._favours[pick] < REQUIRED) or not gains[pick]:
                    break
            length = np.sqrt(max(squares[pick], least[pick]))
            roots[step] = (self._overlaps(pick) - roots[:step, pick] @ roots[:step]) / length
            along = products[pick] / length
            products -= roots[step][:, None] * along
            squares -= roots[step] ** 2
            left -= along @ along
            chosen.append(pick)
        return chosen

    def _drop(self, start: list[int], n_most: int, tolerance: float) -> list[int]:
        chosen, inverse = np.array(start, int), self._inverse(start)
        while len(chosen):
            weights = inverse @ self._products[chosen]
            left = self.total - np.vdot(weights, self._products[chosen])
            losses = (weights**2).sum(axis=1) / inverse.diagonal()
            is_wrong = self._signs[chosen] * weights[:, -1] < 0
            worst = int(np.where(is_wrong, -losses, losses * self._favours[chosen]).argmin())
            is_needed = left + losses[worst] > tolerance or self._favours[chosen[worst]] == REQUIRED
            if is_needed and not is_wrong.any() and len(chosen) <= n_most:
                break
            inverse = inverse - np.outer(inverse[worst], inverse[worst]) / inverse[worst, worst]
            kept = np.arange(len(chosen)) != worst
            chosen, inverse = chosen[kept], inverse[kept][:, kept]
        return chosen.tolist()
