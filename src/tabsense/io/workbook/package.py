"""Editing a zipped workbook's XML in memory, for what calamine cannot do.

Calamine gives no number formats, so percentages are rewritten as the text that they show. It also allocates
the whole rectangle around a sheet's cells, so long gaps before far-off cells are closed.
"""

import io
import re
import zipfile
from bisect import bisect_right
from collections.abc import Callable, Iterable
from itertools import accumulate, pairwise
from pathlib import Path
from xml.etree import ElementTree

from openpyxl.styles.numbers import BUILTIN_FORMATS
from openpyxl.utils import column_index_from_string, get_column_letter

from tabsense.errors import TableError
from tabsense.io.limits import MAX_SHEET_CELLS, check_unpacked
from tabsense.io.workbook.percentages import is_percent_format, percent_text

Range = tuple[tuple[int, int], tuple[int, int]]  # the first and last cell, as row and column from 0

_LONGEST_ROW_GAP, _LONGEST_COLUMN_GAP = 100, 5
_FEWEST_FILLED = 0.1  # a sheet with a smaller share of filled cells is worth closing up
_NUMBER = rb"(?P<value>-?\d+(?:\.\d+)?(?:[eE][-+]?\d{1,3})?)"
_SHEET = re.compile(r"xl/worksheets/[^/]+\.xml")
_FILLED_CELL = re.compile(rb'<(?:\w+:)?c\s[^>]*?\br="([A-Z]{1,3})(\d+)"[^>]*(?<!/)>')
_REFERENCES = re.compile(rb'(?<=\s)(?:r|ref)="[A-Z]{1,3}\d+(?::[A-Z]{1,3}\d+)?"(?=[^<>]*>)')
_ODS_PERCENTAGE = re.compile(rb'office:value-type="percentage"([^>]*?) office:value="' + _NUMBER + b'"')
_ODS_EMPTY_ROWS = re.compile(
    rb'number-rows-repeated="\d{4,}"(?=[^>]*>(?:\s*<table:table-cell(?![^>]*office:)[^>]*/>)*\s*</table:table-row>)'
)
_ODS_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"


def prepared_workbook(path: Path, file_size: int) -> io.BytesIO:
    with zipfile.ZipFile(path) as archive:
        check_unpacked(sum(part.file_size for part in archive.infolist()), file_size)
        names = archive.namelist()
        styles = _percent_styles(archive.read("xl/styles.xml")) if "xl/styles.xml" in names else []
        prepared = io.BytesIO()
        with zipfile.ZipFile(prepared, "w") as copy:
            for name in dict.fromkeys(names):
                part = archive.read(name)
                if _SHEET.fullmatch(name):
                    part = _with_percent_signs(_without_long_gaps(part), styles)
                elif name == "content.xml":
                    part = _prepared_ods(part)
                copy.writestr(name, part)
    return prepared


def ods_merged_ranges(workbook: io.BytesIO, sheet: str) -> list[Range]:
    with zipfile.ZipFile(workbook) as archive:
        xml = archive.read("content.xml")
    if b"-spanned=" not in xml:
        return []
    tables = ElementTree.fromstring(xml).iter(f"{_ODS_TABLE}table")
    table = next(table for table in tables if table.get(f"{_ODS_TABLE}name") == sheet)

    def count(element: ElementTree.Element, what: str) -> int:
        return int(element.get(f"{_ODS_TABLE}number-{what}", 1))

    ranges, top = [], 0
    for row in table.iter(f"{_ODS_TABLE}table-row"):
        left = 0
        for cell in row:
            last = (top + count(cell, "rows-spanned") - 1, left + count(cell, "columns-spanned") - 1)
            if last != (top, left):
                ranges.append(((top, left), last))
            left += count(cell, "columns-repeated")
        top += count(row, "rows-repeated")
    return ranges


def _percent_styles(xml: bytes) -> list[int]:
    root = ElementTree.fromstring(xml)
    codes = {str(number): code for number, code in BUILTIN_FORMATS.items()}
    for own in root.iterfind("{*}numFmts/{*}numFmt"):
        codes[own.get("numFmtId", "")] = own.get("formatCode", "")
    used = (codes.get(style.get("numFmtId", ""), "") for style in root.iterfind("{*}cellXfs/{*}xf"))
    return [number for number, code in enumerate(used) if is_percent_format(code)]


def _with_percent_signs(xml: bytes, styles: Iterable[int]) -> bytes:
    numbers = b"|".join(b"%d" % style for style in styles)
    if not numbers:
        return xml
    cell = re.compile(
        rb'(?P<tag><(?:\w+:)?c(?=\s)(?=[^>]*\ss="(?:' + numbers + rb')")(?![^>]*\st="[^n])[^>]*)(?<!/)'
        rb"(?P<between>>\s*(?:<(?:\w+:)?f\b[^>]*(?:/>|>[^<]*</(?:\w+:)?f>)\s*)?<(?:\w+:)?v>)" + _NUMBER
    )
    return cell.sub(
        lambda found: found["tag"].replace(b' t="n"', b"") + b' t="str"' + found["between"] + _shown(found),
        xml,
    )


def _prepared_ods(xml: bytes) -> bytes:
    xml = _ODS_EMPTY_ROWS.sub(b'number-rows-repeated="%d"' % _LONGEST_ROW_GAP, xml)
    return _ODS_PERCENTAGE.sub(
        lambda found: b'office:value-type="string"%b office:string-value="%b"' % (found[1], _shown(found)),
        xml,
    )


def _shown(fraction: re.Match[bytes]) -> bytes:
    return percent_text(float(fraction["value"])).encode()


def _without_long_gaps(xml: bytes) -> bytes:
    letters = set(re.findall(rb' r="([A-Z]{1,3})\d', xml))
    last_row = re.match(rb' r="[A-Z]*(\d+)', xml[xml.rfind(b' r="') :][:20])
    n_filled = xml.count(b"</c>") + xml.count(b":c>")
    if not letters or (
        last_row and n_filled > _FEWEST_FILLED * int(last_row[1]) * max(map(_column, letters))
    ):
        return xml
    cells = _FILLED_CELL.findall(xml)
    new_row, height = _closing({int(row) for _, row in cells}, _LONGEST_ROW_GAP)
    new_column, width = _closing({_column(column) for column, _ in cells}, _LONGEST_COLUMN_GAP)
    if height * width > max(MAX_SHEET_CELLS, 100 * len(cells)):
        raise TableError(
            f"A sheet has {len(cells):,} cells scattered over {height * width:,}. Save it as CSV."
        )

    def moved(cell: re.Match[bytes]) -> bytes:
        return b"%b%d" % (get_column_letter(new_column(_column(cell[1]))).encode(), new_row(int(cell[2])))

    return _REFERENCES.sub(lambda references: re.sub(rb"([A-Z]+)(\d+)", moved, references[0]), xml)


def _column(letters: bytes) -> int:
    return int(column_index_from_string(letters.decode()))


def _closing(used: set[int], longest_gap: int) -> tuple[Callable[[int], int], int]:
    """Where each position moves once no gap between the used ones is longer; and the last used one."""
    old = [0, *sorted(used)]
    new = [0, *accumulate(min(after - before, longest_gap + 1) for before, after in pairwise(old))]

    def move(position: int) -> int:
        before = bisect_right(old, position) - 1
        return new[before] + min(position - old[before], longest_gap)

    return move, new[-1]
