"""Where the table lies among a sheet's or a text file's rows: below a title, above a total."""

import re
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from tabsense.errors import TableError, TabSenseWarning
from tabsense.io.limits import check_width
from tabsense.io.rows import Row, excerpt, n_filled
from tabsense.table.parsing.ambiguity import is_blank_marker
from tabsense.table.parsing.dates import read_dates
from tabsense.table.parsing.numbers import read_numbers

_N_COLUMNS_JUDGED = 100
_TOTAL = re.compile(
    r"(grand |sub-?)?(totals?|totale|totaal|sum|summe|gesamt(summe|ergebnis)?|average|mean):?", re.IGNORECASE
)
_NOTE = re.compile(
    r"# |```|\* |©|\(\d+ rows?\b|(sources?|notes?) ?:|(generated|exported|printed) (on|at|by|from)\b",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Layout:
    names: list[str]  # empty for a column without one
    first_data_row: int


def find_layout(rows: Sequence[Row], header_row: int | None) -> Layout:
    """Find the column names among the first rows, unless ``header_row`` says where they are."""
    if not any(map(n_filled, rows)):
        raise TableError("The file is empty.")
    check_width(max(map(len, rows)))
    if header_row == 0:
        return Layout([f"x{position}" for position in range(usual_width(rows))], 0)
    if header_row is not None and not (header_row <= len(rows) and n_filled(rows[header_row - 1])):
        raise TableError(f"Row {header_row} holds no column names. Check --header-row.")
    header = _find_header(rows) if header_row is None else header_row - 1
    body = [row for row in rows[header + 1 :] if n_filled(row)]
    measured = _measured_columns(body[1:])
    if header_row is None and _is_data(rows[header], measured):
        raise TableError(
            f"Row {header + 1} looks like data, not column names. Add a row of names, or pass "
            f"--header-row 0 to number the columns, or --header-row {header + 1} if these are the names."
        )
    has_units = bool(body) and body[0] is rows[header + 1] and _is_units(body[0], measured)
    if has_units:
        warn_left_out(body[0], "a row of units")
    return Layout(_names(rows[header], body), header + 1 + has_units)


def usual_width(rows: Sequence[Row]) -> int:
    """The commonest length of a row; of equally common ones, the first."""
    widths = [len(row) for row in rows if n_filled(row) and not is_note(row)]
    return max(widths, key=widths.count, default=0)


def is_note(row: Row) -> bool:
    filled = [cell.strip() for cell in row if cell.strip()]
    return len(filled) == 1 and _NOTE.match(filled[0]) is not None


def total_label(row: Row) -> int | None:
    """The position of a word such as "Total", if only numbers follow it."""
    filled = [position for position, cell in enumerate(row) if cell.strip()]
    if len(filled) < 2 or not _TOTAL.fullmatch(row[filled[0]].strip()):
        return None
    rest = [row[position] for position in filled[1:]]
    return filled[0] if (_are_values(rest) | is_blank_marker(rest)).all() else None


def warn_left_out(row: Row, what: str) -> None:
    warnings.warn(f"Left out {what}: {excerpt(', '.join(filter(None, row)))}", TabSenseWarning, stacklevel=2)


def _find_header(rows: Sequence[Row]) -> int:
    """The first row that fills most columns, unless a fuller row of words follows it."""
    most = max(map(n_filled, rows))
    # The header above a frame's index starts with an empty cell.
    wide = [
        number
        for number, row in enumerate(rows)
        if 2 * n_filled(row) > most or (len(row) == most == 2 and not row[0] and row[1])
    ]
    has_values = _are_values(rows[wide[-1]][:_N_COLUMNS_JUDGED]).any()
    width = usual_width(rows)
    for number, following in pairwise(wide):
        row, next_row = rows[number], rows[following]
        could_be_names = not _are_values(next_row).any() and not is_blank_marker(next_row).any()
        is_cut_short = len(row) < width == len(next_row)
        if n_filled(row) < n_filled(next_row) and could_be_names and (has_values or is_cut_short):
            return following
        if n_filled(row) == most or not (_are_values(row).any() or row[0].endswith(":")):
            break
    return wide[0]


def _names(header: Row, body: Sequence[Row]) -> list[str]:
    """A delimiter at the end of the header alone, or of every other row, makes a column without a name."""
    names = [name.strip() for name in header]
    width = usual_width(body) or len(names)
    if width < len(names) and not any(names[width:]):
        return names[:width]
    if width > len(names) and not any(n_filled(row[len(names) :]) for row in body):
        return names + [""] * (width - len(names))
    return names


def _measured_columns(body: Sequence[Row]) -> list[int]:
    """The columns that mostly hold numbers or dates."""
    columns = ([cell for cell in column if cell.strip()] for column in zip(*body[:10], strict=False))
    judged = zip(range(_N_COLUMNS_JUDGED), columns, strict=False)
    return [position for position, cells in judged if cells and _are_values(cells).mean() > 0.5]


def _is_data(row: Row, measured: Sequence[int]) -> bool:
    cells = [row[position] for position in measured if position < len(row)]
    parses, units = read_numbers(cells)
    if len(cells) < 2 or not (parses.is_readable & (units == "")).all():
        return False
    return not (np.diff(parses.values(None)) > 0).all()  # names that are numbers, such as years, go up


def _is_units(row: Row, measured: Sequence[int]) -> bool:
    filled = [position for position, cell in enumerate(row[:_N_COLUMNS_JUDGED]) if cell.strip()]
    cells = [row[position] for position in filled if row[position].strip() != "-"]
    is_data = _are_values(cells) | is_blank_marker(cells)
    return len(filled) > 1 and set(filled) <= set(measured) and not is_data.any()


def _are_values(cells: Sequence[str]) -> np.ndarray:
    return read_numbers(cells)[0].is_readable | read_dates(cells).is_readable
