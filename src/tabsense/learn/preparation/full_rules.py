"""A full scorecard's rules, evaluated on a sample of the table."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from tabsense.learn.design.features import Design
from tabsense.model.describe.text_columns import words_of
from tabsense.prior.parts import Prior
from tabsense.rules.bands import Bands, Subject
from tabsense.rules.evaluate import truth_matrix
from tabsense.rules.syntax import Compare, Condition, Missing, Ref, columns_of, walk
from tabsense.table.columns import Table

_FEWEST_ROWS, _MOST_CELLS = 2000, 1_000_000


class _Banded(NamedTuple):
    """One column's part of a ``FullRules``."""

    bands: NDArray  # positions of its ranges or levels
    own: NDArray  # positions of all the rules that read this column alone
    overlaps: NDArray  # bands by those rules: the share of a band's rows for which a rule holds
    has_levels: bool  # the bands are in no order


@dataclass(frozen=True)
class FullRules:
    """A full scorecard's rules on a sample of the table. This needs no label, so refits share it."""

    conditions: Sequence[Condition]  # all but the words
    positions: NDArray  # of those, in the design
    words: Mapping[str, NDArray]  # by column, the positions of the others
    sample: Table
    truth: NDArray  # rules by rows
    columns: Mapping[Subject, _Banded]
    is_written: NDArray  # by a strong model or a person

    @classmethod
    def of(cls, design: Design, bands: Mapping[Subject, Bands], prior: Prior, sample: Table) -> Self:
        positions: list[int] = []
        words: dict[str, list[int]] = defaultdict(list)
        for index, rule in enumerate(design.conditions):
            found = words_of(rule)
            (words[found[0].column] if found else positions).append(index)
        conditions = [design.conditions[index] for index in positions]
        sample = sample.take(slice(max(_FEWEST_ROWS, _MOST_CELLS // max(len(conditions), 1))))
        truth = truth_matrix(conditions, sample).T
        position = {condition: index for index, condition in enumerate(conditions)}
        alone = defaultdict(list)
        for index, condition in enumerate(conditions):
            alone[_subjects_of(condition)].append(index)
        columns = {}
        for name, some in bands.items():
            filled = [position[band] for band in some.conditions if not isinstance(band, Missing)]
            if filled:
                inside, own = truth[filled].astype(np.float32), np.array(alone[(name,)])
                overlaps = inside @ truth[own].T / inside.sum(axis=1, keepdims=True).clip(1)
                overlaps[np.array(filled)[:, None] == own] = 1  # also for a band that the sample lacks
                columns[name] = _Banded(np.array(filled), own, overlaps, not len(some.ranks))
        written = set() if prior.is_questioned else {rule.condition for rule in prior.rules}
        is_written = np.array([rule in written for rule in conditions], bool)
        by_column = {name: np.array(some) for name, some in words.items()}
        return cls(conditions, np.array(positions, int), by_column, sample, truth, columns, is_written)


def _subjects_of(rule: Condition) -> tuple[Subject, ...]:
    """The columns that a rule tests, or what it derives from them, as in ``month(arrival) = 7``."""
    derived = {
        node.left for node in walk(rule) if isinstance(node, Compare) and not isinstance(node.left, Ref)
    }
    others = set(columns_of(rule)).difference(*map(columns_of, derived))
    return (*derived, *sorted(others))
