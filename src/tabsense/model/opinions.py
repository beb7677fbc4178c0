"""What the prior said of each rule before the labels weighed it, whether or not the scorecard kept it."""

from collections import defaultdict

import numpy as np

from tabsense.model.parts import Model
from tabsense.model.record import Opinion
from tabsense.rules.syntax import Condition


def opinions_of(model: Model) -> list[Opinion]:
    """An ensemble, or a model of format 1, has all its rules in its scorecards. Theirs are averaged."""
    if model.record.opinions:
        return list(model.record.opinions)
    sums: dict[Condition, np.ndarray] = defaultdict(lambda: np.zeros(model.n_outputs))
    for term in (term for card in model.scorecards for term in card.terms if term.prior_strengths):
        sums[term.condition] += term.prior_strengths
    return [Opinion(rule, tuple((total / len(model.scorecards)).tolist())) for rule, total in sums.items()]
