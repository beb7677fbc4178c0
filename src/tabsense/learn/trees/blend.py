"""A small portfolio of LightGBM settings, blended with the scorecard as far as held-out rows support."""

import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import lightgbm
import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize

from tabsense.learn.splits import Fold, Splits
from tabsense.learn.targets import Targets
from tabsense.learn.trees.boosters import as_matrix, trees_of
from tabsense.learn.trees.portfolio import Member, expected_tree_share, objective, portfolio
from tabsense.model.parts import Tree
from tabsense.table.columns import Table

_PATIENCE = 2.5  # rounds without a gain, times the learning rate
_REFIT_ROUNDS = 1.25  # more rows bear more rounds
_MOST_HELD_OUT = 20_000
_LEAST_SHARE = 0.08  # a member with less is not worth its trees
_LEAST_SCORECARD = 0.01  # so that even a model of trees has rules to show
_SHARE_SPREAD = 0.25  # how far the held-out rows are expected to move a share


@dataclass(frozen=True)
class Blend:
    """A row's points are ``scorecard_weight * scorecard + base + trees``."""

    scorecard_weight: float
    base: NDArray
    boosters: list[tuple[lightgbm.Booster, int, float]]  # with its rounds and its weight
    tree_share: float
    held_rows: NDArray
    held_points: NDArray

    def trees(self, scale: float, decimals: int) -> tuple[Tree, ...]:
        first_output = int(len(self.base) == 2)
        return tuple(
            tree
            for booster, n_rounds, weight in self.boosters
            for tree in trees_of(booster, n_rounds, weight * scale, decimals, first_output)
        )


def fit_trees(
    table: Table,
    rows: NDArray,
    targets: Targets,
    splits: Splits,
    scorecard: NDArray,
    *,
    deadline: float,
    max_leaves: int,
    n_threads: int,
    seed: int,
) -> Blend:
    """``scorecard`` holds the points of ``rows``, each from a scorecard that had not seen the row."""
    if sys.platform == "darwin" and "torch" in sys.modules:
        n_threads = 1  # there each brings its own OpenMP, and two at work in one process can crash it
    matrix = as_matrix(table, rows)
    folds = _folds(splits, targets.n_rows, seed)
    held_rows = np.concatenate([held for _, held in folds])
    is_refitted = len(held_rows) > targets.n_rows / 10
    level = _mean_points(targets)
    on_levels = [position for position, column in enumerate(table.columns.values()) if column.has_levels]
    common = objective(0 if targets.is_regression else targets.n_outputs)
    common |= {"num_threads": n_threads, "seed": seed, "verbosity": -1}
    common |= {"deterministic": True, "force_col_wise": True}

    def dataset(member: Member) -> lightgbm.Dataset:
        start = scorecard if member.corrects_scorecard else np.tile(level, (targets.n_rows, 1))
        start = start[:, 1] - start[:, 0] if targets.n_outputs == 2 else start.squeeze()
        return lightgbm.Dataset(
            matrix, targets.labels, weight=targets.weights, init_score=start, categorical_feature=on_levels
        )

    n_trees_a_round = targets.n_outputs if targets.n_outputs > 2 else 1
    members = portfolio(targets.n_rows, len(table.columns), n_trees_a_round, max_leaves)
    tried: list[tuple[Member, lightgbm.CVBooster, int]] = []
    candidates = [scorecard[held_rows]]
    refit_cost = targets.n_rows / sum(len(fit) for fit, _ in folds) * _REFIT_ROUNDS * is_refitted
    reserved = 0.0  # seconds set aside for refitting the members tried so far
    for position, member in enumerate(members):
        started = time.monotonic()
        if started + reserved >= deadline:
            break
        allowance = (deadline - started - reserved) / (1 + refit_cost) / min(len(members) - position, 2)
        callbacks: list[Any] = [
            lightgbm.early_stopping(round(_PATIENCE / member.rate), verbose=False),
            _stop_at(started + allowance),
        ]
        settings = common | member.parameters
        trial = lightgbm.cv(
            settings, dataset(member), member.n_rounds, folds, return_cvbooster=True, callbacks=callbacks
        )
        fitted: Any = trial.pop("cvbooster")
        n_rounds = len(next(iter(trial.values())))  # type: ignore[arg-type]
        raw = [
            booster.predict(matrix[held], num_iteration=n_rounds, raw_score=True, num_threads=n_threads)
            for booster, (_, held) in zip(fitted.boosters, folds, strict=True)
        ]
        start = scorecard[held_rows] if member.corrects_scorecard else level
        candidates.append(start + _as_points(np.concatenate(raw), targets))
        for booster in fitted.boosters:
            booster.free_dataset()
        tried.append((member, fitted, n_rounds))
        reserved += (time.monotonic() - started) * refit_cost

    centred = np.array(candidates) - level
    weights = _blend_weights(centred, level, targets.take(held_rows), expected_tree_share(targets.n_rows))
    boosters, scorecard_weight = [], weights[0]
    for (member, fitted, n_rounds), weight in zip(tried, weights[1:].tolist(), strict=True):
        if not weight:
            continue
        if is_refitted:
            n_rounds = min(round(n_rounds * _REFIT_ROUNDS), member.n_rounds)
            boosters.append(
                (lightgbm.train(common | member.parameters, dataset(member), n_rounds), n_rounds, weight)
            )
        else:
            boosters.append((fitted.boosters[0], n_rounds, weight))
        scorecard_weight += weight * member.corrects_scorecard
    held_points = level + np.tensordot(weights, centred, axes=1)
    share = float(weights[1:].sum() / (weights.sum() or 1))
    return Blend(
        float(scorecard_weight), level * (1 - scorecard_weight), boosters, share, held_rows, held_points
    )


def _folds(splits: Splits, n_rows: int, seed: int) -> list[Fold]:
    """All four folds of a small table, and a single one of a large table."""
    n_folds = 4 if n_rows <= 4000 else max(5, n_rows // _MOST_HELD_OUT)
    return splits.folds(n_folds, seed)[: max(1, round(2000 * n_folds / n_rows))]


def _mean_points(targets: Targets) -> NDArray:
    mean = np.average(targets.values, axis=0, weights=targets.weights)
    return mean if targets.is_regression else np.log(mean + 0.5 / targets.n_rows)


def _as_points(raw: NDArray, targets: Targets) -> NDArray:
    return np.column_stack([np.zeros(len(raw)), raw]) if targets.n_outputs == 2 else raw.reshape(len(raw), -1)


def _stop_at(moment: float) -> Callable[[Any], None]:
    def stop(state: Any) -> None:
        if time.monotonic() > moment:
            raise lightgbm.callback.EarlyStopException(state.iteration, state.evaluation_result_list)

    stop.order = 40  # type: ignore[attr-defined]  # after LightGBM's own early stopping
    return stop


def _blend_weights(candidates: NDArray, level: NDArray, targets: Targets, tree_share: float) -> NDArray:
    """Non-negative weights, pulled towards what is usual for this many labels. The scorecard's is first."""
    n_members = len(candidates) - 1
    usual = np.r_[1 - tree_share, np.full(n_members, tree_share / n_members)] if n_members else np.ones(1)
    if targets.is_regression:
        least = min(np.mean((level + candidate - targets.values) ** 2) for candidate in candidates)
        targets = Targets(targets.values, targets.weights, noise=max(least, 1e-9))

    def loss(weights: NDArray) -> tuple[float, NDArray]:
        points = level + np.tensordot(weights, candidates, axes=1)
        pull = (weights - usual) / _SHARE_SPREAD
        slope = np.tensordot(candidates, targets.slopes(targets.expected(points)), axes=2)
        return targets.row_losses(points).sum() + pull @ pull / 2, slope + pull / _SHARE_SPREAD

    def best(allowed: NDArray) -> NDArray:
        bounds = [(_LEAST_SCORECARD, None), *((0, None if is_allowed else 0) for is_allowed in allowed[1:])]
        return minimize(loss, usual * allowed, jac=True, bounds=bounds, method="L-BFGS-B").x

    weights = best(np.ones(len(usual), bool))
    return best(np.r_[True, weights[1:] >= _LEAST_SHARE])
