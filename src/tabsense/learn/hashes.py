"""An order of the rows that does not depend on the order in the file."""

import numpy as np
from numpy.typing import NDArray

from tabsense.table.columns import Table


def row_hashes(table: Table) -> NDArray:
    """A number for each row that depends on the cells alone, not on any order or name."""
    hashes = np.zeros(table.n_rows, dtype=np.uint64)
    for column in table.values.values():
        # Single precision, so that the last digits of a resaved file change nothing.
        with np.errstate(over="ignore"):
            values = column.astype(np.float32) + np.float32(0)
        bits = np.where(values == values, values.view(np.uint32), np.uint32(1)).astype(np.uint64)
        bits += bits.sum() << np.uint64(9)  # tells the columns apart
        for _ in range(2):
            bits *= np.uint64(0x9E3779B97F4A7C15)
            bits ^= bits >> np.uint64(31)
        hashes += bits
    return hashes
