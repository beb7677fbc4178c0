"""Estimate an outcome's rate in the whole table from the labelled rows."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.special import logit, ndtri
from scipy.stats import rankdata

from tabsense.learn.design.features import Design
from tabsense.learn.fit import Fit, scorer_of
from tabsense.learn.shares.outcomes import OutcomeCurve, ScoredRows, fit_curve
from tabsense.learn.shares.rates import N_DRAWS, draw_rates
from tabsense.learn.shares.sampling import Sample
from tabsense.learn.targets import softmax
from tabsense.learn.training_set import TrainingSet
from tabsense.rules.evaluate import truth_matrix
from tabsense.table.columns import Table

_FEWEST_SCORED, _MOST_SCORED, _MOST_SCORES = 20_000, 200_000, 5_000_000
_BLOCK_ROWS = 5000
_LEAST_DRIFT = 0.25  # how far a class's log-odds may move between the labelled times and later ones
_MISCOUNT = 2  # by how many rows the number of a class's picked examples is usually missed

# Rows-by-classes probabilities to the probability of one outcome; and those, with labels, to its truth.
Forecast = Callable[[NDArray], NDArray]
Outcome = Callable[[NDArray, NDArray], NDArray]


def log_odds(chances: NDArray) -> NDArray:
    return logit(chances.clip(1e-7, 1 - 1e-7))


@dataclass(frozen=True)
class Projection:
    """A classifier's scores on a random sample of the table, and on its held-out labelled rows."""

    training: TrainingSet
    fit: Fit
    sample: Sample
    weights: NDArray  # the user's, for every row
    base_rate: NDArray | None

    @cached_property
    def rows(self) -> NDArray:
        """All of the table's rows, or enough of them that the labels remain the main uncertainty."""
        training = self.training
        n_rows = np.clip(20 * len(training.rows), _FEWEST_SCORED, _MOST_SCORED)
        n_rows = min(n_rows, _MOST_SCORES // training.n_outputs)
        return np.argsort(training.prepared.row_keys, kind="stable")[:n_rows]

    @cached_property
    def probabilities(self) -> NDArray:
        return scorer_of(self.fit.predictor, self.training).probabilities(self.training.table.take(self.rows))

    @cached_property
    def is_labelled(self) -> NDArray:
        """Of ``rows``."""
        return self.training.target.is_labelled[self.rows]

    @cached_property
    def row_weights(self) -> NDArray:
        """How much each of ``rows`` counts in the shares. The labelled ones average 1, like the others."""
        usual = self.weights[self.training.target.is_labelled].mean() if self.weights.any() else 1
        return np.where(self.is_labelled, self.weights[self.rows] / usual, 1)

    @property
    def held_rows(self) -> NDArray:
        return self.training.rows[self.fit.held_rows]

    @property
    def held_labels(self) -> NDArray:
        return self.training.labels[self.fit.held_rows]

    @cached_property
    def held_probabilities(self) -> NDArray:
        chances = softmax(self.fit.held_points)
        if not self._is_leave_one_out:
            return chances
        # Leaving a row out also moves the base away from its class, which no other row would feel.
        errors = np.eye(chances.shape[1])[self.held_labels] - chances
        return softmax(self.fit.held_points + errors / (1 + chances.sum(axis=0)))

    @cached_property
    def label_shares(self) -> NDArray:
        target = self.training.target
        labelled = target.is_labelled
        return (
            np.bincount(target.values[labelled], self.weights[labelled], target.n_outputs)
            / self.weights.sum()
        )

    def scored(self, rows: NDArray, forecasts: NDArray, weights: NDArray | None = None) -> ScoredRows:
        """``rows`` of the table, as rows whose outcome is to be estimated."""
        weights = np.ones(len(rows)) if weights is None else weights
        return ScoredRows(log_odds(forecasts), self._novelty[rows], np.zeros(len(rows)), weights)

    def curve(
        self, forecast: Forecast, outcome: Outcome, guess: float | None = None, share: float | None = None
    ) -> tuple[OutcomeCurve, float]:
        """The outcome's curve, and by how much grouped rows inflate the variance of its counts.

        ``guess`` is its rate as the prior expects it, and ``share`` its rate among all the labels.
        """
        random = np.random.default_rng(0)
        outcomes = outcome(self.held_probabilities, self.held_labels)
        held = self.scored(self.held_rows, forecast(self.held_probabilities), self.held_weights)
        if self.sample.is_drawn is not None:
            held = held._replace(is_chosen=~self.sample.is_drawn[self.held_rows])
        table = self.scored(self.rows, forecast(self.probabilities))
        inflation = self._design_effect(outcomes - forecast(self.held_probabilities))
        size = held.weights.sum() ** 2 / (held.weights**2).sum() / inflation
        held = held._replace(weights=held.weights * size / held.weights.sum())
        if self.sample.discounts is not None and self.base_rate is None:
            held = held._replace(weights=held.weights * self.sample.discounts[self.held_rows])
            size = held.weights.sum()
        curve = fit_curve(held, outcomes, table.scores, random)
        rate = float(np.average(outcomes, weights=held.weights))
        if self.base_rate is not None:
            return curve.with_mean(held, draw_rates(rate * size, size, None, random)), inflation
        is_plain = self.sample.kind in ("all", "random") and not np.ptp(self.weights[self.training.labelled])
        if is_plain and not self._is_leave_one_out:
            # Fold models score a little unlike the final one, and a random sample needs no correction.
            if share is not None:  # every label counts then, held out or not
                rate, size = share, size * len(self.training.rows) / len(outcomes)
            return curve.with_mean(table, draw_rates(rate * size, size, guess, random)), inflation
        if guess is not None:
            guess = float(curve.with_mean(table, np.full(N_DRAWS + 1, guess)).mean(held)[0])
        curve = curve.with_mean(held, draw_rates(rate * size, size, guess, random))
        if self.sample.discounts is not None:
            spread = _MISCOUNT / (1 + min(rate, 1 - rate) * size)
            curve = curve.shifted(np.r_[0, random.normal(0, spread, N_DRAWS)])
        if self.sample.kind == "later":
            missed = log_odds(np.array([rate, forecast(self.held_probabilities).mean()]))
            curve = curve.shifted(np.r_[0, random.normal(0, np.hypot(_LEAST_DRIFT, np.ptp(missed)), N_DRAWS)])
        return curve, inflation

    def class_curve(self, position: int) -> tuple[OutcomeCurve, float]:
        guesses = self.training.prepared.prior.shares
        return self.curve(
            lambda chances: chances[:, position],
            lambda _, labels: labels == position,
            guesses[position] if guesses else None,
            self.label_shares[position],
        )

    @cached_property
    def held_weights(self) -> NDArray:
        """With a stated base rate, each class's rows are weighted up or down to it."""
        weights = self.weights[self.held_rows]
        if self.base_rate is None:
            return weights
        return weights * (self.base_rate / self.label_shares.clip(1e-9))[self.held_labels]

    @property
    def _is_leave_one_out(self) -> bool:
        return not self.fit.predictor.trees and self.training.splits.are_random

    @cached_property
    def _novelty(self) -> NDArray:
        """For every row of the table, though only the scored and held-out ones are worked out."""
        novelty = np.zeros(self.training.table.n_rows)
        if self.sample.kind == "suggested":
            rows = np.union1d(self.rows, self.held_rows)
            distances = distances_from_centre(self.training.design, self.training.table.take(rows))
            novelty[rows] = ndtri(rankdata(distances) / (len(rows) + 1))
        return novelty

    def _design_effect(self, errors: NDArray) -> float:
        if (groups := self.training.splits.groups) is None:
            return 1.0
        errors = errors - errors.mean()
        sums = np.bincount(np.unique(groups[self.fit.held_rows], return_inverse=True)[1], errors)
        # The second factor allows for estimating this from few groups.
        return max(1.0, float(sums @ sums / max(errors @ errors, 1e-9) * (1 + 4 / len(sums))))


def distances_from_centre(design: Design, table: Table) -> NDArray:
    """How unusual each row is, over the columns' trends."""
    n_rules = design.n_dense  # words have no trends, and finding them is slow
    trends = design.mixtures[:n_rules, design.groups["trends"]]
    blocks = (table.take(slice(start, start + _BLOCK_ROWS)) for start in range(0, table.n_rows, _BLOCK_ROWS))
    truths = (truth_matrix(design.conditions[:n_rules], block) for block in blocks)
    return np.concatenate(
        [np.linalg.norm((truth - design.coverage[:n_rules]) @ trends, axis=1) for truth in truths]
    )
