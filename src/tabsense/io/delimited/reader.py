"""Reading CSV and TSV files as batches of text."""

import re
import warnings
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from tabsense.errors import TableError, TabSenseWarning
from tabsense.io.delimited.dialect import SEP_LINE, detect_dialect
from tabsense.io.delimited.formulas import unguard
from tabsense.io.delimited.records import SHARE_OF_ROWS, TOO_LONG, Record, RowSample, records
from tabsense.io.limits import MAX_CELL_BYTES, MAX_ROW_BYTES
from tabsense.io.options import ReadOptions
from tabsense.io.rows import N_HEAD_ROWS, Row, excerpt, is_comment, n_filled
from tabsense.io.text import TextFile

MOST_TAIL_ROWS = 40

_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")
_N_HEAD_LINES = 5_000
_END_OF_FILE = "\x1a"  # DOS programs end a file with this


class DelimitedFile:
    """Every cell is read as the text that was typed; only an empty one is null.

    ``head`` holds the first rows. Once the batches are read, ``tail`` holds the last rows, from the first
    of them that has too few or too many cells. It starts with an empty row if one comes before that.
    """

    def __init__(self, text: TextFile, options: ReadOptions) -> None:
        self._text = text
        self._lines = [line[0] for line in islice(_LINE.finditer(text.start), _N_HEAD_LINES)]
        self._dialect = detect_dialect(text.start, self._lines, options.delimiter)
        self.delimiter = self._dialect.delimiter
        self._sample = RowSample(self._dialect, self._lines)
        self._head = list(self._first_records(N_HEAD_ROWS + (options.header_row or 0)))
        self.head: list[Row] = [record.cells for record in self._head]
        if SEP_LINE.match(text.start):
            self.head[0] = []
        self.tail: list[Record] = []
        self._width = 0

    def could_have_row_names(self) -> bool:
        """Between commas, a cell more than the header has may also come from a decimal comma."""
        return self.delimiter != "," or any(self._lines[row.line].startswith('"') for row in self._head[-1:])

    def batches(
        self, names: list[str], first_row: int, skips: Callable[[Row], bool]
    ) -> Iterator[pa.RecordBatch]:
        """At least one batch, though it may have no rows. ``skips`` is asked about each ragged row."""
        self._width = len(names)
        header = unguard(pa.array(names, pa.string())).to_pylist()
        columns = None
        if first_row < len(self._head):
            for columns in self._columns(self._head[first_row].line, skips):
                if any(map(_has_long_cell, columns)):
                    raise TableError(TOO_LONG)
                yield pa.record_batch([unguard(column) for column in columns], names=header)
        if columns is None:
            yield pa.record_batch([pa.nulls(0, pa.string())] * len(names), names=header)

    def ragged_row_error(self) -> TableError:
        line, cells, has_stray_quote = next(record for record in self.tail if record.cells)
        advice = (
            'Close or remove its quote (").'
            if has_stray_quote
            else f"Give it one cell for each column, and put quotes around a cell that holds "
            f"{self.delimiter!r}; or set `delimiter=` or `header_row=`."
        )
        return TableError(
            f"Line {line + 1} has {len(cells)} cells, but the header has {self._width}: "
            f"{excerpt(self.delimiter.join(cells))}. {advice}"
        )

    def _first_records(self, n_rows: int) -> Iterator[Record]:
        for record in records(self._lines, self._dialect, self._sample, is_whole=False):
            yield record
            n_rows -= bool(record.cells) and not is_comment(record.cells)
            if not n_rows:
                return

    def _columns(self, first_line: int, skips: Callable[[Row], bool]) -> Iterator[Sequence[pa.Array]]:
        """Arrow reads for as long as the rows are regular. The slower `records` can say what is wrong."""
        n_read = 0
        if self._dialect.is_standard:
            try:
                for batch in self._open_with_arrow(first_line):
                    if any(map(self._may_hold_rows, batch.columns)):
                        break
                    yield batch.columns
                    n_read += len(batch)
                else:
                    return
            except (pa.ArrowInvalid, UnicodeError):
                pass
        rows: list[list[str]] = []
        size = 0
        for row in self._regular_rows(first_line, n_read, skips):
            rows.append(row)
            size += sum(map(len, row)) + len(row)
            if size >= MAX_ROW_BYTES:
                yield text_columns(rows)
                rows, size = [], 0
        if rows:
            yield text_columns(rows)

    def _open_with_arrow(self, first_line: int) -> pyarrow.csv.CSVStreamingReader:
        positions = [str(position) for position in range(self._width)]
        reading = pyarrow.csv.ReadOptions(
            use_threads=False,
            block_size=MAX_ROW_BYTES,
            skip_rows=first_line,
            column_names=positions,
            encoding=self._text.encoding,
        )
        parsing = pyarrow.csv.ParseOptions(delimiter=self.delimiter, newlines_in_values=True)
        converting = pyarrow.csv.ConvertOptions(
            column_types=dict.fromkeys(positions, pa.string()), null_values=[""], strings_can_be_null=True
        )
        return pyarrow.csv.open_csv(self._text.content.open(), reading, parsing, converting)

    def _may_hold_rows(self, column: pa.Array) -> bool:
        """Whether some cell has several lines, and nearly enough delimiters for each to be a row."""
        content = np.frombuffer(column.buffers()[2] or b"", np.uint8)
        if content.min(initial=255) > ord("\r"):
            return False
        n_breaks = (
            pc.count_substring_regex(pc.utf8_rtrim_whitespace(column), r"[\r\n]+").fill_null(0).to_numpy()
        )
        divider = re.escape(self.delimiter) + ("" if self._sample.has_leading_spaces else "([^ ]|$)")
        n_dividers = pc.count_substring(column, self.delimiter).fill_null(0).to_numpy()
        are_enough = (n_breaks > 0) & (n_dividers >= SHARE_OF_ROWS**2 * n_breaks * (self._width - 1))
        return self._width > 1 and pc.match_substring_regex(column.filter(are_enough), divider).true_count > 0

    def _regular_rows(
        self, first_line: int, n_read: int, skips: Callable[[Row], bool]
    ) -> Iterator[list[str]]:
        """The rows after the first ``n_read``, up to the tail."""
        stray_lines, follows_gap = [], False
        with self._text.open() as stream:
            lines = islice(iter(partial(stream.readline, MAX_ROW_BYTES), ""), first_line, None)
            for record in records(lines, self._dialect, self._sample, number=first_line):
                cells = record.cells
                is_regular = len(cells) == self._width
                if n_read:
                    n_read -= bool(cells)
                elif is_regular and not self.tail:
                    if record.has_stray_quote:
                        stray_lines.append(record.line + 1)
                    follows_gap = False
                    yield cells
                elif not n_filled(cells) or cells == [_END_OF_FILE]:
                    follows_gap = True
                elif self.tail or not skips(cells):
                    self.tail += (
                        [Record(record.line, []), record] if follows_gap and not self.tail else [record]
                    )
                    if len(self.tail) > MOST_TAIL_ROWS:
                        raise self.ragged_row_error()
        if stray_lines:
            more = f", as on {len(stray_lines) - 1:,} more" if len(stray_lines) > 1 else ""
            message = f'The quote (") on line {stray_lines[0]} is not closed{more}. It is kept as text.'
            warnings.warn(message, TabSenseWarning, stacklevel=2)


def text_columns(rows: Sequence[Row]) -> list[pa.Array]:
    return [pa.array([cell or None for cell in column], pa.string()) for column in zip(*rows, strict=True)]


def _has_long_cell(column: pa.Array) -> bool:
    return column.nbytes > MAX_CELL_BYTES and (pc.max(pc.binary_length(column)).as_py() or 0) > MAX_CELL_BYTES
