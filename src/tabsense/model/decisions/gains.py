"""The precision and recall of any top share of the rows, interpolated between the saved thresholds."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from msgspec.structs import astuple

from tabsense.model.record.performance import OperatingPoint
from tabsense.model.record.shares import Interval


class Gain(NamedTuple):
    precision: Interval  # a share of the rows acted on
    recall: Interval  # a share of the class


def gain_of(cuts: Sequence[OperatingPoint], flagged: float) -> Gain:
    """For the top share ``flagged`` of the table. ``cuts`` flag more and more rows, and the last all."""
    shares = [0.0, *(cut.flagged for cut in cuts)]

    def between(ends: list[tuple[float, ...]], unit: float = 1.0) -> Interval:
        return Interval(
            *(float(np.interp(flagged, shares, [0, *end])) / unit for end in zip(*ends, strict=True))
        )

    hits = [tuple(cut.flagged * end for end in astuple(cut.precision or Interval(0, 0, 0))) for cut in cuts]
    return Gain(between(hits, flagged), between([astuple(cut.recall) for cut in cuts]))


def flagged_at(cuts: Sequence[OperatingPoint], threshold: float) -> float:
    """The share of the table that reaches a threshold."""
    return float(np.interp(-threshold, [-cut.threshold for cut in cuts], [cut.flagged for cut in cuts]))
