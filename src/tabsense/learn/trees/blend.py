"""Blend boosted trees with the scorecard, as far as held-out rows support."""

from collections.abc import Sequence
from dataclasses import dataclass
from threading import Event
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize

from tabsense.learn.options import FitOptions
from tabsense.learn.scorecard.fit import FittedScorecard
from tabsense.learn.splits import Fold
from tabsense.learn.targets import Targets
from tabsense.learn.training_set import TrainingSet
from tabsense.learn.trees.portfolio import expected_tree_share
from tabsense.model.parts import TextScores, Tree
from tabsense.threads import in_new_thread

_LEAST_SHARE = 0.08  # a member with less is not worth its trees
_LEAST_SCORECARD = 0.01  # so that even a model of trees has rules to show
_SHARE_SPREAD = 0.25  # how far the held-out rows are expected to move a share
_CLEAR_LOSS = 2.0  # standard errors


@dataclass(frozen=True)
class Blend:
    """A row's points are ``base + head_weight * head + level_weight * level effects + trees``."""

    base: NDArray
    held_rows: NDArray
    held_points: NDArray
    head_weight: float = 1.0
    level_weight: float = 1.0
    trees: tuple[Tree, ...] = ()
    tree_share: float = 0.0
    text_scores: tuple[TextScores, ...] = ()

    @classmethod
    def without_trees(cls, scorecard: FittedScorecard, held_rows: NDArray) -> Self:
        points = (scorecard.head_points.held_out + scorecard.level_points.held_out)[held_rows]
        return cls(np.zeros(points.shape[1]), held_rows, points)


def blend_trees(
    training: TrainingSet,
    targets: Targets,
    folds: Sequence[Fold],
    scorecard: FittedScorecard,
    options: FitOptions,
    deadline: float,
    unit: float,
    decimals: int,
) -> Blend:
    """The trees' points come multiplied by ``unit`` and rounded to ``decimals``."""
    from tabsense.learn.trees.grower import Grower  # importing LightGBM takes longer than a few-shot fit

    alone = Blend.without_trees(scorecard, np.concatenate([test for _, test in folds]))
    held, mean = targets.take(alone.held_rows), targets.mean_points

    def blend(is_cancelled: Event) -> Blend:
        grower = Grower(training, targets, folds, scorecard, options, is_cancelled)
        trials = grower.try_portfolio(deadline)
        centred = np.array([alone.held_points, *(trial.held_points for trial in trials)]) - mean
        weights = _blend_weights(centred, mean, held, expected_tree_share(targets.n_rows))
        held_points = mean + np.tensordot(weights, centred, axes=1)
        if _is_clearly_worse(held_points, alone.held_points, held):
            return alone
        trees: list[Tree] = []
        head_weight = float(weights[0])
        for trial, weight in zip(trials, weights[1:].tolist(), strict=True):
            if weight:
                trees += grower.final_trees(trial, weight * unit, decimals)
                head_weight += weight * trial.member.corrects_scorecard
        total = float(weights.sum())
        base, tree_share = mean * (1 - head_weight), float(weights[1:].sum()) / total
        texts = grower.text_scores_of(trees)
        return Blend(base, alone.held_rows, held_points, head_weight, total, tuple(trees), tree_share, texts)

    return in_new_thread(blend)


def _is_clearly_worse(points: NDArray, other: NDArray, targets: Targets) -> bool:
    """By the loss or by the wrong classes, since a blend can lower the loss by mere confidence."""
    excesses = [targets.row_losses(points) - targets.row_losses(other)]
    if not targets.is_regression:
        is_right, was_right = (some.argmax(axis=1) == targets.labels for some in (points, other))
        excesses.append(targets.weights * was_right - targets.weights * is_right)
    return any(excess.sum() > _CLEAR_LOSS * np.sqrt(excess @ excess) for excess in excesses)


def _blend_weights(candidates: NDArray, mean: NDArray, targets: Targets, tree_share: float) -> NDArray:
    """Non-negative weights, pulled towards what is usual for this many labels. The scorecard's is first."""
    n_members = len(candidates) - 1
    usual = np.r_[1 - tree_share, np.full(n_members, tree_share / n_members)] if n_members else np.ones(1)
    if targets.is_regression:
        least = min(np.mean((mean + candidate - targets.values) ** 2) for candidate in candidates)
        targets = Targets(targets.values, targets.weights, noise=max(least, 1e-9))

    def loss(weights: NDArray) -> tuple[float, NDArray]:
        points = mean + np.tensordot(weights, candidates, axes=1)
        pull = (weights - usual) / _SHARE_SPREAD
        slope = np.tensordot(candidates, targets.slopes(targets.expected(points)), axes=2)
        return targets.row_losses(points).sum() + pull @ pull / 2, slope + pull / _SHARE_SPREAD

    def best(allowed: NDArray) -> NDArray:
        bounds = [(_LEAST_SCORECARD, None), *((0, None if is_allowed else 0) for is_allowed in allowed[1:])]
        return minimize(loss, usual * allowed, jac=True, bounds=bounds, method="L-BFGS-B").x

    weights = best(np.ones(len(usual), bool))
    return best(np.r_[True, weights[1:] >= _LEAST_SHARE])
