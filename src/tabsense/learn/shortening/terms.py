"""A shortened scorecard's rules as the model stores them, in round figures."""

import math

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from tabsense.learn.shortening.card import Card
from tabsense.model.parts import Scorecard, Term

_STEPS_A_SPREAD = 20  # rounding steps in a standard deviation; this loses far less than shortening does


def with_rules(scorecard: Scorecard, rules: Card, weight: float, pins: Card, decimals: int) -> Scorecard:
    """Add ``rules`` times ``weight``, and the pins as they are. The average row's points stay the same."""
    exact = weight * rules.points
    points, prior_points = _rounded(exact, rules.coverage), weight * rules.prior_points
    # The prior's part moves with the rounding, so a rule that was all the prior's stays so.
    prior_points = prior_points * np.divide(points, exact, out=np.ones_like(exact), where=exact != 0)

    def stored(values: NDArray, decimals: int = decimals) -> tuple[float, ...]:
        return tuple((values.round(decimals) + 0.0).tolist())

    terms = {term.condition: term for term in scorecard.terms}
    for rule, own, from_prior, share in zip(
        rules.conditions, points, prior_points, rules.coverage, strict=True
    ):
        term = terms.get(rule) or Term(rule, (0.0,) * len(own), round(float(share), 4))
        from_prior = stored(from_prior)
        terms[rule] = replace(
            term, points=stored(own + term.points), prior_points=from_prior if any(from_prior) else ()
        )
    learned = [term for term in terms.values() if any(term.points)]
    pinned = [
        Term(rule, tuple(own.tolist()), round(float(share), 4), is_pinned=True)
        for rule, own, share in zip(pins.conditions, pins.points, pins.coverage, strict=True)
    ]
    return Scorecard(stored(scorecard.base - rules.coverage @ points - pins.average), (*learned, *pinned))


def _rounded(points: NDArray, coverage: NDArray) -> NDArray:
    """To multiples of 1 or 5 times a power of ten. Rounding keeps the order of a column's ranges."""
    spread = math.sqrt((coverage * (1 - coverage) @ points**2).max())
    if not spread:
        return points
    power = 10.0 ** math.floor(math.log10(spread / _STEPS_A_SPREAD))
    step = 5 * power if 5 * power <= spread / _STEPS_A_SPREAD else power
    # A rule that would round to zero gets a further digit, so that a written rule stays on the scorecard.
    steps = np.where(np.abs(points).max(axis=1, keepdims=True) <= step / 2, step / 10, step)
    return np.round(points / steps) * steps
