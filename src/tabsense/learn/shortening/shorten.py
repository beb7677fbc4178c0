"""From a fitted scorecard to the short, corrected one that the model keeps."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from tabsense.learn.corrections.constraints import Constraints
from tabsense.learn.options import FitOptions
from tabsense.learn.scorecard.fit import FittedScorecard
from tabsense.learn.shortening.card import Card
from tabsense.learn.shortening.entries import whole_entries
from tabsense.learn.shortening.idle import idle_rules
from tabsense.learn.shortening.project import project
from tabsense.learn.shortening.size import size_for
from tabsense.learn.targets import OutOfSample, Targets
from tabsense.learn.training_set import TrainingSet
from tabsense.rules.syntax import Condition, InSet
from tabsense.table.columns import Table


@dataclass(frozen=True)
class Shortened:
    """The held-out points of ``kept`` are those of ``kept``, ``rules`` and ``withheld`` together.

    So the trees find nothing of a corrected rule's effect left to learn.
    """

    kept: FittedScorecard  # what stays as it was fitted: the base, words, and effects of many levels
    rules: Card
    withheld: Card
    pins: Card  # in the model's own units

    def correction(self, table: Table, rows: NDArray, head_weight: float) -> NDArray:
        """What the corrections add to those rows' held-out points."""
        return self.pins.points_of(table, rows) - head_weight * self.withheld.points_of(table, rows)


def shorten(
    training: TrainingSet, targets: Targets, fitted: FittedScorecard, options: FitOptions
) -> Shortened:
    design, head, full = training.design, fitted.head, training.prepared.full_rules
    corrections, n_outputs = options.corrections, training.n_outputs

    def card(rules: dict[Condition, NDArray]) -> Card:
        both = np.array(list(rules.values())).reshape(len(rules), 2, -1 if rules else n_outputs)
        both = np.pad(both, ((0, 0), (0, 0), (n_outputs - both.shape[2], 0)))
        return Card.on(full.sample, list(rules), both[:, 0], both[:, 1])

    pins = card({pin.condition: np.r_[pin.points, np.zeros(n_outputs)] for pin in corrections.pins})
    if not corrections and (options.max_rules or 0) >= len(design.conditions) + len(fitted.level_rules):
        return Shortened(fitted, card({}), card({}), pins)

    whole = Card(design.conditions, design.coverage, head.linear.points, head.prior_points)
    is_active = ~idle_rules(training, targets, fitted)[:, None]
    points, prior_points = (
        _free(some[full.positions]) * is_active for some in (whole.points, whole.prior_points)
    )
    size = size_for(options.max_rules, targets.n_rows, n_outputs, _noise(targets, fitted))
    size = size.less(len(corrections.pins))
    constraints = Constraints(corrections, full.sample)
    entries = whole_entries(training, fitted, constraints, size)
    rules, withheld = map(
        card, project(full, points, prior_points, constraints, size.less(entries.n_entries))
    )

    def on_labels(*cards: Card) -> NDArray:
        return np.sum([one.points_of(training.table, training.rows) for one in cards], axis=0)

    is_kept = entries.is_kept[:, None]
    old, new = on_labels(whole.take(np.flatnonzero(~entries.is_kept))), on_labels(rules, withheld)
    kept = replace(
        fitted,
        head=replace(head, linear=head.linear._replace(points=whole.points * is_kept)),
        head_points=_moved(
            fitted.head_points, head.linear.base + old, head.linear.base + new, not is_kept.any()
        ),
    )
    if fitted.level_rules and (corrections or size.is_binding):
        old, new = (
            on_labels(_of_levels(some, n_outputs)) for some in (fitted.level_rules, entries.level_rules)
        )
        kept = replace(
            kept, level_rules=entries.level_rules, level_points=_moved(fitted.level_points, old, new, True)
        )
    return Shortened(kept, rules, withheld, pins)


def _free(points: NDArray) -> NDArray:
    """Adding to every class's points changes nothing, so two classes need only the second's lead."""
    if points.shape[1] == 2:
        return np.diff(points)
    return points - points.mean(axis=1, keepdims=True) if points.shape[1] > 2 else points


def _noise(targets: Targets, fitted: FittedScorecard) -> float:
    """The share of a regression's variance that the full scorecard leaves unexplained; 1 for classes."""
    if not targets.is_regression:
        return 1.0
    return float((targets.values - fitted.head_points.left_out - fitted.level_points.left_out).var())


def _of_levels(rules: list[tuple[InSet, NDArray]], n_outputs: int) -> Card:
    points = np.array([effect for _, effect in rules]).reshape(-1, n_outputs)
    return Card([rule for rule, _ in rules], np.zeros(len(rules)), points, points)


def _moved(unseen: OutOfSample, old: NDArray, new: NDArray, is_whole: bool) -> OutOfSample:
    """Held-out points for a scorecard that gives the labelled rows ``new`` points in place of ``old``.

    A row has less leverage in a smaller scorecard, so its leave-one-out correction shrinks too. By how much
    is known only if ``old`` is the whole score.
    """
    before, after = (_free(some).var(axis=0).sum() if len(some) else 0 for some in (old, new))
    pull = min(after / before, 1) if is_whole and before else 1
    return OutOfSample(*(new + pull * (points - old) for points in unseen))
