"""The rows from which ``suggest`` chooses, with all that it needs of them before any label is read."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from tabsense.learn.design.features import Design
from tabsense.learn.preparation.random_order import RandomOrder
from tabsense.table.columns import Table

_N_KEPT = 2500  # rows whose features are kept: the candidates, and those that take over as they are labelled


def shuffled_rows(table: Table) -> NDArray:
    return np.random.default_rng(0).permutation(table.n_rows)


@dataclass(frozen=True)
class Pool:
    table: Table
    design: Design

    @cached_property
    def order(self) -> NDArray:
        """Candidates are taken from the top."""
        return shuffled_rows(self.table)

    @cached_property
    def random_order(self) -> RandomOrder:
        return RandomOrder.of(self.table)

    def features(self, rows: NDArray) -> NDArray:
        """Rows by the design's features."""
        places = self._places[rows]
        is_new = places >= _N_KEPT
        features = self._kept[np.where(is_new, 0, places)]
        if is_new.any():
            features[is_new] = self._work_out(rows[is_new])
        return features

    @cached_property
    def _places(self) -> NDArray:
        return np.argsort(self.order)

    @cached_property
    def _kept(self) -> NDArray:
        return self._work_out(self.order[:_N_KEPT])

    def _work_out(self, rows: NDArray) -> NDArray:
        return self.design.centred_truth(self.table.take(rows)) @ self.design.mixtures
