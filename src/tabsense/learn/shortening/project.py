"""Fit a few rules to the full scorecard's points on the table's rows, labelled or not."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import orth

from tabsense.learn.corrections.constraints import Constraints
from tabsense.learn.preparation.full_rules import FullRules
from tabsense.learn.shortening.candidates import Candidate, candidates_for, rule_of
from tabsense.learn.shortening.ladders import Ladder
from tabsense.learn.shortening.size import Size
from tabsense.learn.shortening.stepwise import REQUIRED, Stepwise
from tabsense.rules.evaluate import truth_matrix
from tabsense.rules.syntax import Condition

_WRITTEN_FAVOUR = 1.3  # a written rule is easier to defend, so a band must do this much better to beat it


class Projected(NamedTuple):
    """Each rule's points, followed by the part of them that came from the prior."""

    rules: dict[Condition, NDArray]
    withheld: dict[Condition, NDArray]  # the effect that the labels show, and the corrections overrule


def project(
    full: FullRules, points: NDArray, prior_points: NDArray, constraints: Constraints, size: Size
) -> Projected:
    """``points`` are the full rules' free outputs."""
    n_outputs = points.shape[1]
    candidates, truth = candidates_for(full, points, constraints)
    features = _centred(truth)
    values = _centred(np.hstack([points, prior_points]).T.astype(np.float32) @ full.truth).T
    # Fixed rules get free weights here, so that no neighbour or proxy is left to stand in for them.
    withheld = list(dict.fromkeys(_withheld(full, constraints)))
    nuisance = _centred(truth_matrix(withheld, full.sample).T).T
    free_features, free_values = features, values
    if withheld:
        basis = orth(nuisance, rcond=1e-4)
        free_features, free_values = (
            features - features @ basis @ basis.T,
            values - basis @ (basis.T @ values),
        )

    signs = np.array([one.sign for one in candidates])
    is_written = [not one.ladder and full.is_written[one.position] for one in candidates]
    has_room = not size.is_binding and 2 * sum(is_written) <= size.n_rules
    favours = np.where(is_written, REQUIRED if has_room else _WRITTEN_FAVOUR, 1)
    for index in np.flatnonzero(favours == REQUIRED):  # kept even if the labels have reversed its sign
        signs[index] = constraints.sign_of(rule_of(candidates[index], full))
    stepwise = Stepwise(free_features, free_values[:, :n_outputs], signs, favours)
    chosen = size.choose(stepwise)
    fitted = np.hstack([stepwise.weights(chosen), stepwise.weights(chosen, free_values[:, n_outputs:])])
    rest = np.linalg.lstsq(nuisance, values - features[chosen].T @ fitted, rcond=1e-4)[0]
    rules = _as_rules([candidates[index] for index in chosen], fitted, full)
    return Projected(rules, dict(zip(withheld, rest, strict=True)))


def _centred(rows: NDArray) -> NDArray:
    """Scaled so that a row's sum of squares is its variance."""
    result = rows.astype(np.float32)
    result -= result.mean(axis=1, keepdims=True)
    result /= np.float32(np.sqrt(rows.shape[1]))
    return result


def _withheld(full: FullRules, constraints: Constraints) -> Iterator[Condition]:
    """The fixed rules, and the bands through which the full scorecard has learned their effect."""
    yield from constraints.corrections.fixed_rules
    for name in sorted(constraints.fixed_columns & full.columns.keys()):
        bands = full.columns[name].bands
        is_touched = full.truth[bands][:, constraints.singled_out(name, full.sample)].any(axis=1)
        yield from (full.conditions[band] for band in bands[is_touched])


def _as_rules(chosen: list[Candidate], fitted: NDArray, full: FullRules) -> dict[Condition, NDArray]:
    rules: dict[Condition, NDArray] = {}
    steps: dict[Ladder, dict[int, NDArray]] = defaultdict(dict)
    for (ladder, position, _), points in zip(chosen, fitted, strict=True):
        if ladder:
            steps[ladder][position] = points
        else:
            rules[full.conditions[position]] = points
    for ladder, points_by_step in steps.items():
        for rule, points in ladder.rules(points_by_step):
            rules[rule] = rules.get(rule, 0) + points
    return rules
