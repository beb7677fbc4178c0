"""The intraclass correlation of the labels, by a one-way analysis of variance."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import fdtrc
from scipy.stats import rankdata

_MOST_CLASSES = 8
_CHANCE = 1e-4  # many columns are tried at every fit, and none should pass by luck


@dataclass(frozen=True)
class Labelled:
    """The labelled rows of a table."""

    rows: NDArray  # positions in the table
    labels: NDArray  # class positions, or numbers
    is_regression: bool

    def take(self, some: NDArray) -> Self:
        return type(self)(self.rows[some], self.labels[some], self.is_regression)

    def outcomes(self) -> NDArray:
        """A column for each of the largest classes, or one of ranks, which no outlier dominates."""
        if self.is_regression:
            return rankdata(self.labels)[:, None]
        largest = np.argsort(-np.bincount(self.labels), kind="stable")[:_MOST_CLASSES]
        return (self.labels[:, None] == largest[: 1 if len(largest) == 2 else None]).astype(float)


class LabelEvidence(NamedTuple):
    """What the labels, and their places in the table, can say about a column."""

    labelled: NDArray  # positions in the table
    unlabelled: NDArray
    distinct: NDArray  # the labelled rows without their copies
    outcomes: NDArray  # of ``distinct``


class Intraclass(NamedTuple):
    correlation: float = 0.0  # between two rows of a group; zero if chance could explain it
    is_smooth: bool = False  # neighbouring groups are alike too, as they are along a measure


def intraclass(values: NDArray, outcomes: NDArray) -> Intraclass:
    """Rows with the same value are a group. Blanks belong to none."""
    is_filled = ~np.isnan(values)
    _, groups, sizes = np.unique(values[is_filled], return_inverse=True, return_counts=True)
    outcomes = outcomes[is_filled]
    n_rows, n_groups = len(groups), len(sizes)
    if n_groups < 2 or n_rows - n_groups < 3:
        return Intraclass()
    means = np.column_stack([np.bincount(groups, column) for column in outcomes.T]) / sizes[:, None]
    within = ((outcomes - means[groups]) ** 2).sum() / (n_rows - n_groups)
    between = sizes @ ((means - outcomes.mean(axis=0)) ** 2).sum(axis=1) / (n_groups - 1)
    # With few rows in repeated groups, their labels can all agree just because one class is rare.
    ratio = between / (within + between / (n_rows - n_groups + 1)) if between > within else 0
    if fdtrc(n_groups - 1, n_rows - n_groups, ratio) > _CHANCE:
        return Intraclass()
    spread = (between - within) / ((n_rows - sizes @ sizes / n_rows) / (n_groups - 1))
    steps = (np.diff(means, axis=0) ** 2).sum(axis=1) - within * (1 / sizes[1:] + 1 / sizes[:-1])
    step = np.average(steps, weights=np.minimum(sizes[1:], sizes[:-1])) / 2
    return Intraclass(float(spread / (spread + within)), bool(step < 0.4 * spread))
