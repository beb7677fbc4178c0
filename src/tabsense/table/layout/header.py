"""Where a table starts among the first rows of a sheet or a text file, and what its columns are called."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np

from tabsense.errors import TableError
from tabsense.io.limits import check_width
from tabsense.io.rows import Row, is_comment, n_filled, usual_width
from tabsense.table.layout.names import are_complete, joined_names
from tabsense.table.layout.profile import (
    N_COLUMNS_JUDGED,
    ColumnProfile,
    KnownCells,
    Profile,
    Verdict,
    are_values,
    is_sentence,
    value_kinds,
    warn_left_out,
)
from tabsense.table.parsing.ambiguity import is_blank_marker
from tabsense.table.parsing.numbers import read_numbers

_MOST_ROWS_UNDER_NAMES = 4
_N_TITLE_ROWS = 60
_FIRST_YEAR, _LAST_YEAR = 1800, 2100
_LONG_RUN = 5  # so many numbers of a row are seldom in order by chance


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
    header = _find_header(table, known) if header_row is None else 0
    names, body = _names(table[header], table[header + 1 :]), table[header + 1 :]
    if header_row is None and _is_data(names, body, known):
        number = numbers[header] + 1
        raise TableError(
            f"Row {number} looks like data, not column names. Add a row of names, or pass `header_row=0` to "
            f"number the columns, or `header_row={number}` if these are the names."
        )
    n_extra = _count_rows_above_data(body, names, known)
    descriptions = body[0] if n_extra else []
    left_out = body[:n_extra]
    if header and numbers[header - 1] == numbers[header] - 1 and _heads_groups(table[header - 1], names):
        names, descriptions = joined_names(table[header - 1], names)
    elif n_extra and header_row is None and _completes(body[0], names):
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
        and not _count_rows_above_data(body, body[0], {})  # or else it is a title above the names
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
        if not (_is_remark(below[0]) or _count_rows_above_data(below, below[0], known)):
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


def _is_remark(row: Row) -> bool:
    return is_comment(row) or (row[0].rstrip().endswith(":") and not row[-1].rstrip().endswith(":"))


def _could_be_names(rows: Sequence[Row], number: int) -> bool:
    row = [cell for cell in rows[number] if cell.strip()]
    return not (are_values(row).any() or is_blank_marker(row).any()) and (
        len(row) == len(rows[number]) or not _is_data(rows[number], rows[number + 1 :], {})
    )


def _heads_groups(above: Row, names: Row) -> bool:
    """Whether the row above the names is the upper half of the header, which they are incomplete without."""
    if len(above) != len(names) or are_complete(names) or _is_remark(above):
        return False
    filled = [name for name in names if name]
    is_repeated = len(set(filled)) < len(filled)
    fills_a_gap = any(upper.strip() and not name for upper, name in zip(above, names, strict=True))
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
    if is_comment(names) and names[0].strip("# ") and not names[0].startswith("# of "):
        names[0] = names[0].lstrip("# ")
    width = usual_width(body) or len(names)
    if width < len(names) and not any(names[width:]):
        return names[:width]
    if width > len(names) and not any(n_filled(row[len(names) :]) for row in body):
        return names + [""] * (width - len(names))
    return names


def _count_rows_above_data(rows: Sequence[Row], names: Row, known: KnownCells) -> int:
    """How many of the first rows disagree with all the others, as questions, units and codes do."""
    for count in range(min(_MOST_ROWS_UNDER_NAMES, len(rows) - 2), 0, -1):
        profile = Profile([row for row in rows[count:] if row not in rows[:count]], names, known)
        if all(_is_above_data(row, profile) for row in rows[:count]):
            return count
    return 0


def _is_above_data(row: Row, profile: Profile) -> bool:
    # Where a survey has a column for each choice, the choice heads the column and is also its one level.
    verdicts = profile.objections(row, ignore_constants=True)
    if verdicts is None:
        return False
    n_clashes, n_new, n_missing = (verdicts[v] for v in (Verdict.CLASHES, Verdict.IS_NEW, Verdict.IS_MISSING))
    if n_clashes == 1 and n_filled(row) == 1:
        return n_missing > 0
    return n_clashes > 1 or (n_clashes + n_new > 1 and n_clashes + n_new + n_missing > 2)


def _is_data(row: Row, body: Sequence[Row], known: KnownCells) -> bool:
    """Whether the row that would be the header is like the rows under it."""
    if any(name in known for name in row):
        return False
    columns = Profile([other for other in body if list(other) != list(row)], row, {}).columns
    cells = [(cell.strip(), column) for cell, column in zip(row, columns, strict=False) if cell.strip()]
    values = [
        (cell, column) for cell, column in cells if column.has_values and not is_blank_marker([cell])[0]
    ]
    if any(value_kinds([cell])[0] != column.kind for cell, column in values):
        return False
    levels = [
        column.has_level(cell) for cell, column in cells if column.kind == "level" and not column.is_constant
    ]
    if not values:
        has_prose = any(is_sentence(cell) and column.kind == "text" for cell, column in cells)
        return bool(levels) and all(levels) and len(levels) + has_prose > 1
    if any(levels) or any(column.kind == "date" for _, column in values):
        return True
    has_new_word = any(column.judge(cell) is Verdict.IS_NEW for cell, column in cells)
    return not _are_numbered_names(values, has_new_word or not row[0].strip())


def _are_numbered_names(cells: Sequence[tuple[str, ColumnProfile]], has_other_signs: bool) -> bool:
    """Columns can be named by years, doses or positions, and such names are in order."""
    parses, units = read_numbers([cell for cell, _ in cells])
    numbers = parses.values(None)
    steps = np.diff(numbers)
    if any(
        unit.isalpha() and unit not in column.filled[0]
        for unit, (_, column) in zip(units, cells, strict=True)
    ):
        return True  # such as 1st and 2nd
    if not ((steps > 0).all() or (steps < 0).all()):
        return False
    are_years = ((numbers >= _FIRST_YEAR) & (numbers <= _LAST_YEAR) & (numbers % 1 == 0)).all()
    is_even = np.array_equal(numbers, [0, 1]) or (len(steps) > 1 and np.allclose(steps, steps[0]))
    return bool(has_other_signs or are_years or is_even or len(numbers) >= _LONG_RUN)
