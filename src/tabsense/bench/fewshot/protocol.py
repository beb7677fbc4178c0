"""Which rows are labelled, unlabelled and tested, for a number of labels and a seed."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from pandas import concat
from sklearn.model_selection import train_test_split

from tabsense.bench.data import Dataset
from tabsense.bench.fold import Fold, Part, Split
from tabsense.errors import LabelError, TableError
from tabsense.results.records import Metric
from tabsense.results.shots import FEW_SHOT

PAPER_SHOTS = (4, 8, 16, 32, 64)
MOST_TEST_ROWS = 3_000

_TEST_SHARE = 0.2
_MOST_BLANK = 0.2  # share of a column
_LEAST_PROBABILITY = 1e-6  # a vote can be unanimous and wrong, and the log loss must stay finite


class Division(NamedTuple):
    """Positions of rows. ``labelled`` and ``unlabelled`` together are the training part."""

    labelled: NDArray
    unlabelled: NDArray
    test: NDArray


def divide(y: NDArray, shots: int, seed: int, test_rows: int = MOST_TEST_ROWS) -> Division:
    """A stratified 80/20 split, with ``shots`` labels in all from its training part.

    Up to 64 labels are balanced over the classes, and are the very rows that the authors' code draws. More
    are drawn at random, with every class present. A count beyond the training part takes all of it.

    Parameters
    ----------
    y : ndarray of shape (n_rows,)
        Each row's class.
    shots : int
        The number of labelled rows, over all classes.
    seed : int
        Seeds the split and the choice of labelled rows.
    test_rows : int, default 3000
        The most test rows to keep.

    Returns
    -------
    Division
        The positions of the ``labelled``, ``unlabelled`` and ``test`` rows.

    Examples
    --------
    >>> import numpy as np
    >>> from tabsense.bench.fewshot.protocol import divide
    >>> y = np.array([0] * 80 + [1] * 20)
    >>> labelled, unlabelled, test = divide(y, shots=4, seed=0)
    >>> y[labelled].tolist(), len(unlabelled), len(test)
    ([0, 1, 0, 1], 76, 20)
    """
    train, test = train_test_split(np.arange(len(y)), test_size=_TEST_SHARE, random_state=seed, stratify=y)
    order = _balanced_order if shots <= max(PAPER_SHOTS) else _random_order
    train = train[order(y[train], seed)]
    return Division(train[:shots], np.sort(train[shots:]), test[:test_rows])


@dataclass(frozen=True, kw_only=True)
class FewShot(Split):
    """``level`` is the number of labels, and ``fold`` the seed."""

    study: str = FEW_SHOT
    metric: Metric = "auc"
    test_rows: int = MOST_TEST_ROWS

    @property
    def n_labels(self) -> int:
        return int(self.level)

    def division(self, dataset: Dataset) -> Division:
        return divide(dataset.y, self.n_labels, self.fold, self.test_rows)

    def make(self, dataset: Dataset) -> Fold:
        X, y = dataset.X, dataset.y
        labelled, unlabelled, test = self.division(dataset)
        return Fold(
            dataset.task,
            train=Part(X.iloc[labelled], y[labelled]),
            test=Part(X.iloc[test], y[test]),
            unlabelled=concat([X.iloc[unlabelled], dataset.unlabelled]),
        )

    def measures(self, fold: Fold, predict: Any, predicted: NDArray) -> dict[str, float]:
        given_to_truth = predicted[np.arange(len(predicted)), fold.test.y]
        return {"log_loss": -np.log(np.maximum(given_to_truth, _LEAST_PROBABILITY)).mean()}


def check_divisible(dataset: Dataset, shots: int) -> None:
    """Fail unless every class can be on both sides of the split, and among ``shots`` labels."""
    task, name = dataset.task, dataset.name
    if task.is_regression:
        raise LabelError(f"A few-shot comparison needs classes, and {task.target!r} in {name} holds amounts.")
    counts = np.bincount(dataset.y, minlength=len(task.classes))
    if counts.min() < 1 / _TEST_SHARE:
        raise LabelError(
            f"A few-shot comparison needs {1 / _TEST_SHARE:.0f} labelled rows of every class, and {name} has "
            f"{counts.min()} of {task.classes[counts.argmin()]!r}. Label more, or merge the rare classes."
        )
    if shots < len(counts):
        raise LabelError(f"{name} has {len(counts)} classes, so {shots} labels are too few. Raise `shots=`.")


def without_blanks(dataset: Dataset) -> Dataset:
    """The paper's cleaning: drop the columns that are over a fifth blank, then the incomplete rows."""
    sparse = dataset.X.columns[dataset.X.isna().mean() > _MOST_BLANK]
    X, unlabelled = dataset.X.drop(columns=sparse), dataset.unlabelled.drop(columns=sparse)
    complete = np.flatnonzero(X.notna().all(axis=1))
    if X.columns.empty or not len(complete):
        raise TableError(f"Nothing is left of {dataset.name} without its blanks. Use `tabsense compare`.")
    cleaned = replace(dataset, X=X, unlabelled=unlabelled.dropna()).take(complete)
    if cleaned.X.shape == dataset.X.shape:
        return cleaned
    return cleaned.noting(f"Left out for blanks: {len(sparse)} columns and {len(X) - len(complete):,} rows.")


def _balanced_order(y: NDArray, seed: int) -> NDArray:
    """An order that takes one row from each class in turn, skipping a class that has none left."""
    turn = np.empty(len(y), dtype=int)
    for code in np.unique(y):
        members = np.flatnonzero(y == code)
        # The legacy generator, started anew for each class, is what `DataFrame.sample` does.
        turn[np.random.RandomState(seed).permutation(members)] = np.arange(len(members))
    return np.lexsort((y, turn))


def _random_order(y: NDArray, seed: int) -> NDArray:
    order = np.random.default_rng(seed).permutation(len(y))
    firsts = np.unique(y[order], return_index=True)[1]
    return np.r_[order[firsts], np.delete(order, firsts)]
