"""tabsense's own estimators, which see the column names, the task and the unlabelled rows."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tabsense import TabSenseClassifier, TabSenseRegressor
from tabsense.bench.fold import Rows, Training
from tabsense.bench.spec import Context, NotRunError, Predict, Settings
from tabsense.errors import LanguageModelError


def fit(training: Training, settings: Settings, context: Context) -> Predict:
    task = training.task
    kind = TabSenseRegressor if task.is_regression else TabSenseClassifier
    model = kind(
        task=task.question or None,
        descriptions=dict(task.descriptions),
        n_jobs=context.n_threads,
        random_state=context.seed,
        time_budget=context.fit_seconds,
        **settings,
    )
    try:
        model.fit(*partly_labelled(training))
    except LanguageModelError as error:
        raise NotRunError(str(error)) from error

    def predict(rows: Rows) -> NDArray:
        if task.is_regression:
            return model.predict(rows.frame)
        column_of = {str(label): column for column, label in enumerate(model.classes_)}
        return model.predict_proba(rows.frame)[:, [column_of[label] for label in task.classes]]

    return predict


def partly_labelled(training: Training) -> tuple[pd.DataFrame, pd.Series]:
    """The labelled and unlabelled rows as one table, and their labels in words, or None."""
    X = pd.concat([training.rows.frame, training.unlabelled.frame], ignore_index=True)
    for name in X.select_dtypes("category"):
        X[name] = X[name].cat.remove_unused_categories()  # hide levels that only test rows have
    task = training.task
    labels = np.full(len(X), None, dtype=object)
    labels[: len(training.y)] = (
        training.y if task.is_regression else np.array(task.classes, dtype=object)[training.y]
    )
    return X, pd.Series(labels, name=task.target, dtype=float if task.is_regression else object)
