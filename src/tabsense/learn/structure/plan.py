"""Which rows a model will meet, and so which rows must be held out to test it."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from tabsense.learn.splits import Splits
from tabsense.learn.structure.copies import find_copies, find_duplicates, many_repeat, merge_copies
from tabsense.learn.structure.entities import Grouping, find_entity, grouping_of, possible_entities
from tabsense.learn.structure.intraclass import LabelEvidence, Labelled
from tabsense.learn.structure.keys import Key, Keys
from tabsense.learn.structure.order import TimeColumn, find_time_column, possible_time_columns
from tabsense.model.record.validation import RANDOM_ROWS
from tabsense.table.columns import Table

_NEARLY_ALL = 0.9


@dataclass(frozen=True, eq=False)
class SplitScheme:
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


AT_RANDOM = SplitScheme()


@dataclass(frozen=True)
class SplitPlan:
    """Which schemes tune a fit, and which give its score."""

    tuning: SplitScheme = AT_RANDOM  # for early stopping, blending and intervals
    primary: tuple[SplitScheme, ...] = (AT_RANDOM,)  # the lowest of their scores is the model's
    secondary: tuple[SplitScheme, ...] = ()  # their scores are given too
    entity_key: str | None = None  # the entity's own column, which tells nothing of a new entity
    has_only_new_entities: bool = False
    copies: NDArray | None = None  # a number for each labelled row, which its copies share

    @property
    def keys(self) -> list[Key]:
        return [key for scheme in (*self.primary, *self.secondary) for key in scheme.keys]


@dataclass(frozen=True)
class Structure:
    """The columns that could group or order the rows, found without a label."""

    keys: Keys
    table: Table
    row_keys: NDArray
    groupings: list[Grouping]
    time_columns: list[TimeColumn]

    @classmethod
    def of(cls, keys: Keys, table: Table, row_keys: NDArray) -> Self:
        free = [key for name, key in keys.columns.items() if name not in (keys.entity, keys.time)]
        groupings = possible_entities(free) if keys.entity is None else []
        time_columns = possible_time_columns(free) if keys.time is None else []
        if keys.entity:
            groupings = [grouping_of(keys.columns[keys.entity], free)]
        if keys.time:
            time_columns = [TimeColumn(keys.columns[keys.time], is_evident=True)]
        return cls(keys, table, row_keys, groupings, time_columns)

    @cached_property
    def duplicates(self) -> NDArray:
        return find_duplicates(self.table)

    def plan(self, labelled: Labelled) -> SplitPlan:
        rows = labelled.rows
        if len(rows) < 2:
            return SplitPlan()
        copies = find_copies(self.duplicates, labelled) if many_repeat(self.row_keys[rows]) else None
        if copies is not None:
            labelled = labelled.take(merge_copies(copies, labelled.labels, np.ones(len(rows)))[0])
        evidence = LabelEvidence(
            rows, np.delete(np.arange(self.table.n_rows), rows), labelled.rows, labelled.outcomes()
        )
        grouping = self.groupings[0] if self.keys.entity else find_entity(self.groupings, evidence)
        # A key that is counted up as entities arrive does not give the time.
        offered = [one for one in self.time_columns if not grouping or one.key is not grouping.key]
        order = (
            offered[0] if self.keys.time else find_time_column(offered, evidence, self.keys.columns.values())
        )
        return replace(self._matching(grouping, order, evidence), copies=copies)

    def _matching(
        self, grouping: Grouping | None, time_column: TimeColumn | None, evidence: LabelEvidence
    ) -> SplitPlan:
        """Follow the columns that the user named, or else the unlabelled rows, or else try every scheme."""
        new_share = grouping.new_share(evidence) if grouping else 0.0
        later_share = time_column.later_share(evidence) if time_column else 0.0
        entity, time = (one.key if one else None for one in (grouping, time_column))
        shown = SplitScheme(entity if new_share else None, time if later_share else None)
        found = tuple(one for one in (SplitScheme(entity), SplitScheme(time=time)) if one.keys)
        named = [one for one in found if one.keys[0].name in (self.keys.entity, self.keys.time)]
        unshown = tuple(one for one in named if one.keys[0] not in shown.keys)

        if named and len(unshown) == len(named):
            plan = SplitPlan(shown, unshown, (shown,)) if shown.keys else SplitPlan(named[0], unshown)
        elif shown.keys:
            is_plain = max(new_share, later_share) >= _NEARLY_ALL
            plan = SplitPlan(shown, (shown,), unshown if is_plain else (*unshown, AT_RANDOM))
        elif found:
            # The fit must not forget entities that may come again, nor times that unlabelled rows have.
            is_for_later = time and not len(evidence.unlabelled)
            plan = SplitPlan(SplitScheme(time=time) if is_for_later else AT_RANDOM, found, (AT_RANDOM,))
        else:
            return SplitPlan()
        if not (grouping and grouping.is_label):
            return plan
        # The words of a text, such as a job's title, tell of new values too.
        is_wording = grouping.key.name in self.table.texts and not grouping.is_named_entity
        if (grouping.is_named_category or is_wording) and not self.keys.entity:
            return plan
        are_new = new_share >= _NEARLY_ALL or bool(self.keys.entity and not shown.keys)
        return replace(plan, entity_key=grouping.key.name, has_only_new_entities=are_new)
