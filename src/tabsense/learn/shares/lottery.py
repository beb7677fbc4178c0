"""A random order of the rows that anyone can work out again from the table.

``suggest`` takes some of every batch from the top of this order. A later fit can then see that the labels
were suggested, and which of them are a random sample, though the file records neither.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.stats import hypergeom

from tabsense.learn.hashes import lasting_hashes
from tabsense.table.columns import Table

_SIGNIFICANCE = 1e-3


def lottery_rows(table: Table, is_labelled: NDArray, n_rows: int) -> NDArray:
    """The first unlabelled rows in the order. Identical rows count as one."""
    _, firsts, places = np.unique(lasting_hashes(table), return_index=True, return_inverse=True)
    return firsts[np.bincount(places, is_labelled) == 0][:n_rows]


def lottery_winners(table: Table, is_labelled: NDArray) -> NDArray[np.bool_] | None:
    """Which rows were drawn from the top of the order; None if the labels show no sign of it."""
    places = np.unique(lasting_hashes(table), return_inverse=True)[1]
    taken = np.unique(places[is_labelled])
    n_distinct, n_taken = int(places.max()) + 1, len(taken)
    if n_taken in (0, n_distinct):
        return None
    # The run of labelled rows at the top may have gaps: rows that were skipped, or added since.
    n_inside, n_top = np.arange(1, n_taken + 1), taken + 1
    chance = n_taken / n_distinct
    excess = n_inside - n_top * (1 + chance) / 2
    end = int(excess.argmax())
    if hypergeom.sf(end, n_distinct, n_taken, n_top[end]) > _SIGNIFICANCE:
        return None
    return is_labelled & (places <= taken[end])
