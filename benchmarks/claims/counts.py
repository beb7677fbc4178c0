"""Class shares, and recall in the top tenth, against the truth."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from folders import folders_in, read_folder
from sklearn.metrics import roc_auc_score

from tabsense import LabelError, TabSenseClassifier
from tabsense.learn.shares.performance import class_tally

MOST_ROWS = 1500
N_ROUNDS = 3
CASES = ((0.08, 60), (None, 60), (0.03, 90))  # the rarer class's share, and the number of labels


def cut_to_share(y: np.ndarray, rare: str, share: float | None, random: np.random.Generator) -> np.ndarray:
    """Rows in which the rare class has that share, or its own."""
    if share is None:
        return random.permutation(len(y))[:MOST_ROWS]
    inside, outside = (random.permutation(np.flatnonzero(side)) for side in (y == rare, y != rare))
    n_rows = int(min(MOST_ROWS, len(outside) / (1 - share), len(inside) / share))
    n_inside = round(share * n_rows)
    return random.permutation(np.r_[inside[:n_inside], outside[: n_rows - n_inside]])


def labelled_rows(model: TabSenseClassifier, X, y, way: str, n_labels: int, random) -> np.ndarray:
    is_labelled = np.zeros(len(y), bool)
    if way == "random":
        is_labelled[random.permutation(len(y))[:n_labels]] = True
    else:
        for _ in range(N_ROUNDS):
            is_labelled[model.suggest(X, np.where(is_labelled, y, None), n_labels // N_ROUNDS)] = True
    return is_labelled


def trials(path: Path, share: float | None, n_labels: int, seed: int) -> Iterator[dict]:
    folder = read_folder(path, seed)
    everyone = folder.y.astype(str).to_numpy(object)
    classes, counts = np.unique(everyone, return_counts=True)
    if len(classes) != 2 or folder.is_regression or not (path / "replies.txt").exists():
        return
    rare, random, n_test = counts.argmin(), np.random.default_rng(seed), min(len(everyone) // 5, 800)
    rows = n_test + cut_to_share(everyone[n_test:], classes[rare], share, random)
    if len(rows) < 2 * n_labels:
        return
    X, y = folder.X.iloc[rows], everyone[rows]
    truth = y == classes[rare]
    for way in ("random", "suggested"):
        for prior, llm in (("none", "none"), ("replies", f"replies:{path / 'replies.txt'}")):
            model = TabSenseClassifier(llm=llm, classes=classes)
            is_labelled = labelled_rows(model, X, y, way, n_labels, np.random.default_rng([seed, len(y)]))
            try:
                model.fit(X, np.where(is_labelled, y, None))
            except LabelError:  # no row of the rare class was drawn
                continue
            chances = model.predict_proba(X)[:, rare]
            estimate = model.shares_.iloc[rare]
            line = {
                "rows": way,
                "prior": prior,
                "sum / count": chances.sum() / truth.sum(),
                "relative error": abs(chances.sum() / truth.sum() - 1),
                "error of the plain share": abs(truth[is_labelled].mean() / truth.mean() - 1),
                "share is given": not np.isnan(estimate["share"]),
                "share's interval holds": estimate["low"] <= truth.mean() + 1e-6 <= estimate["high"] + 2e-6,
                "AUC": 100
                * roc_auc_score(
                    everyone[:n_test] == classes[rare], model.predict_proba(folder.X[:n_test])[:, rare]
                ),
            }
            if line["share is given"]:
                threshold = 0.999 * np.quantile(chances, 0.9)  # not on a score, which many rows may share
                claim = class_tally(model._calibrated(), rare).cut(threshold).recall
                judged = ~is_labelled if model.model_.trees or is_labelled.mean() > 0.25 else slice(None)
                found = np.mean(chances[judged][truth[judged]] >= threshold)
                line |= {
                    "recall": found,
                    "claimed recall": claim.value,
                    "recall's interval holds": claim.low - 1e-6 <= found <= claim.high + 1e-6,
                    "its width": claim.high - claim.low,
                }
            yield line


def run(folders: list[Path], seeds: int, cases=CASES) -> dict[str, pd.DataFrame]:
    paths = [path for parent in folders for path in folders_in(parent)]
    tables = {}
    for share, n_labels in cases:
        lines = [
            line for path in paths for seed in range(seeds) for line in trials(path, share, n_labels, seed)
        ]
        title = f"{n_labels} labels, the rarer class {'as it is' if share is None else f'cut to {share:.0%}'}"
        if lines:
            tables[title] = (
                pd.DataFrame(lines)
                .astype({"recall's interval holds": float})
                .groupby(["rows", "prior"])
                .mean()
            )
    return tables
