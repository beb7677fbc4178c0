"""Cells that a spreadsheet shows as percentages. Calamine gives only the fraction that they store."""

import io
import re
from collections.abc import Iterator
from decimal import Decimal

import xlrd

_LITERAL = re.compile(r'"[^"]*"|[\\_*].')  # a percent sign in such a part of a format does not scale


def is_percent_format(code: str) -> bool:
    return "%" in _LITERAL.sub("", code)


def percent_text(fraction: float) -> str:
    """In decimal arithmetic, to the 15 digits that a spreadsheet keeps: 0.07 * 100 is not 7 as a float."""
    return f"{Decimal(format(fraction, '.15g')).scaleb(2):f}%"


def xls_percentages(content: bytes, sheet_name: str) -> Iterator[tuple[int, int, str]]:
    """The row, column and text of each percentage in a sheet of the older Excel format."""
    with xlrd.open_workbook(
        file_contents=content, formatting_info=True, on_demand=True, ragged_rows=True, logfile=io.StringIO()
    ) as book:
        codes = {key: form.format_str or "" for key, form in book.format_map.items()}
        styles = {xf.xf_index for xf in book.xf_list if is_percent_format(codes.get(xf.format_key, ""))}
        for row, cells in enumerate(book.sheet_by_name(sheet_name).get_rows() if styles else ()):
            for column, cell in enumerate(cells):
                if cell.ctype == xlrd.XL_CELL_NUMBER and cell.xf_index in styles:
                    yield row, column, percent_text(cell.value)
