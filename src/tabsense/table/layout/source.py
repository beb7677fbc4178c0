"""Any table file as batches of rows. Its format is told from its first bytes, not its name."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import pyarrow as pa

from tabsense.errors import TableError, did_you_mean
from tabsense.files import PathLike
from tabsense.io.options import ReadOptions
from tabsense.table.frames import refuse_duplicates
from tabsense.table.layout.header import find_layout, is_note, warn_left_out
from tabsense.table.layout.tidy import tidy

_PARQUET, _GZIP, _WORKBOOKS = b"PAR1", b"\x1f\x8b", (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


@dataclass(frozen=True)
class Source:
    first: pa.RecordBatch  # has no rows only if the file has none
    batches: Iterator[pa.RecordBatch]  # all of them, the first included
    delimiter: str | None
    compacted: list[str]  # text columns that arrive dictionary-encoded, though the file's type is plain


def open_source(path: PathLike, options: ReadOptions, categories: Collection[str] = ()) -> Source:
    """``categories`` are columns known to have few levels, which Parquet can then hand over as codes."""
    file = Path(path).expanduser()
    _check_is_file(file)
    with file.open("rb") as opened:
        magic = opened.read(4)
    delimiter, compacted = None, []
    with naming(path):
        # Each reader is imported only for its own format, to start sooner.
        if magic == _PARQUET:
            from tabsense.io.parquet import parquet_batches, text_columns

            compacted = [name for name in text_columns(file) if name in categories]
            batches = parquet_batches(file, compacted)
        elif magic in _WORKBOOKS:
            from tabsense.io.workbook.reader import read_sheet

            batches = tidy(iter([read_sheet(file, options, find_layout)]))
        else:
            from tabsense.io.delimited.reader import DelimitedFile

            text = DelimitedFile(file, options, is_gzipped=magic.startswith(_GZIP))
            layout = find_layout(text.head, options.header_row)
            batches = tidy(text.batches(layout.names, layout.first_data_row, _skips))
            delimiter = text.delimiter
        first = next(batches)
        refuse_duplicates(first.schema.names)
    return Source(first, chain([first], _named(batches, path)), delimiter, compacted)


def _skips(line: str) -> bool:
    if is_note([line]):
        warn_left_out([line], "a note")
    return is_note([line])


def _check_is_file(file: Path) -> None:
    if not file.exists():
        neighbours = [other.name for other in file.parent.iterdir()] if file.parent.is_dir() else []
        raise TableError(f"There is no file {file}.{did_you_mean(file.name, neighbours)}")
    if not file.is_file():
        raise TableError(f"{file} is a folder or a pipe. Name a CSV, TSV, Excel or Parquet file.")


@contextmanager
def naming(path: PathLike) -> Iterator[None]:
    """Put the file's name in what goes wrong while reading it."""
    try:
        yield
    except TableError as error:
        raise TableError(f"{path}: {error}") from error
    except (pa.ArrowException, OSError) as error:
        reason = str(error).strip().partition("\n")[0]
        raise TableError(f"{path}: The file is damaged or cut short ({reason}). Save it again.") from error


def _named(batches: Iterator[pa.RecordBatch], path: PathLike) -> Iterator[pa.RecordBatch]:
    with naming(path):
        yield from batches
