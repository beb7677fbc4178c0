"""A model's rules as a file that a person can edit and fit from."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from tabsense.model.describe.summary import describe_directions
from tabsense.model.parts import Model
from tabsense.model.scoring.explain import influence_of
from tabsense.prior.parts import LOW_AND_HIGH, WeightedRule
from tabsense.prior.rule_file import rule_file_text
from tabsense.rules.syntax import Condition, columns_of

_STRONGEST = 3.0  # the top of the scale on which language models are asked for strengths


def editable_rules(model: Model, n_rules: int | None = None) -> str:
    """Strengths are the points, averaged over an ensemble; a regression's are scaled to at most 3."""
    points: dict[Condition, NDArray] = defaultdict(lambda: np.zeros(model.n_outputs))
    influence: dict[Condition, float] = defaultdict(float)
    for term in (term for card in model.scorecards for term in card.terms if not term.is_pinned):
        points[term.condition] += np.array(term.points) / len(model.scorecards)
        influence[term.condition] += influence_of(term)
    kept = set(sorted(points, key=influence.__getitem__, reverse=True)[:n_rules])
    scale = _STRONGEST / max((abs(some[0]) for some in points.values()), default=1) if model.response else 1
    rules = [
        rule
        for condition in sorted((rule for rule in points if rule in kept), key=columns_of)
        for rule in _by_class(condition, (points[condition] * scale).round(3))
    ]

    corrections = model.record.corrections
    pinned = [rule for pin in corrections.pins for rule in _by_class(pin.condition, np.array(pin.points))]
    zeroed = [pin.condition for pin in corrections.pins if not any(pin.points)]
    notes = [f"A pin is in points, and a strength of 1 here is {1 / scale:.4g} points."] * bool(
        model.response
    )
    if corrections.directions:
        notes.append(f"Directions are not kept here, so give them again. {describe_directions(model)}")
    classes = tuple(map(str, model.classes)) or LOW_AND_HIGH
    return rule_file_text(
        rules, model.columns_by_name, classes, pinned, [*corrections.forbidden, *zeroed], notes
    )


def _by_class(condition: Condition, points: NDArray) -> Iterator[WeightedRule]:
    """With two classes, or for an amount, a rule goes under the side that it favours."""
    if len(points) <= 2:
        lead = points[-1] - points[:-1].sum()
        points = np.array([-lead, lead]).clip(0)
    return (WeightedRule(condition, index, some) for index, some in enumerate(points.tolist()) if some)
