"""Reading CSV and TSV files, plain or gzipped, as batches of text."""

import codecs
import csv
import re
import warnings
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path

import charset_normalizer
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from tabsense.errors import SettingError, TableError, TabSenseWarning
from tabsense.io.delimited.formulas import unguard
from tabsense.io.limits import MAX_CELL_BYTES, MAX_ROW_BYTES
from tabsense.io.options import ReadOptions
from tabsense.io.rows import N_HEAD_ROWS, excerpt, n_filled

_DELIMITERS = "\t;,|"  # of two that fit equally well, the comma is the likelier to be part of a cell
# Given a free choice, the detector takes most Western European tables for other code pages. It
# accepts UTF-16 and UTF-32 only after a byte-order mark.
_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]
_SEP_LINE = re.compile(r'"?sep=(.)"?[\r\n]')  # Excel's way to name the delimiter
_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")
_N_HEAD_LINES = 5_000
_TOO_LONG = (
    f"A cell is over the limit of {MAX_CELL_BYTES:,} bytes, or a row is over {MAX_ROW_BYTES:,}. "
    'Look for a quote (") that is never closed.'
)


class DelimitedFile:
    """Every cell is read as the text that was typed; only an empty one is null."""

    def __init__(self, path: Path, options: ReadOptions, *, is_gzipped: bool) -> None:
        self._path, self._is_gzipped = path, is_gzipped
        with self._open() as stream:
            head = _whole_characters(stream.read(MAX_ROW_BYTES))
        self._encoding = _checked(options.encoding) if options.encoding else _detect_encoding(head, path)
        text = head.decode(self._encoding, errors="replace").removeprefix("\ufeff")
        lines = [line[0] for line in islice(_LINE.finditer(text), _N_HEAD_LINES)]
        n_rows = N_HEAD_ROWS + (options.header_row or 0)
        declared = _SEP_LINE.match(text)
        self.delimiter = _chosen(options.delimiter) or (declared[1] if declared else _detect_delimiter(lines))
        rows, end_lines = _first_rows(lines, self.delimiter, n_rows)
        if declared:
            rows[0] = []
        self.head, self._start_lines = rows, [0, *end_lines]
        self._ragged_row: pyarrow.csv.InvalidRow | None = None

    def batches(
        self, names: list[str], first_row: int, skips: Callable[[str], bool]
    ) -> Iterator[pa.RecordBatch]:
        """At least one batch, though it may have no rows."""
        self._names, self._skips = names, skips
        self._n_lines_above = self._start_lines[first_row]
        batch = None
        for raw in self._parse() if any(self.head[first_row:]) else ():
            if any(_has_long_cell(column) for column in raw.columns):
                raise TableError(_TOO_LONG)
            batch = pa.record_batch([unguard(column) for column in raw.columns], names=self._header())
            yield batch
        if batch is None:
            yield pa.record_batch([pa.nulls(0, pa.string())] * len(self._names), names=self._header())
        elif len(batch):
            self._refuse_open_quote(batch.columns[-1][-1].as_py() or "")

    def _header(self) -> list[str]:
        return unguard(pa.array(self._names, pa.string())).to_pylist()

    def _open(self) -> pa.NativeFile:
        return pa.input_stream(self._path, compression="gzip" if self._is_gzipped else None)

    def _parse(self) -> Iterator[pa.RecordBatch]:
        positions = [str(position) for position in range(len(self._names))]
        reading = pyarrow.csv.ReadOptions(
            use_threads=False,  # or else a ragged row's number is unknown
            block_size=MAX_ROW_BYTES,
            skip_rows=self._n_lines_above,
            column_names=positions,
            encoding=self._encoding,
        )
        parsing = pyarrow.csv.ParseOptions(
            delimiter=self.delimiter, newlines_in_values=True, invalid_row_handler=self._on_ragged_row
        )
        converting = pyarrow.csv.ConvertOptions(
            column_types=dict.fromkeys(positions, pa.string()), null_values=[""], strings_can_be_null=True
        )
        try:
            yield from pyarrow.csv.open_csv(self._open(), reading, parsing, converting)
        except (pa.ArrowInvalid, UnicodeError) as error:
            raise TableError(self._explain(error)) from error

    def _on_ragged_row(self, row: pyarrow.csv.InvalidRow) -> str:
        if not row.text.strip(f" \t\x1a{self.delimiter}"):
            return "skip"
        if row.actual_columns == 1 and self._skips(row.text):
            return "skip"
        self._ragged_row = row
        return "error"

    def _explain(self, error: Exception) -> str:
        if row := self._ragged_row:
            return (
                f"Line {row.number} has {row.actual_columns} cells, but the header has "
                f"{row.expected_columns}: {excerpt(row.text)}. Give it one cell for each column, and put "
                f"quotes around a cell that holds {self.delimiter!r}; or set --delimiter or --header-row."
            )
        if isinstance(error, UnicodeError) or "UTF8" in str(error):
            return f"Not all of the file is {self._encoding} text. Set --encoding, for example to cp1252."
        return _TOO_LONG if "straddl" in str(error) else f"It cannot be read as a table ({error})."

    def _refuse_open_quote(self, last_cell: str) -> None:
        """Arrow lets a quote in the last column run to the end of the file, rows and all."""
        first, *swallowed = last_cell.strip().splitlines() or [""]
        if swallowed and all(
            line.count(self.delimiter) >= max(len(self._names) - 1, 1) for line in swallowed
        ):
            raise TableError(f'The quote (") before {excerpt(first)} is never closed. Close or remove it.')


def _whole_characters(head: bytes) -> bytes:
    """The start of a longer file, cut where no encoding has half a character."""
    end = len(head)
    while len(head) == MAX_ROW_BYTES and end and head[end - 1] >= 0x80:
        end -= 4
    return head[:end]


def _checked(encoding: str) -> str:
    try:
        "".encode(encoding).decode(encoding)
    except LookupError:
        raise SettingError(f"There is no encoding {encoding!r}. Try utf-8, utf-16 or cp1252.") from None
    return codecs.lookup(encoding).name


def _detect_encoding(head: bytes, path: Path) -> str:
    match = charset_normalizer.from_bytes(
        head, cp_isolation=_ENCODINGS, threshold=10, preemptive_behaviour=False
    ).best()
    if match is None or (not match.bom and b"\0" in head[:16]):
        raise TableError(
            "It is not text in UTF-8, Windows-1252, or UTF-16 with a byte-order mark. "
            "If it is text, set --encoding, for example to utf-16-le."
        )
    if match.encoding == "cp1252":
        message = f"{path} is not UTF-8, and was read as Windows-1252. If letters look wrong, set --encoding."
        warnings.warn(message, TabSenseWarning, stacklevel=2)
    return codecs.lookup(match.encoding).name


def _chosen(delimiter: str | None) -> str | None:
    if delimiter in ("tab", r"\t"):
        return "\t"
    if delimiter is not None and (len(delimiter) != 1 or not delimiter.isascii() or delimiter in '"\r\n'):
        raise SettingError(f"The delimiter must be one ASCII character or 'tab', not {delimiter!r}.")
    return delimiter


def _detect_delimiter(lines: list[str]) -> str:
    """The one that gives the most rows the same width, from the earliest row on."""

    def fit(delimiter: str) -> tuple[int, int]:
        rows, _ = _first_rows(lines, delimiter, N_HEAD_ROWS)
        widths = [len(row) for row in rows if n_filled(row) and not row[0].startswith("# ")]
        width = max(widths, key=widths.count, default=0)
        regular = [number for number, row in enumerate(rows) if len(row) == width > 1]
        return (len(regular), -regular[0]) if regular else (0, delimiter == ",")

    return max(_DELIMITERS, key=fit)


def _first_rows(lines: list[str], delimiter: str, n_rows: int) -> tuple[list[list[str]], list[int]]:
    """Rows, and the line on which each ends."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_ROW_BYTES))
    reader = csv.reader(lines, delimiter=delimiter)
    numbered = [(row, reader.line_num) for row in islice(reader, n_rows)]
    return [row for row, _ in numbered], [line for _, line in numbered]


def _has_long_cell(column: pa.Array) -> bool:
    return column.nbytes > MAX_CELL_BYTES and (pc.max(pc.binary_length(column)).as_py() or 0) > MAX_CELL_BYTES
