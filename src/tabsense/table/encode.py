"""Reading new rows with the types that were learned at fit."""

import math
import warnings
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tabsense.errors import TableError, TabSenseWarning
from tabsense.table.cells import Cells, Dates, Numbers, Text, as_text
from tabsense.table.columns import BLANK, UNSEEN, Column, Table
from tabsense.table.frames import Frame, column_names, is_pandas, open_frame, positions_of
from tabsense.table.levels import level_code, level_codes
from tabsense.table.parsing.convert import parse_dates, parse_numbers
from tabsense.table.parsing.durations import seconds_in
from tabsense.table.text.column import text_values
from tabsense.table.typed_levels import typed_level_codes
from tabsense.table.unreadable import Unreadable

_N_COLUMNS_NAMED = 10


def encode(
    data: Any,
    columns: Sequence[Column],
    *,
    inputs: Sequence[str] | None = None,
    owner: str = "the model",
    allows_unreadable: bool = False,
) -> Table:
    """Encode ``columns`` of ``data``. No row's values depend on another row.

    A frame's columns are found by name. An array's are those of ``inputs``, in order; by default, x0, x1
    and so on. Levels that were not seen at fit become ``UNSEEN``, with one warning. With
    ``allows_unreadable``, a few cells that are no number or date become blanks, also with a warning.
    """
    unreadable = Unreadable() if allows_unreadable else None
    names = column_names(data)
    if names is not None and is_pandas(data) and len(data) == 1 and all(c.kind != "text" for c in columns):
        table = _encode_one_row(data, positions_of([c.name for c in columns], names), columns, unreadable)
    else:
        frame = find_columns(data, columns, inputs, owner)
        table, unseen = encode_frame(frame, range(len(columns)), columns, unreadable=unreadable)
        warn_of_unseen(unseen)
    if unreadable:
        unreadable.refuse_many(table.n_rows)
        unreadable.warn()
    return table


def find_columns(data: Any, columns: Sequence[Column], inputs: Sequence[str] | None, owner: str) -> Frame:
    """The cells of ``columns``, in their order."""
    frame, names = open_frame(data), column_names(data)
    if names is None and inputs is not None:
        if len(inputs) != len(frame.names):
            raise TableError(
                f"X has {len(frame.names)} features, but {owner} is expecting {len(inputs)} features as "
                "input. Give the columns of the fit in their order, or a data frame with their names."
            )
        names = tuple(inputs)
    return frame.select(positions_of([column.name for column in columns], names or frame.names))


def encode_frame(
    frame: Frame,
    positions: Sequence[int],
    columns: Sequence[Column],
    first_row: int = 0,
    unreadable: Unreadable | None = None,
) -> tuple[Table, Counter[str]]:
    """The table, and each column's count of unseen levels. Errors count rows from ``first_row``."""
    values, texts = {}, {}
    for position, column in zip(positions, columns, strict=True):
        if column.kind == "text":
            values[column.name], texts[column.name] = text_values(as_text(frame.cells(position)), column)
        else:
            values[column.name] = _encode_cells(frame.cells(position), column, first_row, unreadable)
    unseen = Counter(
        {c.name: int(np.count_nonzero(values[c.name] == UNSEEN)) for c in columns if _expects_known_levels(c)}
    )
    return Table({column.name: column for column in columns}, values, frame.n_rows, texts=texts), +unseen


def warn_of_unseen(counts: Mapping[str, int]) -> None:
    if not counts:
        return
    places = [f"{name!r} ({count:,} {'row' if count == 1 else 'rows'})" for name, count in counts.items()]
    more = f" and {len(places) - _N_COLUMNS_NAMED} more columns" if len(places) > _N_COLUMNS_NAMED else ""
    warnings.warn(
        f"Levels that the model has not seen are in {', '.join(places[:_N_COLUMNS_NAMED])}{more}. "
        "Those rows are scored as having none of the known levels.",
        TabSenseWarning,
        stacklevel=3,
    )


def _expects_known_levels(column: Column) -> bool:
    return column.has_levels and not column.has_long_tail


def _encode_cells(cells: Cells, column: Column, first_row: int, unreadable: Unreadable | None) -> NDArray:
    if column.has_levels:
        return (level_codes if isinstance(cells, Text) else typed_level_codes)(as_text(cells), column)
    if column.kind == "date":
        return (
            cells.values
            if isinstance(cells, Dates)
            else parse_dates(as_text(cells), column, first_row, unreadable)
        )
    if not isinstance(cells, Numbers):
        return parse_numbers(as_text(cells), column, first_row, unreadable)
    if cells.is_duration:
        return cells.values / (seconds_in(column.unit) or 1)
    if column.unit == "%" and len(cells.values) > 1 and not (np.abs(cells.values) > 1).any():
        # A workbook stores what it shows as 12% as 0.12.
        message = f"Column {column.name!r} was in percent at fit, 12% being 12, but no value here is over 1."
        warnings.warn(message, TabSenseWarning, stacklevel=2)
    return cells.values


def _encode_one_row(
    data: Any, positions: Sequence[int], columns: Sequence[Column], unreadable: Unreadable | None
) -> Table:
    """Taking a column from a pandas frame costs several times more than encoding a plain cell."""
    row = data.iloc[0].tolist()
    values, unseen = {}, {}
    for position, column in zip(positions, columns, strict=True):
        encoded = _encode_plain_cell(row[position], column)
        if encoded is None:
            encoded = _encode_cells(open_frame(data).cells(position), column, 0, unreadable)
        if _expects_known_levels(column) and encoded[0] == UNSEEN:
            unseen[column.name] = 1
        values[column.name] = encoded
    warn_of_unseen(unseen)
    return Table({column.name: column for column in columns}, values, 1)


def _encode_plain_cell(cell: Any, column: Column) -> NDArray | None:
    is_blank = cell is None or (isinstance(cell, float) and not math.isfinite(cell))
    if column.has_levels and (is_blank or isinstance(cell, (str, bool, np.bool_))):
        return np.array([BLANK if is_blank else level_code(str(cell), column)], np.int32)
    if is_blank or (column.kind == "number" and isinstance(cell, (float, np.int64, int))):
        return np.array([np.nan if is_blank else cell], np.float64)
    return None
