"""Working out each column's type, at fit."""

import warnings
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from msgspec.structs import replace
from numpy.typing import NDArray

from tabsense.errors import SettingError, TabSenseWarning
from tabsense.io.limits import check_width
from tabsense.table.blanks import BLANK_MARKERS
from tabsense.table.cells import Cells, Dates, Numbers, Text, as_text
from tabsense.table.columns import MOST_GRADES, Column, Table, level_key
from tabsense.table.frames import open_frame, positions_of, refuse_duplicates
from tabsense.table.levels import BOOLEAN_LEVELS, count_levels, level_codes
from tabsense.table.limits import MAX_LEVELS
from tabsense.table.names import mentions, says_code
from tabsense.table.parsing.centuries import century_of_dates
from tabsense.table.parsing.codes import are_long_codes
from tabsense.table.parsing.dates import read_dates
from tabsense.table.parsing.detect import Detected, detect_dates, detect_numbers
from tabsense.table.parsing.durations import SECONDS
from tabsense.table.text.column import text_column, text_values
from tabsense.table.text.detect import is_text
from tabsense.table.uninformative import (
    EARLIER_SCORE,
    IDENTIFIER,
    earlier_scores,
    reason_against_levels,
    reason_against_values,
    useful_levels,
)

EXCLUDED = "excluded"


class _Typed(NamedTuple):
    column: Column
    values: NDArray
    cells: pa.LargeStringArray | None = None  # of a text column


def infer_table(data: Any, *, exclude: Iterable[str] = (), include: Iterable[str] = ()) -> Table:
    """Type the columns of a pandas or polars frame, an Arrow table or a 2-D array.

    Columns that cannot inform a model are named in ``Table.left_out``, each with its reason. Those in
    ``include`` are used even if they look like identifiers or earlier scores.
    """
    frame = open_frame(data)
    check_width(len(frame.names))
    refuse_duplicates(frame.names)
    reasons = dict.fromkeys(_own_names(exclude, frame.names), EXCLUDED)
    included = _own_names(include, frame.names)
    if both := [name for name in included if name in reasons]:
        raise SettingError(f"The column {both[0]!r} is in both `include=` and `exclude=`. Choose one.")
    scores = earlier_scores([name for name in frame.names if name not in reasons])
    if scores := [name for name in scores if name not in included]:
        message = (
            f"Columns such as {scores[0]!r} are taken for earlier scores, and left out. "
            "To learn from one, name it in `include=`."
        )
        warnings.warn(message, TabSenseWarning, stacklevel=2)
        reasons |= dict.fromkeys(scores, EARLIER_SCORE)
    columns, values, left_out, texts = {}, {}, {}, {}
    for position, name in enumerate(frame.names):
        typed = reasons.get(name) or _type_column(name, frame.cells(position), name in included)
        if isinstance(typed, str):
            left_out[name] = typed
        else:
            columns[name], values[name] = typed.column, typed.values
            if typed.cells is not None:
                texts[name] = typed.cells
    return Table(columns, values, frame.n_rows, left_out, texts)


def _own_names(wanted: Iterable[str], names: Sequence[str]) -> list[str]:
    """The table's spelling of each wanted name."""
    listed = [wanted] if isinstance(wanted, str) else [str(name) for name in wanted]
    return [names[position] for position in positions_of(listed, names)]


def _type_column(name: str, cells: Cells, is_included: bool) -> _Typed | str:
    """The column and its values, or the reason to leave it out."""
    found = _as_quantities(name, cells)
    if found is None:
        text = as_text(cells)
        if is_text(name, text, is_included):
            column = text_column(name, text)
            return _Typed(column, *text_values(text, column))
        return _type_levels(name, text, is_included)
    column, values = found
    if column.kind == "number" and not column.is_spelt:
        if _are_repeated_codes(name, values):
            return _type_levels(
                name, as_text(cells if isinstance(cells, Numbers) else Numbers(values)), is_included
            )
        column, values = _as_compact_dates(name, values) or found
    reason = reason_against_values(name, values, is_quantity=column.kind == "date" or bool(column.unit))
    if reason and not (is_included and reason == IDENTIFIER):
        return reason
    if column.kind == "date":
        first_year = column.first_short_year or century_of_dates(name, values)
        return _Typed(replace(column, first_short_year=first_year), values)
    return _Typed(replace(column, has_grades=_are_grades(values)), values)


def _as_quantities(name: str, cells: Cells) -> Detected | None:
    if isinstance(cells, Text):
        return (
            None if cells.is_declared_category else detect_numbers(name, cells) or detect_dates(name, cells)
        )
    if isinstance(cells, Dates):
        return Column(name, "date"), cells.values
    if are_long_codes(name, cells):
        return None
    return Column(name, "number", unit=SECONDS if cells.is_duration else ""), cells.values


def _are_repeated_codes(name: str, values: NDArray[np.float64]) -> bool:
    """Shop 7 is not between shops 6 and 8. Codes of time keep their order, and two values need no levels."""
    if not says_code(name) or mentions(name, "year|quarter|month|week|day|date|time|period|age"):
        return False
    filled = values[~np.isnan(values)]
    return not (filled % 1).any() and 2 < len(np.unique(filled)) <= 0.9 * len(filled)


def _as_compact_dates(name: str, values: NDArray[np.float64]) -> Detected | None:
    """20240131 is a date if the name says so and every value is one."""
    if not mentions(name, r"\w*date|\w*datum|day|dt|dob|born|birth\w*|fecha|(yyyy|y)(mm|m)(dd|d)"):
        return None
    filled = values[~np.isnan(values)]
    if not len(filled) or filled.min() < 10**7 or filled.max() >= 10**8:
        return None
    text = as_text(Numbers(values))
    days = read_dates(text.spellings).values(None)[text.positions]
    is_complete = np.array_equal(np.isnan(days), np.isnan(values))
    return (Column(name, "date", is_formatted=True), days) if is_complete else None


def _are_grades(values: NDArray[np.float64]) -> bool:
    """Not 0 and 1 alone, where a word such as "yes" would stand for one of them."""
    filled = values[~np.isnan(values)]
    return bool(1 < filled.max(initial=0) <= MOST_GRADES and filled.min() >= 0 and not (filled % 1).any())


def _type_levels(name: str, text: Text, is_included: bool) -> _Typed | str:
    counts = count_levels(text)
    reason = reason_against_levels(name, counts, len(text.array))
    if reason and not (is_included and reason == IDENTIFIER):
        return reason
    words = {level_key(level) for level in counts} - BLANK_MARKERS
    if words and words <= set(BOOLEAN_LEVELS):
        column = Column(name, "boolean", BOOLEAN_LEVELS)
    else:
        levels = tuple(counts if is_included else useful_levels(name, counts))[:MAX_LEVELS]
        column = Column(name, "category", levels, has_long_tail=len(levels) < len(counts))
    return _Typed(column, level_codes(text, column))
