"""How the labelled rows were drawn, and what they say of each class's share of the table."""

from typing import Literal

import msgspec

# all: every row. later: the unlabelled rows come after them. unlike: they differ in some column.
Sampling = Literal["none", "all", "random", "suggested", "later", "picked", "one class", "unlike"]
# counted: every row is labelled. stated: by the user. prior: a language model's guess.
Basis = Literal["counted", "labels", "stated", "prior", "unknown"]


class Interval(msgspec.Struct, frozen=True, array_like=True):
    """An estimate with its 90% interval."""

    value: float
    low: float
    high: float


class Shares(msgspec.Struct, frozen=True):
    basis: Basis
    by_class: tuple[Interval, ...] = ()  # empty when unknown
