"""How the labelled rows are divided for validation, early stopping and intervals."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray


class Fold(NamedTuple):
    """Positions among the labelled rows."""

    train: NDArray
    test: NDArray


@dataclass(frozen=True)
class Splits:
    strata: NDArray  # each labelled row's class; all zero for a regression
    groups: NDArray | None = None  # rows with the same number are held out together
    times: NDArray | None = None  # if given, the latest rows are held out

    @property
    def are_random(self) -> bool:
        """Whether the rows are independent, so that leaving one out is a fair test."""
        return self.groups is None and self.times is None

    def take(self, rows: NDArray) -> Self:
        groups, times = (None if values is None else values[rows] for values in (self.groups, self.times))
        return replace(self, strata=self.strata[rows], groups=groups, times=times)

    def folds(self, n_folds: int, seed: int) -> list[Fold]:
        """Classes are dealt out evenly, however small they are."""
        order = np.random.default_rng(seed).permutation(len(self.strata))
        order = order[np.argsort(self.strata[order], kind="stable")]
        numbers = np.empty(len(order), dtype=int)
        numbers[order] = np.arange(len(order)) % n_folds
        return [Fold(np.flatnonzero(numbers != n), np.flatnonzero(numbers == n)) for n in range(n_folds)]
