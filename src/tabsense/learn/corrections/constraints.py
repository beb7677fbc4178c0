"""Which rules a corrected model may still learn, and with which sign.

A pinned or forbidden rule singles out some values of its columns. Nothing that is learned may tell those
values from the nearest others, so crossing the rule changes a row's score by exactly its pinned points.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from fnmatch import fnmatchcase
from itertools import product

import numpy as np
from numpy.typing import NDArray

from tabsense.model.record.corrections import Corrections
from tabsense.rules.evaluate import holds
from tabsense.rules.precision import equal_range
from tabsense.rules.syntax import (
    And,
    Compare,
    Condition,
    Contains,
    InSet,
    Missing,
    Number,
    Or,
    Ref,
    columns_of,
    compares_with_constants,
    reads_words,
    walk,
)
from tabsense.table.columns import UNSEEN, Column, Table
from tabsense.table.text.words import split_words

_SLOPES = {">": 1, ">=": 1, "<": -1, "<=": -1}


def required_sign(
    rule: Condition, directions: Mapping[str, int], columns: Mapping[str, Column]
) -> int | None:
    """The sign that a rule's points need to keep the directions: 0 for any, and None if no sign will do."""
    signs = {
        directions[name] * _slope(test, columns[name])
        for test in _tests(rule)
        for name in columns_of(test)
        if name in directions and not isinstance(test, Missing)
    }
    return None if 0 in signs or len(signs) > 1 else sum(signs)


def hidden_from_trees(corrections: Corrections, columns: Mapping[str, Column]) -> set[str]:
    """The columns that are left to the scorecard. LightGBM can give a direction only to a number."""
    return corrections.fixed_columns | {name for name in corrections.directions if columns[name].has_levels}


def _slope(test: Condition, column: Column) -> int:
    """1 if the test holds from some value up, -1 if it holds up to some value, and otherwise 0."""
    match test:
        case Compare(Ref(), comparator, Number()):
            return _SLOPES.get(comparator, 0)
        case InSet(_, levels, negated):
            codes = column.codes_of(levels)
            return (1 if (1 in codes) != negated else -1) if len(codes) == 1 else 0
    return 0


def _tests(rule: Condition) -> Iterator[Condition]:
    if isinstance(rule, And | Or):
        for part in rule.parts:
            yield from _tests(part)
    else:
        yield rule


def _parts(rule: Condition) -> Iterator[Condition]:
    """The largest parts that read one column each, and any test that reads several."""
    if isinstance(rule, And | Or) and len(columns_of(rule)) > 1:
        for part in rule.parts:
            yield from _parts(part)
    else:
        yield rule


def _is_plain(part: Condition) -> bool:
    return compares_with_constants(part) and not reads_words(part)


def _words(rule: Condition) -> list[str]:
    """A last word that matches any ending keeps its star."""
    words = []
    for test in (node for node in walk(rule) if isinstance(node, Contains)):
        *first, last = split_words(test.phrase) or [""]
        words += [*first, last + "*" * test.phrase.endswith("*")]
    return words


def _share_a_word(one: Condition, other: Condition) -> bool:
    pairs = product(_words(one), _words(other))
    return any(fnmatchcase(first, second) or fnmatchcase(second, first) for first, second in pairs)


class Constraints:
    """``sample`` holds training rows, which tell each column's typical value."""

    def __init__(self, corrections: Corrections, sample: Table) -> None:
        self.corrections, self._sample = corrections, sample
        self.fixed_columns = corrections.fixed_columns
        self._fixed: dict[str, list[Condition]] = defaultdict(list)
        for part in (part for rule in corrections.fixed_rules for part in _parts(rule)):
            for name in columns_of(part):
                self._fixed[name].append(part)

    def sign_of(self, rule: Condition) -> int | None:
        """As ``required_sign``; also None if the rule would bring a fixed rule's effect back."""
        if not self.corrections:
            return 0
        if not all(self._ignores_fixed(part, name) for part in _parts(rule) for name in columns_of(part)):
            return None
        return required_sign(rule, self.corrections.directions, self._sample.columns)

    def singled_out(self, name: str, table: Table) -> NDArray:
        """Whether each row's value in that column is one that a fixed rule singles out."""
        rows = np.zeros(table.n_rows, bool)
        for part in self._fixed.get(name, ()):
            rows |= holds(part, table) if _is_plain(part) else True
        return rows

    def reference_level(self, name: str) -> int:
        """The code of the commonest level that no fixed rule singles out; UNSEEN if there is none."""
        codes = self._sample.values[name][~self.singled_out(name, self._sample)]
        codes = codes[codes >= 0]
        return int(np.bincount(codes).argmax()) if len(codes) else UNSEEN

    def tied_levels(self, name: str) -> NDArray:
        """The codes that must all get the same learned points."""
        codes = np.arange(UNSEEN, len(self._sample.columns[name].levels))
        return np.r_[codes[self.singled_out(name, self._probe(name, codes))], self.reference_level(name)]

    def free_levels(self, rule: InSet) -> InSet:
        """The rule without any tied level."""
        if rule.column not in self._fixed:
            return rule
        levels = self._sample.columns[rule.column].levels
        tied = {levels[code] for code in self.tied_levels(rule.column) if code >= 0}
        return InSet(rule.column, tuple(level for level in rule.levels if level not in tied))

    def _ignores_fixed(self, part: Condition, name: str) -> bool:
        """Whether ``part`` treats the values that fixed rules single out like their neighbours."""
        if name not in self._fixed:
            return True
        if reads_words(part):
            return not any(_share_a_word(part, fixed) for fixed in self._fixed[name])
        if not all(map(_is_plain, (part, *self._fixed[name]))):
            return False
        if self._sample.columns[name].has_levels:
            ties = [self.tied_levels(name)]
        else:
            ties = [self._tied_numbers(name, fixed, part) for fixed in self._fixed[name]]
        return all(len(np.unique(holds(part, self._probe(name, tied)))) <= 1 for tied in ties)

    def _tied_numbers(self, name: str, fixed: Condition, other: Condition) -> NDArray:
        """Values for which ``fixed`` holds, with their neighbours. A blank's neighbour is the median."""
        nodes = (node for rule in (fixed, other) for node in walk(rule))
        ends = np.array(
            [end for n in nodes if isinstance(n, Number) for end in equal_range(n.value)] or [0.0]
        )
        gaps = np.maximum(np.abs(ends) * 1e-15, 1e-300)
        values = np.unique([ends - gaps, ends, ends + gaps])
        inside = holds(fixed, self._probe(name, values))
        tied = values[np.convolve(inside, np.ones(3), "same") > 0]
        if inside.all() or holds(fixed, self._probe(name, np.array([np.nan])))[0]:
            filled = self._sample.values[name][~self._sample.is_blank(name)]
            tied = np.r_[tied, np.nan, np.quantile(filled, [0.5], method="lower") if len(filled) else []]
        return tied

    def _probe(self, name: str, values: NDArray) -> Table:
        return Table(self._sample.columns, {name: values}, len(values))
