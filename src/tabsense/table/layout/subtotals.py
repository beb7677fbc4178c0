"""Rows that add up the group above them, as a spreadsheet's Subtotal command writes."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tabsense.table.layout.footer import column_numbers
from tabsense.table.layout.profile import warn_left_out

_TOTAL = r"(?i)^\s*((sub-?)?total\b|.* (total|ergebnis)\s*$)"
_N_COLUMNS_SEARCHED = 5
_ROUNDING = 1e-3


def without_subtotals(rows: pa.Table) -> pa.Table:
    """A product can be named "Total" too, so every such row must also hold its group's sums."""
    for position, column in enumerate(rows.columns[:_N_COLUMNS_SEARCHED]):
        if column.type != pa.string():
            continue
        is_total = pc.match_substring_regex(column, _TOTAL).fill_null(False)
        ends = np.flatnonzero(is_total)
        others = rows.remove_column(position)
        groups = (others[start + 1 : end + 1] for start, end in zip([-1, *ends], ends, strict=False))
        if len(ends) and all(map(_ends_in_sums, groups)):
            warn_left_out([column.take(ends).to_pylist()], "rows of subtotals")
            return rows.filter(pc.invert(is_total))
    return rows


def _ends_in_sums(group: pa.Table) -> bool:
    filled = [column for column in group.columns if column[-1].is_valid]
    return len(group) > 1 and bool(filled) and all(map(_ends_in_sum, filled))


def _ends_in_sum(column: pa.ChunkedArray) -> bool:
    """Under either decimal mark."""
    values = column_numbers(column)
    return bool(np.isclose(values[-1], np.nansum(values[:-1], axis=0), rtol=_ROUNDING).any())
