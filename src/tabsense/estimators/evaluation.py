"""From a user's rows and labels to an evaluation."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tabsense.errors import LabelError, SettingError, TableError
from tabsense.estimators.evidence import read_group
from tabsense.learn.evaluation import tables
from tabsense.learn.evaluation.choose import choose_rows
from tabsense.learn.evaluation.figures import Tested
from tabsense.model.classes import positive_class
from tabsense.model.drift.monitor import changes_in
from tabsense.model.evaluation import Comparison, Evaluation
from tabsense.model.parts import Model
from tabsense.model.scoring.scorer import Scorer
from tabsense.table.cells import SECONDS_A_DAY, as_text
from tabsense.table.columns import BLANK, Table
from tabsense.table.frames import open_frame, positions_of
from tabsense.table.target.read import UNKNOWN_CLASS, UNLABELLED, read_labels
from tabsense.table.target.rows import Rows
from tabsense.table.target.spelling import class_key
from tabsense.words import listed

PERIODS = {"day": "D", "week": "W", "month": "M", "quarter": "Q", "year": "Y"}
_MOST_GROUPS, _N_RANGES = 60, 5


def evaluate(
    scorer: Scorer, X: Any, y: Any, group: Any, period: str | None, other: Scorer | None
) -> Evaluation:
    model, scorers = scorer.model, [scorer, *([other] if other else [])]
    if period is not None and (period not in PERIODS or group is None):
        raise SettingError(
            f"`period=` is one of {', '.join(PERIODS)}, and needs a column of dates in `group=`."
        )
    order = _class_order(model, other.model) if other else None
    encoded = [one.encode(X) for one in scorers]
    labels, is_labelled = _read_labels(y, Rows.of(X, encoded[0].n_rows), model)
    scores = scorer.outputs(encoded[0])
    ranking = scores.max(axis=1) if len(model.classes) > 2 else scores[:, -1]
    chosen = choose_rows([one.model for one in scorers], encoded, is_labelled, ranking)
    tested = Tested(labels, scores, _entities(X, model)).take(chosen.rows)
    positive = positive_class(model.classes, model.record.label_counts) if len(model.classes) == 2 else None
    groups = pd.DataFrame()
    if group is not None:
        places, names = _groups(read_group(X, group).take(chosen.rows), period)
        groups = tables.groups_table(tested, places, positive)
        groups.insert(0, "group", names)
    score, comparison = tested.score(), None
    if other and not np.isnan(score[0]):
        (gain, low, high), p_value = tested.gain_over(other.outputs(encoded[1].take(chosen.rows))[:, order])
        verdict = "better" if low > 0 else "worse" if high < 0 else "no clear difference"
        comparison = Comparison(score[0] - gain, gain, low, high, p_value, verdict)
    outcome = "the likeliest class" if positive is None else f"{model.target} is {model.classes[positive]}"
    return Evaluation(
        "R-squared" if model.response else "AUC",
        *score,
        len(chosen.rows),
        chosen.n_fitted,
        chosen.sampling,
        model.target if model.response else outcome,
        tables.counts_table(tested, model.classes),
        tables.calibration_table(tested, positive),
        tables.thresholds_table(tested, positive),
        groups,
        comparison,
        (*dict.fromkeys(chosen.notes), *_drift_notes(scorer, X)),
    )


def _drift_notes(scorer: Scorer, X: Any) -> list[str]:
    """A change of unit explains a poor score, and so does a table that holds only the hardest rows."""
    changes = list(map(str, changes_in(scorer, X))) if scorer.model.profile else []
    return [f"These rows are unlike those of the fit. {listed(changes, divider=' ')}"] if changes else []


def _class_order(model: Model, other: Model) -> list[int]:
    """Where each of the model's outputs is among the other's."""
    own, theirs = ([class_key(label) for label in one.classes] for one in (model, other))
    if set(own) != set(theirs):
        first, second = (list(one.classes) or "an amount" for one in (model, other))
        raise SettingError(f"The models cannot be compared: one predicts {first}, and the other {second}.")
    return list(range(model.n_outputs)) if own == theirs else [theirs.index(key) for key in own]


def _read_labels(y: Any, rows: Rows, model: Model) -> tuple[NDArray, NDArray]:
    labels = read_labels(y, rows, model.response is not None, model.classes)
    if model.response:
        return labels.amounts(), labels.is_given
    codes = labels.codes(model.classes)
    for row in np.flatnonzero(codes == UNKNOWN_CLASS)[:1]:
        raise LabelError(
            f"Row {row + 1}: the label {labels.values[row]!r} is not among the model's classes "
            f"{list(model.classes)}. Correct it or empty it, or fit again with that class."
        )
    return codes, codes != UNLABELLED


def _entities(X: Any, model: Model) -> NDArray:
    """A number for each row. Without the column that grouped the fit's rows, each is its own entity."""
    frame = open_frame(X)
    own = -1 - np.arange(frame.n_rows)
    if not (model.profile and model.profile.entity):
        return own
    try:
        keys = as_text(frame.cells(positions_of([model.profile.entity], frame.names)[0]))
    except TableError:
        return own
    return np.where(np.array([bool(key) for key in keys.spellings])[keys.positions], keys.positions, own)


def _groups(table: Table, period: str | None) -> tuple[NDArray, list[str]]:
    """Each row's place among the groups, and their names."""
    ((name, column),) = table.columns.items()
    values = table.values[name]
    if period and column.kind != "date":
        raise SettingError(f"`period=` needs dates, and {name!r} holds none.")
    keys: Any
    if column.kind == "date":
        keys = pd.to_datetime(np.round(values * SECONDS_A_DAY), unit="s").to_period(
            PERIODS[period or "month"]
        )
    elif column.has_levels:  # the commonest levels have the lowest codes
        names = np.array([*column.levels[:_MOST_GROUPS], "(other)"], object)
        keys = names[np.where((values < 0) | (values >= _MOST_GROUPS), -1, values)]
        keys[values == BLANK] = None
    else:
        keys = (
            pd.qcut(values, _N_RANGES, duplicates="drop")
            if len(np.unique(values)) > 4 * _N_RANGES
            else values
        )
    places, distinct = pd.factorize(keys, sort=True)
    labels = [str(key).removesuffix(".0") if isinstance(key, float) else str(key) for key in distinct]
    return np.where(places < 0, len(labels), places), labels + ["(blank)"] * bool((places < 0).any())
