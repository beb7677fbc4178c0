"""The time of day and the zone that are written beside a date."""

import datetime as dt
import math
import re
import zoneinfo
from functools import lru_cache
from typing import NamedTuple

# Hours east of UTC. An abbreviation with several meanings has its commonest: CST is US Central, IST India.
_ZONES = {
    **dict.fromkeys(["z", "ut", "utc", "gmt", "wet"], 0),
    **{"bst": 1, "west": 1, "cet": 1, "cest": 2, "mez": 1, "mesz": 2, "eet": 2, "eest": 3, "msk": 3},
    **{"wat": 1, "cat": 2, "sast": 2, "eat": 3, "pkt": 5, "ist": 5.5, "ict": 7, "wib": 7, "sgt": 8, "hkt": 8},
    **{"jst": 9, "kst": 9, "awst": 8, "acst": 9.5, "acdt": 10.5, "aest": 10, "aedt": 11, "nzst": 12},
    **{"nzdt": 13, "brt": -3, "art": -3, "nst": -3.5, "ndt": -2.5, "ast": -4, "adt": -3, "est": -5},
    **{"edt": -4, "cst": -6, "cdt": -5, "mst": -7, "mdt": -6, "pst": -8, "pdt": -7, "akst": -9, "akdt": -8},
    "hst": -10,
}
_PLACES = {
    "et": "America/New_York",
    "ct": "America/Chicago",
    "mt": "America/Denver",
    "pt": "America/Los_Angeles",
}
_PLACE = re.compile(r"[ \[]([A-Z][A-Za-z]+(?:/[A-Z][A-Za-z_-]+){1,2})\]?$")
_ZONE = "|".join([*_ZONES, *_PLACES])
_TIME = re.compile(
    r"(?:^|(?<=\d)[t:_]|,? (?:at |um |à |- )?)(?P<hour>[01]?\d|2[0-3])"
    r"(?::(?P<minute>[0-5]\d)(?::(?P<second>[0-5]\d)(?:[.,]\d+)?)?|(?= ?[ap]\.?m\b))"
    rf"(?: ?(?P<half>[ap])\.?m(?![a-y])\.?| uhr)?(?: ?(?P<zone>{_ZONE})\b)?"
    r"(?: ?(?P<sign>[-+])(?P<zone_hours>\d\d?):?(?P<zone_minutes>\d\d)?(?: \([a-z ]+\)| [a-z]{3,4}$)?)?"
    r"(?:$|,?(?= ))"
)
_BASIC_ISO = re.compile(r"(\d{8})t?(\d\d)(\d\d)(\d\d)(?!\d)")


class Time(NamedTuple):
    seconds: float = 0  # since midnight: in UTC, or by the clocks of `place` if there is one
    place: str | None = None

    def on(self, midnight: float) -> float:
        """Seconds since 1970 in UTC, on the day that starts at ``midnight``."""
        moment = midnight + self.seconds
        if self.place is None or math.isnan(moment):
            return moment
        try:
            local = dt.datetime(1970, 1, 1, tzinfo=zoneinfo.ZoneInfo(self.place))
            return (local + dt.timedelta(seconds=moment)).timestamp()
        except (zoneinfo.ZoneInfoNotFoundError, OSError, OverflowError):
            return math.nan


def split_time(text: str) -> tuple[str, Time]:
    """The day, in lower case, and the time, which may stand before, after or inside it."""
    place = None if text[-1:].isdigit() else _PLACE.search(text)
    lowered = (text[: place.start()] if place else text).lower()
    if basic := _BASIC_ISO.match(lowered):
        lowered = basic.expand(r"\1t\2:\3:\4") + lowered[basic.end() :]
    time = _TIME.search(lowered)
    if time is None:
        return text.lower(), Time()
    day = (lowered[: time.start()] + lowered[time.end() :]).strip()
    return day, _read_time(time.groups(), place[1] if place else None)


@lru_cache(maxsize=4096)
def _read_time(groups: tuple[str, ...], place: str | None) -> Time:
    time = dict(zip(_TIME.groupindex, groups, strict=True))
    hour, minute, second, zone_hours, zone_minutes = (
        int(time[part] or 0) for part in ("hour", "minute", "second", "zone_hours", "zone_minutes")
    )
    if time["half"]:
        hour = hour % 12 + (12 if time["half"] == "p" else 0)
    seconds = (hour * 60 + minute) * 60 + second
    if time["sign"]:
        return Time(seconds - int(f"{time['sign']}{zone_hours * 60 + zone_minutes}") * 60)
    if time["zone"] in _ZONES:
        return Time(seconds - _ZONES[time["zone"]] * 3_600)
    return Time(seconds, place or _PLACES.get(time["zone"]))
