"""A random order of the rows that anyone can work out again from the table.

``suggest`` takes some of every batch from the top of this order. A later fit can then see that the labels
were suggested, and which of them are a random sample, though the file records neither.

Examples that a person picked beforehand would bias the shares, and cannot be told from suggested rows later.
So the order is starting_at at one of three places, and the place records which labels ``suggest`` first met.
"""

from dataclasses import dataclass
from typing import Literal, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy.stats import hypergeom

from tabsense.learn.hashes import lasting_hashes
from tabsense.table.columns import Table

# fair: none, or rows drawn regardless of class. even: about as many of each class. positives: only those.
Start = Literal["fair", "even", "positives"]
STARTS: tuple[Start, ...] = ("fair", "even", "positives")

_PERIOD = 6
_SIGNIFICANCE = 1e-3


def is_random_turn(n_labelled: NDArray) -> NDArray:
    """Whether the row that follows so many labels is drawn at random."""
    return n_labelled % _PERIOD == 1


class Draw(NamedTuple):
    """The labelled rows that were drawn from the top of the order."""

    start: Start
    is_drawn: NDArray[np.bool_]
    n_earlier: float  # about how many labels there were before `suggest` began


@dataclass(frozen=True)
class RandomOrder:
    """Identical rows share a place in the order."""

    firsts: NDArray  # a row for each place
    places: NDArray  # a place for each row
    offsets: tuple[int, ...] = (0, 0, 0)  # a place for each of STARTS

    @classmethod
    def of(cls, table: Table) -> Self:
        hashes, firsts, places = np.unique(lasting_hashes(table), return_index=True, return_inverse=True)
        thirds = np.arange(len(STARTS), dtype=np.uint64) * np.uint64(2**64 // len(STARTS))
        return cls(firsts, places, tuple(np.searchsorted(hashes, thirds).tolist()))

    def starting_at(self, start: Start) -> Self:
        """The same order, with the offset for ``start`` at its top."""
        top, n_places = self.offsets[STARTS.index(start)], len(self.firsts)
        offsets = tuple((place - top) % n_places for place in self.offsets)
        return type(self)(np.roll(self.firsts, -top), (self.places - top) % n_places, offsets)

    def draw(self, is_closed: NDArray, n_rows: int) -> NDArray:
        """The first rows in the order that are neither labelled nor skipped."""
        return np.delete(self.firsts, self.places[is_closed])[:n_rows]

    def n_drawn(self, is_labelled: NDArray) -> int:
        """The length of the unbroken run of labelled rows at the top."""
        taken = np.unique(self.places[is_labelled])
        return int(np.count_nonzero(taken == np.arange(len(taken))))

    def recognise(self, is_labelled: NDArray, n_tried: int = 1) -> Draw | None:
        """None if the labels show no sign of any offset. ``n_tried`` is a Bonferroni correction."""
        if len(np.unique(self.places[is_labelled])) in (0, len(self.firsts)):
            return None
        runs = {start: self.starting_at(start)._run_at_top(is_labelled) for start in STARTS}
        start = min(runs, key=lambda start: runs[start][0])
        chance, is_drawn = runs[start]
        if chance > _SIGNIFICANCE / n_tried:
            return None
        turns = np.flatnonzero(is_random_turn(np.arange(is_labelled.sum())))
        first_turn = turns[-len(np.unique(self.places[is_drawn])) :].min(initial=is_labelled.sum())
        return Draw(start, is_drawn, max(float(first_turn) - (_PERIOD - 1) / 2, 0))

    def _run_at_top(self, is_labelled: NDArray) -> tuple[float, NDArray[np.bool_]]:
        """The chance of so many labelled rows at the top by luck, and those rows."""
        taken = np.unique(self.places[is_labelled])
        n_distinct, n_taken = len(self.firsts), len(taken)
        # The run may have gaps: rows that were skipped, or added since.
        n_inside, n_top = np.arange(1, n_taken + 1), taken + 1
        excess = n_inside - n_top * (1 + n_taken / n_distinct) / 2
        end = int(excess.argmax())
        chance = hypergeom.sf(end, n_distinct, n_taken, n_top[end])
        return float(chance), is_labelled & (self.places <= taken[end])
