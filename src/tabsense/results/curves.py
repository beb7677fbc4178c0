"""Budget curves: the test score of the best-on-validation run so far, as a random search goes on."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from numpy.typing import NDArray

N_SHUFFLES = 15
_N_TIMES = 60
_LEAST_SECONDS = 1e-3


def by_trials(candidates: pd.DataFrame, n_shuffles: int = N_SHUFFLES) -> pd.DataFrame:
    """Columns model, budget, mean, low and high; the last two are the extremes over shuffles.

    The default always goes first. A model's curve ends at its fewest runs on any table.
    """
    curves = []
    for model, searches in _searches(candidates, n_shuffles):
        n_steps = min(scores.shape[1] for scores, _ in searches)
        scores = np.mean([scores[:, :n_steps] for scores, _ in searches], axis=0)
        curves.append(_summary(model, np.arange(1, n_steps + 1), scores))
    return pd.concat(curves, ignore_index=True)


def by_time(candidates: pd.DataFrame, n_shuffles: int = N_SHUFFLES) -> pd.DataFrame:
    """The same against CPU seconds on one fold, from when every table has a score until all runs are in."""
    curves = []
    for model, searches in _searches(candidates, n_shuffles):
        first = max(seconds[:, 0].max() for _, seconds in searches)
        last = max(seconds[:, -1].max() for _, seconds in searches)
        budgets = np.unique(np.geomspace(first, last, _N_TIMES).clip(first, last))
        reached = [
            np.take_along_axis(scores, (seconds[:, None, :] <= budgets[:, None]).sum(axis=2) - 1, axis=1)
            for scores, seconds in searches
        ]
        curves.append(_summary(model, budgets, np.mean(reached, axis=0)))
    return pd.concat(curves, ignore_index=True)


def _searches(
    candidates: pd.DataFrame, n_shuffles: int
) -> Iterator[tuple[str, list[tuple[NDArray, NDArray]]]]:
    rng = np.random.default_rng(0)
    for model, runs in candidates.sort_values("draw").groupby("model"):
        yield model, [_replay(table, n_shuffles, rng) for _, table in runs.groupby("table")]


def _replay(runs: pd.DataFrame, n_shuffles: int, rng: np.random.Generator) -> tuple[NDArray, NDArray]:
    """The test score of the best run so far, and the seconds spent, after each step of each shuffle."""
    order = np.array([np.r_[0, 1 + rng.permutation(len(runs) - 1)] for _ in range(n_shuffles)])
    best = np.maximum.accumulate(runs["validation_score"].fillna(-np.inf).to_numpy()[order], axis=1)
    improves = np.c_[np.ones(n_shuffles, dtype=bool), best[:, 1:] > best[:, :-1]]
    held = np.maximum.accumulate(improves * np.arange(len(runs)), axis=1)
    scores = np.take_along_axis(runs["test_score"].to_numpy()[order], held, axis=1)
    return scores, runs["cpu_seconds"].clip(lower=_LEAST_SECONDS).to_numpy()[order].cumsum(axis=1)


def _summary(model: str, budgets: NDArray, scores: NDArray) -> pd.DataFrame:
    spread = {"mean": scores.mean(axis=0), "low": scores.min(axis=0), "high": scores.max(axis=0)}
    return pd.DataFrame({"model": model, "budget": budgets, **spread})
