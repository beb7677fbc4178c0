"""Whether a column of text holds numbers or dates, and how it spells them."""

import warnings
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from msgspec.structs import replace
from numpy.typing import NDArray

from tabsense.errors import TabSenseWarning
from tabsense.io.options import DecimalMark
from tabsense.table.blanks import is_blank_marker
from tabsense.table.cells import SECONDS_A_DAY, Text
from tabsense.table.columns import FIRST_SHORT_YEAR, MOST_GRADES, Column, level_key
from tabsense.table.names import says_code
from tabsense.table.parsing.ambiguity import Parses
from tabsense.table.parsing.centuries import century_of_short_years
from tabsense.table.parsing.codes import are_codes
from tabsense.table.parsing.convert import settle_dates, settle_numbers
from tabsense.table.parsing.dates import iso_dates, only_resemble_months, read_dates, read_dates_and_years
from tabsense.table.parsing.durations import are_minutes_first, fitting_unit, read_durations, seconds_in
from tabsense.table.parsing.numbers import contains, plain_numbers, read_numbers
from tabsense.table.parsing.suffixes import are_magnitudes, common_unit, is_magnitude, without_remarks

Detected = tuple[Column, NDArray[np.float64]]

_MOST_STRAY_WORDS = 5
_MANY_ROWS = 200  # one word among so many grades is a slip, and not another grade
_N_GLANCED_AT = 200


class _Candidate(NamedTuple):
    """One way to take a column's spellings for numbers."""

    column: Column
    parses: Parses[DecimalMark]
    units: NDArray[np.object_]
    is_read: NDArray[np.bool_]


def detect_numbers(name: str, text: Text, *, are_amounts: bool = False) -> Detected | None:
    """Durations count as numbers. ``are_amounts`` says that even a few numbers are not grades."""
    notation = text.notation
    values = plain_numbers(text.array, notation.decimal, notation.doubted_marks)
    is_plain = values is not None and not np.isnan(values).all()
    if not (is_plain or _could_be_numbers(text.spellings[:_N_GLANCED_AT])) or are_codes(name, text):
        return None
    if values is not None and is_plain:
        has_commas = notation.decimal == "," and contains(text.array, ",")
        return Column(name, "number", decimal="," if has_commas else None), values
    column, parses, units, is_read = _best_candidate(name, text)
    strays = _stray_words(name, text, is_read, "number", are_amounts=are_amounts)
    if strays is None:
        return None
    decimal = parses.evident_way() or notation.decimal
    needs_mark = decimal == "," or any("," in spelling for spelling in text.spellings)
    column = replace(
        column,
        decimal=decimal if needs_mark else None,
        unit="" if column.unit == "%" and notation.percent == "fraction" else column.unit,
        stray_words=strays,
        is_formatted=plain_numbers(pa.array(_filled(text))) is None,
    )
    return column, settle_numbers(text, parses, units, column, decimal)


def detect_dates(name: str, text: Text) -> Detected | None:
    values = iso_dates(text.array)
    if values is not None:
        return Column(name, "date"), values
    if not _could_be(read_dates(text.spellings[:_N_GLANCED_AT]).is_readable):
        return None
    filled = _filled(text)
    if only_resemble_months(filled):
        return None
    parses, short_years = read_dates_and_years(text.spellings, FIRST_SHORT_YEAR)
    strays = _stray_words(name, text, parses.is_readable, "date")
    if strays is None:
        return None
    first_year = century_of_short_years(name, short_years) if short_years else None
    if first_year is not None:
        parses = read_dates(text.spellings, first_year)
    order = parses.evident_way() or (text.notation.date_order if parses.is_ambiguous.any() else None)
    column = Column(
        name,
        "date",
        date_order=order,
        stray_words=strays,
        is_formatted=iso_dates(pa.array(filled)) is None,
        first_short_year=first_year,
    )
    return column, settle_dates(text, parses, column, order)


def _filled(text: Text) -> list[str]:
    is_blank = is_blank_marker(text.spellings)
    return [cell.strip() for cell, blank in zip(text.spellings, is_blank, strict=True) if not blank]


def _could_be(is_readable: NDArray[np.bool_]) -> bool:
    """A test on the first cells, which saves parsing every cell of a long column of words."""
    return len(is_readable) < _N_GLANCED_AT or bool(is_readable.mean() > 0.5)


def _could_be_numbers(spellings: list[str]) -> bool:
    return _could_be(
        read_numbers(without_remarks(spellings))[0].is_readable | ~np.isnan(read_durations(spellings))
    )


def _best_candidate(name: str, text: Text) -> _Candidate:
    """Amounts as they stand; failing that, durations, or amounts with remarks."""
    amounts = _read_amounts(name, text.spellings)
    is_unread = ~amounts.is_read & ~is_blank_marker(text.spellings)
    if not is_unread.any():
        return amounts
    candidates = [amounts, _read_durations(name, text, amounts), _read_remarked(name, text, is_unread)]
    return max(filter(None, candidates), key=lambda one: text.counts[one.is_read].sum())


def _read_amounts(name: str, spellings: list[str]) -> _Candidate:
    parses, units = read_numbers(spellings)
    is_readable = parses.is_readable
    has_magnitudes = are_magnitudes(name, parses.values(None)[is_readable], units[is_readable])
    others = np.where(is_magnitude(units), "", units) if has_magnitudes else units
    unit = common_unit(others[is_readable])
    column = Column(name, "number", unit=unit, has_magnitudes=has_magnitudes)
    return _Candidate(column, parses, units, is_readable & ((others == "") | (others == unit)))


def _read_durations(name: str, text: Text, amounts: _Candidate) -> _Candidate | None:
    is_duration = ~np.isnan(read_durations(text.spellings))
    if not is_duration.any():
        return None
    lengths = {seconds_in(unit) for unit in amounts.units[is_duration]}
    if len(lengths) == 1 and None not in lengths:  # one unit, which the column keeps: 1 day, 2 days
        is_kept = seconds_in(amounts.column.unit) is not None
        return amounts._replace(is_read=amounts.is_read | is_duration) if is_kept else None
    if set(amounts.units[is_duration]) == {"m"} or (None not in lengths and is_duration.sum() <= MOST_GRADES):
        return None  # metres; or a few terms, such as 1 week and 1 year, which are levels
    # Beside 1h 30m, a bare 90 has no known unit. A workbook gives a time of a day or more as its seconds.
    bare = np.where(amounts.units == "", amounts.parses.values("."), np.nan)
    column = Column(
        name,
        "number",
        unit=fitting_unit(text.spellings),
        has_minutes_first=are_minutes_first(name, text.spellings),
    )
    return amounts._replace(column=column, is_read=is_duration | (bare == 0) | (bare >= SECONDS_A_DAY))


def _read_remarked(name: str, text: Text, is_unread: NDArray[np.bool_]) -> _Candidate | None:
    """Remarks on a few of many amounts, or the same one throughout. "5 or more" among grades is a level."""
    tidied = without_remarks(text.spellings)
    candidate = _read_amounts(name, tidied)
    remarked = np.flatnonzero(candidate.is_read & is_unread)
    remarks = {text.spellings[at].replace(tidied[at], "").strip() for at in remarked}
    n_amounts = len({tidied[at] for at in np.flatnonzero(candidate.is_read)})
    are_few = len(remarks) == 1 or 4 * text.counts[remarked].sum() <= text.counts[candidate.is_read].sum()
    if n_amounts <= MOST_GRADES or not are_few:
        return None
    return candidate._replace(column=replace(candidate.column, has_remarks=True))


def _stray_words(
    name: str, text: Text, is_read: NDArray[np.bool_], kind: str, *, are_amounts: bool = False
) -> tuple[str, ...] | None:
    """The few unreadable cells, which become blanks with a warning; None if there are too many."""
    is_stray = ~is_read & ~is_blank_marker(text.spellings)
    found = text.first_row(is_stray)
    if found is None:
        return () if is_read.any() else None
    words = sorted({level_key(text.spellings[position]) for position in np.flatnonzero(is_stray)})
    n_read = int(is_read.sum())
    n_read_rows, n_stray_rows = text.counts[is_read].sum(), text.counts[is_stray].sum()
    if n_read > MOST_GRADES:
        are_few = len(words) <= max(min(_MOST_STRAY_WORDS, n_read // 5), n_read // 100)
        # Values that seldom repeat would be of no use as levels, so more strays are allowed.
        are_few |= 2 * n_read > n_read_rows and 5 * n_stray_rows <= n_read_rows
    else:
        are_few = n_stray_rows == 1 and (are_amounts or n_read_rows >= _MANY_ROWS)
    if not are_few or says_code(name):
        return None
    warnings.warn(
        f"Column {name!r} holds {kind}s, so {n_stray_rows:,} of its cells count as blank, "
        f"such as {found[1][:60]!r} in row {found[0] + 1}.",
        TabSenseWarning,
        stacklevel=2,
    )
    return tuple(words)
