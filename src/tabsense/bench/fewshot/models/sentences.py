"""Rows in words, for the baselines that read them."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from tabsense.bench.data import Task
from tabsense.prior.sentences import as_sentences, one_line


def question_of(task: Task) -> str:
    return one_line(task.question) or f"What is the {task.target}?"


def describe_rows(frame: pd.DataFrame, names: Mapping[str, str] | None = None) -> list[str]:
    """A line for each row, with a sentence for each column. ``names`` stand in for the headers."""
    subjects = [one_line((names or {}).get(column) or column) for column in frame.columns]
    rows = frame.itertuples(index=False, name=None)
    return [as_sentences(subjects, map(value_text, row)) for row in rows]


def value_text(value: Any) -> str | None:
    """Numbers are kept short, as a prompt holds many rows and every row needs its own prompt."""
    if pd.isna(value):
        return None
    if isinstance(value, float):
        return f"{value:.0f}" if abs(value) >= 1e4 else f"{value:.5g}"
    return str(value)
