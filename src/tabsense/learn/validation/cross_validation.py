"""Cross-validation by real refits, with an interval that stays honest on a handful of labels."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import brentq
from scipy.stats import rankdata

from tabsense.learn.fit import FitOptions, learn
from tabsense.learn.folds import fold_numbers
from tabsense.learn.targets import Targets
from tabsense.learn.training_set import TrainingSet
from tabsense.model.parts import Validation
from tabsense.model.scoring.scorer import Scorer

_Z = 1.6449  # a 90% interval
_N_FOLDS = 5
_MOST_DEALS = 8
_ENOUGH_DEALT = 100
_ENOUGH_ROWS = 500  # once this many have been held out, further folds add little but time


@dataclass(frozen=True)
class HeldOut:
    """Labelled rows, each predicted by a model that was fitted without its label."""

    rows: NDArray  # positions in the training table
    folds: NDArray
    labels: NDArray  # class positions, or amounts
    predictions: NDArray  # probabilities, or one column of amounts
    repeats: tuple["HeldOut", ...] = ()  # the same rows, dealt into other folds

    def validation(self) -> Validation:
        n_folds = len(np.unique(self.folds))
        if self.predictions.shape[1] == 1:
            return Validation(
                "R-squared", *_r_squared(self.labels, self.predictions[:, 0]), len(self.rows), n_folds
            )
        score = float(
            np.mean([mean_auc(one.labels, one.predictions, one.folds) for one in (self, *self.repeats)])
        )
        counts = np.bincount(self.labels)
        n_inside = min(float(np.median(counts[counts > 0])), len(self.rows) - counts.max())
        return Validation(
            "AUC", score, *_auc_interval(score, n_inside, len(self.rows) - n_inside), len(self.rows), n_folds
        )


def cross_validate(lesson: TrainingSet, effort: FitOptions) -> HeldOut | None:
    """None when there are too few labels: two in each of two classes, or six amounts."""
    if lesson.n_outputs == 1:
        values, n_folds = lesson.labels[:, None], _N_FOLDS * (len(lesson.rows) > _N_FOLDS)
    else:
        values = np.eye(lesson.n_outputs)[lesson.labels]
        n_folds = min(_N_FOLDS, int(np.sort(values.sum(axis=0))[-2]))  # every fold needs two classes
    if n_folds < 2:
        return None
    targets = Targets(values, lesson.weights)
    # Tiny folds hold few pairs of rows to compare, so one deal's AUC is mostly luck.
    n_deals = 1 if targets.is_regression else int(np.clip(_ENOUGH_DEALT // targets.n_rows, 1, _MOST_DEALS))
    first, *others = (
        _hold_out(lesson, effort, fold_numbers(targets, n_folds, effort.seed + deal))
        for deal in range(n_deals)
    )
    return replace(first, repeats=tuple(others))


def _hold_out(lesson: TrainingSet, effort: FitOptions, numbers: NDArray) -> HeldOut:
    n_folds = int(numbers.max()) + 1
    n_used = min(n_folds, -(-_ENOUGH_ROWS * n_folds // len(numbers)))
    held = np.flatnonzero(numbers < n_used)
    predictions = np.empty((len(numbers), lesson.n_outputs))
    for fold in range(n_used):
        scorer = Scorer(learn(lesson.keeping(numbers != fold), effort), effort.n_threads)
        unseen = lesson.table.take(lesson.rows[numbers == fold])
        predictions[numbers == fold] = (
            scorer.amounts(unseen) if lesson.n_outputs == 1 else scorer.probabilities(unseen)
        )
    return HeldOut(lesson.rows[held], numbers[held], lesson.labels[held], predictions[held])


def mean_auc(labels: NDArray, scores: NDArray, folds: NDArray | None = None) -> float:
    """Each class against the rest, averaged; NaN without two classes.

    Rows are compared only within their fold: each fold's model has its own base rate, and comparing across
    them would bias a small sample's AUC downwards.
    """
    folds = np.zeros(len(labels), int) if folds is None else folds
    wins, pairs = np.zeros((2, scores.shape[1]))
    for fold in np.unique(folds):
        inside = labels[folds == fold, None] == np.arange(scores.shape[1])
        n_inside = inside.sum(axis=0)
        wins += (rankdata(scores[folds == fold], axis=0) * inside).sum(axis=0) - n_inside * (n_inside + 1) / 2
        pairs += n_inside * (len(inside) - n_inside)
    return float(np.mean(wins[pairs > 0] / pairs[pairs > 0])) if pairs.any() else np.nan


def rank_correlation(one: NDArray, other: NDArray) -> float:
    """Spearman's; zero if either is constant."""
    if len(one) < 2 or not np.ptp(one) or not np.ptp(other):
        return 0.0
    return float(np.corrcoef(rankdata(one), rankdata(other))[0, 1])


def _auc_interval(score: float, n_inside: float, n_outside: float) -> tuple[float, float]:
    """Newcombe's score interval with Hanley and McNeil's variance. A perfect score still has a width."""

    def excess(auc: float) -> float:
        shared = ((n_inside + n_outside) / 2 - 1) * ((1 - auc) / (2 - auc) + auc / (1 + auc))
        return (score - auc) ** 2 - _Z**2 * auc * (1 - auc) * (1 + shared) / (n_inside * n_outside)

    inner = min(max(score, 1e-12), 1 - 1e-12)
    return (
        brentq(excess, 0, inner) if score > 0 else 0.0,
        brentq(excess, inner, 1) if score < 1 else 1.0,
    )


def _r_squared(amounts: NDArray, predicted: NDArray) -> tuple[float, float, float]:
    """The score and its bootstrap interval."""

    def score(rows: NDArray) -> float:
        spread = amounts[rows].var() or amounts.var() or 1
        return float(1 - np.mean((amounts[rows] - predicted[rows]) ** 2) / spread)

    random = np.random.default_rng(0)
    draws = [score(random.integers(len(amounts), size=len(amounts))) for _ in range(200)]
    low, high = np.quantile(draws, [0.05, 0.95]).tolist()
    return score(np.arange(len(amounts))), low, high
