"""Whether a column of text holds numbers or dates, and how it spells them."""

import warnings

import numpy as np
from numpy.typing import NDArray

from tabsense.errors import TabSenseWarning
from tabsense.table.cells import Text
from tabsense.table.columns import Column, level_key
from tabsense.table.parsing.ambiguity import is_blank_marker
from tabsense.table.parsing.convert import settle_dates, settle_numbers
from tabsense.table.parsing.dates import iso_dates, read_dates
from tabsense.table.parsing.numbers import contains, has_leading_zeros, is_symbol, plain_numbers, read_numbers

Detected = tuple[Column, NDArray[np.float64]]

# Up to this many numbers beside a word, as in 1, 2, 3, "4 or more", are a category.
MOST_GRADES = 10
_MOST_STRAY_WORDS = 5
_MANY_ROWS = 200  # one word among so many grades is a slip, and not another grade
_N_GLANCED_AT = 200


def detect_numbers(name: str, text: Text, *, are_amounts: bool = False) -> Detected | None:
    """``are_amounts`` says that even a few numbers are not grades."""
    if has_leading_zeros(text.array):
        return None
    notation = text.notation
    values = plain_numbers(text.array, notation.decimal, notation.doubted_marks)
    if values is not None and not np.isnan(values).all():
        has_commas = notation.decimal == "," and contains(text.array, ",")
        return Column(name, "number", decimal="," if has_commas else None), values
    if not _could_be(read_numbers(text.spellings[:_N_GLANCED_AT])[0].is_readable):
        return None
    parses, units = read_numbers(text.spellings)
    unit = _common_unit(units[parses.is_readable])
    is_read = parses.is_readable & ((units == "") | (units == unit))
    strays = _stray_words(name, text, is_read, "number", are_amounts=are_amounts)
    if strays is None:
        return None
    decimal = parses.evident_way() or notation.decimal
    is_telling = decimal == "," or any("," in spelling for spelling in text.spellings)
    if unit == "%" and notation.percent == "fraction":
        unit = ""
    column = Column(name, "number", decimal=decimal if is_telling else None, unit=unit, stray_words=strays)
    return column, settle_numbers(text, parses, units, column, decimal)


def detect_dates(name: str, text: Text) -> Detected | None:
    values = iso_dates(text.array)
    if values is not None:
        return Column(name, "date"), values
    if not _could_be(read_dates(text.spellings[:_N_GLANCED_AT]).is_readable):
        return None
    parses = read_dates(text.spellings)
    strays = _stray_words(name, text, parses.is_readable, "date")
    if strays is None:
        return None
    order = parses.evident_way() or (text.notation.date_order if parses.is_ambiguous.any() else None)
    column = Column(name, "date", date_order=order, stray_words=strays)
    return column, settle_dates(text, parses, column, order)


def _could_be(is_readable: NDArray[np.bool_]) -> bool:
    """A glance that spares reading every cell of a long column of words."""
    return len(is_readable) < _N_GLANCED_AT or bool(is_readable.mean() > 0.5)


def _common_unit(units: NDArray[np.object_]) -> str:
    """A sign, or a word beside many different numbers: 4G and 5G are levels."""
    written, counts = np.unique(units[units != ""], return_counts=True)
    if not len(written):
        return ""
    unit = str(written[counts.argmax()])
    return unit if is_symbol(unit) or counts.max() > MOST_GRADES else ""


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
    n_stray_rows = text.counts[is_stray].sum()
    if n_read > MOST_GRADES:
        are_few = len(words) <= max(min(_MOST_STRAY_WORDS, n_read // 5), n_read // 100)
    else:
        are_few = n_stray_rows == 1 and (are_amounts or text.counts[is_read].sum() >= _MANY_ROWS)
    if not are_few:
        return None
    warnings.warn(
        f"Column {name!r} holds {kind}s, so {n_stray_rows:,} of its cells count as blank, "
        f"such as {found[1][:60]!r} in row {found[0] + 1}.",
        TabSenseWarning,
        stacklevel=2,
    )
    return tuple(words)
