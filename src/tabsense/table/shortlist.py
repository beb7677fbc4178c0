"""Keeping the best rows of a file of any size."""

from collections.abc import Callable, Iterable

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from tabsense.errors import SettingError
from tabsense.table.columns import Table

MAX_LIST_BYTES = 2**30
_ROWS_A_BATCH = 100_000


class Shortlist:
    """``score`` gives a number for each row, and ``choose`` the positions of those to keep, in order."""

    def __init__(self, score: Callable[[Table], NDArray], choose: Callable[[NDArray], NDArray]) -> None:
        self._score, self._choose = score, choose
        self.scores: NDArray = np.empty(0)  # of the rows that are kept

    def keep(self, batches: Iterable[tuple[pa.RecordBatch, Table]]) -> list[pa.RecordBatch]:
        """At least one batch, of the chosen rows. Memory holds a few times the list, and not the file."""
        tables: list[pa.Table] = []
        scores: list[NDArray] = []
        for batch, encoded in batches:
            some = self._score(encoded)
            kept = self._choose(some)
            tables.append(pa.Table.from_batches([batch.take(kept)]))
            scores.append(some[kept])
            if sum(map(len, scores)) >= 2 * len(self.scores):
                tables, scores = [self._merge(tables, scores)], [self.scores]
        best = self._merge(tables, scores)
        return best.to_batches(_ROWS_A_BATCH) if len(best) else [batch.slice(0, 0)]

    def _merge(self, tables: list[pa.Table], scores: list[NDArray]) -> pa.Table:
        every = np.concatenate(scores)
        kept = self._choose(every)
        best, self.scores = pa.concat_tables(tables).take(kept), every[kept]
        if best.nbytes > MAX_LIST_BYTES:
            raise SettingError(
                f"The list is over {MAX_LIST_BYTES >> 30} GB, too large to sort. Shorten it with `top=`, or "
                "score every row and sort elsewhere."
            )
        return best
