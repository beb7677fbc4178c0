"""What a model remembers of its table, so that later rows can be compared with it."""

from typing import Literal

import msgspec

from tabsense.rules.syntax import Condition

Quantity = Literal["values", "length", "words", "scores"]


class Histogram(msgspec.Struct, frozen=True, omit_defaults=True):
    """How the rows of the fit fell into a few bins. No bin's bounds describe a rare value.

    The first bin is for blanks. Numbers then have a bin below each edge, and one above the last. Levels have
    one for those that are new, one for the known but uncommon, and one for each of ``codes``.
    """

    column: str  # empty for the scores
    counts: tuple[int, ...]
    # How far the column moves the points of a row in each bin, over how far all columns move a typical row's.
    pulls: tuple[float, ...]
    quantity: Quantity = "values"
    edges: tuple[float, ...] = ()
    codes: tuple[int, ...] | None = None
    rules: tuple[Condition, ...] = ()  # "words" is the number of these that hold


class Fingerprints(msgspec.Struct, frozen=True):
    """A few bits of each labelled row's hash: enough to notice the row again, and too few to rebuild it."""

    n_bits: int
    hashes: bytes  # 32-bit, little-endian, ascending
    chance: float  # that a new row has one of them


class Profile(msgspec.Struct, frozen=True, omit_defaults=True):
    histograms: tuple[Histogram, ...]
    labelled: Fingerprints
    entity: str | None = None  # the column that grouped the rows
