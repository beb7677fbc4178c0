"""A model's rules as a file that a person can edit and fit from."""

from collections import defaultdict

import numpy as np

from tabsense.model.parts import Model
from tabsense.model.scoring.explain import influence_of
from tabsense.prior.parts import LOW_AND_HIGH, WeightedRule
from tabsense.prior.rule_file import rule_file_text
from tabsense.rules.syntax import Condition, columns_of

_STRONGEST = 3.0  # the top of the scale on which language models are asked for strengths


def editable_rules(model: Model, n_rules: int | None = None) -> str:
    """Strengths are the points, averaged over an ensemble; a regression's are scaled to at most 3."""
    points: dict[Condition, np.ndarray] = defaultdict(lambda: np.zeros(model.n_outputs))
    influence: dict[Condition, float] = defaultdict(float)
    for term in (term for card in model.scorecards for term in card.terms):
        points[term.condition] += np.array(term.points) / len(model.scorecards)
        influence[term.condition] += influence_of(term)
    kept = set(sorted(points, key=influence.__getitem__, reverse=True)[:n_rules])
    scale = _STRONGEST / max((abs(some[0]) for some in points.values()), default=1) if model.response else 1

    rules = []
    for condition in sorted((rule for rule in points if rule in kept), key=columns_of):
        strengths = points[condition] * scale
        if model.n_outputs <= 2:
            lead = strengths[-1] - (0 if model.response else strengths[0])
            strengths = np.array([-lead, lead]).clip(0)
        rounded = strengths.round(3).tolist()
        rules += [
            WeightedRule(condition, index, strength) for index, strength in enumerate(rounded) if strength
        ]
    columns = model.columns_by_name
    return rule_file_text(rules, columns, tuple(map(str, model.classes)) or LOW_AND_HIGH)
