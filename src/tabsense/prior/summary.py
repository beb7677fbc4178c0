"""What a request may say about a column: enough to place a threshold, too little to point at any row."""

import math

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from tabsense.rules.literals import date_text, number_text, quote
from tabsense.table.columns import Column, Table

MIN_ROWS = 10  # nothing is said that rests on fewer rows
_PERCENTILES = (10, 25, 50, 75, 90)
_MAX_LEVELS = 40
_MAX_LEVEL_CHARACTERS = 80  # anything longer is closer to free text than to a category
_MAX_LISTED_NUMBERS = 6
_DAYS_A_YEAR = 365


def summarise(table: Table, name: str) -> str:
    """The column's kind, then its common values or its rounded percentiles. Row order plays no part."""
    column = table.columns[name]
    values = table.values[name][~table.is_blank(name)]
    if column.kind == "text":
        details = _length(table.texts[name]) if len(values) >= MIN_ROWS else ""
    elif column.has_levels:
        known = values[values >= 0]
        counts = np.bincount(known, minlength=len(column.levels))
        spell = str if column.kind == "boolean" else quote
        details = _shares(dict(zip(map(spell, column.levels), counts, strict=True)), table.n_rows)
    else:
        details = _numbers(values[np.isfinite(values)], table.n_rows, is_date=column.kind == "date")
    n_blank = table.n_rows - len(values)
    blanks = f"missing in {_percent(n_blank, table.n_rows)}" if n_blank >= MIN_ROWS else ""
    return "; ".join(filter(None, [kind_text(column), details, blanks]))


def kind_text(column: Column) -> str:
    if column.kind == "boolean":
        return "true or false"
    return f"{column.kind} in {column.unit}" if column.unit else column.kind


def _length(cells: pa.LargeStringArray) -> str:
    """Nothing that a cell says, not even one that recurs."""
    lengths = pc.utf8_length(cells).to_numpy()
    return f"usually about {float(f'{np.median(lengths[lengths > 0]):.1g}'):.0f} characters"


def _shares(counts: dict[str, int], n_rows: int) -> str:
    common = [text for text, n in counts.items() if n >= MIN_ROWS and len(text) <= _MAX_LEVEL_CHARACTERS]
    shown = sorted(common, key=lambda text: (-counts[text], text))[:_MAX_LEVELS]
    listed = ", ".join(f"{text} ({_percent(counts[text], n_rows)})" for text in shown)
    return f"{listed} and rarer values" if 0 < len(shown) < len(counts) else listed


def _percent(count: int, n_rows: int) -> str:
    return f"{count / n_rows:.0%}" if count >= n_rows / 100 else "under 1%"


def _numbers(values: NDArray, n_rows: int, *, is_date: bool) -> str:
    spell = date_text if is_date else number_text
    distinct, counts = np.unique(values, return_counts=True)
    if len(distinct) <= _MAX_LISTED_NUMBERS:
        return _shares(dict(zip(map(spell, distinct), counts, strict=True)), n_rows)
    inner = [p for p in _PERCENTILES if len(values) * min(p, 100 - p) / 100 >= MIN_ROWS]
    low, high = np.percentile(values, [_PERCENTILES[0], _PERCENTILES[-1]])
    common = set(distinct[counts >= MIN_ROWS])
    shown = []
    for percentile, exact in zip(inner, np.percentile(values, inner), strict=True):
        value = _rounded_date(exact, high - low) if is_date else _rounded(exact, high - low)
        # Rounding can land on an extreme, which may be one person's.
        if distinct[0] < value < distinct[-1] or value in common:
            shown.append(f"{percentile}th {spell(value)}")
    return f"percentiles: {', '.join(shown)}" if shown else ""


def _rounded(value: float, spread: float) -> float:
    """Two significant digits, or as many more as tell the percentiles apart (years, latitudes)."""
    scale = min(abs(value), spread or math.inf)
    return round(float(value), 1 - math.floor(math.log10(scale))) if scale else 0.0


def _rounded_date(days: float, spread: float) -> float:
    day = np.datetime64(math.floor(days), "D")
    start = day.astype("datetime64[M]") if spread > _DAYS_A_YEAR else day
    return float(start.astype("datetime64[D]").astype(np.int64))
