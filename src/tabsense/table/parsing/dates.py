"""Dates as people write them: 2024-02-01, 01/02/2024, 1 Feb 2024, Jun-83 or 2024 Q1.

A month, quarter or week counts as its first day.
"""

import datetime as dt
import math
import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from tabsense.io.options import DateOrder
from tabsense.table.cells import SECONDS_A_DAY, days_of
from tabsense.table.columns import FIRST_SHORT_YEAR
from tabsense.table.parsing.ambiguity import Parses
from tabsense.table.parsing.centuries import in_century
from tabsense.table.parsing.clock import Time, split_time

# English, German, French, Spanish, Italian, Portuguese and Dutch. No name means two different months.
_MONTH_NAMES = (
    "january januar jänner janvier enero gennaio janeiro januari",
    "february februar février fevrier febrero febbraio fevereiro februari",
    "march märz maerz mrz mars marzo março maart mrt",
    "april avril abril aprile",
    "may mai mayo maggio maio mei",
    "june juni juin junio giugno junho",
    "july juli juillet julio luglio julho",
    "august août aout agosto augustus",
    "september septembre septiembre settembre setembro",
    "october oktober octobre octubre ottobre outubro",
    "november novembre noviembre novembro",
    "december dezember décembre decembre diciembre dicembre dezembro",
)
_MONTHS = {
    name[:length]: number
    for number, names in enumerate(_MONTH_NAMES, 1)
    for name in names.split()
    for length in (3, 4, 5, None)
    if name[:length] != "jui"  # juin or juillet
}
_WEEKDAY = (
    r"(?:(?:(?:mon|tue|wed|thu|fri|sat|sun|lun|mar|mer|mié|jeu|jue|gio|ven|vie|sam|sáb|sab|dim|dom)[^\W\d]*"
    r"|[a-z]+(?:tag|dag|woch)|mo|di|mi|do|fr|sa|so)\.?,? )??"
)
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th|er|o|\.)?"
_MONTH = r"(?P<month>[^\W\d_]{3,10})\.?"
_YEAR = r"['’]?(?P<year>\d{4}|\d\d)"
_NEAR_YEAR = r"(?P<year>(?:1[89]|2[01])\d\d)"  # with little else to go by, 4711-03 is a code
_OF = r"(?:[-/ ]?| (?:of|del?) )"
_UNMISTAKABLE = [
    re.compile(pattern)
    for pattern in (
        r"(?P<year>\d{4})([-/.]|\. )(?P<month>\d\d?|[a-z]{3})\2(?P<day>\d\d?)\.?",
        rf"{_WEEKDAY}{_DAY}{_OF}{_MONTH},?{_OF}{_YEAR}",
        rf"{_MONTH}(?:[-/]| ?(?=['’]|\d{{4}})|, | del? ){_YEAR}",  # not "Jun 15", which lacks a year
        rf"{_WEEKDAY}{_MONTH}[-/ ]{_DAY}(?:,[-/ ]?|[-/ ]|(?=\d{{4}})){_YEAR}",
        rf"{_NEAR_YEAR}(?P<month>\d\d)(?P<day>\d\d)",
        rf"{_NEAR_YEAR}(?:[-/]|-?m)(?P<month>\d\d?)",
        rf"{_NEAR_YEAR}[-/ ]{_MONTH}(?: {_DAY})?",
        rf"(?P<month>\d\d?)[-/]{_NEAR_YEAR}",
        rf"{_NEAR_YEAR} ?[年년] ?(?P<month>\d\d?) ?[月월](?: ?(?P<day>\d\d?) ?[日일])?",
        rf"{_NEAR_YEAR}[-/ ]?q(?P<quarter>[1-4])",
        rf"q(?P<quarter>[1-4])(?:[-/ ]|(?=['’]|\d{{4}})){_YEAR}",
        rf"(?P<quarter>[1-4])q[-/ ]?{_YEAR}",
        rf"{_NEAR_YEAR}-?w(?P<week>\d\d)(?:-?(?P<day>[1-7]))?",
    )
]
# A short year needs slashes or padding, as 1.2.10 is a version.
_DAY_OR_MONTH_FIRST = re.compile(
    rf"{_WEEKDAY}(?=.*\d{{4}}$|.*/|.{{8}}$)(?P<day>\d\d?)(?P<mark>[-/.]) ?(?P<month>\d\d?)(?P=mark) ?{_YEAR}"
)
_SEASON = re.compile(r"\d\d(\d\d)[-/](\d\d)")
_MONTH_AND_NUMBER = re.compile(rf"{_MONTH}[-/](\d\d)")
_EPOCH = dt.date(1970, 1, 1).toordinal()
_LONGEST_DATE = 90


class _Day(NamedTuple):
    """Midnight, in seconds since 1970."""

    day_first: float = math.nan
    month_first: float = math.nan
    year: str = ""  # as written


def read_dates(spellings: Sequence[str], first_short_year: int = FIRST_SHORT_YEAR) -> Parses[DateOrder]:
    """Each spelling's days since 1970, with the day first and with the month first."""
    return read_dates_and_years(spellings, first_short_year)[0]


def read_dates_and_years(
    spellings: Sequence[str], first_short_year: int
) -> tuple[Parses[DateOrder], set[int]]:
    """Also gives the years that were written with two digits."""
    seconds, short_years = [], set()
    for text in spellings:
        text = " ".join(unicodedata.normalize("NFKC", text).split())
        written_day, time = split_time(text) if len(text) <= _LONGEST_DATE else ("", Time())
        day = _read_day(written_day, first_short_year)
        seconds.append((time.on(day.day_first), time.on(day.month_first)))
        if len(day.year) == 2:
            short_years.add(int(day.year))
    return Parses(("dmy", "mdy"), np.array(seconds).reshape(-1, 2) / SECONDS_A_DAY), short_years


def iso_dates(strings: pa.Array) -> NDArray[np.float64] | None:
    """The quick way, for a column of nothing but ISO 8601 dates and nulls; None for any other."""
    for kind in (pa.timestamp("us"), pa.timestamp("us", "UTC")):
        try:
            strings[:64].cast(kind)  # a cast that fails goes on to the end, so a few cells go first
            return days_of(strings.cast(kind))
        except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
            continue
    return None


def only_resemble_months(spellings: Sequence[str]) -> bool:
    """Whether these are seasons (2010-11, 2011-12) or days without a year (Mar-01 to Mar-31)."""
    if all(map(_SEASON.fullmatch, spellings)):
        return all((int(text[:4]) + 1) % 100 == int(text[5:]) for text in spellings)
    if not all(map(_MONTH_AND_NUMBER.fullmatch, spellings)):
        return False
    numbers = {int(text[-2:]) for text in spellings}
    return min(numbers) >= 1 and 30 <= max(numbers) <= 31 and min(numbers) < 10


@lru_cache(maxsize=4096)
def _read_day(text: str, first_short_year: int) -> _Day:
    if found := _DAY_OR_MONTH_FIRST.fullmatch(text):
        parts = found.groupdict()
        day_first = _midnight(parts, first_short_year)
        if parts["mark"] == ".":  # nobody writes the month first with dots
            return _Day(day_first, day_first, parts["year"])
        swapped = parts | {"day": parts["month"], "month": parts["day"]}
        return _Day(day_first, _midnight(swapped, first_short_year), parts["year"])
    for pattern in _UNMISTAKABLE:
        found = pattern.fullmatch(text)
        if found and not math.isnan(midnight := _midnight(found.groupdict(), first_short_year)):
            return _Day(midnight, midnight, found["year"])
    return _Day()


def _midnight(parts: dict[str, str], first_short_year: int) -> float:
    year, day = int(parts["year"]), int(parts.get("day") or 1)
    if len(parts["year"]) == 2:
        year = in_century(year, first_short_year)
    try:
        if "week" in parts:
            date = dt.date.fromisocalendar(year, int(parts["week"]), day)
        elif "quarter" in parts:
            date = dt.date(year, 3 * int(parts["quarter"]) - 2, 1)
        else:
            date = dt.date(year, _MONTHS.get(parts["month"]) or int(parts["month"]), day)
    except ValueError:
        return math.nan
    return (date.toordinal() - _EPOCH) * SECONDS_A_DAY
