"""The cleaning that Grinsztajn et al. give every table, so that only the learning problem differs."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from tabsense.bench.data import Dataset
from tabsense.errors import SettingError, TableError

_FEWEST_VALUES = 10
_MOST_LEVELS = 20
_MOST_BLANK = 0.7
_NAMED_AS_KEY = re.compile(r"[_.-](id|index)$", re.IGNORECASE)


def clean(dataset: Dataset, *, numeric_only: bool = False) -> Dataset:
    """Drop awkward columns and incomplete rows, and keep the two largest classes, balanced.

    A column is dropped if it is over 70% blank, has over 20 levels, or is numeric with 3 to 9 values or one.

    Parameters
    ----------
    dataset : Dataset
        A table from ``make_dataset``.
    numeric_only : bool, default False
        Drop every categorical column too. A numeric column with two values counts as categorical.

    Returns
    -------
    Dataset
        A new table, whose ``notes`` say what was dropped.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from tabsense.bench import clean, make_dataset
    >>> wine = make_dataset(load_wine(as_frame=True).frame, "target")
    >>> clean(wine).notes[-1]
    'Cleaning keeps 118 of 178 rows.'
    """
    X, unlabelled = dataset.X.copy(), dataset.unlabelled.copy()
    for name in X.select_dtypes("number"):
        if X[name].nunique() == 2 or _NAMED_AS_KEY.search(name):
            as_levels = pd.CategoricalDtype(np.unique(X[name].dropna()))
            X[name] = X[name].astype(as_levels)
            unlabelled[name] = (
                unlabelled[name].where(unlabelled[name].isin(as_levels.categories)).astype(as_levels)
            )
    dropped = {name: reason for name in X if (reason := _reason_to_drop(X[name], numeric_only))}
    kept = X.columns.drop(list(dropped))
    cleaned = replace(dataset, X=X[kept], unlabelled=unlabelled[kept])
    cleaned = cleaned.take(cleaned.X.notna().all(axis=1).to_numpy())
    if kept.empty or len(np.unique(cleaned.y)) < 2:
        raise TableError(f"The benchmark's cleaning leaves nothing of {dataset.name} to learn from.")
    if not dataset.task.is_regression:
        cleaned = _balance_two_classes(cleaned)

    for name, reason in dropped.items():
        cleaned = cleaned.noting(f"Cleaning drops the column {name!r}: {reason}.")
    if len(cleaned.y) < len(dataset.y):
        cleaned = cleaned.noting(f"Cleaning keeps {len(cleaned.y):,} of {len(dataset.y):,} rows.")
    return cleaned


def with_log_target(dataset: Dataset) -> Dataset:
    """For a heavy-tailed target, which may be zero or negative."""
    if not dataset.task.is_regression:
        raise SettingError(f"Only amounts have a logarithm, and {dataset.task.target!r} holds classes.")
    logged = replace(dataset, y=np.sign(dataset.y) * np.log1p(np.abs(dataset.y)))
    return logged.noting("Models predict, and are scored on, the logarithm of the target.")


def _reason_to_drop(column: pd.Series, numeric_only: bool) -> str | None:
    n_values = column.nunique()
    if column.isna().mean() > _MOST_BLANK:
        return f"it is over {_MOST_BLANK:.0%} blank"
    if not isinstance(column.dtype, pd.CategoricalDtype):
        return f"it is numeric with only {n_values} values" if n_values < _FEWEST_VALUES else None
    if numeric_only:
        return "it is categorical"
    return f"it has {n_values:,} levels" if n_values > _MOST_LEVELS else None


def _balance_two_classes(dataset: Dataset) -> Dataset:
    counts = np.bincount(dataset.y)
    largest = np.sort(np.argsort(-counts, kind="stable")[:2])
    rng = np.random.default_rng(0)
    rows = [
        rng.choice(np.flatnonzero(dataset.y == code), counts[largest].min(), replace=False)
        for code in largest
    ]
    balanced = dataset.take(np.sort(np.concatenate(rows)))
    task = replace(dataset.task, classes=tuple(dataset.task.classes[code] for code in largest))
    return replace(balanced, y=np.searchsorted(largest, balanced.y), task=task)
