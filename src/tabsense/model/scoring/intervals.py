"""From a regression's points to its predictions and their intervals."""

import sys
from collections.abc import Sequence
from statistics import NormalDist

import numpy as np
from numpy.typing import NDArray

from tabsense.errors import SettingError
from tabsense.model.parts import LocalErrors, Response, Width
from tabsense.table.columns import BLANK, UNSEEN, Table

_LARGEST_LOG_DRIFT = 4.0  # a trend in logarithms would otherwise reach absurd amounts


def in_units(points: NDArray, response: Response) -> NDArray:
    """A regression's points as the target's values."""
    amounts = np.exp(points) - response.shift if response.link == "log" else points
    return amounts.clip(*_bounds(response))


def bounded_points(points: NDArray, response: Response) -> NDArray:
    """The points, clipped so that their predictions lie inside the target's bounds."""
    bounds = np.array(_bounds(response))
    if response.link == "log":
        with np.errstate(divide="ignore"):
            bounds = np.log((bounds + response.shift).clip(0))
    return points.clip(*bounds)


def interval_ends(points: NDArray, response: Response, table: Table, coverage: float) -> NDArray:
    """Each row's low and high end, in the target's units."""
    if not 0 < coverage < 1:
        raise SettingError(f"An interval's coverage lies between 0 and 1, such as 0.9; not {coverage}.")
    points = bounded_points(points, response)
    factors = width_factors(response.widths, points, table)
    tail = (1 - coverage) / 2
    low, middle, high = (factors * _error(share, points, response) for share in (tail, 0.5, 1 - tail))

    if response.trends or response.new_levels:
        # A trend may stop at the edge of the labelled range or go on, and the interval holds both.
        drift, std = extrapolation(response, table)
        std *= -NormalDist().inv_cdf(tail)
        low = middle - np.hypot(middle - low, std) + np.minimum(drift, 0)
        high = middle + np.hypot(high - middle, std) + np.maximum(drift, 0)
    return in_units(np.column_stack([points + low, points + high]), response)


def _error(share: float, points: NDArray, response: Response) -> NDArray:
    """The error's quantile at ``share``, for each row."""
    tables = response.local_errors or (LocalErrors(0, response.errors),)
    errors = [np.interp(share, np.linspace(0, 1, len(local.errors)), local.errors) for local in tables]
    return np.interp(points, [local.points for local in tables], errors)


def width_factors(widths: Sequence[Width], points: NDArray, table: Table) -> NDArray:
    """Each row's product of the widths."""
    logs = np.zeros(table.n_rows)
    for width in widths:
        values = points if width.column is None else width_input(table, width.column)
        logs += np.where(np.isnan(values), 0, np.interp(values, width.knots, np.log(width.factors)))
    return np.exp(logs)


def width_input(table: Table, name: str) -> NDArray:
    """A column as ``Width`` reads it: numbers or codes, NaN for a blank, and unseen levels after the rest."""
    values, column = table.values[name], table.columns[name]
    if not column.has_levels:
        return values
    return np.select([values == BLANK, values == UNSEEN], [np.nan, len(column.levels)], values)


def extrapolation(response: Response, table: Table) -> tuple[NDArray, NDArray]:
    """How far each row's points would move if the trends went on, and the standard deviation of that."""
    drift, std = np.zeros((2, table.n_rows))
    for trend in response.trends:
        values = table.values[trend.column]
        if trend.is_log:
            values = np.log(values.clip(sys.float_info.min)).clip(trend.low - _LARGEST_LOG_DRIFT)
        outside = np.flatnonzero((values < trend.low) | (values > trend.high))
        distance = values[outside] - values[outside].clip(trend.low, trend.high)
        drift[outside] += trend.slope * distance
        std[outside] = np.hypot(std[outside], trend.std * distance)
    for levels in response.new_levels:
        is_new = ~np.isin(table.values[levels.column], (BLANK, *levels.labelled))
        std[is_new] = np.hypot(std[is_new], levels.std)
    if response.link == "log":
        return drift.clip(-_LARGEST_LOG_DRIFT, _LARGEST_LOG_DRIFT), std.clip(0, _LARGEST_LOG_DRIFT / 2)
    return drift, std


def _bounds(response: Response) -> tuple[float, float]:
    lowest, highest = response.lowest, response.highest
    return -np.inf if lowest is None else lowest, np.inf if highest is None else highest
