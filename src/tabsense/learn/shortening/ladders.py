"""A column's bands in order, so that a short scorecard can step between them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import cast

import numpy as np
from numpy.typing import NDArray

from tabsense.rules.syntax import And, Compare, Condition, InSet, Number, Or


@dataclass(frozen=True, eq=False)
class Ladder:
    """Ranges in rising order, or levels in order of their effect.

    Step ``n`` lies below band ``n``, and holds for the bands on its far side from ``centre``. So the centre
    gets no points, and a blank or a new level is scored like it.
    """

    bands: Sequence[Condition]
    centre: int

    def step_rule(self, step: int) -> Condition:
        return self._span(step, len(self.bands)) if step > self.centre else self._span(0, step)

    def step_truth(self, truth: NDArray) -> NDArray:
        """From bands by rows to steps by rows."""
        steps = np.delete(truth, self.centre, axis=0)
        for below in range(1, self.centre):
            steps[below] |= steps[below - 1]
        for above in range(len(steps) - 2, self.centre - 1, -1):
            steps[above] |= steps[above + 1]
        return steps

    def rules(self, points_by_step: Mapping[int, NDArray]) -> Iterator[tuple[Condition, NDArray]]:
        """The same points as rules that do not overlap, one for each step."""
        for start, end in pairwise([0, *sorted(points_by_step), len(self.bands)]):
            crossed = [
                points
                for step, points in points_by_step.items()
                if self.centre < step <= start or end <= step <= self.centre
            ]
            if crossed:
                yield self._span(start, end), np.sum(crossed, axis=0)

    def _span(self, start: int, end: int) -> Condition:
        first, last = self.bands[start], self.bands[end - 1]
        if isinstance(first, InSet):
            levels = (cast(InSet, band).levels[0] for band in self.bands[start:end])
            return InSet(first.column, tuple(sorted(levels)))
        if isinstance(first, Compare) and first.comparator == "==":  # the values of a date's part
            tests = sorted(
                self.bands[start:end], key=lambda band: cast(Number, cast(Compare, band).right).value
            )
            return Or(tuple(tests)) if len(tests) > 1 else first
        over = first.parts[0] if isinstance(first, And) else first
        under = last.parts[1] if isinstance(last, And) else last
        return under if start == 0 else over if end == len(self.bands) else And((over, under))
