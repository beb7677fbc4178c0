"""A labelled file and the task's flags, as an estimator takes them."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tabsense.cli.options.task import TaskFlags
from tabsense.errors import SettingError, did_you_mean
from tabsense.io.options import ReadOptions
from tabsense.table.columns import Column, level_key
from tabsense.table.descriptions import read_description_file
from tabsense.table.encode import encode
from tabsense.table.frames import positions_of
from tabsense.table.read import read_table
from tabsense.table.target import looks_like_regression, read_labels, refuse_slips


@dataclass(frozen=True)
class Job:
    X: pd.DataFrame
    y: pd.Series
    is_regression: bool
    kind_reason: str
    classes: list[Any] | None
    settings: dict[str, Any]  # task, descriptions and exclude


def read_job(path: Path, flags: TaskFlags, read_options: ReadOptions) -> Job:
    frame = read_table(path, options=read_options)
    names = tuple(frame.columns)
    if flags.classes and flags.target not in names and not did_you_mean(flags.target, names):
        target, labels = flags.target, np.full(len(frame), None)  # a table with no labels needs no column
    else:
        target = names[positions_of([flags.target], names)[0]]
        labels, frame = read_labels(frame, target), frame.drop(columns=target)

    seen = list(dict.fromkeys(label for label in labels if label is not None))
    classes = [as_label(text, seen) for text in split_list(flags.classes, list(map(str, seen)))]
    if not classes:
        refuse_slips(labels.tolist())
    if classes and flags.kind == "regression":
        raise SettingError("A regression has no classes. Drop --classes or --kind.")
    if flags.kind or classes:
        is_regression, reason = flags.kind == "regression", f"--{'kind' if flags.kind else 'classes'} says so"
    else:
        is_regression, reason = looks_like_regression(labels)
    if not is_regression and any(isinstance(label, float) and label % 1 for label in [*seen, *classes]):
        labels = np.array([None if label is None else str(label) for label in labels], dtype=object)
        classes = list(map(str, classes))
    settings = {
        "task": flags.task,
        "descriptions": flags.describe and read_description_file(flags.describe, names),
        "exclude": [name for name in split_list(flags.exclude, names) if name != target],
    }
    return Job(
        frame, pd.Series(labels, name=target, dtype=object), is_regression, reason, classes or None, settings
    )


def split_list(values: Sequence[str], known: Sequence[str]) -> list[str]:
    """A flag may be repeated or hold commas. A known name with a comma in it stays whole."""
    parts = ([value] if value in known else value.split(",") for value in values)
    return [part if part in known else part.strip() for some in parts for part in some if part.strip()]


def as_label(text: str, known: Sequence[Any]) -> Any:
    """A class typed on the command line, as the labels spell it and with their type."""
    for label in known:
        if level_key(str(label)) == level_key(text):
            return label
    if known and isinstance(known[0], str):
        return text
    label = read_labels(pd.DataFrame({"class": [text]}), "class")[0]
    return label if known and label is not None else text


def read_weight_column(frame: pd.DataFrame, name: str) -> NDArray:
    return encode(frame, [Column(name, "number")]).values[name]
