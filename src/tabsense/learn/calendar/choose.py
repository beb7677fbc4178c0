"""Derive a column from the dates only where the labels show that it tells something new."""

from collections.abc import Collection, Iterator, Sequence
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from tabsense.learn.calendar.evidence import Residuals, bands_differ, has_season
from tabsense.learn.design.calendar import Calendar, Season, derived_bands
from tabsense.learn.scorecard.fit import FittedScorecard
from tabsense.learn.targets import Targets
from tabsense.learn.training_set import TrainingSet
from tabsense.rules.calendar import months_of
from tabsense.rules.evaluate import truth_matrix, value_of
from tabsense.rules.syntax import Arithmetic, DatePart, Expression, Ref, columns_of
from tabsense.table.columns import Table

_FEWEST_LABELS = 20
_MOST_ROWS = 50_000
_MOST_PAIRED = 8  # dates; the fullest are taken


def choose_calendar(
    training: TrainingSet, targets: Targets, fitted: FittedScorecard, corrected: Collection[str]
) -> Calendar:
    """``fitted`` has no derived column. Nothing is derived from a date that the user has ``corrected``."""
    columns = training.table.columns
    dates = [name for name, column in columns.items() if column.kind == "date" and name not in corrected]
    if not dates or targets.n_rows < _FEWEST_LABELS:
        return Calendar()
    rows = slice(_MOST_ROWS)
    labelled, targets = training.table.take(training.rows[rows]), targets.take(rows)
    points = (fitted.head_points.left_out + fitted.level_points.left_out)[rows]

    residuals = Residuals.of(targets, points)
    others = [one for one in _candidates(training.table, dates) if _helps(one, training, labelled, residuals)]
    # The dates' own bands have absorbed any season, so their points are taken out first.
    residuals = Residuals.of(targets, points, _points_of(dates, training, fitted, labelled))
    seasons = []
    for name in dates:
        days = labelled.values[name]
        is_forecast = _is_forecast(training, days)
        if has_season(residuals, months_of(days), is_forecast):
            seasons.append(Season(name, float(np.nanmin(days)), float(np.nanmax(days)), is_forecast))
    return Calendar(tuple(seasons), tuple(others))


def _candidates(table: Table, dates: Sequence[str]) -> Iterator[Expression]:
    for name in dates:
        yield from (DatePart("weekday", Ref(name)), DatePart("hour", Ref(name)))
    fullest = sorted(dates, key=lambda name: table.is_blank(name).sum())[:_MOST_PAIRED]
    for one, other in combinations(fullest, 2):
        gaps = table.values[one] - table.values[other]
        if not np.isnan(gaps).all():
            later, earlier = (one, other) if np.nanmedian(gaps) > 0 else (other, one)
            yield Arithmetic(Ref(later), "-", Ref(earlier))


def _helps(subject: Expression, training: TrainingSet, labelled: Table, residuals: Residuals) -> bool:
    bands = value_of(subject, labelled)
    if not isinstance(subject, DatePart):
        ranges = derived_bands(subject, training.table, training.prepared.resolution.n_ranges).conditions
        bands = np.where(np.isnan(bands), np.nan, truth_matrix(ranges, labelled) @ np.arange(len(ranges)))
    return bands_differ(residuals, bands, np.floor(labelled.values[columns_of(subject)[0]]))


def _points_of(dates: Sequence[str], training: TrainingSet, fitted: FittedScorecard, table: Table) -> NDArray:
    """The points that the rows get from the ranges of those dates."""
    bands = (training.prepared.bands[name] for name in dates)
    ranges = [rule for some in bands for rule in some.conditions[: len(some.ranks)]]
    positions = np.array([training.design.conditions.index(rule) for rule in ranges], int)
    truth = truth_matrix(ranges, table) - training.design.coverage[positions]
    return truth @ fitted.head.linear.points[positions]


def _is_forecast(training: TrainingSet, days: NDArray) -> bool:
    """Whether later rows will be scored, and this date moves on with them, as a birthday does not."""
    times = training.splits.times
    if times is None:
        return False
    times, days = times[:_MOST_ROWS][~np.isnan(days)], days[~np.isnan(days)]
    return bool(len(days) and np.ptp(days) and np.ptp(times) and np.corrcoef(times, days)[0, 1] > 0.5)
