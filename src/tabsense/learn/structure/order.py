"""The column that says when each row happened."""

import re
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import bdtr
from scipy.stats import rankdata

from tabsense.learn.structure.intraclass import LabelEvidence, intraclass
from tabsense.learn.structure.keys import Key
from tabsense.table.names import mentions, says_key, says_measure

_UNITS = "year|yr|jahr|année|annee|año|anno|quarter|month|week|day|date|period|wave|step|time|timestamp|ts|t"
# `year` and `week_no` say when a row happened. `year_built` and `lead_time` say something about it.
_TIME_NAME = re.compile(
    rf"((fiscal|calendar|study|survey|obs|sales?|order|visit|event|time|unix)[\W_]?)?({_UNITS})"
    r"([\W_]?(index|idx|id|no|nr|num|number|count|counter))?",
    re.IGNORECASE,
)
_LIFE_EVENTS = (
    r"sign ?(ed )?up\w*|join\w*|regist\w*|enrol\w*|subscri\w*|birth\w*|born|dob|hired?|built|found\w*|since"
    r"|open\w*|start\w*|first|last|expir\w*|releas\w*"
)
_CYCLE_ENDS = (4, 7, 12, 28, 29, 30, 31)  # a count from 1 to one of these comes round again
_FIRST_YEAR, _LAST_YEAR = 1900, 2100
_FEWEST_MOMENTS = 3
_MOST_STRETCHES = 20
_LEAST_DRIFT = 0.05  # the correlation between two labels of one stretch of time
_MOST_EFFECTS = 20
_CHANCE = 1e-5


@dataclass(frozen=True, eq=False)
class TimeColumn:
    """A column that might order the rows."""

    key: Key
    is_evident: bool  # it plainly dates the rows, so that the labels' drift is reason enough to use it

    def later_share(self, evidence: LabelEvidence) -> float:
        """The share of unlabelled rows as late as the last labelled ones; zero if that may be chance."""
        both = map(self.key.at, (evidence.labelled, evidence.unlabelled))
        known, unknown = (times[~np.isnan(times)] for times in both)
        if not len(known) or not len(unknown) or not np.ptp(known):
            return 0.0
        last = np.quantile(known, 0.98, method="higher")  # a few late labels change nothing
        n_late, share = np.count_nonzero(known >= last), np.mean(unknown >= last)
        expected = n_late / len(known)
        overall = (n_late + share * len(unknown)) / (len(known) + len(unknown))
        is_chance = bdtr(n_late, len(known), overall) > _CHANCE
        return 0.0 if is_chance or share - expected < 0.3 * (1 - expected) else float(share)

    def drift(self, evidence: LabelEvidence, others: Collection[Key]) -> float:
        """How far the labels, or the effect of a number on them, change with time."""
        rows, outcomes = evidence.distinct, evidence.outcomes
        times = self.key.at(rows)
        n_stretches = min(_MOST_STRETCHES, len(rows) // 5)
        stretches = np.floor(rankdata(times, "min", nan_policy="omit") * n_stretches / (len(rows) + 1))
        centred = outcomes - outcomes.mean(axis=0)
        numbers = [other for other in others if other.kind == "number" and other is not self.key]
        effects = (centred * _centred_ranks(other.at(rows))[:, None] for other in numbers[:_MOST_EFFECTS])
        level = intraclass(stretches, centred).correlation
        return max([level, *(intraclass(stretches, effect).correlation / 2 for effect in effects)])


def says_time(key: Key) -> bool:
    """Whether a number is named as a time, or holds years."""
    if key.kind != "number":
        return False
    if _TIME_NAME.fullmatch(key.name.strip()):
        return True
    return not ((key.cells < _FIRST_YEAR) | (key.cells > _LAST_YEAR)).any() and key.is_whole


def possible_time_columns(keys: Collection[Key]) -> list[TimeColumn]:
    return [time_column for key in keys if key.kind != "text" and (time_column := _as_time_column(key))]


def find_time_column(
    time_columns: list[TimeColumn], evidence: LabelEvidence, others: Collection[Key]
) -> TimeColumn | None:
    """The column by which the unlabelled rows are later, or else the one along which labels drift most."""
    later = {one: (round(one.later_share(evidence), 2), one.is_evident) for one in time_columns}
    if later and max(later.values())[0]:
        return max(later, key=later.__getitem__)
    drifts = {one: one.drift(evidence, others) for one in time_columns if one.is_evident}
    return max(drifts, key=drifts.__getitem__) if max(drifts.values(), default=0) >= _LEAST_DRIFT else None


def _as_time_column(key: Key) -> TimeColumn | None:
    is_dated = key.kind == "date" or says_time(key)
    is_named = is_dated or mentions(key.name, _UNITS)
    if not (is_named or (key.is_whole and not says_measure(key.name) and not says_key(key.name))):
        return None
    moments, counts = key.tally()
    if len(moments) < _FEWEST_MOMENTS:
        return None
    # Rows arrive at a fairly steady rate, while most durations and counts are short.
    elapsed = (moments - moments[0]) / (moments[-1] - moments[0])
    is_steady = np.abs((np.cumsum(counts) - counts / 2) / counts.sum() - elapsed).max() < 0.25
    if not is_named:  # a counter of days, unless it counts the rows
        is_counter = is_steady and 10 <= len(moments) <= counts.sum() / 2
        return TimeColumn(key, False) if is_counter else None
    is_cycle = moments[0] == 1 and moments[-1] in _CYCLE_ENDS and mentions(key.name, "day|month|quarter")
    counts_units = key.is_whole or moments[-1] - moments[0] > _MOST_STRETCHES
    is_evident = key.kind == "date" or (is_dated and counts_units and is_steady and not is_cycle)
    return TimeColumn(key, bool(is_evident) and not mentions(key.name, _LIFE_EVENTS))


def _centred_ranks(values: NDArray) -> NDArray:
    ranks = rankdata(values, nan_policy="omit")
    return np.nan_to_num(ranks - (np.count_nonzero(~np.isnan(values)) + 1) / 2)
