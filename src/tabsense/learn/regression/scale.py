"""The scale on which a regression's target is fitted."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from tabsense.learn.regression.outliers import Outliers, clip_outliers
from tabsense.table.columns import Table

# If some labels are this many times the 90th percentile, a plain fit would ignore the ordinary ones.
_EXTREME_RATIO = 10


@dataclass(frozen=True)
class Scale:
    """A model's points are the target, or the logarithm of the target plus ``shift``."""

    is_log: bool
    shift: float
    points: NDArray  # each label's
    outliers: Outliers

    @property
    def centre(self) -> float:
        return float(self.outliers.clipped.mean())

    @property
    def spread(self) -> float:
        return float(self.outliers.clipped.std()) or 1.0

    @property
    def standardised(self) -> NDArray:
        """The labels as the scorecard and the trees see them."""
        return (self.outliers.clipped - self.centre) / self.spread

    def lift(self, held_rows: NDArray, held_points: NDArray) -> float:
        """Duan's smearing correction, in points: without it, exp(mean of logs) is below the mean."""
        # An error on a few huge amounts would otherwise move every other prediction.
        is_ordinary = ~self.outliers.is_explained[held_rows]
        if not self.is_log or not is_ordinary.any():
            return 0.0
        labels, predicted = self.outliers.clipped[held_rows][is_ordinary], held_points[is_ordinary]
        return float(np.logaddexp.reduce(labels) - np.logaddexp.reduce(predicted))


def choose_scale(amounts: NDArray, table: Table, rows: NDArray, groups: NDArray | None) -> Scale:
    """Take logarithms of a long right tail. ``rows`` are the amounts' positions in ``table``."""

    def scale(is_log: bool, shift: float) -> Scale:
        points = np.log(amounts + shift) if is_log else amounts
        return Scale(is_log, shift, points, clip_outliers(points, table, rows, groups))

    if amounts.min() < 0 or _skew(amounts) <= min(2, np.sqrt(len(amounts)) / 2):
        return scale(False, 0.0)
    shift = 0.0 if amounts.min() > 0 else float(np.quantile(amounts[amounts > 0], 0.25))
    if abs(_skew(np.log(amounts + shift))) < _skew(amounts) / 2:
        return scale(True, shift)
    plain = scale(False, 0.0)
    has_extremes = (
        plain.outliers.clipped.max() > _EXTREME_RATIO * np.quantile(amounts, 0.9, method="lower") > 0
    )
    return scale(True, shift) if has_extremes and plain.outliers.is_explained.any() else plain


def _skew(values: NDArray) -> float:
    return float(np.mean(((values - values.mean()) / (values.std() or 1)) ** 3))
