"""Single values as text."""

import datetime as dt
import math
from decimal import Decimal
from typing import Any

import numpy as np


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
