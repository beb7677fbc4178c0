"""What thresholds would find, and how well the probabilities hold, as estimates for the table."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from tabsense.learn.shares.estimate import Calibrated
from tabsense.learn.shares.rates import draw_shares, interval_of
from tabsense.learn.targets import softmax
from tabsense.model.classes import positive_class
from tabsense.model.record.performance import Bin, ClassResult, OperatingPoint, Performance
from tabsense.model.record.shares import Interval

_FLAGGED_SHARES = (0.01, 0.05, 0.1, 0.25, 0.5)
_FEWEST_UNLABELLED = 200  # to stand for new rows
_LABELS_A_BIN, _MOST_BINS = 15, 10


@dataclass(frozen=True)
class _Population:
    """The rows that the estimates are about."""

    rows: NDArray
    before: NDArray  # their probabilities before the base was shifted, to which the curves apply
    probabilities: NDArray
    weights: NDArray
    labels: NDArray  # negative where the class is to be estimated


@dataclass(frozen=True)
class Tally:
    """Draws of how many of any rows have an outcome."""

    forecasts: NDArray
    weights: NDArray
    known: NDArray  # 1 or 0, or NaN where the outcome is estimated
    chances: NDArray
    groups: NDArray
    inflation: float

    def hits(self, among: NDArray) -> NDArray:
        is_open = among & np.isnan(self.known)
        counted = np.nansum((self.known * self.weights)[among])
        sizes = np.bincount(self.groups[is_open], self.weights[is_open], self.chances.shape[1])
        rates = self.chances @ sizes / (sizes.sum() or 1)
        return counted + sizes.sum() * draw_shares(rates, is_open.sum() / self.inflation)

    def rate(self, among: NDArray) -> Interval | None:
        return interval_of(self.hits(among) / self.weights[among].sum()) if among.any() else None

    def recall(self, among: NDArray) -> Interval:
        inside, outside = self.hits(among), self.hits(~among)
        return interval_of(
            np.divide(
                inside, inside + outside, where=inside + outside > 0, out=np.full(len(inside), among.mean())
            )
        )

    def cut(self, threshold: float) -> OperatingPoint:
        flagged = self.forecasts >= threshold
        share = float(np.average(flagged, weights=self.weights))
        return OperatingPoint(threshold, share, self.rate(flagged), self.recall(flagged))


def can_estimate_performance(calibrated: Calibrated) -> bool:
    has_two_classes = int(np.count_nonzero(calibrated.projection.training.target.counts())) >= 2
    return has_two_classes and calibrated.shares.basis not in ("unknown", "prior")


def performance_of(calibrated: Calibrated) -> Performance | None:
    """None when nothing tells the classes' shares."""
    projection = calibrated.projection
    n_classes = projection.training.n_outputs
    if not can_estimate_performance(calibrated):
        return None
    classes = []
    if n_classes == 2:
        target = projection.training.target
        tally = class_tally(calibrated, positive_class(target.classes, target.counts().tolist()))
    else:
        population = _population(calibrated)
        predicted = population.probabilities.argmax(axis=1)
        for position in range(n_classes):
            own = class_tally(calibrated, position, population)
            classes.append(ClassResult(own.recall(predicted == position), own.rate(predicted == position)))
        tally = _likeliest_tally(calibrated, population)

    quantiles = np.quantile(tally.forecasts, 1 - np.array(_FLAGGED_SHARES))
    thresholds = {
        0.5,
        *(float(f"{value:.2g}") if value < 0.9 else min(round(value, 3), 0.999) for value in quantiles),
    }
    order = np.argsort(tally.forecasts, kind="stable")
    ranks = np.empty(len(order))
    ranks[order] = (np.cumsum(tally.weights[order]) - tally.weights[order] / 2) / tally.weights.sum()
    n_bins = int(np.clip(len(projection.held_rows) // _LABELS_A_BIN, 2, _MOST_BINS))
    bins = ((ranks * n_bins).astype(int) == number for number in range(n_bins))
    return Performance(
        [tally.cut(threshold) for threshold in np.linspace(0, tally.forecasts.max(), 60).tolist()],
        [cut for cut in map(tally.cut, sorted(thresholds, reverse=True)) if cut.flagged],
        [
            Bin(float(np.average(tally.forecasts[rows], weights=tally.weights[rows])), observed)
            for rows in bins
            if (observed := tally.rate(rows))
        ],
        classes,
    )


def class_tally(calibrated: Calibrated, position: int, population: _Population | None = None) -> Tally:
    """Whether each row is of that class."""
    projection, population = calibrated.projection, population or _population(calibrated)
    curve, inflation = projection.class_curve(position)
    rows = projection.scored(population.rows, population.before[:, position], population.weights)
    if projection.base_rate is not None:
        curve = curve.with_mean(rows, np.full(len(curve.coefficients), projection.base_rate[position]))
    known = np.where(population.labels < 0, np.nan, population.labels == position)
    return Tally(
        population.probabilities[:, position], population.weights, known, *curve.chances(rows), inflation
    )


def _likeliest_tally(calibrated: Calibrated, population: _Population) -> Tally:
    """Whether each row's likeliest class is its true one."""

    def forecast(before: NDArray) -> NDArray:
        return shifted(before, calibrated.shift).max(axis=1)

    def is_right(before: NDArray, labels: NDArray) -> NDArray:
        return shifted(before, calibrated.shift).argmax(axis=1) == labels

    curve, inflation = calibrated.projection.curve(forecast, is_right)
    chances, groups = curve.chances(
        calibrated.projection.scored(population.rows, forecast(population.before))
    )
    known = np.where(population.labels < 0, np.nan, is_right(population.before, population.labels))
    return Tally(forecast(population.before), population.weights, known, chances, groups, inflation)


def _population(calibrated: Calibrated) -> _Population:
    projection = calibrated.projection
    rows, before, is_labelled = projection.rows, projection.probabilities, projection.is_labelled
    labels, weights = projection.training.target.values[rows], np.ones(len(rows))
    if projection.fit.predictor.trees or is_labelled.mean() > 0.25 or projection.base_rate is not None:
        # The model has all but memorised the labelled rows, so only unseen rows show what it will find.
        if (~is_labelled).sum() >= _FEWEST_UNLABELLED and (
            projection.base_rate is None or is_labelled.mean() <= 0.5
        ):
            rows, before, weights = rows[~is_labelled], before[~is_labelled], weights[~is_labelled]
        else:
            rows, before, weights = (
                projection.held_rows,
                projection.held_probabilities,
                projection.held_weights,
            )
        labels = np.full(len(rows), -1)
    return _Population(rows, before, shifted(before, calibrated.shift), weights, labels)


def shifted(probabilities: NDArray, shift: NDArray) -> NDArray:
    return softmax(np.log(probabilities.clip(1e-300)) + shift)
