"""A random order of the rows that anyone can work out again from the table.

``suggest`` takes some of every batch from the top of this order. A later fit can then see that the labels
were suggested, and which of them are a random sample, though the file records neither.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.stats import hypergeom

from tabsense.learn.hashes import lasting_hashes
from tabsense.table.columns import Table

_SIGNIFICANCE = 1e-3


@dataclass(frozen=True)
class Lottery:
    """Identical rows share a place in the order."""

    firsts: NDArray  # a row for each place
    places: NDArray  # a place for each row

    @classmethod
    def of(cls, table: Table) -> Self:
        return cls(*np.unique(lasting_hashes(table), return_index=True, return_inverse=True)[1:])

    def draw(self, is_closed: NDArray, n_rows: int) -> NDArray:
        """The first rows in the order that are neither labelled nor skipped."""
        return np.delete(self.firsts, self.places[is_closed])[:n_rows]

    def winners(self, is_labelled: NDArray) -> NDArray[np.bool_] | None:
        """Which rows were drawn from the top of the order; None if the labels show no sign of it."""
        taken = np.unique(self.places[is_labelled])
        n_distinct, n_taken = len(self.firsts), len(taken)
        if n_taken in (0, n_distinct):
            return None
        # The run of labelled rows at the top may have gaps: rows that were skipped, or added since.
        n_inside, n_top = np.arange(1, n_taken + 1), taken + 1
        chance = n_taken / n_distinct
        excess = n_inside - n_top * (1 + chance) / 2
        end = int(excess.argmax())
        if hypergeom.sf(end, n_distinct, n_taken, n_top[end]) > _SIGNIFICANCE:
            return None
        return is_labelled & (self.places <= taken[end])
