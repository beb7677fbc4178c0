"""Which rows a model will meet, and so which rows must be held out to test it."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from tabsense.learn.splits import Splits
from tabsense.learn.structure.copies import find_copies, find_doubles, many_repeat, merge_copies
from tabsense.learn.structure.entities import Grouping, find_entity, grouping_of, possible_entities
from tabsense.learn.structure.keys import Key, Keys
from tabsense.learn.structure.likeness import Evidence, Labelled
from tabsense.learn.structure.order import Clock, find_clock, possible_clocks
from tabsense.model.validation import RANDOM_ROWS
from tabsense.table.columns import Table

_NEARLY_ALL = 0.9


@dataclass(frozen=True, eq=False)
class Division:
    """One way to hold rows out: whole entities, the latest rows, both, or rows at random."""

    entity: Key | None = None
    time: Key | None = None

    @property
    def keys(self) -> list[Key]:
        return [key for key in (self.entity, self.time) if key]

    def describe(self) -> str:
        new = [f"new values of {self.entity.name!r}"] if self.entity else []
        latest = [f"the latest {self.time.name!r}"] if self.time else []
        return " at ".join(new + latest) or RANDOM_ROWS

    def splits(self, rows: NDArray, strata: NDArray) -> Splits:
        """A row without an entity is its own. A row without a time is never among the latest."""
        groups = times = None
        if self.entity:
            values = self.entity.at(rows)
            numbers = np.unique(values, return_inverse=True)[1]
            groups = np.where(np.isnan(values), len(rows) + np.arange(len(rows)), numbers)
        if self.time:
            times = np.nan_to_num(self.time.at(rows), nan=np.nanmin(self.time.cells))
        return Splits(strata, groups, times)


AT_RANDOM = Division()


@dataclass(frozen=True)
class Use:
    """How the labelled rows are divided."""

    fitting: Division = AT_RANDOM  # for early stopping, blending and intervals
    leading: tuple[Division, ...] = (AT_RANDOM,)  # the lowest of their scores is the model's
    beside: tuple[Division, ...] = ()  # their scores are given too
    entity_key: str | None = None  # the entity's own column, which tells nothing of a new entity
    has_only_new_entities: bool = False
    copies: NDArray | None = None  # a number for each labelled row, which its copies share

    @property
    def keys(self) -> list[Key]:
        return [key for division in (*self.leading, *self.beside) for key in division.keys]


@dataclass(frozen=True)
class Structure:
    """What can be known without a label."""

    keys: Keys
    table: Table
    row_keys: NDArray
    groupings: list[Grouping]
    clocks: list[Clock]

    @classmethod
    def of(cls, keys: Keys, table: Table, row_keys: NDArray) -> Self:
        free = [key for name, key in keys.columns.items() if name not in (keys.entity, keys.time)]
        groupings = possible_entities(free) if keys.entity is None else []
        clocks = possible_clocks(free) if keys.time is None else []
        if keys.entity:
            groupings = [grouping_of(keys.columns[keys.entity], free)]
        if keys.time:
            clocks = [Clock(keys.columns[keys.time], is_evident=True)]
        return cls(keys, table, row_keys, groupings, clocks)

    @cached_property
    def doubles(self) -> NDArray:
        return find_doubles(self.table)

    def use(self, labelled: Labelled) -> Use:
        rows = labelled.rows
        if len(rows) < 2:
            return Use()
        copies = find_copies(self.doubles, labelled) if many_repeat(self.row_keys[rows]) else None
        if copies is not None:
            labelled = labelled.take(merge_copies(copies, labelled.labels, np.ones(len(rows)))[0])
        evidence = Evidence(
            rows, np.delete(np.arange(self.table.n_rows), rows), labelled.rows, labelled.outcomes()
        )
        grouping = self.groupings[0] if self.keys.entity else find_entity(self.groupings, evidence)
        # A key that is counted up as entities arrive is no clock.
        clocks = [one for one in self.clocks if not grouping or one.key is not grouping.key]
        clock = clocks[0] if self.keys.time else find_clock(clocks, evidence, self.keys.columns.values())
        return replace(self._matching(grouping, clock, evidence), copies=copies)

    def _matching(self, grouping: Grouping | None, clock: Clock | None, evidence: Evidence) -> Use:
        """What the user named comes first, then what the unlabelled rows show, and then caution."""
        new_share = grouping.new_share(evidence) if grouping else 0.0
        later_share = clock.later_share(evidence) if clock else 0.0
        entity, time = (one.key if one else None for one in (grouping, clock))
        shown = Division(entity if new_share else None, time if later_share else None)
        found = tuple(one for one in (Division(entity), Division(time=time)) if one.keys)
        named = [one for one in found if one.keys[0].name in (self.keys.entity, self.keys.time)]
        unshown = tuple(one for one in named if one.keys[0] not in shown.keys)

        if named and len(unshown) == len(named):
            use = Use(shown, unshown, (shown,)) if shown.keys else Use(named[0], unshown)
        elif shown.keys:
            is_plain = max(new_share, later_share) >= _NEARLY_ALL
            use = Use(shown, (shown,), unshown if is_plain else (*unshown, AT_RANDOM))
        elif found:
            # The fit must not forget entities that may come again, nor times that unlabelled rows have.
            is_for_later = time and not len(evidence.unlabelled)
            use = Use(Division(time=time) if is_for_later else AT_RANDOM, found, (AT_RANDOM,))
        else:
            return Use()
        if not (grouping and grouping.is_label):
            return use
        # The words of a text, such as a job's title, tell of new values too.
        is_wording = grouping.key.name in self.table.texts and not grouping.is_named_entity
        if (grouping.is_named_category or is_wording) and not self.keys.entity:
            return use
        are_new = new_share >= _NEARLY_ALL or bool(self.keys.entity and not shown.keys)
        return replace(use, entity_key=grouping.key.name, has_only_new_entities=are_new)
