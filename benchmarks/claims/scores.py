"""The cross-validated score and its interval, set against the fitted model's score on new rows."""

import json
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from folders import folders_in, read_folder

from tabsense import TabSenseClassifier, TabSenseRegressor, TabSenseWarning
from tabsense.metrics import mean_auc, r_squared
from tabsense.model.record.validation import RANDOM_ROWS

LABEL_COUNTS = (12, 40, 200)
KINDS = {"R-squared": 1, "AUC, two classes": 2, "AUC, three classes": 3}  # by their number of outputs
DRAWS_A_SEED = 20
LABELLED_SHARE = 0.7
N_TEST_ROWS = 3000


class Case(NamedTuple):
    """A table whose rows are labelled or scored."""

    X: pd.DataFrame
    y: np.ndarray
    is_labelled: np.ndarray
    is_regression: bool
    shows_scored_rows: bool = True


def run(folders: list[Path], seeds: int) -> dict[str, pd.DataFrame]:
    """``folders`` hold data folders. A ``task.json`` that names an entity or a time marks a panel."""
    paths = [path for folder in folders for path in folders_in(folder)]
    panels = [path for path in paths if _keys(path)]
    ordinary = [path for path in paths if path not in panels]
    tables = {
        "Scores of new entities and later times": panel_scores(panels, seeds),
        "Score intervals on simulated tables": coverage(simulated_cases(seeds)),
        "Score intervals on real tables": coverage(real_cases(ordinary, seeds)),
    }
    return {title: table for title, table in tables.items() if len(table)}


def fitted(case: Case) -> tuple[TabSenseClassifier | TabSenseRegressor, float]:
    """A model with no option set, and its true score."""
    X, y, is_labelled = case.X, case.y, case.is_labelled
    model = TabSenseRegressor() if case.is_regression else TabSenseClassifier()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", TabSenseWarning)
        if case.shows_scored_rows:
            model.fit(X, np.where(is_labelled, y, np.nan if case.is_regression else None))
        else:
            model.fit(X[is_labelled], y[is_labelled])
        if case.is_regression:
            return model, r_squared(y[~is_labelled], model.predict(X[~is_labelled]))
        classes = pd.Index(model.classes_).get_indexer(y[~is_labelled])
        return model, mean_auc(classes, model.predict_proba(X[~is_labelled]))


def claim(case: Case) -> dict | None:
    model, true = fitted(case)
    if (said := model.validation_) is None:
        return None
    return {"split": said.split, "reported": said.score, "low": said.low, "high": said.high, "true": true}


def panel_cases(paths: list[Path], seeds: int) -> Iterator[tuple[tuple[str, str, str], Case]]:
    """Three tenths of the entities, drawn anew for each seed, or the last three tenths of the time."""
    for path in paths:
        folder = read_folder(path)
        y = folder.y.to_numpy(float) if folder.is_regression else pd.factorize(folder.y, sort=True)[0]
        for role, name in _keys(path).items():
            column = folder.X[name]
            for seed in range(seeds if role == "entity" else 1):
                if role == "entity":
                    is_labelled = column.isin(
                        column.drop_duplicates().sample(frac=LABELLED_SHARE, random_state=seed)
                    )
                else:
                    is_labelled = column.rank(pct=True) <= LABELLED_SHARE
                scored = f"New {name}" if role == "entity" else f"Later {name}"
                for is_shown in (True, False):
                    case = Case(folder.X, y, is_labelled.to_numpy(), folder.is_regression, is_shown)
                    yield (path.name, scored, "Unlabelled" if is_shown else "Absent"), case


def panel_scores(paths: list[Path], seeds: int) -> pd.DataFrame:
    names = ["Table", "Scored rows", "At the fit"]
    rows = [dict(zip(names, labels, strict=True)) | claim(case) for labels, case in panel_cases(paths, seeds)]
    if not rows:
        return pd.DataFrame()
    summaries = {
        "Tested on": ("split", lambda splits: splits.mode()[0]),
        **{name.capitalize(): (name, "mean") for name in ("reported", "low", "high", "true")},
    }
    return pd.DataFrame(rows).groupby(names, sort=False).agg(**summaries).round(2).reset_index()


def coverage(cases: Iterator[tuple[tuple[str, str], Case]]) -> pd.DataFrame:
    """An R-squared below zero counts as zero in means and widths, but not in whether an interval holds."""
    rows = [
        {"Score": kind, "Labels": labels} | said for (kind, labels), case in cases if (said := claim(case))
    ]
    if not rows:
        return pd.DataFrame()
    claims = pd.DataFrame(rows)
    claims["holds"] = claims.true.between(claims.low, claims.high)
    figures = ["reported", "low", "high", "true"]
    claims[figures] = claims[figures].clip(lower=0)
    claims["width"] = claims.high - claims.low
    summaries = {
        "Fits": ("holds", "size"),
        "Split by entity or time": ("split", lambda splits: (splits != RANDOM_ROWS).mean()),
        "Reported": ("reported", "mean"),
        "True": ("true", "mean"),
        "Interval holds": ("holds", "mean"),
        "Median width": ("width", "median"),
    }
    return claims.groupby(["Score", "Labels"], sort=False).agg(**summaries).round(2).reset_index()


def simulated_cases(seeds: int) -> Iterator[tuple[tuple[str, str], Case]]:
    designs: dict[str, Callable] = {str(n): partial(_independent_rows, n) for n in LABEL_COUNTS}
    designs |= {
        "60 of 10 entities": partial(_entities, 10, 6),
        "90 of 30 entities": partial(_entities, 30, 3),
    }
    designs["90 before a drift"] = partial(_drifting, 90)
    for kind, n_outputs in KINDS.items():
        for number, (labels, design) in enumerate(designs.items()):
            for draw in range(DRAWS_A_SEED * seeds):
                random = np.random.default_rng([n_outputs, number, draw])
                X, shared, n_labelled = design(random)
                signal = random.uniform(0, 2) * (X.x0 + 0.5 * X.x1.abs()).to_numpy()
                y = signal + shared + random.standard_t(8, len(X))
                y = y if n_outputs == 1 else pd.qcut(y, n_outputs, labels=False)
                if len(set(y[:n_labelled])) >= n_outputs:
                    yield (kind, labels), Case(X, y, np.arange(len(X)) < n_labelled, n_outputs == 1)


def real_cases(paths: list[Path], seeds: int) -> Iterator[tuple[tuple[str, str], Case]]:
    for path in paths:
        for seed in range(seeds):
            folder = read_folder(path, seed)
            X, y = folder.X[:N_TEST_ROWS], folder.y[:N_TEST_ROWS]
            y = y.to_numpy(float) if folder.is_regression else pd.factorize(y)[0]
            kind = (
                "R-squared" if folder.is_regression else f"AUC, {'two' if y.max() == 1 else 'more'} classes"
            )
            for n_labelled in LABEL_COUNTS:
                if len(set(y[:n_labelled])) > 1:
                    yield (
                        (kind, str(n_labelled)),
                        Case(X, y, np.arange(len(X)) < n_labelled, folder.is_regression),
                    )


def _noise(random: np.random.Generator, n_rows: int) -> pd.DataFrame:
    return pd.DataFrame(random.normal(size=(n_rows, 4))).add_prefix("x")


def _independent_rows(n_labelled: int, random: np.random.Generator) -> tuple[pd.DataFrame, float, int]:
    return _noise(random, n_labelled + N_TEST_ROWS), 0.0, n_labelled


def _entities(
    n_labelled: int, n_each: int, random: np.random.Generator
) -> tuple[pd.DataFrame, np.ndarray, int]:
    """Each entity has a level of its own, and two columns that never change."""
    members = np.arange(N_TEST_ROWS) // n_each
    X = _noise(random, N_TEST_ROWS).assign(unit=[f"u{member}" for member in members])
    X[["x1", "x2"]] = random.normal(size=(N_TEST_ROWS, 2))[members]
    return X, 1.5 * random.normal(size=N_TEST_ROWS)[members], n_labelled * n_each


def _drifting(n_labelled: int, random: np.random.Generator) -> tuple[pd.DataFrame, np.ndarray, int]:
    """The level and one column's effect wander over 100 days, of which the last 30 are scored."""
    days = np.r_[random.integers(0, 70, n_labelled), random.integers(70, 100, N_TEST_ROWS)]
    X = _noise(random, len(days)).assign(date=pd.Timestamp("2024-01-01") + pd.to_timedelta(days, "D"))
    level, effect = random.normal(0, 0.12, (2, 100)).cumsum(axis=1)[:, days]
    return X, level + effect * X.x2.to_numpy(), n_labelled


def _keys(path: Path) -> dict[str, str]:
    about = json.loads((path / "task.json").read_text("utf-8"))
    return {role: about[role] for role in ("entity", "time") if about.get(role)}
