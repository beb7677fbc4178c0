"""What a model keeps so that it can later turn scores into a list of rows to act on."""

import math

import numpy as np
from numpy.typing import NDArray

from tabsense.learn.shares.estimate import Calibrated
from tabsense.learn.shares.performance import can_estimate_performance, class_tally, shifted
from tabsense.model.record.performance import OperatingPoint

_FLAGGED_SHARES = np.array([0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.15, 0.2, 0.25, 0.35, 0.5, 0.65, 0.8, 1])
_MOST_CLASSES = 12


def usual_thresholds(calibrated: Calibrated) -> tuple[float, ...]:
    """For each class, the probability that about as many rows reach as are expected to be of it."""
    probabilities = shifted(calibrated.projection.probabilities, calibrated.shift)
    return tuple(map(_usual_threshold, probabilities.T))


def _usual_threshold(chances: NDArray) -> float:
    values, counts = np.unique(chances.round(12), return_counts=True)
    place = int(np.abs(counts[::-1].cumsum()[::-1] - chances.sum()).argmin())
    # The middle of the gap below, so that rounding the model's base moves no row across.
    low, high = values[place - 1] if place else 0.0, values[place]
    return round(float(low + high) / 2, 1 - math.floor(math.log10(max(high - low, 1e-12))))


def gains_of(calibrated: Calibrated) -> tuple[tuple[OperatingPoint, ...], ...]:
    """For each class, cuts that flag from a few rows to all. Empty when nothing tells the shares."""
    n_classes = calibrated.projection.training.n_outputs
    if not can_estimate_performance(calibrated) or n_classes > _MOST_CLASSES:
        return ()
    gains = []
    for tally in (class_tally(calibrated, position) for position in range(n_classes)):
        thresholds = np.unique(np.quantile(tally.forecasts, 1 - _FLAGGED_SHARES, method="lower"))
        gains.append(tuple(map(tally.cut, thresholds[::-1].tolist())))
    return tuple(gains)
