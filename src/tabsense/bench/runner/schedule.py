"""The order in which trials start."""

import time
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from tabsense.bench.trial import Trial
from tabsense.results.records import SCREENING, SEARCH, Outcome, Series


def shortest_overall(trials: Sequence[Trial]) -> list[Trial]:
    """Split by split, so that workers reuse their encodings; slow models first, so no core waits later."""
    places: dict[tuple[str, object], int] = {}
    for trial in trials:
        places.setdefault((trial.dataset.name, trial.split), len(places))
    return sorted(trials, key=lambda trial: (places[trial.dataset.name, trial.split], -trial.model.cost))


@dataclass
class _Lane:
    waiting: deque[Trial] = field(default_factory=deque)
    n_started: int = 0
    n_finished: int = 0
    seconds: float = 0.0

    def urgency(self) -> tuple[bool, float]:
        """A sort key: default settings come first, then the series that has used the least time."""
        trial = self.waiting[0]
        is_essential = trial.draw == 0 and trial.split.study in (SEARCH, SCREENING)
        each = self.seconds / self.n_finished if self.n_finished else trial.model.cost
        return not is_essential, each * (self.n_started + 1)


class FairShare:
    """Gives each series the same time, so that the deadline leaves a fair comparison."""

    def __init__(self, trials: Sequence[Trial], deadline: float) -> None:
        self._deadline = deadline
        self._lanes: dict[Series, _Lane] = {}
        for trial in sorted(trials, key=lambda trial: trial.draw):
            self._lanes.setdefault(trial.series, _Lane()).waiting.append(trial)

    def __iter__(self) -> Iterator[Trial]:
        while time.time() < self._deadline and (
            lanes := [one for one in self._lanes.values() if one.waiting]
        ):
            lane = min(lanes, key=_Lane.urgency)
            lane.n_started += 1
            yield lane.waiting.popleft()

    def charge(self, trial: Trial, outcome: Outcome) -> None:
        lane = self._lanes[trial.series]
        lane.seconds += outcome.cpu_seconds
        lane.n_finished += 1
