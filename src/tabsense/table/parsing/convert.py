"""Reading text as the numbers or dates that a column is known to hold."""

import warnings
from decimal import Decimal

import numpy as np
from numpy.typing import NDArray

from tabsense.errors import TableError, TabSenseWarning
from tabsense.io.options import DateOrder, DecimalMark
from tabsense.table.blanks import is_blank_marker
from tabsense.table.cells import Text
from tabsense.table.columns import FIRST_SHORT_YEAR, Column, level_key
from tabsense.table.levels import BOOLEAN_LEVELS, TRUTH_WORDS
from tabsense.table.parsing.ambiguity import Parses
from tabsense.table.parsing.dates import iso_dates, read_dates
from tabsense.table.parsing.durations import read_durations, seconds_in
from tabsense.table.parsing.numbers import MAGNITUDES, is_symbol, magnified, plain_numbers, read_numbers
from tabsense.table.parsing.suffixes import without_remarks
from tabsense.table.unreadable import Unreadable

_WAYS = {".": "a decimal point", ",": "a decimal comma", "dmy": "the day first", "mdy": "the month first"}


def parse_numbers(
    text: Text, column: Column, first_row: int = 0, unreadable: Unreadable | None = None
) -> NDArray[np.float64]:
    """The file's own notation comes before the one learned at fit."""
    decimal = text.notation.decimal or column.decimal
    values = plain_numbers(text.array, decimal, text.notation.doubted_marks)
    # A bare number among durations was a stray word at fit, and must be blank in any company.
    if values is not None and not (column.stray_words and seconds_in(column.unit)):
        return values
    spellings = without_remarks(text.spellings) if column.has_remarks else text.spellings
    return settle_numbers(text, *read_numbers(spellings), column, decimal, first_row, unreadable)


def parse_dates(
    text: Text, column: Column, first_row: int = 0, unreadable: Unreadable | None = None
) -> NDArray[np.float64]:
    values = iso_dates(text.array)
    if values is not None:
        return values
    order = text.notation.date_order or column.date_order
    parses = read_dates(text.spellings, column.first_short_year or FIRST_SHORT_YEAR)
    return settle_dates(text, parses, column, order, first_row, unreadable)


def settle_numbers(
    text: Text,
    parses: Parses[DecimalMark],
    units: NDArray[np.object_],
    column: Column,
    decimal: DecimalMark | None,
    first_row: int = 0,
    unreadable: Unreadable | None = None,
) -> NDArray[np.float64]:
    """Each row's number, or an error about the first cell that has none or two."""
    check = _Check(text, column, first_row)
    values = parses.values(decimal)
    if decimal is None:
        in_doubt = np.array(
            [not set(text.notation.doubted_marks).isdisjoint(cell) for cell in text.spellings]
        )
        if text.notation.doubted_marks == ",":  # beside these signs, a comma parts thousands
            in_doubt &= (units != "$") & (units != "£")
        check.refuse(
            parses.is_ambiguous & in_doubt,
            'has two readings. Say which mark starts the decimals, with `decimal="."` or `decimal=","`.',
        )
    else:
        check.refuse_other_way(parses, values, decimal, "`decimal=`")
    for unit in set(units[parses.is_readable]) - {""}:
        if column.has_magnitudes and unit.lower() in MAGNITUDES:
            values[units == unit] = [magnified(value, unit) for value in values[units == unit]]
        elif not (unit.lower() == column.unit.lower() or (is_symbol(unit) and not column.unit)):
            values[units == unit] = np.nan
        elif unit == "%" and text.notation.wants_fractions(column.unit):
            values[units == unit] = [_hundredth(value) for value in values[units == unit]]
        elif unit == "%" and not (column.unit or text.notation.percent):
            check.refuse(
                units == unit,
                "has a percent sign, which the column lacked at fit. "
                'Say whether 12% is 12 or 0.12, with `percent="points"` or `percent="fraction"`.',
            )
    if length := seconds_in(column.unit):
        unread = np.flatnonzero(np.isnan(values))
        spellings = [text.spellings[position] for position in unread]
        values[unread] = read_durations(spellings, has_minutes_first=column.has_minutes_first) / length
    values[check.is_stray] = np.nan
    for position in np.flatnonzero(np.isnan(values)):
        if (key := level_key(text.spellings[position])) in BOOLEAN_LEVELS:
            values[position] = TRUTH_WORDS[key]
    check.refuse_unread(values, f"a number in {column.unit}" if column.unit else "a number", unreadable)
    return values[text.positions]


def settle_dates(
    text: Text,
    parses: Parses[DateOrder],
    column: Column,
    order: DateOrder | None,
    first_row: int = 0,
    unreadable: Unreadable | None = None,
) -> NDArray[np.float64]:
    """Each row's date, or an error about the first cell that has none or two."""
    check = _Check(text, column, first_row)
    values = parses.values(order)
    if order is None:
        check.refuse(
            parses.is_ambiguous,
            'may have the day or the month first. Say which, with `date_order="dmy"` or `date_order="mdy"`.',
        )
    else:
        check.refuse_other_way(parses, values, order, "`date_order=`")
    values[check.is_stray] = np.nan
    check.refuse_unread(values, "a date", unreadable)
    return values[text.positions]


def _hundredth(value: float) -> float:
    """Exactly the float that a workbook stores, which dividing by 100 can miss."""
    return float(Decimal(repr(float(value))).scaleb(-2))


class _Check:
    """Errors that name the column, the row and the value."""

    def __init__(self, text: Text, column: Column, first_row: int) -> None:
        self.text, self.column, self.first_row = text, column, first_row
        # What was blank at fit stays so, even if a later release can read it.
        strays = set(map(level_key, column.stray_words))
        self.is_stray = np.array([bool(strays) and level_key(cell) in strays for cell in text.spellings])

    def refuse(self, among: NDArray[np.bool_], complaint: str) -> None:
        if found := self.text.first_row(among):
            row, value = self.first_row + found[0] + 1, found[1][:60]
            raise TableError(f"Column {self.column.name!r}, row {row}: {value!r} {complaint}")

    def refuse_other_way(self, parses: Parses, values: NDArray, way: str, option: str) -> None:
        self.refuse(
            parses.is_readable & np.isnan(values),
            f"does not fit a column written with {_WAYS[way]}. Correct the cell, or set {option}.",
        )

    def refuse_unread(self, values: NDArray, expected: str, unreadable: Unreadable | None) -> None:
        """With a tally, such cells are counted there and stay blank."""
        unread = np.isnan(values) & ~self.is_stray
        unread[unread] = ~is_blank_marker([self.text.spellings[at] for at in np.flatnonzero(unread)])
        if unreadable is not None and not self.column.has_grades:
            unreadable.note(self.column.name, expected, self.text, unread, self.first_row)
        elif not self.column.has_grades:
            self.refuse(unread, f"is not {expected}. Correct the cell or empty it.")
        elif found := self.text.first_row(unread):
            # At fit this word would have become a level, so it is treated like an unseen level: no error.
            message = (
                f"Column {self.column.name!r} held only numbers at fit, so words such as "
                f"{found[1][:60]!r} count as blank."
            )
            warnings.warn(message, TabSenseWarning, stacklevel=2)
