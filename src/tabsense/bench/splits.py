"""Grinsztajn et al.'s division into training, validation and test rows."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy.stats import rankdata

from tabsense.bench.data import Dataset
from tabsense.bench.division import RowDivision, units_of
from tabsense.bench.fold import Fold, Part, Split
from tabsense.errors import TableError

MEDIUM_TRAIN_ROWS = 10_000
MOST_TEST_ROWS = 50_000

_TRAIN_SHARE = 0.7
_VALIDATION_SHARE = 0.3  # of the rest
_EARLIER = 0.9  # by time, each fold has this share of the rows of the fold before it


@dataclass(frozen=True, kw_only=True)
class Holdout(Split):
    """Each fold is an independent shuffle of rows or entities, or an earlier cut in time, for every model."""

    train_rows: int = MEDIUM_TRAIN_ROWS
    test_rows: int = MOST_TEST_ROWS  # caps the validation rows too
    stratified: bool = False
    seed: int = 0
    division: str = ""  # the fingerprint of the table's own division; empty for rows at random

    def sizes(self, n_rows: int) -> tuple[int, int, int]:
        """The numbers of training, validation and test rows."""
        n_train = min(int(_TRAIN_SHARE * n_rows), self.train_rows)
        n_validation = int(_VALIDATION_SHARE * (n_rows - n_train))
        return (
            n_train,
            min(n_validation, self.test_rows),
            min(n_rows - n_train - n_validation, self.test_rows),
        )

    def folds(self, n_rows: int, n_folds: int | None = None) -> list["Holdout"]:
        """By default, the fewer the test rows, the more folds."""
        if n_folds is None:
            n_test = self.sizes(n_rows)[2]
            n_folds = 1 if n_test > 6_000 else 2 if n_test > 3_000 else 3 if n_test > 1_000 else 5
        return [replace(self, fold=fold) for fold in range(n_folds)]

    def make(self, dataset: Dataset) -> Fold:
        rng = np.random.default_rng([self.seed, self.fold])
        if self.division and dataset.division:
            return self._divided(dataset, dataset.division, rng)
        order = rng.permutation(len(dataset.y))
        if self.stratified and dataset.task.classes:
            order = order[_interleave(dataset.y[order])]
        # Shuffled again, so that a row's place in its part says nothing of its class.
        parts = [rng.permutation(rows) for rows in np.split(order, np.cumsum(self.sizes(len(order))))[:3]]
        train, validation, test = (Part(dataset.X.iloc[rows], dataset.y[rows]) for rows in parts)
        return Fold(dataset.task, train, test, dataset.unlabelled, validation)

    def thin(self, dataset: Dataset) -> Dataset:
        """A random sample that still fills all three parts, so that workers are not sent idle rows."""
        n_needed = self.train_rows + int(self.test_rows / _VALIDATION_SHARE) + 1
        n_needed = max(n_needed, int(self.train_rows / _TRAIN_SHARE) + 1)
        if len(dataset.y) <= n_needed:
            return dataset
        return dataset.take(
            np.sort(np.random.default_rng(self.seed).choice(len(dataset.y), n_needed, replace=False))
        )

    def _divided(self, dataset: Dataset, division: RowDivision, rng: np.random.Generator) -> Fold:
        """No entity, copy or moment is in two parts."""
        splits = division.splits.take(dataset.X.index.to_numpy())
        units = units_of(splits)
        if units.max() < 2:
            raise TableError(f"Too few rows of {dataset.name} are left to test on {division.tested_on}.")
        if splits.times is None:
            order = rng.permutation(units.max() + 1)
            if self.stratified and dataset.task.classes:
                order = order[_interleave(dataset.y[np.unique(units, return_index=True)[1]][order])]
            units = np.argsort(order)[units]
        ends = np.cumsum(np.bincount(units))
        n_rows = len(units) * (1 if splits.times is None else _EARLIER**self.fold)
        n_train = _TRAIN_SHARE * n_rows if splits.times is not None else self.sizes(len(units))[0]
        last = max(int(np.abs(ends - n_rows).argmin()), 2)
        first = min(int(np.abs(ends - n_train).argmin()), last - 2)
        n_before_test = ends[first] + _VALIDATION_SHARE * (ends[last] - ends[first])
        second = int(np.clip(np.abs(ends - n_before_test).argmin(), first + 1, last - 1))
        places = np.searchsorted([first, second, last], units)
        limits = (self.train_rows, self.test_rows, self.test_rows)
        rows = [rng.permutation(np.flatnonzero(places == place))[:most] for place, most in enumerate(limits)]
        kept = dataset.X.columns[dataset.X.columns != division.hidden_key]
        train, validation, test = (Part(dataset.X.iloc[some][kept], dataset.y[some]) for some in rows)
        return Fold(
            dataset.task,
            train,
            test,
            dataset.unlabelled[kept],
            validation,
            splits=splits.take(rows[0]),
            test_groups=splits.take(rows[2]).groups,
        )


def _interleave(y: NDArray) -> NDArray:
    """An order in which any stretch of rows has each class in proportion."""
    counts = np.bincount(y)
    rank_in_class = rankdata(y, method="ordinal") - (np.cumsum(counts) - counts)[y]
    return np.argsort((rank_in_class - 0.5) / counts[y], kind="stable")
