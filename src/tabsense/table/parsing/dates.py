"""Dates as people write them: 2024-02-01, 01/02/2024, 1.2.2024 or 1 Feb 2024, with or without a time."""

import datetime as dt
import math
import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from tabsense.io.options import DateOrder
from tabsense.table.cells import SECONDS_A_DAY, days_of
from tabsense.table.parsing.ambiguity import Parses

_MONTH_NAMES = "january february march april may june july august september october november december"
_MONTHS = {
    name[:length]: number for number, name in enumerate(_MONTH_NAMES.split(), 1) for length in (3, 4, None)
}
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? )?"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th|\.)?"
_MONTH = r"(?P<month>[a-z]{3,9})\.?"
_YEAR = r"(?P<year>\d{4}|\d\d)"
_UNMISTAKABLE = [
    re.compile(r"(?P<year>\d{4})([-/.])(?P<month>\d\d?|[a-z]{3})\2(?P<day>\d\d?)"),
    re.compile(rf"{_WEEKDAY}{_DAY}[-/ ]?{_MONTH},?[-/ ]?{_YEAR}"),
    re.compile(rf"{_WEEKDAY}{_MONTH}[-/ ]{_DAY},?[-/ ]{_YEAR}"),
]
# A short year needs slashes or padding, as 1.2.10 is a version.
_DAY_OR_MONTH_FIRST = re.compile(
    rf"(?=.*\d{{4}}$|.*/|.{{8}}$)(?P<day>\d\d?)(?P<mark>[-/.]) ?(?P<month>\d\d?)(?P=mark) ?{_YEAR}"
)
_TIME = re.compile(
    r"(?:t|,? +)(?P<hour>[01]?\d|2[0-3]):(?P<minute>[0-5]\d)(?::(?P<second>[0-5]\d)(?:[.,]\d+)?)?"
    r" ?(?P<half>[ap]m)? ?(?:z|utc|gmt)?(?:(?P<sign>[-+])(?P<zone_hours>\d\d):?(?P<zone_minutes>\d\d)?)?$"
)
_EPOCH = dt.date(1970, 1, 1).toordinal()
_FIRST_SHORT_YEAR = 1969  # as in strptime
_LONGEST_DATE = 60


def read_dates(spellings: Sequence[str]) -> Parses[DateOrder]:
    """Each spelling's days since 1970, with the day first and with the month first."""
    seconds = np.array([_read_date(text) for text in spellings], dtype=np.float64).reshape(-1, 2)
    return Parses(("dmy", "mdy"), seconds / SECONDS_A_DAY)


def iso_dates(strings: pa.Array) -> NDArray[np.float64] | None:
    """The quick way, for a column of nothing but ISO 8601 dates and nulls; None for any other."""
    for kind in (pa.timestamp("us"), pa.timestamp("us", "UTC")):
        try:
            strings[:64].cast(kind)  # a cast that fails goes on to the end, so a few cells go first
            return days_of(strings.cast(kind))
        except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
            continue
    return None


def _read_date(text: str) -> tuple[float, float]:
    text = unicodedata.normalize("NFKC", text).strip().lower()
    if len(text) > _LONGEST_DATE:
        return math.nan, math.nan
    time = _TIME.search(text)
    day_first, month_first = _read_day(text[: time.start()] if time else text)
    seconds = _seconds_into_day(time) if time else 0
    return day_first + seconds, month_first + seconds


@lru_cache(maxsize=4096)
def _read_day(text: str) -> tuple[float, float]:
    if parts := _DAY_OR_MONTH_FIRST.fullmatch(text):
        year, first, second = parts.group("year", "day", "month")
        day_first = _midnight(year, second, first)
        # Nobody writes the month first with dots.
        return day_first, day_first if parts["mark"] == "." else _midnight(year, first, second)
    for pattern in _UNMISTAKABLE:
        if parts := pattern.fullmatch(text):
            midnight = _midnight(*parts.group("year", "month", "day"))
            return midnight, midnight
    return math.nan, math.nan


def _midnight(year: str, month: str, day: str) -> float:
    full_year = int(year) if len(year) == 4 else _FIRST_SHORT_YEAR + (int(year) - _FIRST_SHORT_YEAR) % 100
    try:
        date = dt.date(full_year, _MONTHS.get(month) or int(month), int(day))
    except ValueError:
        return math.nan
    return (date.toordinal() - _EPOCH) * SECONDS_A_DAY


def _seconds_into_day(time: re.Match[str]) -> int:
    hour, minute, second, zone_hours, zone_minutes = (
        int(part or 0) for part in time.group("hour", "minute", "second", "zone_hours", "zone_minutes")
    )
    if time["half"]:
        hour = hour % 12 + (12 if time["half"] == "pm" else 0)
    zone = (zone_hours * 60 + zone_minutes) * (-1 if time["sign"] == "-" else 1)
    return (hour * 60 + minute - zone) * 60 + second
