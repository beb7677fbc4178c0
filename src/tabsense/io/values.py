"""Python values as text, and as a column."""

import datetime as dt
import math
from collections.abc import Iterable
from decimal import Decimal
from typing import Any

import numpy as np
import pyarrow as pa

LARGEST_EXACT_INTEGER = 2**53


def cell_text(value: Any) -> str | None:
    """A value as a file would spell it; None for a blank."""
    if isinstance(value, str):
        return value
    if isinstance(value, bool | np.bool_):
        return "true" if value else "false"
    if isinstance(value, float | np.floating | Decimal):
        return repr(float(value)).removesuffix(".0") if math.isfinite(value) else None
    if value is None or type(value).__name__ in ("NAType", "NaTType"):  # by name: pandas may not be loaded
        return None
    if isinstance(value, np.datetime64):
        return cell_text(value.astype("datetime64[s]").item())
    if isinstance(value, dt.datetime):
        return value.isoformat(sep=" ").removesuffix(" 00:00:00")
    if isinstance(value, dt.timedelta):
        return cell_text(value.total_seconds())
    return value.decode(errors="backslashreplace") if isinstance(value, bytes) else str(value)


def column_array(values: Iterable[Any]) -> pa.Array:
    """The cells keep their type if they share one, and are text if not. Empty text is a blank."""
    cells = [None if cell == "" or cell != cell else cell for cell in values]
    kinds = set(map(type, cells)) - {type(None)}
    if kinds and kinds <= {int, float}:
        large = [cell for cell in filter(None, cells) if abs(cell) >= LARGEST_EXACT_INTEGER]
        if not any(isinstance(cell, int) for cell in large):  # a float would lose such a code's last digits
            are_whole = not large and all(cell % 1 == 0 for cell in filter(None, cells))
            return pa.array(cells, pa.float64()).cast(pa.int64() if are_whole else pa.float64())
    if kinds in ({bool}, {dt.date}, {dt.datetime}):
        return pa.array(cells)
    if kinds == {dt.date, dt.datetime}:  # a time at midnight arrives as a date
        return pa.array([cell_text(cell) for cell in cells]).cast(pa.timestamp("us"))
    return pa.array([cell_text(cell) for cell in cells], pa.string())
