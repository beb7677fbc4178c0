"""The parts of a date: their values, and the names of those that have names."""

import numpy as np
from numpy.typing import NDArray

from tabsense.rules.syntax import Part

HOUR_SLACK = 1e-6  # a fraction of a day may fall just short of the hour that it stands for
_MONTHS = "January February March April May June July August September October November December"
_WEEKDAYS = "Monday Tuesday Wednesday Thursday Friday Saturday Sunday"
NAMES: dict[Part, list[str]] = {"month": _MONTHS.split(), "weekday": _WEEKDAYS.split()}
VALUES: dict[Part, range] = {
    "month": range(1, 13),
    "weekday": range(1, 8),
    "hour": range(24),
    "dayofyear": range(1, 367),
}


def part_of(part: Part, dates: NDArray) -> NDArray:
    """``dates`` are days since 1970. A blank stays NaN."""
    days = np.floor(dates)
    if part == "hour":
        return np.floor((dates - days) * 24 + HOUR_SLACK)
    if part == "weekday":
        return (days + 3) % 7 + 1  # 1970 began on a Thursday
    if part == "month":
        return months_of(days) % 12 + 1
    return days - _start_of("Y", days).astype("datetime64[D]").astype(float) + 1


def months_of(dates: NDArray) -> NDArray:
    """Whole months since 1970."""
    return np.where(np.isnan(dates), np.nan, _start_of("M", np.floor(dates)).astype(float))


def named_value(part: Part, text: str) -> int | None:
    """7 for July or Jul."""
    wanted = text.strip().casefold()
    names = enumerate(NAMES.get(part, ()), start=1)
    return next((value for value, name in names if wanted in (name.lower(), name[:3].lower())), None)


def _start_of(unit: str, days: NDArray) -> NDArray:
    return np.nan_to_num(days).astype(np.int64).astype("datetime64[D]").astype(f"datetime64[{unit}]")
