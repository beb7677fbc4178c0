"""Rows that were repeated, as against rows that coincide because the columns have few values."""

import numpy as np
import pyarrow.compute as pc
from numpy.typing import NDArray

from tabsense.learn.structure.intraclass import Labelled
from tabsense.table.columns import Table

_LEAST_SHARE = 0.05  # fewer copies than this change no figure
_FEWEST_PATTERNS = 10  # fewer different rows than this are the cells of a small design
_MOST_BY_CHANCE = 0.1  # the odds that a row which is taken for a copy is a coincidence
_MOST_CONFLICT = 0.2  # of the rate at which the labels of any two rows differ


def many_repeat(numbers: NDArray) -> bool:
    ascending = np.sort(numbers)
    return bool(np.count_nonzero(ascending[1:] == ascending[:-1]) > _LEAST_SHARE * len(numbers))


def find_duplicates(table: Table) -> NDArray:
    """A number that rows share if they are equal beyond chance; every other row has its own."""
    random = np.random.default_rng(0)
    columns: list[tuple[NDArray, NDArray]] = []
    for name, values in table.values.items():
        if name in table.texts:
            values = pc.rank(table.texts[name], tiebreaker="dense").to_numpy()
        distinct, codes = np.unique(values, return_inverse=True)
        columns.append((codes.astype(np.int32), random.integers(2**64, size=len(distinct), dtype=np.uint64)))
    # A row's hash is a sum, so that taking one term away gives the hash of its other cells.
    hashes = np.zeros(table.n_rows, np.uint64)
    for codes, terms in columns:
        hashes += terms[codes]
    patterns, first, members, sizes = np.unique(
        hashes, return_index=True, return_inverse=True, return_counts=True
    )
    # How many duplicates a row would have if all columns were independent, or if only one of them were.
    independent, nearby = np.full(len(first), float(len(first))), np.zeros(len(first))
    for codes, terms in columns:
        cells = codes[first]
        chances = (np.bincount(cells)[cells] - 1) / len(first)
        _, alike, n_alike = np.unique(patterns - terms[cells], return_inverse=True, return_counts=True)
        independent *= chances
        nearby = np.maximum(nearby, (n_alike[alike] - 1) * chances)
    odds = np.count_nonzero(sizes > 1) / (1 + np.count_nonzero(sizes == 1))
    is_copied = np.maximum(independent, nearby) < min(_MOST_BY_CHANCE * odds, 0.25)
    if (
        len(first) < _FEWEST_PATTERNS
        or sizes[is_copied].sum() - is_copied.sum() < (table.n_rows - len(first)) / 2
    ):
        return np.arange(table.n_rows)  # most are coincidences, and so the rest probably are too
    return np.where(is_copied[members], first[members], np.arange(table.n_rows))


def find_copies(duplicates: NDArray, labelled: Labelled) -> NDArray | None:
    """A number for each labelled row, which its copies share. None if the duplicates are by chance.

    Correlated columns give duplicates too, but the labels of those often differ.
    """
    numbers = np.unique(duplicates[labelled.rows], return_inverse=True)[1]
    if not many_repeat(numbers):
        return None
    _, labels, counts = np.unique(labelled.labels, return_inverse=True, return_counts=True)
    n_conflicts = len(np.unique(numbers * len(counts) + labels)) - 1 - numbers.max()
    n_by_chance = (np.bincount(numbers) > 1).sum() * (1 - ((counts / len(labels)) ** 2).sum())
    return numbers if n_conflicts <= _MOST_CONFLICT * n_by_chance else None


def merge_copies(copies: NDArray, labels: NDArray, weights: NDArray) -> tuple[NDArray, NDArray]:
    """The positions of the first copy of each row and label, and weights under which a row counts once."""
    codes = np.unique(labels, return_inverse=True)[1]
    _, first, members = np.unique(copies * len(labels) + codes, return_index=True, return_inverse=True)
    merged = np.bincount(members, weights) / np.bincount(copies)[copies[first]]
    return np.sort(first), merged[np.argsort(first)]
