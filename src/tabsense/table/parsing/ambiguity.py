"""Text that can be read in two ways, such as 1,234 or 01/02/2024."""

from dataclasses import dataclass
from typing import Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

Way = TypeVar("Way", bound=str)


def only(ways: set[Way]) -> Way | None:
    return next(iter(ways)) if len(ways) == 1 else None


@dataclass(frozen=True)
class Parses(Generic[Way]):
    """Each spelling's value when read in each of two ways; NaN where that way makes no sense of it."""

    ways: tuple[Way, Way]
    pairs: NDArray[np.float64]  # spellings by ways

    @property
    def is_readable(self) -> NDArray[np.bool_]:
        return np.asarray(~np.isnan(self.pairs).all(axis=1))

    @property
    def is_ambiguous(self) -> NDArray[np.bool_]:
        return np.abs(self.pairs[:, 0] - self.pairs[:, 1]) > 0

    def demanded_ways(self) -> set[Way]:
        """The ways that are the only valid one for some spelling."""
        others = self.pairs[self.is_readable].T[::-1]
        return {way for way, other in zip(self.ways, others, strict=True) if np.isnan(other).any()}

    def evident_way(self) -> Way | None:
        return only(self.demanded_ways())

    def values(self, way: Way | None) -> NDArray[np.float64]:
        """Without a way, each spelling is read in the first one that makes sense of it."""
        if way is not None:
            return self.pairs[:, self.ways.index(way)].copy()
        return np.where(np.isnan(self.pairs[:, 0]), self.pairs[:, 1], self.pairs[:, 0])
