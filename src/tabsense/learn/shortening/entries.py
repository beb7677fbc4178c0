"""The parts of a scorecard that are look-up tables: a column's words, or the effects of its many levels.

Each is kept or dropped whole, and counts as one rule.
"""

from collections import defaultdict
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tabsense.learn.corrections.constraints import Constraints
from tabsense.learn.scorecard.fit import FittedScorecard
from tabsense.learn.shortening.size import Size
from tabsense.learn.training_set import TrainingSet
from tabsense.rules.syntax import InSet


class Entries(NamedTuple):
    n_entries: int
    is_kept: NDArray  # for each of the design's rules, whether it is a word that stays
    level_rules: list[tuple[InSet, NDArray]]


def whole_entries(
    training: TrainingSet, fitted: FittedScorecard, constraints: Constraints, size: Size
) -> Entries:
    """Under a binding size, the most influential entries get up to half of it."""
    design, table, prepared = training.design, training.table, training.prepared
    influence: dict[tuple[str, str], float] = defaultdict(float)
    spreads = _spreads(fitted.head.linear.points) * design.coverage * (1 - design.coverage)
    words = prepared.full_rules.words
    for name, positions in words.items():
        influence["words", name] = spreads[positions].sum()
    for rule, effect in fitted.level_rules:
        n_levels = len(table.columns[rule.column].levels)
        # Where the size binds, a column whose levels all have bands competes through those.
        if not size.is_binding or n_levels > prepared.resolution.n_levels:
            influence["levels", rule.column] += _spreads(effect[None])[0] * len(rule.levels) / n_levels
    ranked = sorted(influence, key=lambda entry: -influence[entry])
    kept = set(ranked[: (size.n_rules + 1) // 2] if size.is_binding else ranked)

    is_kept = np.zeros(len(design.conditions), bool)
    for name, positions in words.items():
        is_kept[positions] = ("words", name) in kept
        if constraints.fixed_columns & table.texts.keys():
            is_kept[positions] &= [constraints.sign_of(design.conditions[at]) == 0 for at in positions]
    level_rules = [
        (free, effect)
        for rule, effect in fitted.level_rules
        if ("levels", rule.column) in kept and (free := constraints.free_levels(rule)).levels
    ]
    return Entries(len(kept), is_kept, level_rules)


def _spreads(points: NDArray) -> NDArray:
    return points[:, 0] ** 2 if points.shape[1] == 1 else points.var(axis=1)
