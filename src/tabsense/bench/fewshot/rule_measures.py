"""What the studies count among a fitted FeatLLM's rules."""

from collections.abc import Sequence, Set

import numpy as np

from tabsense.bench.fold import Part
from tabsense.model.parts import Model, Term
from tabsense.model.scoring.scorer import Scorer
from tabsense.rules.evaluate import holds
from tabsense.rules.syntax import columns_of

_LEAST_WEIGHT = 0.1 - 1e-9  # ten untrained rules have 0.1 each, give or take rounding


def helpful_shares(model: Model, test: Part, classes: Sequence[str]) -> dict[str, float]:
    """The share of rules whose own AUC is above 0.5: among all, and among those kept by tuning."""
    table, labels = Scorer(model).encode(test.X), np.array(classes)[test.y]

    def is_helpful(term: Term) -> bool:
        truth, is_member = (
            holds(term.condition, table),
            labels == model.classes[np.argmax(term.prior_strengths)],
        )
        return bool(truth[is_member].sum() * (~is_member).sum() > truth[~is_member].sum() * is_member.sum())

    terms = _terms(model)
    helpful = np.array([is_helpful(term) for term in terms])
    kept = helpful[[max(term.points) >= _LEAST_WEIGHT for term in terms]]
    return {"helpful_before": helpful.mean()} | ({"helpful_after": kept.mean()} if len(kept) else {})


def share_using(model: Model, columns: Set[str]) -> dict[str, float]:
    uses = [not columns.isdisjoint(columns_of(term.condition)) for term in _terms(model)]
    return {"spurious_share": float(np.mean(uses))}


def _terms(model: Model) -> list[Term]:
    return [term for scorecard in model.scorecards for term in scorecard.terms]
