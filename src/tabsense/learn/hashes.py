"""Hashes of rows, which give random samples that do not depend on the rows' order."""

import zlib

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from tabsense.table.columns import Table, level_key

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)


def row_hashes(table: Table) -> NDArray:
    """A hash for each row that depends on neither the order of rows and columns nor the columns' names."""
    hashes = np.zeros(table.n_rows, dtype=np.uint64)
    for values in table.values.values():
        bits = _bits(values)
        hashes += _mixed(bits + (bits.sum() << np.uint64(9)))  # the sum tells the columns apart
    for cells in table.texts.values():
        hashes += _mixed(_text_bits(cells))
    return hashes


def lowest_rows(hashes: NDArray, n_rows: int) -> NDArray:
    """The rows with the lowest hashes, in order, so that any prefix is a random sample too."""
    rows = np.argpartition(hashes, min(n_rows, len(hashes)) - 1)[:n_rows]
    return rows[np.argsort(hashes[rows])]


def lasting_hashes(table: Table) -> NDArray:
    """A hash for each row that stays the same when the table gains or loses other rows."""
    hashes = np.zeros(table.n_rows, dtype=np.uint64)
    for name, column in table.columns.items():
        values = table.values[name]
        if name in table.texts:
            bits = _text_bits(table.texts[name])
        elif column.has_levels:  # codes follow the levels' frequencies; the last two are unseen and blank
            by_code = [*(zlib.crc32(level_key(level).encode()) for level in column.levels), 0, 1]
            bits = np.array(by_code, np.uint64)[values]
        else:
            bits = _bits(values)
        hashes += _mixed(bits + np.uint64(zlib.crc32(name.encode()) << 32))
    return _mixed(hashes)


def _text_bits(cells: pa.LargeStringArray) -> NDArray:
    return np.fromiter(map(zlib.crc32, cells.cast(pa.large_binary()).to_pylist()), np.uint64, len(cells))


def _bits(values: NDArray) -> NDArray:
    """In single precision, so that the last digits of a resaved file change nothing."""
    with np.errstate(over="ignore"):
        single = values.astype(np.float32) + np.float32(0)
    return np.where(single == single, single.view(np.uint32), np.uint32(1)).astype(np.uint64)


def _mixed(bits: NDArray) -> NDArray:
    for _ in range(2):
        bits *= _GOLDEN
        bits ^= bits >> np.uint64(31)
    return bits
