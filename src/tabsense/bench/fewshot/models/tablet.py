"""TABLET (Slack and Singh 2023): in-context learning, with hints that are fitted on the labelled rows."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.tree import DecisionTreeClassifier

from tabsense.bench.data import categorical_columns, numeric_columns
from tabsense.bench.encodings import one_hot
from tabsense.bench.fewshot.models import in_context
from tabsense.bench.fewshot.models.inputs import column_of_each_input
from tabsense.bench.fewshot.models.sentences import describe_rows, value_text
from tabsense.bench.fold import Training
from tabsense.bench.spec import Context, Predict, Settings
from tabsense.prior.sentences import one_line

_MOST_PROTOTYPE_COLUMNS = 20


def fit(training: Training, settings: Settings, context: Context) -> Predict:
    frame, y, classes = training.rows.frame, training.y, training.task.classes
    kept = frame[_most_useful_columns(frame, y, context)]
    hints = [
        one_line(hint)
        for code, label in enumerate(classes)
        for hint in (*rule_hint(frame, y == code, label), prototype_hint(kept[y == code], label))
    ]
    return in_context.fit(training, settings, context, hints)


def rule_hint(frame: pd.DataFrame, is_member: NDArray, label: str) -> Iterator[str]:
    """The one test that best tells the class from the rest, unless the rows are all alike."""
    levels = [(name, level) for name in categorical_columns(frame) for level in frame[name].dropna().unique()]
    numbers = frame[numeric_columns(frame)]
    X = np.column_stack([numbers.fillna(numbers.median()).fillna(0), *(frame[n] == v for n, v in levels)])
    stump = DecisionTreeClassifier(max_depth=1, random_state=0).fit(X, is_member).tree_
    if stump.node_count == 1:
        return
    shares = stump.value[1:, 0, 1]  # of the class, below and above the cut
    side, column = shares.argmax(), stump.feature[0]
    if column < numbers.shape[1]:
        condition = (
            f"{numbers.columns[column]} {('is at most', 'is above')[side]} {value_text(stump.threshold[0])}"
        )
    else:
        name, level = levels[column - numbers.shape[1]]
        condition = f"{name} {('is not', 'is')[side]} {level}"
    yield f"Hint: when {condition}, the answer is {label} in {shares[side]:.0%} of cases."


def prototype_hint(members: pd.DataFrame, label: str) -> str:
    """The class's centre: the mean of each number, and the commonest level of each category."""
    modes = members[categorical_columns(members)].mode().reindex([0])
    centre = modes.assign(**members[numeric_columns(members)].mean())[members.columns]
    return f"Hint: a typical case with the answer {label}: {describe_rows(centre)[0]}"


def _most_useful_columns(frame: pd.DataFrame, y: NDArray, context: Context) -> pd.Index:
    if frame.shape[1] <= _MOST_PROTOTYPE_COLUMNS:
        return frame.columns
    from xgboost import XGBClassifier

    booster = XGBClassifier(min_child_weight=0, n_jobs=context.n_threads, random_state=context.seed)
    gains = booster.fit(one_hot(frame)(frame), y).feature_importances_
    by_column = np.bincount(column_of_each_input(frame), gains, minlength=frame.shape[1])
    return frame.columns[np.sort(np.argsort(-by_column, kind="stable")[:_MOST_PROTOTYPE_COLUMNS])]
