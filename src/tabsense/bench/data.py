"""A table with its labels, as the studies see it."""

import hashlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tabsense.bench.digest import digest
from tabsense.bench.division import RowDivision, find_division
from tabsense.errors import LabelError, TableError
from tabsense.learn.structure.keys import Choice, read_keys
from tabsense.results.records import TableRecord
from tabsense.table.columns import Table
from tabsense.table.frames import FileTable, open_frame
from tabsense.table.infer import EXCLUDED, infer_table
from tabsense.table.read import to_frame
from tabsense.table.target.read import Kind, LabelColumn, read_target
from tabsense.table.target.rows import Rows
from tabsense.table.uninformative import IDENTIFIER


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
    division: RowDivision | None = None  # None for the papers' random splits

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

    def at_random(self) -> Self:
        """For a protocol that draws its own rows."""
        notes = tuple(note for note in self.notes if not self.division or note != self.division.note)
        return replace(self, notes=notes, division=None)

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
    classes: Iterable[Any] | None = None,
    exclude: Iterable[str] = (),
    include: Iterable[str] = (),
    entity: Choice = None,
    time: Choice = None,
    keep_numbered: bool = False,
) -> Dataset:
    """Type a table and read its labels, for a comparison.

    Parameters
    ----------
    data : table
        A pandas or polars frame, or an Arrow table, that holds the target too.
    target : str
        The column of labels, which is read as in ``fit``.
    name : str
        What the results call this table.
    kind : {"classification", "regression"}, optional
        By default it is judged from the labels.
    question, descriptions : str and dict, optional
        The task and the columns' meanings, for the models that ask a language model.
    classes : list, optional
        Every class, if some are spelt so alike that they would be merged or taken for slips.
    exclude, include : list of str, optional
        Columns to leave out, and columns to use even if they look like identifiers.
    entity, time : str or False, optional
        The columns that group and order the rows, as in ``fit``. Models are then tested on new entities or
        on the latest rows. By default they are found unaided; False says that there is none.
    keep_numbered : bool
        For a benchmark's curated table: keep every numeric column, and look for no entity, time or copies.

    Returns
    -------
    Dataset

    Examples
    --------
    >>> import pandas as pd
    >>> from tabsense.bench import make_dataset
    >>> table = pd.DataFrame({"tenure": [2, 5, 40, 60], "left": ["yes", "Y", "no", "?"]})
    >>> make_dataset(table, "left").task.classes
    ('no', 'yes')
    """
    column = LabelColumn.of(data, target)
    labels = read_target(column, Rows(open_frame(data).n_rows), kind, classes)
    include = list(include)
    table = _typed_table(data, [target, *exclude], include, keep_numbered)
    frame = _sorted_levels(to_frame(table))
    left_out = table.left_out.items()
    notes = [f"The column {one!r} is left out: {why}." for one, why in left_out if why != EXCLUDED]
    if frame.columns.empty:
        raise TableError(f"{name} has no column to learn from besides {target!r}.")

    is_labelled = labels.is_labelled
    seen, y = np.unique(labels.values[is_labelled], return_inverse=True)
    if len(seen) < 2:
        raise LabelError(f"Comparing models needs at least two different values in {target!r}.")
    if not is_labelled.all():
        notes.append(
            f"{np.sum(~is_labelled):,} rows have no label; only models that can use such rows see them."
        )
    are_numbers = labels.is_regression or not isinstance(labels.classes[0], str | bool)
    if labels.kind_reason and are_numbers and len(seen) > 2:
        kind = "regression" if labels.is_regression else "classification"
        notes.append(f"This is taken as a {kind}, because {labels.kind_reason}.")
    names = () if labels.is_regression else tuple(str(labels.classes[code]) for code in seen)
    y = seen[y] if labels.is_regression else y

    task = Task(
        target,
        names,
        question,
        {**(data.descriptions if isinstance(data, FileTable) else {}), **(descriptions or {})},
    )
    division = None
    if entity or time or not keep_numbered:
        keys = read_keys(data, table, entity, time, ignored=[column.name])
        division = find_division(keys, table, labels, include)
        notes.append(division.note)
    return Dataset(name, task, frame[is_labelled], y, frame[~is_labelled], tuple(notes), division)


def categorical_columns(frame: pd.DataFrame) -> list[str]:
    return [name for name, dtype in frame.dtypes.items() if isinstance(dtype, pd.CategoricalDtype)]


def numeric_columns(frame: pd.DataFrame) -> list[str]:
    return list(frame.columns.drop(categorical_columns(frame)))


def _typed_table(data: Any, exclude: list[str], include: list[str], keep_numbered: bool) -> Table:
    table = infer_table(data, exclude=exclude, include=include)
    if keep_numbered and (keys := [name for name, why in table.left_out.items() if why == IDENTIFIER]):
        typed = infer_table(data, exclude=exclude, include=[*include, *keys]).columns
        numbered = [name for name in keys if name in typed and typed[name].kind == "number"]
        table = infer_table(data, exclude=exclude, include=[*include, *numbered])
    return table


def _sorted_levels(frame: pd.DataFrame) -> pd.DataFrame:
    for name in categorical_columns(frame):
        # The reader puts levels in order of frequency, which would leak the test rows' counts.
        frame[name] = frame[name].cat.reorder_categories(frame[name].cat.categories.sort_values())
    return frame
