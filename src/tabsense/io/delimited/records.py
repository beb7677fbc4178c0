"""Lines as records, where a stray quote does not swallow the rows after it."""

import csv
import re
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple, Self

from tabsense.errors import TableError
from tabsense.io.delimited.dialect import Dialect
from tabsense.io.limits import MAX_CELL_BYTES, MAX_ROW_BYTES
from tabsense.io.rows import N_HEAD_ROWS, excerpt, usual_width

TOO_LONG = (
    f"A cell is over the limit of {MAX_CELL_BYTES:,} bytes, or a row is over {MAX_ROW_BYTES:,}. "
    'Look for a quote (") that is never closed.'
)
SHARE_OF_ROWS = 0.75  # if so many of a quoted cell's lines look like rows, they are rows

_NUMERIC = re.compile(r"\s*[-+$€£(]*\d[\d.,:/ T-]*[%)]?\s*$")
_FEWEST_SAMPLES = 5
_N_LINES_JUDGED = 200


class Record(NamedTuple):
    line: int  # where it starts, counted from 0
    cells: list[str]
    has_stray_quote: bool = False


class RowSample:
    """Some of a file's records that take one line, against which other lines are compared."""

    def __init__(self, dialect: Dialect, lines: Iterable[str]) -> None:
        rows = list(islice(dialect.rows(lines), 5 * N_HEAD_ROWS))
        self._dialect, self._width = dialect, usual_width(rows)
        rows = [row for row in rows if len(row) == self._width and not re.search("[\r\n]", "".join(row))]
        self._n_rows = len(rows)
        self._columns = [set(column) - {""} for column in zip(*rows, strict=True)]
        self.has_leading_spaces = any(cell[0] == " " for column in self._columns for cell in column)

    def are_rows(self, lines: Sequence[str]) -> bool:
        rows = [self._dialect.split_line(line) for line in lines[:_N_LINES_JUDGED] if line.strip()]
        if self._width < 2 or len(rows) < 2:
            return False
        if self._n_rows <= _FEWEST_SAMPLES:
            return len(rows) > _FEWEST_SAMPLES and all(len(row) == self._width for row in rows)
        return sum(map(self._is_like, rows)) >= SHARE_OF_ROWS * len(rows)

    def _is_like(self, row: list[str]) -> bool:
        """In prose a space follows each comma, and the pieces are not the values of the columns."""
        if len(row) != self._width or (not self.has_leading_spaces and any(cell[:1] == " " for cell in row)):
            return False
        return any(
            cell in column or (_NUMERIC.match(cell) and any(map(_NUMERIC.match, column)))
            for cell, column in zip(row, self._columns, strict=True)
        )


class _Lines:
    """Lines that remember which of them the current record took, and can take them back."""

    def __init__(self, lines: Iterable[str]) -> None:
        self._lines = iter(lines)
        self.returned: deque[str] = deque()
        self.taken: list[str] = []
        self.ran_out = False

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> str:
        line = self.returned.popleft() if self.returned else next(self._lines, None)
        self.ran_out = line is None
        if line is None:
            raise StopIteration
        if len(line) >= MAX_ROW_BYTES:
            raise TableError(TOO_LONG)
        self.taken.append(line)
        return line


def records(
    lines: Iterable[str], dialect: Dialect, sample: RowSample, *, number: int = 0, is_whole: bool = True
) -> Iterator[Record]:
    """``number`` is that of the first line. Unless the lines are the whole file, a quote may stay open."""
    feed = _Lines(lines)
    rows = dialect.rows(feed)
    while True:
        taken = feed.taken = []
        try:
            cells = next(rows, None)
        except csv.Error:  # a cell has grown past the limit
            cells = None
        if not taken:
            return
        is_open = cells is None or feed.ran_out
        if (len(taken) > 1 and sample.are_rows(taken)) or (len(taken) == 1 and cells and is_open):
            feed.returned.extendleft(reversed(taken[1:]))
            del taken[1:]
            yield Record(number, dialect.split_line(taken[0]), has_stray_quote=True)
            rows = dialect.rows(feed)
        elif cells is None:
            raise TableError(TOO_LONG)
        elif is_open and is_whole:
            raise TableError(
                f'The quote (") on line {number + 1} is never closed: {excerpt(taken[0].strip())}. '
                "Close or remove it."
            )
        else:
            yield Record(number, cells)
        number += len(taken)
