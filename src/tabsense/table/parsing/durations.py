"""Durations and times of day, as seconds: 1:02:03, 6:30 PM, 1 day, 2:03:04, 2h 30m or PT5M."""

import math
import re
import unicodedata
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from tabsense.table.cells import DAYS_A_YEAR, SECONDS_A_DAY
from tabsense.table.names import mentions
from tabsense.table.parsing.clock import split_time

SECONDS = "seconds"  # the unit of a column of durations

_UNITS = {
    word: seconds
    for words, seconds in [
        ("ms msec millisecond milliseconds", 0.001),
        ("s sec secs second seconds", 1),
        ("m min mins minute minutes", 60),
        ("h hr hrs hour hours", 3_600),
        ("d day days", SECONDS_A_DAY),
        ("w wk wks week weeks", 7 * SECONDS_A_DAY),
        ("mo mos month months", DAYS_A_YEAR * SECONDS_A_DAY / 12),
        ("y yr yrs year years", DAYS_A_YEAR * SECONDS_A_DAY),
    ]
    for word in words.split()
}
_AMOUNT = r"\d+(?:\.\d+|,\d\d?)?"
_PART = re.compile(rf"({_AMOUNT}) ?([a-z]+)")
_WORDS = re.compile(rf"(?:{_AMOUNT} ?[a-z]++\.?,? ?(?:and )?)+")
_ISO = re.compile(rf"p((?:{_AMOUNT}[wd])*)(?:t((?:{_AMOUNT}[hms])+))?")
_CLOCK = re.compile(
    r"(?:(?P<days>-?\d+)(?: ?(?:days?|d),? ?\+?|[-.: ](?=\d\d:\d\d:)))?(?P<sign>-)?"
    r"(?P<first>\d+)(?::(?P<second>[0-5]\d)(?::(?P<third>[0-5]\d))?(?P<fraction>[.,]\d+)?|(?= ?[ap]))"
    r" ?(?:(?P<half>[ap])\.?m\.?)?"
)
_HOURS_AND_MINUTES = re.compile(r"\d+ ?h ?[0-5]\d")  # 14h30
_TWO_PARTS = re.compile(r"\s*(\d+):[0-5]\d\s*")
_LONGEST_DURATION = 60


def read_durations(spellings: Sequence[str], *, has_minutes_first: bool = False) -> NDArray[np.float64]:
    """Each spelling's seconds, or NaN. ``has_minutes_first`` makes 3:45 minutes and seconds."""
    return np.array([_read_duration(text, has_minutes_first) for text in spellings], dtype=np.float64)


def seconds_in(unit: str) -> float | None:
    """The length of a column's unit, if that is one of time. Alone, "m" is metres and "W" watts."""
    return None if unit in ("m", "w") or (len(unit) == 1 and unit.isupper()) else _UNITS.get(unit.lower())


def fitting_unit(spellings: Sequence[str]) -> str:
    """Seconds, like a typed duration; but nobody counts months or years in those."""
    lengths = (_UNITS.get(unit, 0) for text in spellings for _, unit in _PART.findall(text.lower()))
    return "days" if max(lengths, default=0) > _UNITS["week"] else SECONDS


def are_minutes_first(name: str, spellings: Sequence[str]) -> bool:
    """Whether 3:45 is minutes and seconds in this column. A spreadsheet takes it for hours and minutes."""
    firsts = [int(found[1]) for found in map(_TWO_PARTS.fullmatch, spellings) if found]
    if not firsts or mentions(name, "hour|hr|hh"):
        return False
    return max(firsts) > 24 or mentions(name, "duration|length|pace|lap|split|minute|min|mm")


def _read_duration(text: str, has_minutes_first: bool) -> float:
    text = unicodedata.normalize("NFKC", text).strip()
    if len(text) > _LONGEST_DURATION or re.fullmatch(r"[\d.]+ ?[A-Z]", text):  # 3D, 2W and 5M are levels
        return math.nan
    text = text.lower()
    if _HOURS_AND_MINUTES.fullmatch(text):
        text += "m"
    if clock := _CLOCK.fullmatch(text):
        return _clock_seconds(clock, has_minutes_first)
    sign, text = (-1, text[1:]) if text.startswith("-") else (1, text)
    if iso := _ISO.fullmatch(text):
        text = iso[1] + (iso[2] or "")
    if not _WORDS.fullmatch(text):
        day, time = split_time(text)  # a time of day with a zone counts in UTC
        return time.seconds % SECONDS_A_DAY if ":" in text and not day and sign > 0 else math.nan
    parts = [(float(n.replace(",", ".")), _UNITS.get(unit, math.nan)) for n, unit in _PART.findall(text)]
    return sign * round(sum(amount * length for amount, length in parts), 9)


def _clock_seconds(clock: re.Match[str], has_minutes_first: bool) -> float:
    hours, minutes, seconds = (int(part or 0) for part in clock.group("first", "second", "third"))
    if clock["half"]:
        if hours > 12:
            return math.nan
        hours = hours % 12 + (12 if clock["half"] == "p" else 0)
    elif not (clock["third"] or clock["days"]) and (has_minutes_first or clock["fraction"]):
        hours, minutes, seconds = 0, hours, minutes
    time = float(f"{(hours * 60 + minutes) * 60 + seconds}.{(clock['fraction'] or '.')[1:]}")
    # Python and pandas write a negative duration as negative days plus a positive time.
    return round(int(clock["days"] or 0) * SECONDS_A_DAY + (-time if clock["sign"] else time), 9)
