"""The column that says whose row it is: a patient's, a household's or a firm's."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from tabsense.learn.structure.intraclass import Intraclass, LabelEvidence, intraclass
from tabsense.learn.structure.keys import Key
from tabsense.learn.structure.order import says_time
from tabsense.table.names import is_record_noun, mentions, says_key, says_measure, says_personal

# Names settle close cases: by its values alone, a predictive postcode looks like a household's key.
_ENTITY_WORDS = "household|family|firm|company|hospital|clinic|school|machine|speaker|animal|individual"
_CATEGORY_WORDS = (
    r"city|town|region|state|province|county|country|district|neighbou?rhood|zip\w*|post\w*|category|type"
    "|kind|class|segment|sector|industry|occupation|job|title|position|department|brand|make|model|product"
    "|species|breed|variety|genre|language|colou?r|channel|plan"
)
_CODE = re.compile(r"\S*\d\S*")
_FEWEST_VALUES = 4
_SOME_VALUES = 8
_MANY_VALUES = 20
_EVEN, _UNEVEN = 2, 5  # entities have similar numbers of rows, while a few levels of a category have most
_LEAST_REPEATED = 0.3  # of the rows
_SLIGHTLY, _MUCH, _MOSTLY = 0.05, 0.2, 0.5  # correlations between two labels of one entity
_BEYOND_CHANCE = 14  # the negative logarithm of one in a million


@dataclass(frozen=True, eq=False)
class Grouping:
    """A column whose values repeat."""

    key: Key
    distinct: NDArray
    sizes: NDArray
    others: Collection[Key]

    @cached_property
    def is_named_entity(self) -> bool:
        name = self.key.name
        is_noun = is_record_noun(name) or says_personal(name) or mentions(name, _ENTITY_WORDS)
        return self.is_label and not self.is_named_category and (says_key(name) or is_noun)

    @cached_property
    def is_named_category(self) -> bool:
        return mentions(self.key.name, _CATEGORY_WORDS)

    @cached_property
    def is_label(self) -> bool:
        """Whether its values name things. Otherwise it measures them, and may hold for new ones too."""
        return self.key.kind == "text" or (self.key.is_whole and not says_measure(self.key.name))

    @cached_property
    def is_coded(self) -> bool:
        """Whether its values are like 17 or P017. Those of a category are more often words."""
        return sum(not _CODE.fullmatch(level) for level in self.key.levels) <= 0.05 * len(self.key.levels)

    @cached_property
    def unevenness(self) -> float:
        """The size of a typical row's group, over the mean size of a group; 1 if all are equal."""
        return float(len(self.sizes) * (self.sizes @ self.sizes) / self.sizes.sum() ** 2)

    @property
    def has_entity_sizes(self) -> bool:
        return len(self.sizes) >= _SOME_VALUES and self.unevenness <= _UNEVEN

    @cached_property
    def n_traits(self) -> int:
        """How many other columns are constant within a value, yet differ from one value to the next."""
        values = self.key.values
        order = np.argsort(values)[: self.sizes.sum()]  # blanks sort last
        starts = np.cumsum(self.sizes) - self.sizes
        is_repeated = self.sizes > 1

        def is_trait(other: Key) -> bool:
            cells = other.at(order)
            low, high = np.fmin.reduceat(cells, starts), np.fmax.reduceat(cells, starts)
            if np.mean((low == high)[is_repeated]) < 0.95:
                return False
            low = low[~np.isnan(low)]
            is_smooth = self.key.kind != "text" and np.mean(np.diff(low) ** 2) < low.var()
            varies = np.unique(low, return_counts=True)[1].max() < 0.8 * len(low)
            return varies and not is_smooth

        return sum(is_trait(other) for other in self.others if other is not self.key)

    def new_share(self, evidence: LabelEvidence) -> float:
        """The share of unlabelled rows whose value no labelled row has; zero if that may be chance."""
        if not len(evidence.unlabelled):
            return 0.0
        values = self.key.at(evidence.labelled)
        counts = np.bincount(
            np.searchsorted(self.distinct, values[~np.isnan(values)]), minlength=len(self.distinct)
        )
        n_labelled, n_seen, n_filled = counts.sum(), np.count_nonzero(counts), self.sizes.sum()
        n_new = self.sizes[counts == 0].sum()
        if n_seen < 2 or not n_new:
            return 0.0
        share = n_new / (n_filled - n_labelled)
        by_chance = self.sizes @ (1 - n_labelled / n_filled) ** self.sizes / (n_filled - n_labelled)
        surprise = -(n_labelled - n_seen) * np.log1p(-n_new / n_filled)
        return (
            float(share) if surprise > _BEYOND_CHANCE and share - by_chance > 0.3 * (1 - by_chance) else 0.0
        )

    def is_entity(self, alike: Intraclass, has_new_values: bool) -> bool:
        """Rows are worth holding out together only if their labels are alike, or if new values will come."""
        is_text = self.key.kind == "text"
        if has_new_values and (is_text or self.is_named_entity):
            return True
        if alike.correlation < _SLIGHTLY:
            return False
        if self.is_named_entity:
            return True
        is_arbitrary = is_text or not alike.is_smooth
        if has_new_values:
            return is_arbitrary or self.n_traits > 0
        if self.is_named_category or not self.has_entity_sizes:
            return False
        if len(self.sizes) < _MANY_VALUES or self.unevenness > _EVEN:
            return (is_text and self.is_coded and alike.correlation >= _MOSTLY) or self.n_traits >= 2
        if self.is_label and is_arbitrary and alike.correlation >= (_MUCH if self.is_coded else _MOSTLY):
            return True
        return self.n_traits >= (1 if alike.correlation >= _MUCH else 2)


def grouping_of(key: Key, others: Collection[Key]) -> Grouping:
    return Grouping(key, *key.tally(), others)


def possible_entities(keys: Collection[Key]) -> list[Grouping]:
    def is_possible(one: Grouping) -> bool:
        if (
            len(one.sizes) < _FEWEST_VALUES
            or one.sizes[one.sizes > 1].sum() < _LEAST_REPEATED * one.sizes.sum()
        ):
            return False
        if one.key.kind == "text" or one.is_named_entity:
            return True
        return one.has_entity_sizes or (one.is_label and len(one.sizes) >= _SOME_VALUES)

    groupings = (grouping_of(key, keys) for key in keys if key.kind != "date" and not says_time(key))
    return list(filter(is_possible, groupings))


def find_entity(groupings: list[Grouping], evidence: LabelEvidence) -> Grouping | None:
    """Of a patient's key, age and hospital, the key has the most new values and the most alike labels."""
    ranks = {}
    for one in groupings:
        new_share = one.new_share(evidence)
        if new_share or one.is_named_entity or one.has_entity_sizes:
            alike = intraclass(one.key.at(evidence.distinct), evidence.outcomes)
            if one.is_entity(alike, new_share > 0):
                form = (one.is_named_entity, one.key.kind == "text", one.is_label, len(one.sizes))
                ranks[one] = (round(new_share, 1), round(alike.correlation, 1), *form)
    return max(ranks, key=ranks.__getitem__, default=None)
