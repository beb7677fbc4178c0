"""Whether what a scorecard has left unexplained follows the calendar."""

from itertools import product
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import logsumexp

from tabsense.learn.targets import Targets

CLEAR = 2.5  # a log Bayes factor that chance gives to about one column in a hundred
_SIZES = np.array([0.03, 0.1, 0.3, 1.0])  # of an effect, in log-odds or in a regression's errors
_MOST_MONTHS = 120
_FEWEST_MONTHS = 7


class Residuals(NamedTuple):
    """Rows by free outputs. Adding ``x`` to the points gains ``slope * x - curvature * x**2 / 2`` nats."""

    slopes: NDArray
    curvatures: NDArray

    @classmethod
    def of(cls, targets: Targets, points: NDArray, taken_out: NDArray | None = None) -> Self:
        """``taken_out`` is a part of ``points`` that is to be explained anew."""
        expected, weights = targets.expected(points), targets.weights[:, None]
        errors = targets.values - expected
        moved = np.zeros_like(points) if taken_out is None else taken_out
        if targets.is_regression:
            return cls(weights * (errors + moved) / max(errors.std(), 1e-9), weights)
        curvatures = expected * (1 - expected)
        errors = errors + expected * (moved - (expected * moved).sum(axis=1, keepdims=True))
        free = slice(1 if targets.n_outputs == 2 else 0, None)
        return cls((weights * errors)[:, free], (weights * curvatures)[:, free])

    def totals(self, groups: NDArray) -> tuple[NDArray, Self]:
        """The distinct groups other than NaN, and each one's sums."""
        is_known = ~np.isnan(groups)
        distinct, places = np.unique(groups[is_known], return_inverse=True)
        sums = np.zeros((2, len(distinct), self.slopes.shape[1]))
        for total, part in zip(sums, self, strict=True):
            np.add.at(total, places, part[is_known])
        return distinct, type(self)(sums[0], sums[1].clip(1e-9))


def bands_differ(residuals: Residuals, bands: NDArray, days: NDArray) -> bool:
    """``bands`` and ``days`` are each row's. Rows of one day may share a shock, and then count for less."""
    distinct, (slopes, curvatures) = residuals.totals(bands)
    if len(distinct) < 2:
        return False
    _, by_day = residuals.totals(days * (distinct.max() + 1) + bands)
    dispersion = max((by_day.slopes**2).sum() / by_day.curvatures.sum(), 1)
    slopes = slopes - curvatures * slopes.sum(axis=0) / curvatures.sum(axis=0)
    variances = _SIZES[:, None, None] ** 2 / dispersion
    ratios = variances * curvatures
    gains = slopes**2 * variances / dispersion / (1 + ratios) - np.log1p(ratios)
    return _log_mean(gains.sum(axis=(1, 2)) / 2) > CLEAR


def has_season(residuals: Residuals, months: NDArray, is_forecast: bool) -> bool:
    """Whether a yearly cycle explains the months' means better than a trend and a random walk do.

    Before a month has come twice, labels cannot tell the two apart. A forecast must choose all the same.
    It assumes a season if the means curve, and their net change is under half of their total movement.
    """
    months, (slopes, curvatures) = residuals.totals(months)
    is_recent = months > months.max(initial=-np.inf) - _MOST_MONTHS
    if is_recent.sum() < _FEWEST_MONTHS:
        return False
    months, means, noises = months[is_recent], (slopes / curvatures)[is_recent], 1 / curvatures[is_recent]
    evidence = _evidence_by_size(months - months[0], means, noises)
    for_season = _log_mean(evidence[:, 1:]) - _log_mean(evidence[:, 0])
    if for_season > CLEAR and np.ptp(months) > 12:
        return True
    is_bent = _log_mean(evidence[1:, 0]) - evidence[0, 0] > CLEAR
    movement = np.linalg.norm(np.diff(means, axis=0), axis=1).sum()
    is_cyclic = np.linalg.norm(means[-1] - means[0]) < movement / 2
    return bool(is_forecast and np.ptp(months) < 24 and is_bent and is_cyclic and for_season > -1)


def _evidence_by_size(months: NDArray, means: NDArray, noises: NDArray) -> NDArray:
    """Log evidence of Gaussian processes: sizes of the walk by sizes of the cycle, each from zero up."""
    means = means - np.average(means, axis=0, weights=1 / noises)
    unit = np.average(means**2, weights=1 / noises)
    centred = (months - months.mean()) / months.std()
    line = 10 + np.outer(centred, centred)
    walk = np.minimum.outer(months, months) / 3
    apart = np.subtract.outer(months, months) % 12 / 12
    cycle = 1 - 6 * apart * (1 - apart)  # a random walk round the year

    def evidence(kernel: NDArray) -> float:
        covariances = unit * kernel + noises.T[:, None] * np.eye(len(months))
        solved = np.linalg.solve(covariances, means.T[..., None])[..., 0]
        return -float(np.vdot(solved, means.T) + np.linalg.slogdet(covariances)[1].sum()) / 2

    variances = np.r_[0, _SIZES[1:]] ** 2
    found = [evidence(line + one * walk + other * cycle) for one, other in product(variances, repeat=2)]
    return np.reshape(found, (len(variances), -1))


def _log_mean(logs: NDArray) -> float:
    return float(logsumexp(logs) - np.log(logs.size))
