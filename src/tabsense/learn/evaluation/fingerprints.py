"""Recognising the rows that a model was fitted on."""

import numpy as np
from numpy.typing import NDArray

from tabsense.learn.hashes import lasting_hashes
from tabsense.model.record.profile import Fingerprints
from tabsense.table.columns import Table

_SPARE_BITS = 12  # so about one new row in 4,000 matches by accident


def fingerprints_of(table: Table, labelled: NDArray, sample: NDArray) -> Fingerprints:
    """``sample`` holds rows at random, which show how often different rows have the same cells."""
    n_bits = min(32, len(labelled).bit_length() + _SPARE_BITS)
    hashes = np.sort(_hashes(table.take(labelled), n_bits))
    n_others = _occurrences(_hashes(table.take(sample), n_bits), hashes) - np.isin(sample, labelled)
    chance = ((n_others > 0).sum() + 0.5) / (len(sample) + 1) + len(labelled) / 2**n_bits
    return Fingerprints(n_bits, hashes.tobytes(), round(min(float(chance), 1.0), 6))


def were_fitted(prints: Fingerprints, table: Table) -> NDArray[np.bool_]:
    """Which rows are those of the fit. None are if chance explains the matches, as with few columns."""
    fitted, hashes = np.frombuffer(prints.hashes, "<u4"), _hashes(table, prints.n_bits)
    n_fitted = _occurrences(hashes, fitted)
    # Of identical rows, only as many as the fit had.
    order = np.argsort(hashes, kind="stable")
    repeats = np.empty(len(hashes), int)
    repeats[order] = np.arange(len(hashes)) - np.searchsorted(hashes[order], hashes[order])
    is_fitted = repeats < n_fitted
    expected = prints.chance * len(hashes)
    spread = np.sqrt(expected * (1 - prints.chance) * (1 + len(hashes) / max(len(fitted), 1)))
    has_all = is_fitted.sum() >= 0.98 * len(fitted)
    is_rare = prints.chance < 0.002 and expected < 0.2
    return is_fitted & bool(has_all or is_rare or (n_fitted > 0).sum() > expected + 3 * spread + 1)


def _hashes(table: Table, n_bits: int) -> NDArray:
    # The low bits: `suggest` picks rows by the high ones.
    return (lasting_hashes(table) & np.uint64(2**n_bits - 1)).astype("<u4")


def _occurrences(hashes: NDArray, ascending: NDArray) -> NDArray:
    return np.searchsorted(ascending, hashes, "right") - np.searchsorted(ascending, hashes)
