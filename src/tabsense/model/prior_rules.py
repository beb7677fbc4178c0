"""What the prior said of each rule before the labels weighed it, whether or not the scorecard kept it."""

from collections import defaultdict

import numpy as np

from tabsense.model.parts import Model
from tabsense.model.record.fit import PriorRule
from tabsense.prior.parts import LOW_AND_HIGH, WeightedRule
from tabsense.prior.saved import SavedPrior
from tabsense.rules.syntax import Condition, columns_of


def prior_rules_of(model: Model) -> list[PriorRule]:
    """An ensemble, or a model of format 1, has all its rules in its scorecards. Theirs are averaged."""
    if model.record.prior_rules:
        return list(model.record.prior_rules)
    sums: dict[Condition, np.ndarray] = defaultdict(lambda: np.zeros(model.n_outputs))
    for term in (term for card in model.scorecards for term in card.terms if term.prior_strengths):
        sums[term.condition] += term.prior_strengths
    return [PriorRule(rule, tuple((total / len(model.scorecards)).tolist())) for rule, total in sums.items()]


def weighted_prior_rules(model: Model) -> tuple[WeightedRule, ...]:
    """The same, with one rule for each class."""
    first = 1 if model.response else 0  # a regression's one output speaks for the class "high"
    return tuple(
        WeightedRule(prior_rule.condition, index, strength)
        for prior_rule in prior_rules_of(model)
        for index, strength in enumerate(prior_rule.strengths, first)
    )


def saved_prior_of(model: Model) -> SavedPrior:
    """A model of format 1 kept only the strengths, which then stand for one reply."""
    if model.record.saved_prior:
        return model.record.saved_prior
    rules = weighted_prior_rules(model)
    columns = model.columns_by_name
    return SavedPrior(
        tuple(map(str, model.classes)) or LOW_AND_HIGH,
        {name: columns[name].kind for rule in rules for name in columns_of(rule.condition)},
        (rules,),
        is_questioned=model.record.consultation.llm.startswith("local"),
    )
