"""FeatLLM's ensemble as scorecards: one for each reply, weighted by the paper's head."""

import numpy as np
from numpy.typing import NDArray

from tabsense.learn.featllm.head import Member, fit_heads, held_out_rows
from tabsense.model.parts import Scorecard, Term
from tabsense.prior.parts import Prior, WeightedRule
from tabsense.rules.evaluate import holds
from tabsense.rules.syntax import negate
from tabsense.table.columns import Table


def fit_scorecards(
    prior: Prior,
    table: Table,
    rows: NDArray[np.intp],
    labels: NDArray[np.intp],
    n_classes: int,
    random: np.random.Generator,
    *,
    tune: bool,
) -> tuple[Scorecard, ...]:
    """``labels`` are the classes of ``rows``. Without tuning, a class's logit counts its rules that hold."""
    rule_sets = [[_ungraded(rule) for rule in rule_set] for rule_set in prior.rule_sets]
    truths, coverage = {}, {}
    for condition in {rule.condition for rules in rule_sets for rule in rules}:
        everywhere = holds(condition, table)
        truths[condition], coverage[condition] = everywhere[rows], float(everywhere.mean())
    members = [
        Member(
            np.column_stack([truths[rule.condition] for rule in rules]),
            np.array([rule.class_index for rule in rules]),
        )
        for rules in rule_sets
    ]
    if tune:
        weights = fit_heads(members, labels, n_classes, held_out_rows(labels, n_classes, random))
    else:
        weights = [np.ones(len(rules)) for rules in rule_sets]

    def term(rule: WeightedRule, weight: float) -> Term:
        towards = tuple(float(index == rule.class_index) for index in range(n_classes))
        points = tuple(weight * share for share in towards)
        return Term(
            rule.condition, points, coverage[rule.condition], prior_points=points, prior_strengths=towards
        )

    return tuple(
        Scorecard((0.0,) * n_classes, tuple(map(term, rules, member_weights.tolist())))
        for rules, member_weights in zip(rule_sets, weights, strict=True)
    )


def _ungraded(rule: WeightedRule) -> WeightedRule:
    """The head knows no strengths, so a rule against a class becomes its opposite for that class."""
    condition = negate(rule.condition) if rule.strength < 0 else rule.condition
    return WeightedRule(condition, rule.class_index)
