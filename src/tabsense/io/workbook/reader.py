"""Reading one sheet of an Excel or OpenDocument workbook."""

import datetime as dt
import logging
import zipfile
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

import pyarrow as pa
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from tabsense.errors import TableError, did_you_mean
from tabsense.io.limits import check_unpacked, check_width
from tabsense.io.options import ReadOptions
from tabsense.io.rows import N_HEAD_ROWS
from tabsense.io.values import cell_text

_LARGEST_EXACT_INTEGER = 2**53

log = logging.getLogger(__name__)


def read_sheet(path: Path, options: ReadOptions, find_layout: Callable[..., Any]) -> pa.RecordBatch:
    """A column keeps its cells' type if they share one, and is text if not. Error cells are blank."""
    try:
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                check_unpacked(sum(part.file_size for part in archive.infolist()), path)
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
            sheet = _named_sheet(book, options.sheet) if options.sheet else _main_sheet(book)
            check_width(sheet.width)
            rows = sheet.to_python(skip_empty_area=False)
    except (CalamineError, zipfile.BadZipFile) as error:
        raise TableError(f"It cannot be read as a workbook ({error}). Save it again, or as CSV.") from error
    layout = find_layout(_as_text(rows[: N_HEAD_ROWS + (options.header_row or 0)]), options.header_row)
    body = rows[layout.first_data_row :]
    columns = [_typed([row[position] for row in body]) for position in range(len(layout.names))]
    empty = {at: name for at, name in enumerate(layout.names) if name and columns[at].null_count == len(body)}
    if empty and path.suffix.lower() in (".xlsx", ".xlsm"):
        _refuse_uncalculated(path, sheet.name, layout.first_data_row, empty)
    return pa.record_batch(columns, names=layout.names)


def _refuse_uncalculated(path: Path, sheet: str, row: int, empty: Mapping[int, str]) -> None:
    """A program can write formulas without their results, which then read as blanks."""
    from openpyxl import load_workbook

    def cells(*, data_only: bool) -> Sequence[Any]:
        with closing(load_workbook(path, read_only=True, data_only=data_only)) as book:
            return next(book[sheet].iter_rows(min_row=row + 1, max_row=row + 1), ())

    formulas = [at for at, cell in enumerate(cells(data_only=False)) if at in empty and cell.data_type == "f"]
    results = cells(data_only=True) if formulas else ()
    for at in formulas:
        if results[at].data_type == "n":  # a result that is empty text, or an error, has its own type
            raise TableError(
                f"Column {empty[at]!r} holds formulas without their results. Open the workbook in a "
                "spreadsheet program and save it."
            )


def _named_sheet(book: CalamineWorkbook, wanted: str) -> CalamineSheet:
    names = book.sheet_names
    choices = {str(number): name for number, name in enumerate(names, 1)}
    choices |= {name.casefold(): name for name in names}
    name = choices.get(str(wanted).casefold())
    if name is None:
        hint = did_you_mean(str(wanted), names) or f" Its sheets are {', '.join(map(repr, names))}."
        raise TableError(f"The workbook has no sheet {wanted!r}.{hint}")
    return book.get_sheet_by_name(name, load_merged_cells=False)


def _main_sheet(book: CalamineWorkbook) -> CalamineSheet:
    """The largest visible sheet, if the others are mere notes beside it."""
    visible = [sheet.name for sheet in book.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible]
    sheets = [book.get_sheet_by_name(name, load_merged_cells=False) for name in visible]
    if not sheets:
        raise TableError("The workbook has no visible sheet. Name one with --sheet.")
    main, *others = sorted(sheets, key=lambda sheet: -sheet.height * sheet.width)
    others = [sheet for sheet in others if sheet.height]
    rivals = [sheet for sheet in others if _is_rival(sheet, main)]
    if rivals:
        listing = ", ".join(repr(sheet.name) for sheet in (main, *rivals))
        raise TableError(f"Several sheets hold a table: {listing}. Choose one with --sheet.")
    if others:
        log.info("Reading sheet %r, the largest; --sheet chooses another.", main.name)
    return main


def _is_rival(sheet: CalamineSheet, main: CalamineSheet) -> bool:
    """Whether a sheet is nearly as large as the main one, or has most of its column names."""
    if 2 * sheet.height * sheet.width > main.height * main.width:
        return True
    theirs, ours = (_as_text(each.to_python(nrows=5)) for each in (sheet, main))
    return any(2 * len(set(row) & set(other) - {""}) > main.width for row in ours for other in theirs)


def _as_text(rows: Sequence[Sequence[Any]]) -> list[list[str]]:
    return [[cell_text(cell) or "" for cell in row] for row in rows]


def _typed(column: list[Any]) -> pa.Array:
    cells = [None if cell == "" else cell for cell in column]
    kinds = set(map(type, cells)) - {type(None)}
    if kinds and kinds <= {int, float}:
        are_whole = all(cell % 1 == 0 and abs(cell) < _LARGEST_EXACT_INTEGER for cell in filter(None, cells))
        return pa.array(cells, pa.float64()).cast(pa.int64() if are_whole else pa.float64())
    if kinds in ({bool}, {dt.date}, {dt.datetime}):
        return pa.array(cells)
    if kinds == {dt.date, dt.datetime}:  # a time at midnight arrives as a date
        return pa.array([cell_text(cell) for cell in cells]).cast(pa.timestamp("us"))
    return pa.array([cell_text(cell) for cell in cells], pa.string())
