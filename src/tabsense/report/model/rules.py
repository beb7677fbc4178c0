"""A model's rules for the page, and how the labels bear out what the prior said of them."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from tabsense.model.classes import sought_class
from tabsense.model.parts import Model, Term
from tabsense.model.prior_rules import prior_rules_of
from tabsense.model.scoring.explain import influence_of, origin_of
from tabsense.report.model.evidence import FEWEST_ROWS, Evidence
from tabsense.report.model.words import rule_words
from tabsense.rules.evaluate import truth_matrix
from tabsense.table.columns import Label

_MOST_LABELS = 20_000


@dataclass(frozen=True)
class Rule:
    words: str
    towards: Label  # a class, or the target of a regression
    points: float
    coverage: float
    origin: str


@dataclass(frozen=True)
class Claim:
    """What the prior said of a rule, beside the labelled rows for which it holds and fails."""

    words: str
    about: Label
    said_more: bool
    inside: float  # the class's share, or the mean amount
    outside: float
    n_inside: int
    n_outside: int
    support: float  # the gap in standard errors, above zero if it lies the way the prior said


def average_terms(model: Model) -> list[Term]:
    """One term for each rule, the most influential first. An ensemble's points are averaged."""
    by_rule = defaultdict(list)
    for term in (term for card in model.scorecards for term in card.terms):
        by_rule[term.condition].append(term)

    def average(parts: list[tuple[float, ...]]) -> tuple[float, ...]:
        given = [part for part in parts if part]
        return tuple(np.sum(given, axis=0) / len(model.scorecards)) if given else ()

    terms = (
        Term(
            condition,
            average([term.points for term in some]),
            some[0].coverage,
            average([term.prior_points for term in some]),
            is_pinned=some[0].is_pinned,
        )
        for condition, some in by_rule.items()
    )
    return sorted(terms, key=influence_of, reverse=True)


def shown_outputs(model: Model) -> tuple[Label, ...]:
    """The sought one of two classes, every class, or the target."""
    return (model.classes[sought_class(model)],) if len(model.classes) == 2 else model.shown_outputs


def shown_points(points: NDArray, model: Model) -> NDArray:
    """Along the last axis: the sought one of two classes' lead, or each class's lead over the average."""
    if points.shape[-1] == 2:
        return np.diff(points) * (1 if sought_class(model) else -1)
    return points - points.mean(axis=-1, keepdims=True) if points.shape[-1] > 2 else points


def rules_of(model: Model) -> list[Rule]:
    """With many classes, a rule is listed under the one that it favours most."""
    columns = model.columns_by_name
    rules = []
    for term in average_terms(model):
        points = shown_points(np.array(term.points), model)
        towards = shown_outputs(model)[points.argmax()]
        rules.append(
            Rule(rule_words(term.condition, columns), towards, points.max(), term.coverage, origin_of(term))
        )
    return rules


def claims_of(evidence: Evidence) -> list[Claim]:
    """The prior's rules that the labels can test, the most contradicted first."""
    model = evidence.model
    step = max(1, len(evidence.labelled) // _MOST_LABELS)
    table, labels = evidence.table.take(evidence.labelled[::step]), evidence.labels[::step]
    claims = []
    prior_rules = prior_rules_of(model)
    truths = truth_matrix([prior_rule.condition for prior_rule in prior_rules], table).T
    for prior_rule, truth in zip(prior_rules, truths, strict=True):
        said = shown_points(np.array(prior_rule.strengths), model)
        output = int(np.abs(said).argmax())
        about = shown_outputs(model)[output]
        outcomes = labels if model.response else labels == model.classes.index(about)
        inside, outside = outcomes[truth], outcomes[~truth]
        if min(len(inside), len(outside)) < FEWEST_ROWS or not outcomes.std():
            continue
        error = outcomes.std() * np.sqrt(1 / len(inside) + 1 / len(outside))
        support = np.sign(said[output]) * (inside.mean() - outside.mean()) / error
        words = rule_words(prior_rule.condition, table.columns)
        claims.append(
            Claim(
                words,
                about,
                said[output] > 0,
                inside.mean(),
                outside.mean(),
                len(inside),
                len(outside),
                support,
            )
        )
    return sorted(claims, key=lambda claim: claim.support)
