"""Reading one sheet of an Excel or OpenDocument workbook."""

import io
import logging
import zipfile
from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing
from typing import Any
from xml.etree.ElementTree import ParseError

import pyarrow as pa
from openpyxl import load_workbook
from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    SheetVisibleEnum,
)
from xlrd import XLRDError
from xlrd.compdoc import CompDocError

from tabsense.errors import TableError, did_you_mean
from tabsense.io.limits import check_width
from tabsense.io.options import ReadOptions
from tabsense.io.rows import N_HEAD_ROWS
from tabsense.io.unpack import Content
from tabsense.io.values import cell_text, column_array
from tabsense.io.workbook.package import Range, ods_merged_ranges, prepared_workbook
from tabsense.io.workbook.percentages import xls_percentages

log = logging.getLogger(__name__)


class Sheet:
    """``head`` holds the first rows as text. Error cells are blank, and a percentage is text such as 12%."""

    def __init__(self, content: Content, options: ReadOptions) -> None:
        self._parts: list[str] = []
        try:
            if zipfile.is_zipfile(content.path):
                self._file = prepared_workbook(content.path, content.file_size)
                self._parts = zipfile.ZipFile(self._file).namelist()
                self._file.seek(0)
            else:
                self._file = io.BytesIO(content.path.read_bytes())
            is_ods = "content.xml" in self._parts  # calamine gives no merged cells of this format
            with CalamineWorkbook.from_filelike(self._file) as book:
                if options.sheet is None:
                    sheet = _main_sheet(book, load_merged=not is_ods)
                else:
                    sheet = _named_sheet(book, str(options.sheet), load_merged=not is_ods)
                check_width(sheet.width)
                self._name = sheet.name
                self._rows: list[list[Any]] = sheet.to_python(skip_empty_area=False)
                merged = ods_merged_ranges(self._file, sheet.name) if is_ods else sheet.merged_cell_ranges
            if not self._parts:
                for row, column, text in xls_percentages(self._file.getvalue(), self._name):
                    self._rows[row][column] = text
        except (CalamineError, ParseError, XLRDError, CompDocError) as error:
            raise TableError(
                f"It cannot be read as a workbook ({error}). Save it again, or as CSV."
            ) from error
        self._merged = self._clipped(merged)
        _fill_down(self._rows, self._merged)
        self.head = _as_text(self._rows[: N_HEAD_ROWS + (options.header_row or 0)])

    def batch(self, names: list[str], first_row: int) -> pa.RecordBatch:
        _fill_across(self._rows, [merged for merged in self._merged if merged[0][0] >= first_row])
        body = self._rows[first_row:]
        columns = [column_array(row[position] for row in body) for position in range(len(names))]
        empty = {at: name for at, name in enumerate(names) if name and columns[at].null_count == len(body)}
        if empty and "xl/workbook.xml" in self._parts:
            self._refuse_uncalculated(first_row, empty)
        return pa.record_batch(columns, names=names)

    def _clipped(self, ranges: Iterable[Range]) -> list[Range]:
        height, width = len(self._rows), len(self._rows[0]) if self._rows else 0
        return [
            ((top, left), (min(bottom, height - 1), min(right, width - 1)))
            for (top, left), (bottom, right) in ranges
            if top < height and left < width
        ]

    def _refuse_uncalculated(self, row: int, empty: Mapping[int, str]) -> None:
        """A program can write formulas without their results, which then read as blanks."""

        def cells(*, data_only: bool) -> Sequence[Any]:
            with closing(load_workbook(self._file, read_only=True, data_only=data_only)) as book:
                return next(book[self._name].iter_rows(min_row=row + 1, max_row=row + 1), ())

        formulas = [
            at for at, cell in enumerate(cells(data_only=False)) if at in empty and cell.data_type == "f"
        ]
        results = cells(data_only=True) if formulas else ()
        for at in formulas:
            if results[at].data_type == "n":  # a result that is empty text, or an error, has its own type
                raise TableError(
                    f"Column {empty[at]!r} holds formulas without their results. Open the workbook in a "
                    "spreadsheet program and save it."
                )


def _fill_down(rows: list[list[Any]], merged: Iterable[Range]) -> None:
    """A merged cell's value belongs to each row that it spans, unless the row holds nothing else."""
    spans = [
        (row, left, rows[top][left])
        for (top, left), (bottom, _) in merged
        for row in rows[top + 1 : bottom + 1]
        if row.count("") < len(row)
    ]
    for row, column, value in spans:
        row[column] = value


def _fill_across(rows: list[list[Any]], merged: Iterable[Range]) -> None:
    """And to each column, in a row of data. A note that spans the table stays one cell."""
    for (top, left), (bottom, right) in merged:
        for row in rows[top : bottom + 1]:
            if any(cell != "" for cell in row[:left]):
                row[left : right + 1] = [row[left]] * (right + 1 - left)


def _named_sheet(book: CalamineWorkbook, wanted: str, *, load_merged: bool) -> CalamineSheet:
    names = book.sheet_names
    choices = {str(number): name for number, name in enumerate(names, 1)}
    choices |= {name.casefold(): name for name in names}
    name = choices.get(wanted.casefold())
    if name is None:
        hint = did_you_mean(wanted, names) or f" Its sheets are {', '.join(map(repr, names))}."
        raise TableError(f"The workbook has no sheet {wanted!r}.{hint}")
    return book.get_sheet_by_name(name, load_merged_cells=load_merged)


def _main_sheet(book: CalamineWorkbook, *, load_merged: bool) -> CalamineSheet:
    """The largest visible sheet, if the others are mere notes beside it."""
    visible = [sheet.name for sheet in book.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible]
    sheets = [book.get_sheet_by_name(name, load_merged_cells=load_merged) for name in visible]
    if not sheets:
        raise TableError("The workbook has no visible sheet. Name one with `sheet=`.")
    main, *others = sorted(sheets, key=lambda sheet: -sheet.height * sheet.width)
    others = [sheet for sheet in others if sheet.height]
    rivals = [sheet for sheet in others if _is_rival(sheet, main)]
    if rivals:
        listing = ", ".join(repr(sheet.name) for sheet in (main, *rivals))
        raise TableError(f"Several sheets hold a table: {listing}. Choose one with `sheet=`.")
    if others:
        log.info("Reading sheet %r, the largest; `sheet=` chooses another.", main.name)
    return main


def _is_rival(sheet: CalamineSheet, main: CalamineSheet) -> bool:
    """Whether a sheet is nearly as large as the main one, or has most of its column names."""
    if 2 * sheet.height * sheet.width > main.height * main.width:
        return True
    theirs, ours = (_as_text(each.to_python(nrows=5)) for each in (sheet, main))
    return any(2 * len(set(row) & set(other) - {""}) > main.width for row in ours for other in theirs)


def _as_text(rows: Sequence[Sequence[Any]]) -> list[list[str]]:
    return [[cell_text(cell) or "" for cell in row] for row in rows]
