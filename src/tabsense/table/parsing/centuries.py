"""Which hundred years a column's two-digit years fall in. It is settled at fit, and saved."""

import datetime as dt
from collections.abc import Collection

import numpy as np
from numpy.typing import NDArray

from tabsense.table.cells import DAYS_A_YEAR
from tabsense.table.names import mentions

_BIRTH = r"\w*birth\w*|born|dob|bday|geburt\w*|naissance|nacimiento"
_NEAR_FUTURE, _FAR_FUTURE = 10, 40  # how many years from now a column's dates may start, and end


def in_century(short_year: int, first_year: int) -> int:
    return first_year + (short_year - first_year) % 100


def century_of_short_years(name: str, short_years: Collection[int]) -> int:
    """The first of the hundred years that keep the dates closest together. Births are in the past."""
    now = dt.date.today().year
    last_years = [now] if mentions(name, _BIRTH) else range(now + _FAR_FUTURE, now - 1, -1)
    readings = [[in_century(year, last - 99) for year in short_years] for last in last_years]
    spans = [(min(years), max(years)) for years in readings if min(years) <= now + _NEAR_FUTURE]
    return _century_around(name, *min(spans, key=lambda span: span[1] - span[0]))


def century_of_dates(name: str, days: NDArray[np.float64]) -> int:
    """For dates that had four-digit years at fit. The extremes may be placeholders, such as 9999-12-31."""
    low, high = 1970 + np.nanpercentile(days, [5, 95], method="nearest") // DAYS_A_YEAR
    now = dt.date.today().year
    return _century_around(name, int(np.clip(low, now - 99, now)), int(np.clip(high, now - 99, now)))


def _century_around(name: str, low: int, high: int) -> int:
    """Leaves as much room for earlier dates as for later ones."""
    first = (low + high + 1) // 2 - 50
    return min(first, dt.date.today().year + _NEAR_FUTURE - 99) if mentions(name, _BIRTH) else first
