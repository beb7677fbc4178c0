"""Judging a table's first rows by those under them: which are not data, and whether the header is."""

from collections.abc import Sequence

import numpy as np

from tabsense.io.rows import Row, n_filled
from tabsense.table.layout.profile import (
    ColumnProfile,
    KnownCells,
    Profile,
    Verdict,
    is_sentence,
    value_kinds,
)
from tabsense.table.parsing.numbers import read_numbers

_MOST_ROWS_UNDER_NAMES = 4
_FIRST_YEAR, _LAST_YEAR = 1800, 2100
_FEW = 0.1  # this share of the cells in a row of data can be stray words
_LONG_RUN = 5  # so many numbers of a row are seldom in order by chance


def count_rows_above_data(rows: Sequence[Row], names: Row, known: KnownCells) -> int:
    """How many of the first rows disagree with all the others, as questions, units and codes do."""
    for count in range(min(_MOST_ROWS_UNDER_NAMES, len(rows) - 2), 0, -1):
        profile = Profile([row for row in rows[count:] if row not in rows[:count]], names, known)
        if all(_is_above_data(row, profile) for row in rows[:count]):
            return count
    return 0


def _is_above_data(row: Row, profile: Profile) -> bool:
    # Where a survey has a column for each choice, the choice heads the column and is also its one level.
    verdicts = profile.objections(without_dashes(row), ignore_constants=True)
    if verdicts is None:
        return False
    n_clashes, n_new, n_missing = (verdicts[v] for v in (Verdict.CLASHES, Verdict.IS_NEW, Verdict.IS_MISSING))
    if n_filled(without_dashes(row)) == n_clashes <= 1:  # one unit, or a rule under the names
        return n_missing > 0
    return n_clashes + n_new > 1 and (n_clashes > 0 or n_new + n_missing > 2)


def without_dashes(row: Row) -> Row:
    return [cell if cell.strip(" -–—=:") else "" for cell in row]


def is_data(row: Row, body: Sequence[Row], known: KnownCells) -> bool:
    """Whether the row that would be the header is like the rows under it."""
    if any(name in known for name in row):
        return False
    columns = Profile([other for other in body if list(other) != list(row)], row, {}).columns
    cells = [(cell.strip(), column) for cell, column in zip(row, columns, strict=False) if cell.strip()]
    measured = [(cell, column) for cell, column in cells if column.has_values]
    values = [(cell, column) for cell, column in measured if value_kinds([cell])[0] == column.kind]
    n_words = sum(column.judge(cell) is Verdict.CLASHES for cell, column in measured)
    if (measured and not values) or n_words > _FEW * len(measured):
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
