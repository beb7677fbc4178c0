"""From a lesson to a model: the scorecard first, then trees if there are labels enough."""

import math
import time
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import ThreadpoolController

from tabsense.learn.base_rate import with_base_rate
from tabsense.learn.scorecard.head import Head, fit_head
from tabsense.learn.target_scale import choose_scale
from tabsense.learn.targets import Targets
from tabsense.learn.training_set import TrainingSet
from tabsense.learn.trees.portfolio import FEWEST_LABELS, MAX_LEAVES
from tabsense.model.parts import Model, Record, Response, Scorecard, Term, Tree

_DECIMALS = 4  # of a point, so that a printed rule is the rule
_BLOCK_ROWS = 20_000


@dataclass(frozen=True)
class FitOptions:
    uses_trees: bool = True
    time_budget: float | None = None
    max_leaves: int = MAX_LEAVES
    n_threads: int = 1
    seed: int = 0


def learn(lesson: TrainingSet, effort: FitOptions, shares: NDArray | None = None) -> Model:
    """A model that can score, with positions for the classes' names. ``shares`` is the base rate."""
    deadline = time.monotonic() + (math.inf if effort.time_budget is None else effort.time_budget)
    design, n_outputs = lesson.design, lesson.n_outputs
    scale = choose_scale(lesson.labels) if n_outputs == 1 else None
    values = scale.standardised(lesson.labels)[:, None] if scale else np.eye(n_outputs)[lesson.labels]
    targets = Targets(values, lesson.weights / lesson.weights.mean() if len(values) else lesson.weights)
    has_trees = effort.uses_trees and targets.n_rows >= FEWEST_LABELS and bool(lesson.table.columns)
    unit = scale.spread if scale else 1.0
    decimals = _DECIMALS - math.floor(math.log10(unit))

    head = _fit_scorecard(lesson, targets, has_trees)
    weight, base, tree_share = 1.0, head.base - design.coverage @ head.points, 0.0
    held_rows, held_points = np.arange(len(head.held_out)), head.held_out
    trees: tuple[Tree, ...] = ()
    if has_trees:
        from tabsense.learn.trees.blend import (
            fit_trees,  # importing LightGBM takes longer than a few-shot fit
        )

        blend = fit_trees(
            lesson.table,
            lesson.rows,
            targets,
            _unseen_points(lesson, head),
            deadline=deadline,
            max_leaves=effort.max_leaves,
            n_threads=effort.n_threads,
            seed=effort.seed,
        )
        weight, base = blend.scorecard_weight, blend.scorecard_weight * base + blend.base
        held_rows, held_points = blend.held_rows, blend.held_points
        trees, tree_share = blend.trees(unit, decimals + 2), blend.tree_share

    response: Response | None = None
    base = unit * base
    if scale:
        response, lift = scale.response(lesson.labels[held_rows], held_points[:, 0])
        base = base + scale.centre + lift
    model = Model(
        estimator="",
        target="",
        classes=() if scale else tuple(range(n_outputs)),
        columns=tuple(lesson.table.columns.values()),
        inputs=tuple(lesson.table.columns),
        named_inputs=True,
        scorecards=(_scorecard(lesson, head, unit * weight, base, decimals),),
        record=Record(trust=head.trust if design.opinion.any() else None, tree_share=tree_share),
        trees=trees,
        response=response,
    )
    return model if shares is None else with_base_rate(model, lesson, shares)


def _fit_scorecard(lesson: TrainingSet, targets: Targets, has_trees: bool) -> Head:
    """Fit on as many labelled rows as its cost allows; fewer when trees will do the fine work."""
    n_features = lesson.design.mixtures.shape[1] + 1
    work = 5e8 if has_trees else 2e10  # rows times features squared
    n_rows = max(
        1000, min(int(work / n_features / (n_features + 50 * targets.n_free)), 30_000_000 // n_features)
    )
    truth = lesson.design.centred_truth(lesson.table.take(lesson.rows[:n_rows]))
    # On matrices this small, BLAS threads spend more time waiting for each other than they save.
    with _THREADS.limit(limits=1, user_api="blas"):
        return fit_head(lesson.design, truth, targets.take(slice(n_rows)), lesson.belief)


def _unseen_points(lesson: TrainingSet, head: Head) -> NDArray:
    """The scorecard's points for every labelled row, as if the row had not been in its fit."""
    starts = range(len(head.held_out), len(lesson.rows), _BLOCK_ROWS)
    blocks = (lesson.table.take(lesson.rows[start : start + _BLOCK_ROWS]) for start in starts)
    rest = (lesson.design.centred_truth(block) @ head.points + head.base for block in blocks)
    return np.vstack([head.held_out, *rest])


def _scorecard(lesson: TrainingSet, head: Head, factor: float, base: NDArray, decimals: int) -> Scorecard:
    def stored(points: NDArray, decimals: int = decimals) -> list[tuple[float, ...]]:
        points = points - points[:, :1] if lesson.n_outputs == 2 else points
        return [tuple(row) for row in (points.round(decimals) + 0.0).tolist()]

    design = lesson.design
    columns = zip(
        design.conditions,
        stored(factor * head.points),
        design.coverage.round(4).tolist(),
        stored(factor * head.prior_points),
        stored(design.opinion, _DECIMALS),
        strict=True,
    )
    terms = tuple(
        Term(condition, points, coverage, *((from_prior, opinion) if any(opinion) else ()))
        for condition, points, coverage, from_prior, opinion in columns
        if any(points)
    )
    return Scorecard(stored(base[None])[0], terms)


_THREADS = ThreadpoolController()
