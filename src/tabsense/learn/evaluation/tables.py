"""An evaluation's tables. A figure's interval is in the two columns that end in _low and _high."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tabsense.learn.evaluation.figures import Estimate, Tested
from tabsense.table.columns import Label

_MOST_BINS, _ROWS_A_BIN = 10, 20
_FLAGGED_SHARES = (0.01, 0.05, 0.1, 0.2, 0.3, 0.5)
_FEWEST_FLAGGED = 5


def counts_table(tested: Tested, classes: Sequence[Label]) -> pd.DataFrame:
    """For each class: the rows that have it, those that the model expected, and how well it finds them."""
    if tested.is_regression:
        errors = np.abs(tested.scores[:, 0] - tested.labels)
        return pd.DataFrame([_outcomes(tested, 0) | _with_interval("error", tested.mean(errors))])
    lines, best = [], tested.scores.argmax(axis=1)
    for code, label in enumerate(classes):
        has_it, is_predicted = tested.labels == code, best == code
        lines.append(
            {"class": label, "rows": int(has_it.sum()), "expected": float(tested.scores[:, code].sum())}
            | _with_interval("share", tested.rate(has_it))
            | _with_interval("precision", tested.rate(has_it, is_predicted))
            | _with_interval("recall", tested.rate(is_predicted, has_it))
        )
    return pd.DataFrame(lines)


def calibration_table(tested: Tested, positive: int | None) -> pd.DataFrame:
    """Rows with similar scores, and their outcome. Equal scores stay in one bin."""
    scores = _scores_and_outcomes(tested, positive)[0]
    n_bins = int(np.clip(len(scores) // _ROWS_A_BIN, 1, _MOST_BINS))
    places = np.searchsorted(np.quantile(scores, np.arange(1, n_bins) / n_bins), scores)
    return pd.DataFrame([_outcomes(tested.take(places == place), positive) for place in np.unique(places)])


def thresholds_table(tested: Tested, positive: int | None) -> pd.DataFrame:
    """What acting on the rows at or above each threshold would have given."""
    if tested.is_regression:
        return pd.DataFrame()
    scores, is_right = _scores_and_outcomes(tested, positive)
    wanted = None if positive is None else is_right
    tops = np.quantile(
        scores, [1 - share for share in _FLAGGED_SHARES if share * len(scores) >= _FEWEST_FLAGGED]
    )
    return pd.DataFrame(
        {"threshold": threshold, "rows": int((scores >= threshold).sum())}
        | _with_interval("precision", tested.rate(is_right, scores >= threshold))
        | _with_interval("recall", tested.rate((scores >= threshold) & is_right, wanted))
        for threshold in sorted({0.5, *(np.floor(tops * 1000) / 1000).tolist()}, reverse=True)
    )


def groups_table(tested: Tested, groups: NDArray, positive: int | None) -> pd.DataFrame:
    """``groups`` has each row's place in the order of the lines, which the caller names."""
    parts = (tested.take(groups == group) for group in np.unique(groups))
    return pd.DataFrame(_outcomes(part, positive) | _with_interval("score", part.score()) for part in parts)


def _scores_and_outcomes(tested: Tested, positive: int | None) -> tuple[NDArray, NDArray]:
    """With more than two classes: the likeliest one's probability, and whether it was right."""
    if tested.is_regression:
        return tested.scores[:, 0], tested.labels
    if positive is None:
        return tested.scores.max(axis=1), tested.scores.argmax(axis=1) == tested.labels
    return tested.scores[:, positive], tested.labels == positive


def _outcomes(tested: Tested, positive: int | None) -> dict[str, Any]:
    scores, outcomes = _scores_and_outcomes(tested, positive)
    observed = tested.mean(outcomes) if tested.is_regression else tested.rate(outcomes)
    return {"rows": len(scores), "predicted": float(scores.mean())} | _with_interval("observed", observed)


def _with_interval(name: str, estimate: Estimate) -> dict[str, float]:
    return dict(zip((name, f"{name}_low", f"{name}_high"), estimate, strict=True))
