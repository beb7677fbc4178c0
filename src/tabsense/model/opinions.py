"""What the prior said of each rule before the labels weighed it, whether or not the scorecard kept it."""

from collections import defaultdict

import numpy as np

from tabsense.model.parts import Model
from tabsense.model.record import Opinion
from tabsense.prior.parts import LOW_AND_HIGH, WeightedRule
from tabsense.prior.saved import SavedPrior
from tabsense.rules.syntax import Condition, columns_of


def opinions_of(model: Model) -> list[Opinion]:
    """An ensemble, or a model of format 1, has all its rules in its scorecards. Theirs are averaged."""
    if model.record.opinions:
        return list(model.record.opinions)
    sums: dict[Condition, np.ndarray] = defaultdict(lambda: np.zeros(model.n_outputs))
    for term in (term for card in model.scorecards for term in card.terms if term.prior_strengths):
        sums[term.condition] += term.prior_strengths
    return [Opinion(rule, tuple((total / len(model.scorecards)).tolist())) for rule, total in sums.items()]


def saved_prior_of(model: Model) -> SavedPrior:
    """A model of format 1 kept only the strengths, which then stand for one reply."""
    if model.record.saved_prior:
        return model.record.saved_prior
    first = 1 if model.response else 0  # a regression's one output speaks for the class "high"
    rules = tuple(
        WeightedRule(opinion.condition, index, strength)
        for opinion in opinions_of(model)
        for index, strength in enumerate(opinion.strengths, first)
    )
    columns = model.columns_by_name
    return SavedPrior(
        tuple(map(str, model.classes)) or LOW_AND_HIGH,
        {name: columns[name].kind for rule in rules for name in columns_of(rule.condition)},
        (rules,),
        is_questioned=model.record.consultation.llm.startswith("local"),
    )
