"""Working out each column's type, at fit."""

import warnings
from collections.abc import Iterable
from typing import Any

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from tabsense.errors import TabSenseWarning
from tabsense.io.limits import check_width
from tabsense.table.cells import Cells, Dates, Text
from tabsense.table.columns import Column, Table, level_key
from tabsense.table.frames import open_frame, positions_of, refuse_duplicates
from tabsense.table.levels import BOOLEAN_LEVELS, count_levels, level_codes
from tabsense.table.limits import MAX_LEVELS
from tabsense.table.parsing.ambiguity import BLANK_MARKERS
from tabsense.table.parsing.detect import MOST_GRADES, detect_dates, detect_numbers
from tabsense.table.uninformative import (
    EARLIER_SCORE,
    earlier_scores,
    reason_against_levels,
    reason_against_values,
)

EXCLUDED = "excluded"


def infer_table(data: Any, *, exclude: Iterable[str] = ()) -> Table:
    """Type the columns of a pandas or polars frame, an Arrow table or a 2-D array.

    Columns that cannot inform a model are named in ``Table.left_out``, each with its reason.
    """
    frame = open_frame(data)
    check_width(len(frame.names))
    refuse_duplicates(frame.names)
    excluded = positions_of([str(name) for name in exclude], frame.names)
    reasons = {frame.names[position]: EXCLUDED for position in excluded}
    if scores := earlier_scores([name for name in frame.names if name not in reasons]):
        message = (
            f"Columns such as {scores[0]!r} are taken for earlier scores, and left out. "
            "To learn from one, rename it."
        )
        warnings.warn(message, TabSenseWarning, stacklevel=2)
        reasons |= dict.fromkeys(scores, EARLIER_SCORE)
    columns, values, left_out = {}, {}, {}
    for position, name in enumerate(frame.names):
        typed = reasons.get(name) or _type_column(name, frame.cells(position))
        if isinstance(typed, str):
            left_out[name] = typed
        else:
            columns[name], values[name] = typed
    return Table(columns, values, frame.n_rows, left_out)


def _type_column(name: str, cells: Cells) -> tuple[Column, NDArray] | str:
    """The column and its values, or the reason to leave it out."""
    if isinstance(cells, Text):
        found = (
            None if cells.is_declared_category else detect_numbers(name, cells) or detect_dates(name, cells)
        )
        if found is None:
            return _type_levels(name, cells)
        column, values = found
    else:
        column, values = Column(name, "date" if isinstance(cells, Dates) else "number"), cells.values
    if column.kind == "number" and _are_grades(values):
        column = replace(column, has_grades=True)
    return reason_against_values(name, values, is_date=column.kind == "date") or (column, values)


def _are_grades(values: NDArray[np.float64]) -> bool:
    """Not 0 and 1 alone, where a word such as "yes" would stand for one of them."""
    filled = values[~np.isnan(values)]
    return bool(1 < filled.max(initial=0) <= MOST_GRADES and filled.min() >= 0 and not (filled % 1).any())


def _type_levels(name: str, text: Text) -> tuple[Column, NDArray] | str:
    counts = count_levels(text)
    if reason := reason_against_levels(name, counts, len(text.array)):
        return reason
    words = {level_key(level) for level in counts} - BLANK_MARKERS
    if words and words <= set(BOOLEAN_LEVELS):
        column = Column(name, "boolean", BOOLEAN_LEVELS)
    else:
        column = Column(name, "category", tuple(counts)[:MAX_LEVELS])
    return column, level_codes(text, column)
