"""Gather what a report is drawn from. The baselines are fitted here, so that the report fits nothing."""

import warnings
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tabsense.errors import LabelError, SettingError, TableError, TabSenseWarning
from tabsense.estimators.labels import UNLABELLED, read_amounts, read_classes, read_weights
from tabsense.learn.validation.baselines import score_baselines
from tabsense.learn.validation.cross_validation import HeldOut
from tabsense.model.parts import Model
from tabsense.model.scoring.scorer import Scorer
from tabsense.report.model.evidence import Evidence, Tested
from tabsense.table.columns import Table
from tabsense.table.frames import open_frame, positions_of
from tabsense.table.infer import infer_table


def gather_evidence(
    scorer: Scorer, held: HeldOut | None, X: Any, y: Any, sample_weight: Any, group: Any
) -> Evidence:
    """``X``, ``y`` and ``sample_weight`` are those of the fit."""
    groups = None if group is None else read_group(X, group)
    model, table = scorer.model, scorer.encode(X)
    if table.n_rows != model.record.n_rows:
        raise TableError(
            f"The model was fitted on {model.record.n_rows:,} rows, and this table has {table.n_rows:,}. "
            "A report needs the table of the fit."
        )
    labels, weights = _read_labels(model, y, table.n_rows, sample_weight)
    labelled = np.flatnonzero(weights)
    if len(labelled) != model.record.n_labelled or (held and (labels[held.rows] != held.labels).any()):
        raise LabelError("These are not the labels of the fit. Pass the same y and sample_weight, in order.")
    if held is None:
        if model.record.settings.get("validate") is False or model.record.validation:
            message = (
                "The report lacks baselines, calibration and error rates. They need a model that has just "
                "been fitted with validate=True."
            )
            warnings.warn(message, TabSenseWarning, stacklevel=3)
        return Evidence(scorer, table, labelled, labels[labelled], group=groups)
    tested = Tested(held.rows, held.labels, held.predictions)
    baselines = score_baselines(table, labels, weights, held)
    return Evidence(scorer, table, labelled, labels[labelled], tested, baselines, groups)


def read_group(X: Any, group: Any) -> Table:
    """``group`` is the name of a column of ``X``, or a value for every row."""
    frame = open_frame(X)
    if isinstance(group, str):
        name = frame.names[positions_of([group], frame.names)[0]]
        table = infer_table(X, exclude=[other for other in frame.names if other != name])
    elif np.shape(group) == (frame.n_rows,):
        name = str(getattr(group, "name", None) or "group")
        table = infer_table(pd.DataFrame({name: list(group)}))
    else:
        raise SettingError("group must be a column's name, or one value for each row.")
    if not table.columns:
        raise SettingError(f"The rows cannot be grouped by {name!r} ({table.left_out[name]}).")
    return table


def _read_labels(model: Model, y: Any, n_rows: int, sample_weight: Any) -> tuple[NDArray, NDArray]:
    """Every row's class position or amount, and its weight, which is zero if it has no label."""
    if model.response:
        amounts = read_amounts(y, n_rows)
        return amounts, read_weights(sample_weight, ~np.isnan(amounts))
    codes = read_classes(y, n_rows, model.classes).codes
    return codes, read_weights(sample_weight, codes != UNLABELLED)
