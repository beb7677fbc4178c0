"""What a head is fitted to: classes through a softmax, or numbers with normal errors."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray


def softmax(points: NDArray) -> NDArray:
    odds = np.exp(points - points.max(axis=-1, keepdims=True))
    return odds / odds.sum(axis=-1, keepdims=True)


class OutOfSample(NamedTuple):
    """Each labelled row's points from fits that had not seen its label."""

    left_out: NDArray  # its group and later rows may have stayed in; what further fits build on
    held_out: NDArray  # by the splits, for the folds' test rows; what fits are judged on


@dataclass(frozen=True)
class Targets:
    """One row for each labelled row: a one-hot class, or a single standardised number."""

    values: NDArray[np.float64]
    weights: NDArray[np.float64]
    noise: float = 1.0  # the variance of a number's error

    @property
    def n_rows(self) -> int:
        return len(self.values)

    @property
    def n_outputs(self) -> int:
        return int(self.values.shape[1])

    @property
    def is_regression(self) -> bool:
        return self.n_outputs == 1

    @property
    def n_free(self) -> int:
        """Outputs that can move independently: adding to every class's points changes nothing."""
        return max(self.n_outputs - 1, 1)

    @property
    def labels(self) -> NDArray:
        """Class positions, or the numbers."""
        return self.values[:, 0] if self.is_regression else self.values.argmax(axis=1)

    @property
    def mean_points(self) -> NDArray:
        """The points of a model that reads no column."""
        mean = np.average(self.values, axis=0, weights=self.weights)
        return mean if self.is_regression else np.log(mean + 0.5 / self.n_rows)

    def take(self, rows: NDArray | slice) -> Self:
        return replace(self, values=self.values[rows], weights=self.weights[rows])

    def expected(self, points: NDArray) -> NDArray:
        return points if self.is_regression else softmax(points)

    def row_losses(self, points: NDArray) -> NDArray:
        """Each row's weighted negative log-likelihood."""
        if self.is_regression:
            return self.weights * ((points - self.values)[:, 0] ** 2 / self.noise + np.log(self.noise)) / 2
        shifted = points - points.max(axis=1, keepdims=True)
        return self.weights * (np.log(np.exp(shifted).sum(axis=1)) - (shifted * self.values).sum(axis=1))

    def slopes(self, expected: NDArray) -> NDArray:
        """The loss's gradient with respect to the points."""
        return (expected - self.values) * (self.weights / self.noise)[:, None]

    def hessian_product(self, expected: NDArray, direction: NDArray) -> NDArray:
        """The loss's second derivative applied to a change of points."""
        if not self.is_regression:
            direction = expected * (direction - (expected * direction).sum(axis=1, keepdims=True))
        return direction * (self.weights / self.noise)[:, None]

    def curvatures(self, expected: NDArray) -> NDArray:
        """Each row's second derivative, averaged over directions; exact for numbers and for two classes."""
        spread = 1.0 if self.is_regression else (1 - (expected**2).sum(axis=1)) / self.n_free
        return spread * self.weights / self.noise
