"""Writing an Excel workbook row by row. Text is stored as text, so it is never a formula."""

import datetime as dt
import math
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from decimal import Decimal
from typing import Any, BinaryIO

import pyarrow as pa
from openpyxl import Workbook
from openpyxl.cell import WriteOnlyCell
from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE

from tabsense.errors import TableError
from tabsense.io.options import Notation, Notations
from tabsense.io.values import cell_text

_MAX_ROWS, _MAX_CHARACTERS, _MAX_DIGITS = 1_048_576, 32_767, 15  # Excel's own limits
# What a number cell shows again as it was typed: no leading zeros, and none that end the decimals.
_BARE_NUMBER = re.compile(r"0|-?[1-9]\d*|-?(0|[1-9]\d*)\.\d*[1-9]", re.ASCII)


@contextmanager
def xlsx_writer(
    file: BinaryIO, schema: pa.Schema, notations: Notations
) -> Iterator[Callable[[pa.RecordBatch], None]]:
    """Text that was read from a file, and is a bare number or percentage there, becomes a number cell."""
    book = Workbook(write_only=True)
    sheet = book.create_sheet("Sheet1")
    sheet.freeze_panes = "A2"
    holds_numbers = [name in notations and _has_decimal_point(notations[name]) for name in schema.names]
    n_rows = 1

    def write(batch: pa.RecordBatch) -> None:
        nonlocal n_rows
        n_rows += len(batch)
        if n_rows > _MAX_ROWS:
            raise TableError(f"A sheet holds at most {_MAX_ROWS:,} rows. Write CSV or Parquet instead.")
        for row in zip(*(column.to_pylist() for column in batch.columns), strict=True):
            sheet.append([_cell(sheet, *pair) for pair in zip(row, holds_numbers, strict=True)])

    try:
        sheet.append([_cell(sheet, name, False) for name in schema.names])
        yield write
    except BaseException:
        sheet.close()  # or openpyxl complains of its half-written sheet at exit
        raise
    book.save(file)


def _has_decimal_point(notation: Notation) -> bool:
    return notation.decimal == "." if notation.decimal else "." not in notation.doubted_marks


def _cell(sheet: Any, value: Any, may_be_number: bool) -> Any:
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, dt.datetime) and value.tzinfo:
        return value.astimezone(dt.UTC).replace(tzinfo=None)
    if isinstance(value, int) and abs(value) < 10**_MAX_DIGITS:
        return value
    if value is None or isinstance(value, Decimal | dt.date | dt.time | dt.timedelta):
        return value
    text = cell_text(value) or ""
    if may_be_number and len(text) <= _MAX_DIGITS and _BARE_NUMBER.fullmatch(text):
        return float(text)
    if may_be_number and text.endswith("%") and _BARE_NUMBER.fullmatch(text[:-1]):
        cell = WriteOnlyCell(sheet, float(Decimal(text[:-1]).scaleb(-2)))
        cell.number_format = "0.00%" if "." in text else "0%"
        return cell
    if len(text) > _MAX_CHARACTERS:
        raise TableError(f"Excel holds {_MAX_CHARACTERS:,} characters a cell. Write CSV or Parquet instead.")
    cell = WriteOnlyCell(sheet, ILLEGAL_CHARACTERS_RE.sub("\ufffd", text))
    cell.data_type = "s"
    return cell
