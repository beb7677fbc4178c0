"""Gather what a report is drawn from. The baselines are fitted here, so that the report fits nothing."""

import warnings
from typing import Any

import numpy as np
import pandas as pd
from msgspec.structs import replace

from tabsense.errors import LabelError, SettingError, TableError, TabSenseWarning
from tabsense.learn.shares.estimate import Calibrated
from tabsense.learn.shares.gains import gains_of
from tabsense.learn.shares.performance import performance_of
from tabsense.learn.validation.baselines import score_baselines
from tabsense.learn.validation.cross_validation import HeldOut
from tabsense.model.scoring.scorer import Scorer
from tabsense.report.model.evidence import Evidence, Tested
from tabsense.table.columns import Table
from tabsense.table.frames import open_frame, positions_of
from tabsense.table.infer import infer_table
from tabsense.table.target.read import read_target
from tabsense.table.target.rows import Rows, read_weights


def gather_evidence(
    scorer: Scorer,
    held: HeldOut | None,
    calibrated: Calibrated | None,
    X: Any,
    y: Any,
    sample_weight: Any,
    group: Any,
) -> Evidence:
    """``X``, ``y`` and ``sample_weight`` are those of the fit."""
    groups = None if group is None else read_group(X, group)
    model, table = scorer.model, scorer.encode(X)
    if table.n_rows != model.record.n_rows:
        raise TableError(
            f"The model was fitted on {model.record.n_rows:,} rows, and this table has {table.n_rows:,}. "
            "A report needs the table of the fit."
        )
    rows = Rows.of(X, table.n_rows)
    target = read_target(y, rows, "regression" if model.response else "classification", model.classes or None)
    labels, weights = target.values, read_weights(sample_weight, rows, target.is_labelled)
    labelled = np.flatnonzero(weights)
    if len(labelled) != model.record.n_labelled or (held and (labels[held.rows] != held.labels).any()):
        raise LabelError("These are not the labels of the fit. Pass the same y and sample_weight, in order.")
    if held is None:
        if model.record.settings.get("validate") is False or model.record.validation:
            message = (
                "The report lacks baselines, calibration and error rates. They need a model that has just "
                "been fitted, not one that was loaded."
            )
            warnings.warn(message, TabSenseWarning, stacklevel=3)
        return Evidence(scorer, table, labelled, labels[labelled], group=groups)
    tested = Tested(held.rows, held.labels, held.predictions)
    if model.record.validation is None:  # the fit left its cross-validation until now
        gains = gains_of(calibrated) if calibrated else ()
        record = replace(model.record, validation=held.validation(), gains=gains)
        scorer = Scorer(replace(model, record=record))
    baselines = score_baselines(table, labels, weights, held)
    performance = performance_of(calibrated) if calibrated else None
    return Evidence(scorer, table, labelled, labels[labelled], tested, baselines, groups, performance)


def read_group(X: Any, group: Any) -> Table:
    """``group`` is the name of a column of ``X``, or a value for every row."""
    frame = open_frame(X)
    if isinstance(group, str):
        name = frame.names[positions_of([group], frame.names)[0]]
        table = infer_table(X, exclude=[other for other in frame.names if other != name])
    elif np.shape(group) == (frame.n_rows,):
        name = str(getattr(group, "name", None) or "group")
        table = infer_table(pd.DataFrame({name: list(Rows.of(X, frame.n_rows).vector(group, "group"))}))
    else:
        raise SettingError("`group=` must be a column's name, or one value for each row.")
    if not table.columns:
        raise SettingError(f"The rows cannot be grouped by {name!r} ({table.left_out[name]}).")
    return table
