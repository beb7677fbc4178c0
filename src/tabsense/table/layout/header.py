"""Where a table starts among the first rows of a sheet or a text file, and what its columns are called."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from tabsense.errors import TableError, TabSenseWarning
from tabsense.io.limits import check_width
from tabsense.io.rows import Row, is_comment, n_filled, usual_width
from tabsense.table.blanks import is_blank_marker
from tabsense.table.layout.first_rows import count_rows_above_data, is_data, without_dashes
from tabsense.table.layout.names import are_complete, joined_names
from tabsense.table.layout.profile import (
    N_COLUMNS_JUDGED,
    KnownCells,
    Profile,
    are_values,
    warn_left_out,
)

_N_TITLE_ROWS = 60


@dataclass(frozen=True)
class Layout:
    names: list[str]  # empty for a column without one
    first_data_row: int
    descriptions: Row = field(default_factory=list)  # by position
    has_comments: bool = False


def find_layout(
    rows: Sequence[Row], header_row: int | None, known: KnownCells, *, allows_row_names: bool = False
) -> Layout:
    """Find the column names among the first rows, unless ``header_row`` says where they are."""
    filled = [number for number, row in enumerate(rows) if n_filled(row)]
    if not filled:
        raise TableError("The file is empty.")
    check_width(max(map(len, rows)))
    width = usual_width(rows)
    if header_row == 0:
        return Layout([f"x{position}" for position in range(width)], 0)
    if header_row is not None and header_row - 1 not in filled:
        raise TableError(f"Row {header_row} holds no column names. Check `header_row=`.")
    # A comment that is as wide as the table may be its header, as NumPy writes it.
    numbers = [
        at for at in filled if not is_comment(rows[at]) or 2 * n_filled(rows[at]) > width == len(rows[at])
    ]
    numbers = numbers or filled
    if header_row is not None:
        numbers = [header_row - 1, *(number for number in numbers if number >= header_row)]
    table = [rows[number] for number in numbers]
    if allows_row_names and _has_row_names(table):
        table[0] = ["", *table[0]]
        message = (
            "The header is one name short, so the first column is taken for row names, as R writes them."
        )
        warnings.warn(message, TabSenseWarning, stacklevel=2)
    header = _past_details(table, numbers, _find_header(table, known), known) if header_row is None else 0
    names, body = _names(table[header], table[header + 1 :]), table[header + 1 :]
    if header_row is None and is_data(names, body, known):
        number = numbers[header] + 1
        raise TableError(
            f"Row {number} looks like data, not column names. Add a row of names, or pass `header_row=0` to "
            f"number the columns, or `header_row={number}` if these are the names."
        )
    n_extra = count_rows_above_data(body, names, known)
    descriptions = without_dashes(body[0]) if n_extra else []
    left_out = body[:n_extra]
    above = table[header - 1] if header and numbers[header - 1] == numbers[header] - 1 else []
    may_join = not (known and set(known) <= set(names))  # the names that a model knows stay as they are
    if may_join and _heads_groups(above, names, body):
        names, descriptions = joined_names(above, names)
    elif may_join and n_extra and header_row is None and _completes(body[0], names):
        names, descriptions = joined_names(names, left_out.pop(0))
    if left_out:
        warn_left_out(left_out, "what is under the column names and is not data")
    has_comments = any(map(is_comment, rows[: numbers[header]]))
    return Layout(names, numbers[header + n_extra] + 1, descriptions, has_comments)


def _has_row_names(rows: Sequence[Row]) -> bool:
    """R writes each row's name before its cells, and nothing above those names."""
    header, *body = rows
    return (
        len(body) > 1
        and n_filled(header) == len(header) > 1
        and all(len(row) == len(header) + 1 for row in body)
        and len({row[0] for row in body}) == len(body)
        and any(row[-1].strip() for row in body)
        and not count_rows_above_data(body, body[0], {})  # or else it is a title above the names
    )


def _find_header(rows: Sequence[Row], known: KnownCells) -> int:
    """The first row that fills most columns, unless it is a remark or a fuller row of words follows it."""
    most = max(map(n_filled, rows[:_N_TITLE_ROWS]))
    # The header above a frame's index starts with an empty cell.
    wide = [
        number
        for number, row in enumerate(rows[:_N_TITLE_ROWS])
        if 2 * n_filled(row) > most or (len(row) == most == 2 and not row[0] and row[1])
    ]
    while len(wide) > 1 and _is_remark(rows[wide[0]]):
        below = [rows[number] for number in wide[1:]]
        if not (_is_remark(below[0]) or count_rows_above_data(below, below[0], known)):
            break
        del wide[0]
    has_values = are_values(rows[wide[-1]][:N_COLUMNS_JUDGED]).any()
    width = usual_width(rows)
    for number, following in pairwise(wide):
        row, next_row = rows[number], rows[following]
        is_fuller = n_filled(row) < n_filled(next_row)
        if (
            is_fuller
            and (has_values or len(row) < width == len(next_row))
            and _could_be_names(rows, following)
        ):
            return following
        if n_filled(row) == most or not (are_values(row).any() or _is_remark(row)):
            break
    return wide[0]


def _past_details(rows: Sequence[Row], numbers: Sequence[int], header: int, known: KnownCells) -> int:
    """Details of an export can be as wide as a narrow table. An empty row then precedes its names."""
    gaps = [at for at in range(header + 1, len(rows)) if numbers[at] > numbers[at - 1] + 1]
    if not gaps or gaps[0] > _N_TITLE_ROWS or gaps[0] + 1 in gaps:
        return header
    below = rows[gaps[0] :]
    if not are_complete(below[0]) or len(below[0]) != usual_width(below):
        return header
    profile = Profile(below[1:], below[0], known)
    are_details = all(profile.objections(row) is not None for row in rows[header + 1 : gaps[0]])
    return gaps[0] if are_details and count_rows_above_data(below, below[0], known) else header


def _is_remark(row: Row) -> bool:
    return is_comment(row) or (row[0].rstrip().endswith(":") and not row[-1].rstrip().endswith(":"))


def _could_be_names(rows: Sequence[Row], number: int) -> bool:
    row = [cell for cell in rows[number] if cell.strip()]
    return not (are_values(row).any() or is_blank_marker(row).any()) and (
        len(row) == len(rows[number]) or not is_data(rows[number], rows[number + 1 :], {})
    )


def _heads_groups(above: Row, names: Row, body: Sequence[Row]) -> bool:
    """Whether the row above the names is the upper half of the header, which they are incomplete without."""
    if len(above) != len(names) or are_complete(names) or _is_remark(above):
        return False
    filled = [name for name in names if name]
    is_repeated = len(set(filled)) < len(filled)
    gaps = [at for at, name in enumerate(names) if not name and above[at].strip()]
    fills_a_gap = any(n_filled(row[at : at + 1]) for at in gaps for row in body)
    return n_filled(above) > 1 and (is_repeated or (fills_a_gap and not are_values(above).any()))


def _completes(below: Row, names: Row) -> bool:
    """Whether the row under the names tells apart columns that they leave blank or name alike."""
    unclear = [
        part.strip() for name, part in zip(names, below, strict=False) if not name or names.count(name) > 1
    ]
    return any(unclear)


def _names(header: Row, body: Sequence[Row]) -> list[str]:
    """A delimiter at the end of the header alone, or of every other row, makes a column without a name."""
    names = [name.strip() for name in header]
    width = usual_width(body) or len(names)
    if width < len(names) and not any(names[width:]):
        return names[:width]
    if width > len(names) and not any(n_filled(row[len(names) :]) for row in body):
        return names + [""] * (width - len(names))
    return names
