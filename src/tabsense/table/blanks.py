"""The words and marks that people write for a missing value."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from tabsense.table.columns import level_key

# These are blanks among numbers, dates or booleans. In a category they are levels: NA is Namibia.
BLANK_MARKERS = frozenset(
    {"", "na", "n/a", "n.a.", "<na>", "nan", "nat", "null", "\\n", "none", "nil", "missing", "unknown"}
    | {"?", ".", "-", "--", "–", "—", "(blank)", "(null)"}
    | {sign + word for sign in ("", "+", "-") for word in ("inf", "infinity", "∞")}
    | {"#n/a", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!"}
)


def is_blank_marker(spellings: Sequence[str]) -> NDArray[np.bool_]:
    return np.array([level_key(text) in BLANK_MARKERS for text in spellings], dtype=bool)
