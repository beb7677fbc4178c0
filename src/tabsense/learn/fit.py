"""Fit the parts that score: the scorecard first, then trees if there are labels enough."""

import math
import time
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import ThreadpoolController

from tabsense.learn.assemble import Predictor, assemble
from tabsense.learn.options import FitOptions
from tabsense.learn.scorecard.head import Head, fit_head
from tabsense.learn.target_scale import choose_scale
from tabsense.learn.targets import Targets
from tabsense.learn.training_set import TrainingSet
from tabsense.learn.trees.portfolio import FEWEST_LABELS
from tabsense.model.parts import Response, Scorecard, Term, Tree
from tabsense.model.record import Record
from tabsense.model.scoring.scorer import Scorer

_DECIMALS = 4  # of a point, so that a printed rule is the rule
_BLOCK_ROWS = 20_000


@dataclass(frozen=True)
class Fit:
    predictor: Predictor
    trust: float | None  # the probability that the prior is of use; None without one
    tree_share: float
    held_rows: NDArray  # positions among the labelled rows
    held_points: NDArray  # their points, from models that had not seen their labels


def scorer_of(predictor: Predictor, training: TrainingSet, n_threads: int | None = None) -> Scorer:
    """Scores the training table, before there is a whole model."""
    model = assemble(predictor, training.table, training.prepared.inputs, training.target, "", Record())
    return Scorer(model, n_threads)


def fit_predictor(training: TrainingSet, options: FitOptions) -> Fit:
    deadline = time.monotonic() + (math.inf if options.time_budget is None else options.time_budget)
    design, n_outputs = training.design, training.n_outputs
    scale = choose_scale(training.labels) if n_outputs == 1 else None
    values = scale.standardised(training.labels)[:, None] if scale else np.eye(n_outputs)[training.labels]
    targets = Targets(values, training.weights / training.weights.mean() if len(values) else training.weights)
    has_trees = options.uses_trees and targets.n_rows >= FEWEST_LABELS
    unit = scale.spread if scale else 1.0
    decimals = _DECIMALS - math.floor(math.log10(unit))

    head = _fit_scorecard(training, targets, has_trees)
    weight, base, tree_share = 1.0, head.base - design.coverage @ head.points, 0.0
    held_rows, held_points = np.arange(len(head.held_out)), head.held_out
    trees: tuple[Tree, ...] = ()
    if has_trees:
        from tabsense.learn.trees.blend import (
            fit_trees,  # importing LightGBM takes longer than a few-shot fit
        )

        blend = fit_trees(
            training.table,
            training.rows,
            targets,
            training.splits,
            _unseen_points(training, head),
            deadline=deadline,
            max_leaves=options.max_leaves,
            n_threads=options.n_threads,
            seed=options.seed,
        )
        weight, base = blend.scorecard_weight, blend.scorecard_weight * base + blend.base
        held_rows, held_points = blend.held_rows, blend.held_points
        trees, tree_share = blend.trees(unit, decimals + 2), blend.tree_share

    response: Response | None = None
    base = unit * base
    if scale:
        response, lift = scale.response(training.labels[held_rows], held_points[:, 0])
        base = base + scale.centre + lift
    predictor = Predictor((_scorecard(training, head, unit * weight, base, decimals),), trees, response)
    trust = head.trust if design.prior_strengths.any() else None
    return Fit(predictor, trust, tree_share, held_rows, held_points)


def _fit_scorecard(training: TrainingSet, targets: Targets, has_trees: bool) -> Head:
    """Fit on as many labelled rows as its cost allows; fewer when trees will do the fine work."""
    n_features = training.design.mixtures.shape[1] + 1
    work = 5e8 if has_trees else 2e10  # rows times features squared
    n_rows = max(
        1000, min(int(work / n_features / (n_features + 50 * targets.n_free)), 30_000_000 // n_features)
    )
    truth = training.design.centred_truth(training.table.take(training.rows[:n_rows]))
    # On matrices this small, BLAS threads spend more time waiting for each other than they save.
    with _THREADS.limit(limits=1, user_api="blas"):
        return fit_head(training.design, truth, targets.take(slice(n_rows)), training.hyperprior)


def _unseen_points(training: TrainingSet, head: Head) -> NDArray:
    """The scorecard's points for every labelled row, as if the row had not been in its fit."""
    starts = range(len(head.held_out), len(training.rows), _BLOCK_ROWS)
    blocks = (training.table.take(training.rows[start : start + _BLOCK_ROWS]) for start in starts)
    rest = (training.design.centred_truth(block) @ head.points + head.base for block in blocks)
    return np.vstack([head.held_out, *rest])


def _scorecard(training: TrainingSet, head: Head, factor: float, base: NDArray, decimals: int) -> Scorecard:
    def stored(points: NDArray, decimals: int = decimals) -> list[tuple[float, ...]]:
        points = points - points[:, :1] if training.n_outputs == 2 else points
        return [tuple(row) for row in (points.round(decimals) + 0.0).tolist()]

    design = training.design
    columns = zip(
        design.conditions,
        stored(factor * head.points),
        design.coverage.round(4).tolist(),
        stored(factor * head.prior_points),
        stored(design.prior_strengths, _DECIMALS),
        strict=True,
    )
    terms = tuple(
        Term(condition, points, coverage, *((from_prior, prior_strengths) if any(prior_strengths) else ()))
        for condition, points, coverage, from_prior, prior_strengths in columns
        if any(points)
    )
    return Scorecard(stored(base[None])[0], terms)


_THREADS = ThreadpoolController()
