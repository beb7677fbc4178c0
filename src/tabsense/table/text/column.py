"""A column of text: its cells for the words in them, and levels for the cells that recur."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from tabsense.table.cells import Text
from tabsense.table.columns import BLANK, UNSEEN, Column
from tabsense.table.levels import count_levels, level_codes
from tabsense.table.limits import MAX_LEVELS
from tabsense.table.text.detect import FEWEST_ROWS
from tabsense.table.text.private import is_private

_RECURRING_SHARE = 0.25  # if fewer rows hold a recurring cell, levels add nothing to the words
_LONGEST_LEVEL = 80  # characters


def text_column(name: str, text: Text) -> Column:
    counts, levels = text.counts[:-1], []
    if counts[counts >= FEWEST_ROWS].sum() >= _RECURRING_SHARE * counts.sum():
        common = (level for level, count in count_levels(text).items() if count >= FEWEST_ROWS)
        levels = [level for level in common if len(level) <= _LONGEST_LEVEL and not is_private(level)]
    return Column(name, "text", tuple(levels[:MAX_LEVELS]), has_long_tail=True)


def text_values(text: Text, column: Column) -> tuple[NDArray[np.int32], pa.LargeStringArray]:
    """The level codes, and the cells with a blank as an empty one."""
    cells = text.array.cast(pa.large_string()).fill_null("")
    if column.levels:
        return level_codes(text, column), cells
    is_blank = pc.or_(pc.utf8_is_space(cells), pc.equal(pc.binary_length(cells), 0))
    return np.where(is_blank.to_numpy(zero_copy_only=False), BLANK, UNSEEN).astype(np.int32), cells


def cells_of_levels(levels: Sequence[str], codes: NDArray) -> pa.LargeStringArray:
    # The two spare places at the end are where the negative codes, blank and unseen, index.
    return pa.array([*levels, "", ""], pa.large_string()).take(codes % (len(levels) + 2))
