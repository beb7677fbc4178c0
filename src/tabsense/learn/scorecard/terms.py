"""A fitted scorecard as the model stores it."""

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from tabsense.learn.scorecard.fit import FittedScorecard
from tabsense.learn.training_set import TrainingSet
from tabsense.model.parts import Scorecard, Term

DECIMALS = 4  # stored points are rounded, so that a printed rule is exactly the rule


def stored_scorecard(
    training: TrainingSet,
    fitted: FittedScorecard,
    *,
    head_weight: float,
    level_weight: float,
    base: NDArray,
    decimals: int,
) -> Scorecard:
    """The points are ``base``, plus the head's and the levels' points times their weights."""

    def stored(points: NDArray, decimals: int = decimals) -> list[tuple[float, ...]]:
        points = points - points[:, :1] if training.n_outputs == 2 else points
        return [tuple(row) for row in (points.round(decimals) + 0.0).tolist()]

    design, head, table = training.design, fitted.head, training.table
    columns = zip(
        design.conditions,
        stored(head_weight * head.linear.points),
        design.coverage.round(4).tolist(),
        stored(head_weight * head.prior_points),
        stored(design.prior_strengths, DECIMALS),
        strict=True,
    )
    terms = {
        condition: Term(
            condition,
            points,
            coverage,
            from_prior if any(from_prior + strengths) else (),
            strengths if any(strengths) else (),
        )
        for condition, points, coverage, from_prior, strengths in columns
    }
    counts = {
        name: np.bincount(
            table.values[name][table.values[name] >= 0], minlength=len(table.columns[name].levels)
        )
        for name in {rule.column for rule, _ in fitted.level_rules}
    }
    for rule, effect in fitted.level_rules:
        share = counts[rule.column][table.columns[rule.column].codes_of(rule.levels)].sum() / table.n_rows
        term = terms.get(rule) or Term(rule, (0.0,) * len(effect), round(float(share), 6))
        terms[rule] = replace(term, points=stored(level_weight * effect[None] + term.points)[0])
    base = base + head_weight * (head.linear.base - design.coverage @ head.linear.points)
    return Scorecard(stored(base[None])[0], tuple(term for term in terms.values() if any(term.points)))
