"""A table with its labels, as the studies see it."""

import hashlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tabsense.bench.digest import digest
from tabsense.errors import LabelError, TableError
from tabsense.results.records import TableRecord
from tabsense.table.infer import EXCLUDED, infer_table
from tabsense.table.limits import check_classes
from tabsense.table.read import to_frame
from tabsense.table.target import looks_like_regression, read_labels
from tabsense.table.uninformative import IDENTIFIER

Kind = Literal["classification", "regression"]


@dataclass(frozen=True)
class Task:
    """What is to be predicted, in the user's words."""

    target: str
    classes: tuple[str, ...] = ()  # empty for a regression
    question: str = ""
    descriptions: Mapping[str, str] = field(default_factory=dict)

    @property
    def is_regression(self) -> bool:
        return not self.classes


@dataclass(frozen=True, eq=False)
class Dataset:
    """Columns are floats or categoricals, with NaN for a blank. The index is each row's place in its file."""

    name: str
    task: Task
    X: pd.DataFrame  # the labelled rows
    y: NDArray  # positions in `task.classes`, or amounts
    unlabelled: pd.DataFrame
    notes: tuple[str, ...] = ()  # what was left out or changed, as sentences

    @cached_property
    def fingerprint(self) -> str:
        """Changes with any value, label, column name or word of the task."""
        cells = hashlib.sha256(self.y.astype(np.float64).tobytes())
        for frame in (self.X, self.unlabelled):
            cells.update(pd.util.hash_pandas_object(frame).to_numpy().tobytes())
        return digest(cells.hexdigest(), list(self.X.columns), self.task)

    def take(self, rows: NDArray) -> Self:
        return replace(self, X=self.X.iloc[rows], y=self.y[rows])

    def noting(self, note: str) -> Self:
        return replace(self, notes=(*self.notes, note))

    def record(self) -> TableRecord:
        n_rows, n_columns = self.X.shape
        task = self.task
        return TableRecord(
            self.name, self.fingerprint, task.target, n_rows, n_columns, task.classes, self.notes
        )


def make_dataset(
    data: Any,
    target: str,
    *,
    name: str = "table",
    kind: Kind | None = None,
    question: str = "",
    descriptions: Mapping[str, str] | None = None,
    exclude: Iterable[str] = (),
    keep_numbered: bool = False,
) -> Dataset:
    """Type the columns of a pandas or polars frame. ``kind`` is judged from the labels unless given.

    ``keep_numbered`` keeps numeric columns that look like identifiers, for a table that has been curated.
    """
    labels = read_labels(data, target)
    frame, notes = _typed_columns(data, [target, *exclude], keep_numbered)
    if frame.columns.empty:
        raise TableError(f"{name} has no column to learn from besides {target!r}.")

    is_labelled = pd.notna(labels)
    given = labels[is_labelled]
    if len(set(given)) < 2:
        raise LabelError(f"Comparing models needs at least two different values in {target!r}.")
    if not is_labelled.all():
        notes.append(
            f"{np.sum(~is_labelled):,} rows have no label; only models that can use such rows see them."
        )
    if kind is None:
        is_regression, reason = looks_like_regression(given)
        kind = "regression" if is_regression else "classification"
        if not isinstance(given[0], str | bool) and len(set(given)) > 2:
            notes.append(f"This is taken as a {kind}, because {reason}.")
    classes, y = _as_amounts(given, target) if kind == "regression" else _as_classes(given)

    task = Task(target, classes, question, dict(descriptions or {}))
    return Dataset(name, task, frame[is_labelled], y, frame[~is_labelled], tuple(notes))


def categorical_columns(frame: pd.DataFrame) -> list[str]:
    return [name for name, dtype in frame.dtypes.items() if isinstance(dtype, pd.CategoricalDtype)]


def numeric_columns(frame: pd.DataFrame) -> list[str]:
    return list(frame.columns.drop(categorical_columns(frame)))


def _typed_columns(data: Any, exclude: list[str], keep_numbered: bool) -> tuple[pd.DataFrame, list[str]]:
    """The usable columns, and a note on each that is not."""
    table = infer_table(data, exclude=exclude)
    frame, notes = to_frame(table), []
    for name in categorical_columns(frame):
        # The reader puts levels in order of frequency, which test rows would have a say in.
        frame[name] = frame[name].cat.reorder_categories(sorted(frame[name].cat.categories))
    for name, reason in table.left_out.items():
        values = (
            pd.Series(read_labels(data, name)).infer_objects()
            if keep_numbered and reason == IDENTIFIER
            else None
        )
        if values is not None and pd.api.types.is_numeric_dtype(values):
            frame[name] = values.astype(np.float64)
        elif reason != EXCLUDED:
            notes.append(f"The column {name!r} is left out: {reason}.")
    return frame, notes


def _as_classes(labels: NDArray) -> tuple[tuple[str, ...], NDArray]:
    classes, codes = np.unique(labels, return_inverse=True)
    check_classes(len(classes))
    return tuple(map(str, classes)), codes


def _as_amounts(labels: NDArray, target: str) -> tuple[tuple[str, ...], NDArray]:
    if isinstance(labels[0], str):
        raise LabelError(f"A regression needs numbers in {target!r}, which holds text.")
    return (), labels.astype(np.float64)
