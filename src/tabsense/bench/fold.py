"""One division of a table: what a model may learn from, and the rows that score it."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property, lru_cache
from typing import Any, TypeVar

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tabsense.bench.data import Dataset, Task
from tabsense.bench.digest import digest
from tabsense.learn.splits import Splits
from tabsense.results.records import Metric

T = TypeVar("T")

# Learns from the training rows, and returns the function that encodes any rows.
Encoding = Callable[[pd.DataFrame], Callable[[pd.DataFrame], T]]

_STOPPING_SHARE = 0.2


@dataclass(frozen=True, eq=False)
class _Memo:
    _made: dict[Hashable, Any] = field(default_factory=dict, init=False, repr=False)

    def shared(self, key: Hashable, make: Callable[[], T]) -> T:
        """``make()``, worked out once for all of a process's trials on this fold. Do not alter it."""
        if key not in self._made:
            self._made[key] = make()
        return self._made[key]


@dataclass(frozen=True, eq=False)
class Rows(_Memo):
    """Rows without their labels."""

    frame: pd.DataFrame
    _training_rows: "Rows | None" = None

    def encoded(self, encoding: Encoding[T]) -> T:
        """These rows under an encoding that has seen only the labelled training rows."""
        source = self._training_rows or self
        encode = source.shared((encoding, "fitted"), lambda: encoding(source.frame))
        return self.shared(encoding, lambda: encode(self.frame))


@dataclass(frozen=True, eq=False)
class Training(_Memo):
    """All that a model may see. ``task.classes`` are only those with a row here, and ``y`` counts in them."""

    rows: Rows
    y: NDArray
    unlabelled: Rows
    task: Task
    is_gaussian: bool = False  # a probe has Gaussianised the numbers, and the model must get them so
    splits: Splits | None = None  # if the rows are not independent

    @property
    def n_classes(self) -> int:
        return len(self.task.classes)

    @cached_property
    def stopping_split(self) -> tuple[NDArray, NDArray]:
        """Positions of the rows to fit on, which have every class, and of a fifth for early stopping."""
        for fit, stop in self.splits.folds(round(1 / _STOPPING_SHARE), 0) if self.splits else ():
            if not self.n_classes or len(np.unique(self.y[fit])) == self.n_classes:
                return fit, stop
        order = np.random.default_rng(0).permutation(len(self.y))
        is_spare = np.ones(len(order), dtype=bool)
        if self.n_classes:
            is_spare[np.unique(self.y[order], return_index=True)[1]] = False
        held_out = order[is_spare][: max(1, round(_STOPPING_SHARE * len(order)))]
        # With one row a class there is none to spare, and the fit is watched on its own rows.
        return np.setdiff1d(order, held_out), held_out if len(held_out) else order


@dataclass(frozen=True)
class Part:
    X: pd.DataFrame
    y: NDArray


@dataclass(frozen=True, eq=False)
class Fold(_Memo):
    task: Task
    train: Part
    test: Part
    unlabelled: pd.DataFrame
    validation: Part | None = None  # only ever used to rank settings
    is_gaussian: bool = False
    splits: Splits | None = None  # of the training rows, if they are not independent
    test_groups: NDArray | None = None  # each test row's entity, if there are any

    @property
    def test_units(self) -> NDArray:
        """A number for each test row, which is the same in every fold. Dependent rows share theirs."""
        return self.test.X.index.to_numpy() if self.test_groups is None else self.test_groups

    @cached_property
    def known_classes(self) -> NDArray:
        """The positions in ``task.classes`` of the classes that have a training row."""
        return np.unique(self.train.y)

    @cached_property
    def training(self) -> Training:
        y, task = self.train.y, self.task
        if task.classes:
            y = np.searchsorted(self.known_classes, y)
            task = replace(task, classes=tuple(task.classes[code] for code in self.known_classes))
        rows = Rows(self.train.X)
        return Training(rows, y, Rows(self.unlabelled, rows), task, self.is_gaussian, self.splits)

    def rows_of(self, part: Part) -> Rows:
        return self.shared(id(part), lambda: Rows(part.X, self.training.rows))


@dataclass(frozen=True, kw_only=True)
class Split(ABC):
    """A recipe for a fold, which a worker follows. Subclasses add fields of plain, hashable data."""

    study: str
    metric: Metric
    level: float = 0
    fold: int = 0

    @abstractmethod
    def make(self, dataset: Dataset) -> Fold: ...

    def measures(self, fold: Fold, predict: Any, predicted: NDArray) -> dict[str, float]:
        """What else the study reads from the fitted model and its test predictions, once they are timed."""
        return {}

    @cached_property
    def setup(self) -> str:
        """What all the levels and folds of a study have in common."""
        fields = asdict(self)
        # Without a division, a split has the name that it had in result folders of format 1.
        unnamed = ("level", "fold") if fields.get("division") else ("level", "fold", "division")
        return digest({name: value for name, value in fields.items() if name not in unnamed})


@lru_cache(maxsize=8)
def fold_of(dataset: Dataset, split: Split) -> Fold:
    """Recent folds stay in memory, and with them their encodings, bins and tensors."""
    return split.make(dataset)
