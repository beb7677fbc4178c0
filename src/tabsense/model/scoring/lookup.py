"""Collapse a scorecard's rules into one look-up for each column.

The cuts that the rules make divide a column into slots, inside which every rule is constant. Evaluating the
rules once on a value from each slot gives the tables. A rule that joins tests on several columns with "and"
gets a bit, which each column's slot may clear. Any other rule is evaluated first and looked up as a column
of its own.
"""

import math
import sys
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tabsense.rules.evaluate import holds
from tabsense.rules.precision import exact_tests
from tabsense.rules.syntax import (
    And,
    Compare,
    Condition,
    InSet,
    Number,
    columns_of,
    compares_with_constants,
    walk,
)
from tabsense.table.columns import UNSEEN, Column, Table

_STRIDE = 4  # the compiled loops take cuts and outputs this many at a time, so both are padded


class Lookup(NamedTuple):
    """A number's slots are blank, then its ranges; a category's are unseen, blank, then its levels.

    After the columns, every eight joint rules have 256 slots, one for each setting of their bits.
    """

    has_levels: NDArray
    cut_starts: NDArray
    cuts: NDArray
    slot_starts: NDArray
    slot_points: NDArray  # slots by outputs
    slot_bits: NDArray  # 64-bit words by slots


def collapse(
    conditions: Sequence[Condition], points: NDArray, columns: Mapping[str, Column]
) -> tuple[Lookup, list[Condition]]:
    """The tables for ``points`` (rules by outputs), and the rules whose truth must follow ``columns``."""
    alone: dict[str, list[tuple[Condition, int]]] = defaultdict(list)
    joint: dict[str, list[tuple[Condition, int]]] = defaultdict(list)
    joint_rules: list[int] = []
    other_rules: list[int] = []
    for index, condition in enumerate(conditions):
        if _is_simple(condition):
            alone[columns_of(condition)[0]].append((condition, index))
        elif isinstance(condition, And) and all(map(_is_simple, condition.parts)):
            for part in condition.parts:
                joint[columns_of(part)[0]].append((part, len(joint_rules)))
            joint_rules.append(index)
        else:
            other_rules.append(index)

    n_outputs, n_bytes = points.shape[1], -(-len(joint_rules) // 8)
    n_bits = 64 * -(-n_bytes // 8)
    cuts, slot_points, slot_bits = [], [np.empty((0, n_outputs))], [np.empty((0, n_bits), bool)]
    for name, column in columns.items():
        cuts.append(_cuts([condition for condition, _ in alone[name] + joint[name]], column))
        levels = np.arange(UNSEEN, len(column.levels))
        values = levels if column.has_levels else np.r_[np.nan, -np.inf, cuts[-1]]
        slots = Table(columns, {name: values}, len(values))
        slot_points.append(np.zeros((len(values), n_outputs)))
        slot_bits.append(np.ones((len(values), n_bits), bool))
        for condition, index in alone[name]:
            slot_points[-1][_slots_of(condition, slots)] += points[index]
        for part, bit in joint[name]:
            slot_bits[-1][:, bit] &= holds(part, slots)
    for index in other_rules:  # a category whose levels are false and true
        cuts.append(np.empty(0))
        slot_points.append(np.outer([0, 0, 0, 1], points[index]))
        slot_bits.append(np.ones((4, n_bits), bool))

    by_bit = np.zeros((n_bytes * 8, n_outputs))
    by_bit[: len(joint_rules)] = points[joint_rules]
    is_set = np.arange(256) >> np.arange(8)[:, None] & 1
    slot_points += [is_set.T @ eight for eight in by_bit.reshape(n_bytes, 8, n_outputs)]
    words = np.packbits(np.vstack(slot_bits), axis=1, bitorder="little").view("<u8")
    cuts = [np.pad(some, (0, -len(some) % _STRIDE), constant_values=np.nan) for some in cuts]
    lookup = Lookup(
        has_levels=np.array([c.has_levels for c in columns.values()] + [True] * len(other_rules), bool),
        cut_starts=np.cumsum([0, *map(len, cuts)]),
        cuts=np.concatenate([np.empty(0), *cuts]),
        slot_starts=np.cumsum(list(map(len, slot_points)))[:-1],
        slot_points=np.pad(np.vstack(slot_points), ((0, 0), (0, -n_outputs % _STRIDE))),
        slot_bits=np.ascontiguousarray(words.T),
    )
    return lookup, [conditions[index] for index in other_rules]


def _slots_of(condition: Condition, slots: Table) -> NDArray:
    """An index of the slots in which a rule holds. A rule on a few levels does not visit the others."""
    if isinstance(condition, InSet) and not condition.negated:
        return np.array(slots.columns[condition.column].codes_of(condition.levels), np.intp) - UNSEEN
    return holds(condition, slots)


def _is_simple(condition: Condition) -> bool:
    return compares_with_constants(condition) and len(columns_of(condition)) == 1


def _just_above(value: float) -> float:
    above = math.nextafter(value, math.inf)
    # torch and other libraries can tell the CPU to read the tiniest numbers as zero.
    return above if above > value else sys.float_info.min


def _cuts(conditions: Sequence[Condition], column: Column) -> NDArray:
    """The lowest value of every slot but the first."""
    cuts = set()
    for node in (node for condition in conditions for node in walk(condition)):
        if isinstance(node, Compare) and isinstance(node.right, Number):
            for comparator, constant in exact_tests(node.comparator, node.right.value, column):
                if comparator not in (">", "<="):
                    cuts.add(constant)
                if comparator not in (">=", "<"):
                    cuts.add(_just_above(constant))
    return np.array(sorted(cuts), dtype=float)
