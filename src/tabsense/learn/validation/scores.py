"""A held-out score, with a 90% interval for the fitted model's score on new rows."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import brentq
from scipy.special import ndtri, stdtrit
from scipy.stats import rankdata

from tabsense.metrics import r_squared

_UPPER = 0.95
_N_STRETCHES = 3  # of each fold's time
_WIDEST = 4  # the logarithm of the factor between an unexplained share and its bounds
# These four were set by simulation, so that the intervals hold about nine times in ten.
_REFITS = 1.4  # folds share training rows, so their errors vary more than independent ones would
_LUCK = 4  # over the number of rows: how far the fitted model's score strays from the folds' models'
_LEARNING = 0.6  # over the root of the number of rows: what a model of all the labels may gain on the folds'
_DRIFT = 4  # one future period strays further than the mean of those that were tested, and drift lasts


class Dependence(NamedTuple):
    """The clusters of held-out rows whose errors are correlated."""

    clusters: NDArray  # a number from zero for each row: its entity, its stretch of time, or itself
    is_drift: bool = False

    @classmethod
    def of(cls, folds: NDArray, groups: NDArray | None, times: NDArray | None) -> "Dependence":
        clusters = np.arange(len(folds)) if groups is None else groups
        if times is not None:
            clusters = _N_STRETCHES * folds
            for fold in np.unique(folds):
                ranks = rankdata(times[folds == fold], "min") - 1
                clusters[folds == fold] += _N_STRETCHES * ranks // len(ranks)
        return cls(np.unique(clusters, return_inverse=True)[1], times is not None)

    @property
    def n_clusters(self) -> int:
        return int(self.clusters.max()) + 1

    @property
    def critical_value(self) -> float:
        return float(stdtrit(max(self.n_clusters - 1, 2), _UPPER))

    def inflation(self, influences: NDArray) -> float:
        """The design effect: the variance of the mean of ``influences``, over that for independent rows."""
        centred, n_rows = influences - influences.mean(), len(influences)
        if self.n_clusters < 2:
            return 1.0
        if not centred.any():
            return n_rows / self.n_clusters
        between = (np.bincount(self.clusters, centred) ** 2).sum() / (1 - 1 / self.n_clusters)
        excess = max(between / (centred @ centred / (1 - 1 / n_rows)) - 1, 0)
        return float(1 + excess * (_DRIFT if self.is_drift else 1))


def auc_interval(
    score: float, labels: NDArray, chances: NDArray, rows: Dependence, *, is_refitted: bool = True
) -> tuple[float, float]:
    """Newcombe's score interval with Hanley and McNeil's variance. A perfect score still has a width.

    Unless ``is_refitted``, the predictions are one fixed model's, and not those of folds.
    """
    counts = np.bincount(labels)
    counts = counts[counts > 0]
    # The mean over classes is as uncertain as its small classes make it.
    n_inside = min(float(1 / np.mean(1 / counts)) if len(counts) > 2 else np.inf, len(labels) - counts.max())
    n_outside = len(labels) - n_inside
    reach = float(ndtri(_UPPER)) ** 2
    if rows.n_clusters < len(labels):
        reach = rows.critical_value**2 * rows.inflation(auc_influences(labels, chances))
    reach *= _REFITS if is_refitted else 1

    def excess(auc: float, seen: float) -> float:
        shared = ((n_inside + n_outside) / 2 - 1) * ((1 - auc) / (2 - auc) + auc / (1 + auc))
        return (seen - auc) ** 2 - reach * auc * (1 - auc) * (1 + shared) / (n_inside * n_outside)

    # Cross-validation biases a small sample's AUC downwards, so the upper end starts from at least 0.5.
    floor = max(score, 0.5 if is_refitted else 1e-12)
    return (
        brentq(excess, 0, min(score, 1 - 1e-12), args=(score,)) if score > 0 else 0.0,
        brentq(excess, floor, 1, args=(floor,)) if score < 1 else 1.0,
    )


def r_squared_with_interval(
    truth: NDArray, predicted: NDArray, rows: Dependence, *, is_refitted: bool = True
) -> tuple[float, float, float]:
    """The interval is for the logarithm of the unexplained share, which is close to normal."""
    errors, deviations = truth - predicted, truth - truth.mean()
    if not np.ptp(truth) or not errors.any():
        return (1 - float(np.mean(errors**2)),) * 3
    score = r_squared(truth, predicted)
    errors, deviations = (values / np.sqrt(np.mean(values**2)) for values in (errors, deviations))
    influences = errors**2 - deviations**2
    # A few rows seldom show their own tails, so the variance is at least that of normal errors.
    variance = max(influences.var(), 4 * (1 - np.mean(errors * deviations) ** 2))
    of_score, of_errors = rows.inflation(influences), rows.inflation(errors)
    # Few clusters measure the score's design effect poorly, and that of the errors is a steadier guide.
    variance *= (_REFITS if is_refitted else 1) * max(of_score, (of_score + of_errors) / 2) / len(truth)
    variance += (_LUCK * of_errors / len(truth)) ** 2
    factor = float(np.exp(min(rows.critical_value * np.sqrt(variance), _WIDEST)))
    gain = float(np.exp(_LEARNING / np.sqrt(len(truth)))) if is_refitted else 1
    return score, 1 - (1 - score) * factor, 1 - (1 - score) / factor / gain


def auc_influences(labels: NDArray, chances: NDArray) -> NDArray:
    """DeLong's placements: how much each row raises the AUC."""
    influences = np.zeros(len(labels))
    for label in np.unique(labels):
        is_inside, ranks = labels == label, rankdata(chances[:, label])
        for side, sign in ((is_inside, 1), (~is_inside, -1)):
            below = ranks[side] - rankdata(ranks[side])
            influences[side] += sign * (below - below.mean()) / (side.sum() * (~side).sum())
    return influences
