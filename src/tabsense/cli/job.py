"""A labelled file and the task's flags, as an estimator takes them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pyarrow as pa

from tabsense.cli.options.task import TaskFlags
from tabsense.errors import did_you_mean
from tabsense.estimators import TabSenseClassifier, TabSenseRegressor
from tabsense.io.options import ReadOptions
from tabsense.table.cells import as_text
from tabsense.table.descriptions import read_description_file
from tabsense.table.frames import FileTable
from tabsense.table.read import read_file
from tabsense.table.target.read import LabelColumn, Target, read_target
from tabsense.table.target.rows import Rows


@dataclass(frozen=True)
class Job:
    X: FileTable
    y: Target
    settings: dict[str, Any]  # the estimator's parameters that the task's flags give

    def estimator(self, **settings: Any) -> TabSenseClassifier | TabSenseRegressor:
        kind = TabSenseRegressor if self.y.is_regression else TabSenseClassifier
        return kind(**self.settings | settings)


def read_job(path: Path, flags: TaskFlags, read_options: ReadOptions) -> Job:
    file = read_file(path, read_options)
    if flags.classes and not has_column(file, flags.target):
        file = with_blank_column(file, flags.target)  # a table with no labels needs no column for them
    y = LabelColumn.of(file, flags.target)
    classes = split_list(flags.classes, as_text(y.cells).spellings) if flags.classes else []
    target = read_target(y, Rows(len(file.rows)), flags.kind, classes or None)
    settings = {
        "task": flags.task,
        "descriptions": flags.describe and read_description_file(flags.describe, file.names),
        "exclude": [name for name in split_list(flags.exclude, file.names) if name != target.name],
        "include": split_list(flags.include, file.names),
    }
    return Job(
        file.without(y.name), target, settings | ({"classes": list(target.classes)} if classes else {})
    )


def has_column(file: FileTable, name: str, others: Sequence[str] = ()) -> bool:
    """Also true of a likely misspelling, which then gets an error. ``others`` cannot be what was meant."""
    return name in file.names or bool(did_you_mean(name, set(file.names).difference(others)))


def with_blank_column(file: FileTable, name: str) -> FileTable:
    return replace(file, rows=file.rows.append_column(name, pa.nulls(len(file.rows), pa.string())))


def split_list(values: Sequence[str], known: Sequence[str]) -> list[str]:
    """A flag may be repeated or hold commas. A known name with a comma in it stays whole."""
    parts = ([value] if value in known else value.split(",") for value in values)
    return [part if part in known else part.strip() for some in parts for part in some if part.strip()]
