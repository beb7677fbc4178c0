"""Scores, rates and averages on test rows, each with a 90% interval."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import betaincinv, stdtr, stdtrit

from tabsense.learn.validation.scores import Dependence, auc_influences, auc_interval, r_squared_with_interval
from tabsense.metrics import mean_auc, r_squared

Estimate = tuple[float, float, float]  # a value, and its interval's two ends
UNKNOWN: Estimate = (np.nan, np.nan, np.nan)


@dataclass(frozen=True)
class Tested:
    labels: NDArray  # classes' positions, or amounts
    scores: NDArray  # rows by outputs
    entities: NDArray  # the errors of one entity's rows are correlated

    def take(self, rows: NDArray) -> Self:
        return type(self)(self.labels[rows], self.scores[rows], self.entities[rows])

    @property
    def is_regression(self) -> bool:
        return self.scores.shape[1] == 1

    @property
    def dependence(self) -> Dependence:
        return Dependence(np.unique(self.entities, return_inverse=True)[1])

    def score(self) -> Estimate:
        """AUC or R-squared; unknown if the labels are all alike."""
        if len(self.labels) < 2 + self.is_regression or not np.ptp(self.labels):
            return UNKNOWN
        if self.is_regression:
            return r_squared_with_interval(self.labels, self.scores[:, 0], self.dependence, is_refitted=False)
        score = mean_auc(self.labels, self.scores)
        return score, *auc_interval(score, self.labels, self.scores, self.dependence, is_refitted=False)

    def rate(self, is_hit: NDArray, among: NDArray | None = None) -> Estimate:
        """Jeffreys' interval, on the effective sample size."""
        rows = self if among is None else self.take(among)
        hits = (is_hit if among is None else is_hit[among]).astype(float)
        if not len(hits):
            return UNKNOWN
        share, size = float(hits.mean()), len(hits) / rows.dependence.inflation(hits)
        low, high = betaincinv(share * size + 0.5, (1 - share) * size + 0.5, [0.05, 0.95]).tolist()
        return share, min(low, share), max(high, share)

    def mean(self, values: NDArray) -> Estimate:
        mean, dependence = float(values.mean()), self.dependence
        if len(values) < 2:
            return mean, np.nan, np.nan
        margin = dependence.critical_value * np.sqrt(
            values.var(ddof=1) * dependence.inflation(values) / len(values)
        )
        return mean, mean - float(margin), mean + float(margin)

    def gain_over(self, other: NDArray) -> tuple[Estimate, float]:
        """The score less that of ``other`` on the same rows, and the two-sided p-value of a paired test."""
        labels, dependence = self.labels, self.dependence
        freedom = dependence.n_clusters - 1
        if self.is_regression:
            gain = r_squared(labels, self.scores[:, 0]) - r_squared(labels, other[:, 0])
            saved = (labels - other[:, 0]) ** 2 - (labels - self.scores[:, 0]) ** 2
            influences = (saved - gain * (labels - labels.mean()) ** 2) / (labels.var() * len(labels))
        else:  # DeLong's test
            counts = np.unique(labels, return_counts=True)[1]
            gain = mean_auc(labels, self.scores) - mean_auc(labels, other)
            influences = (auc_influences(labels, self.scores) - auc_influences(labels, other)) / len(counts)
            freedom = min(freedom, len(labels) - int(counts.max()) - 1)
        if freedom < 2:
            return (gain, np.nan, np.nan), np.nan
        error = float(np.sqrt(influences @ influences * dependence.inflation(influences) * (1 + 1 / freedom)))
        margin = float(stdtrit(freedom, 0.95)) * error
        p_value = 2 * float(stdtr(freedom, -abs(gain) / error)) if error else float(gain == 0)
        return (gain, gain - margin, gain + margin), p_value
