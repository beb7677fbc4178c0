"""A regression's target: the scale on which it is fitted, and the errors to expect."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtrit

from tabsense.model.parts import Response

_N_QUANTILES = 201
_FEWEST_FOR_QUANTILES = 40


@dataclass(frozen=True)
class Scale:
    """Points are the target, or its logarithm; heads see them standardised, with wild values pulled in."""

    is_log: bool
    shift: float
    centre: float
    spread: float
    fences: tuple[float, float]

    def points(self, amounts: NDArray) -> NDArray:
        return np.log(amounts + self.shift) if self.is_log else amounts

    def standardised(self, amounts: NDArray) -> NDArray:
        return (self.points(amounts).clip(*self.fences) - self.centre) / self.spread

    def response(self, amounts: NDArray, held_out: NDArray) -> tuple[Response, float]:
        """From standardised predictions for unseen rows: the response, and points to add to the base."""
        predicted = self.centre + self.spread * held_out
        errors = self.points(amounts) - predicted
        # exp(mean of logs) is near the median. This brings the predictions' total to the labels' total.
        lift = 0.0
        if self.is_log:
            lift = float(
                np.log(np.exp(self.points(amounts).clip(*self.fences)).sum() / np.exp(predicted).sum())
            )
        shares = np.linspace(0, 1, _N_QUANTILES).clip(0.001, 0.999)
        if len(errors) >= _FEWEST_FOR_QUANTILES:
            quantiles = np.quantile(errors, shares, method="weibull")  # the ranks of conformal prediction
        else:
            quantiles = stdtrit(len(errors) - 1, shares) * np.sqrt(np.mean(errors**2))
        return Response(
            "log" if self.is_log else "identity", tuple((quantiles - lift).tolist()), self.shift
        ), lift


def choose_scale(amounts: NDArray) -> Scale:
    """Take logarithms of a long right tail, if that makes it much more even."""
    shift, is_log = 0.0, False
    if amounts.min() >= 0 and _skew(amounts) > min(2, np.sqrt(len(amounts)) / 2):
        offset = 0.0 if amounts.min() > 0 else float(np.quantile(amounts[amounts > 0], 0.25))
        if abs(_skew(np.log(amounts + offset))) < _skew(amounts) / 2:
            shift, is_log = offset, True
    points = np.log(amounts + shift) if is_log else amounts
    # The tails that count as wild get thinner as labels grow: with many, a rare large value can be learned.
    tail = min(0.1, 10 / len(points))
    low, high = np.quantile(points, tail, method="higher"), np.quantile(points, 1 - tail, method="lower")
    reach = high - low if high > low else np.inf
    kept = points.clip(low - reach, high + reach)
    return Scale(is_log, shift, float(kept.mean()), float(kept.std()) or 1.0, (low - reach, high + reach))


def _skew(values: NDArray) -> float:
    return float(np.mean(((values - values.mean()) / (values.std() or 1)) ** 3))
