"""Scores that both a model's validation and the benchmarks report."""

import numpy as np
from numpy.typing import NDArray
from scipy.stats import rankdata


def mean_auc(labels: NDArray, scores: NDArray, folds: NDArray | None = None) -> float:
    """Each class against the rest, averaged over the classes present; NaN without two classes.

    With ``folds``, rows are compared only within their fold. Each fold's model has its own base rate, and
    comparing across them would bias a small sample's AUC downwards.
    """
    folds = np.zeros(len(labels), int) if folds is None else folds
    classes = np.arange(scores.shape[1])[1 if scores.shape[1] == 2 else 0 :]  # two classes share one AUC
    wins, pairs = np.zeros((2, len(classes)))
    for fold in np.unique(folds):
        inside = labels[folds == fold, None] == classes
        n_inside = inside.sum(axis=0)
        ranks = rankdata(scores[folds == fold][:, classes], axis=0)
        wins += (ranks * inside).sum(axis=0) - n_inside * (n_inside + 1) / 2
        pairs += n_inside * (len(inside) - n_inside)
    return float(np.mean(wins[pairs > 0] / pairs[pairs > 0])) if pairs.any() else np.nan


def r_squared(truth: NDArray, predicted: NDArray) -> float:
    """NaN if the truth is constant."""
    return float(1 - np.mean((truth - predicted) ** 2) / np.var(truth)) if np.ptp(truth) else np.nan


def rank_correlation(one: NDArray, other: NDArray) -> float:
    """Spearman's; zero if either is constant."""
    if len(one) < 2 or not np.ptp(one) or not np.ptp(other):
        return 0.0
    return float(np.corrcoef(rankdata(one), rankdata(other))[0, 1])
