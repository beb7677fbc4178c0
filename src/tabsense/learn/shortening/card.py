"""Rules with their points, as arrays."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from tabsense.rules.evaluate import RuleIndex, truth_matrix
from tabsense.rules.syntax import Condition
from tabsense.table.columns import Table

_BLOCK_ROWS = 20_000


@dataclass(frozen=True)
class Card:
    """Points are counted from the average row's, so a card adds nothing to a model's base."""

    conditions: Sequence[Condition]
    coverage: NDArray
    points: NDArray  # rules by outputs
    prior_points: NDArray

    @classmethod
    def on(
        cls, sample: Table, conditions: Sequence[Condition], points: NDArray, prior_points: NDArray
    ) -> Self:
        return cls(conditions, truth_matrix(conditions, sample).mean(axis=0), points, prior_points)

    @property
    def average(self) -> NDArray:
        return self.coverage @ self.points

    def take(self, rules: NDArray) -> Self:
        conditions = [self.conditions[rule] for rule in rules.tolist()]
        return type(self)(conditions, self.coverage[rules], self.points[rules], self.prior_points[rules])

    def points_of(self, table: Table, rows: NDArray) -> NDArray:
        points = np.zeros((len(rows), self.points.shape[1]))
        index = RuleIndex(self.conditions, table.columns)
        for start in range(0, len(rows) if self.conditions else 0, _BLOCK_ROWS):
            block = table.take(rows[start : start + _BLOCK_ROWS])
            found = index.matches(block)
            truth = sparse.coo_array((np.ones(len(found[0])), found), (block.n_rows, len(self.conditions)))
            points[start : start + _BLOCK_ROWS] = truth @ self.points
        return points - self.average
