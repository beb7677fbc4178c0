"""From trials to settings tried, their normalised scores and the best of them."""

import numpy as np
import pandas as pd

from tabsense.results.estimate import Estimate

_SEARCHED = ["table", "study", "level", "model"]


def candidates(trials: pd.DataFrame) -> pd.DataFrame:
    """A row for each draw of settings that was scored on every fold, with its means over them."""
    scored = trials.dropna(subset="test_score")
    n_folds = scored.groupby(["table", "study", "level"])["fold"].transform("nunique")
    complete = scored[scored.groupby([*_SEARCHED, "draw"])["fold"].transform("size") == n_folds]
    return complete.groupby([*_SEARCHED, "draw"], as_index=False).agg(
        family=("family", "first"),
        metric=("metric", "first"),
        settings=("settings", "first"),
        validation_score=("validation_score", "mean"),
        test_score=("test_score", "mean"),
        test_jackknife=("test_jackknife", lambda folds: tuple(np.array(folds.tolist(), float).mean(axis=0))),
        cpu_seconds=("cpu_seconds", "mean"),
        constant=("constant", "any"),
        cut_short=("cut_short", "any"),
    )


def normalised(candidates: pd.DataFrame) -> pd.DataFrame:
    """Test scores on Grinsztajn et al.'s scale, on which tables can be averaged.

    Among all the runs on a table, the best is 1, and 0 is the 10% quantile; for R-squared it is the median,
    and anything lower counts as 0. Validation scores only rank runs, which rescaling would not change.
    """
    is_r2 = candidates["metric"] == "r2"
    scores = candidates.groupby("table")["test_score"]
    floor = scores.transform("median").where(is_r2, scores.transform("quantile", 0.1))
    span = scores.transform("max") - floor
    above = candidates["test_score"] - floor
    rescaled = (above / span).where(span > 0, (above >= 0).astype(float))
    return candidates.assign(test_score=rescaled.mask(is_r2 & (rescaled < 0), 0.0))


def chosen(candidates: pd.DataFrame) -> pd.DataFrame:
    """Each model's draw with the best validation score, the earlier in a tie. Test scores are not used."""
    ranked = candidates.sort_values(["validation_score", "draw"], ascending=[False, True])
    return ranked.drop_duplicates(_SEARCHED).sort_values(_SEARCHED)


def on_every_table(candidates: pd.DataFrame) -> pd.DataFrame:
    """Without the models, or levels of them, that lack a table: their means would be of other things."""
    n_tables = candidates.groupby(["study", "level", "model"])["table"].transform("nunique")
    return candidates[n_tables == candidates.groupby("study")["table"].transform("nunique")]


def estimate(rows: pd.DataFrame) -> Estimate:
    """The test score of one row, uncertain through its test rows; or the mean of one row for each table."""
    if len(rows) > 1:
        return Estimate.over_tables(rows["test_score"])
    return Estimate(rows["test_score"].item(), np.array(rows["test_jackknife"].item()))
