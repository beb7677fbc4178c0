"""Cross-validation by real refits, with an interval that stays honest on a handful of labels."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import brentq

from tabsense.learn.fit import fit_predictor, scorer_of
from tabsense.learn.options import FitOptions
from tabsense.learn.splits import Fold
from tabsense.learn.training_set import TrainingSet
from tabsense.metrics import mean_auc
from tabsense.model.validation import Validation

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


def cross_validate(training: TrainingSet, options: FitOptions) -> HeldOut | None:
    """None when there are too few labels: two in each of two classes, or six amounts.

    Also None when the prior's rules came from an earlier fit, since they have seen these labels.
    """
    n_rows = len(training.rows)
    if training.n_outputs == 1:
        n_folds, n_deals = _N_FOLDS * (n_rows > _N_FOLDS), 1
    else:
        n_folds = min(_N_FOLDS, int(np.sort(training.target.counts(training.rows))[-2]))  # two classes a fold
        # Tiny folds hold few pairs of rows to compare, so one deal's AUC is mostly luck.
        n_deals = int(np.clip(_ENOUGH_DEALT // max(n_rows, 1), 1, _MOST_DEALS))
    if n_folds < 2 or training.prepared.prior.consultation.saw_labels:
        return None
    first, *others = (
        _hold_out(training, options, training.splits.folds(n_folds, options.seed + deal))
        for deal in range(n_deals)
    )
    return replace(first, repeats=tuple(others))


def _hold_out(training: TrainingSet, options: FitOptions, folds: list[Fold]) -> HeldOut:
    folds = folds[: -(-_ENOUGH_ROWS * len(folds) // len(training.rows))]
    predictions = []
    for fold in folds:
        part = training.take(fold.train)
        scorer = scorer_of(fit_predictor(part, options).predictor, part, options.n_threads)
        unseen = training.table.take(training.rows[fold.test])
        predictions.append(scorer.amounts(unseen) if part.n_outputs == 1 else scorer.probabilities(unseen))
    held = np.concatenate([fold.test for fold in folds])
    numbers = np.repeat(np.arange(len(folds)), [len(fold.test) for fold in folds])
    return HeldOut(training.rows[held], numbers, training.labels[held], np.vstack(predictions))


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
