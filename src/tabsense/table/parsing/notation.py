"""Settling, once for a file, how each of its text columns spells numbers and dates."""

from collections import defaultdict

import pyarrow as pa
import pyarrow.compute as pc

from tabsense.io.options import DateOrder, DecimalMark, Notation, Notations, ReadOptions
from tabsense.table.blanks import is_blank_marker
from tabsense.table.parsing.ambiguity import Parses, only
from tabsense.table.parsing.dates import read_dates
from tabsense.table.parsing.numbers import read_numbers

_N_ROWS_SAMPLED = 5_000
_N_SPELLINGS_SAMPLED = 200


def settle_notations(
    rows: pa.Table | pa.RecordBatch, options: ReadOptions, delimiter: str | None, *, is_workbook: bool = False
) -> Notations:
    """A column's own cells decide; failing that the options, and then the other columns."""
    decimals: dict[str, set[DecimalMark]] = defaultdict(set)
    orders: dict[str, set[DateOrder]] = defaultdict(set)
    for name, column in zip(rows.schema.names, rows.columns, strict=True):
        if spellings := _sample(column):
            if _is_mostly_readable(numbers := read_numbers(spellings)[0]):
                decimals[name] = numbers.demanded_ways()
            elif _is_mostly_readable(dates := read_dates(spellings)):
                orders[name] = dates.demanded_ways()
    all_decimals = {mark for marks in decimals.values() for mark in marks}
    decimal = options.decimal or only(all_decimals)
    order = options.date_order or only({order for shown in orders.values() for order in shown})
    # Semicolons go with decimal commas, and commas between cells with decimal points.
    doubted = ".," if delimiter == ";" or "," in all_decimals else "" if delimiter == "," else ","
    return {
        name: Notation(
            only(decimals[name]) or decimal,
            only(orders[name]) or order,
            options.percent,
            doubted,
            is_workbook,
        )
        for name in rows.schema.names
    }


def _sample(column: pa.Array | pa.ChunkedArray) -> list[str]:
    if column.type not in (pa.string(), pa.large_string()):
        return []
    filled = column.drop_null()
    distinct = pc.unique(filled[:: len(filled) // _N_ROWS_SAMPLED + 1])
    spellings = distinct[:: len(distinct) // _N_SPELLINGS_SAMPLED + 1].to_pylist()
    return [
        text for text, is_blank in zip(spellings, is_blank_marker(spellings), strict=True) if not is_blank
    ]


def _is_mostly_readable(parses: Parses) -> bool:
    return bool(parses.is_readable.mean() > 0.9)
