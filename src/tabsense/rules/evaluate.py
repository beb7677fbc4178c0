"""Which rows a rule holds for."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from functools import reduce

import numpy as np
from numpy.typing import NDArray

from tabsense.rules.precision import as_written, exact_tests
from tabsense.rules.syntax import (
    Abs,
    And,
    Arithmetic,
    Compare,
    Condition,
    Expression,
    InSet,
    Missing,
    Number,
    Or,
    Ref,
)
from tabsense.table.columns import BLANK, UNSEEN, Column, Table


def _divide(left: NDArray, right: NDArray) -> NDArray:
    return left / np.where(right == 0, np.nan, right)


_OPERATIONS: dict[str, Callable[[NDArray, NDArray], NDArray]] = {
    "+": np.add,
    "-": np.subtract,
    "*": np.multiply,
    "/": _divide,
    "%": lambda left, right: left - right * np.floor(_divide(left, right)),
    "<": np.less,
    "<=": np.less_equal,
    ">": np.greater,
    ">=": np.greater_equal,
    "==": np.equal,
    "!=": lambda left, right: (left < right) | (left > right),  # `!=` itself would hold on NaN
}


def holds(condition: Condition, table: Table) -> NDArray[np.bool_]:
    """One truth value for each row."""
    match condition:
        case Compare(Ref(name), comparator, Number(constant)):
            tests = exact_tests(comparator, constant, table.columns[name])
            truths = (_OPERATIONS[sign](table.values[name], np.asarray(end)) for sign, end in tests)
            return reduce(np.logical_or if comparator == "!=" else np.logical_and, truths)
        case Compare(left, comparator, right):
            with np.errstate(all="ignore"):
                truth = _OPERATIONS[comparator](_value(left, table), _value(right, table))
            return truth if truth.ndim else np.full(table.n_rows, truth)
        case InSet(name, levels, negated):
            column = table.columns[name]
            codes = column.codes_of(levels)
            if len(codes) == 1 and not negated:
                return table.values[name] == codes[0]
            # The two spare places at the end are where the negative codes, blank and unseen, index.
            by_code = np.full(len(column.levels) + 2, negated)
            by_code[codes] = not negated
            by_code[BLANK] = False
            return by_code[table.values[name]]
        case Missing(name, negated):
            return table.is_blank(name) != negated
        case And(parts):
            return reduce(np.logical_and, (holds(part, table) for part in parts))
        case Or(parts):
            return reduce(np.logical_or, (holds(part, table) for part in parts))


def truth_matrix(conditions: Sequence[Condition], table: Table) -> NDArray[np.bool_]:
    """Rows by conditions."""
    matrix = np.empty((len(conditions), table.n_rows), dtype=bool)
    for row, condition in zip(matrix, conditions, strict=True):
        row[:] = holds(condition, table)
    return matrix.T


class RuleIndex:
    """Finds the rules that hold for each row. Rules on levels are looked up, so their number is no cost."""

    def __init__(self, conditions: Sequence[Condition], columns: Mapping[str, Column]) -> None:
        pairs: dict[str, list[tuple[int, int]]] = defaultdict(list)
        self._others: dict[int, Condition] = {}
        for position, rule in enumerate(conditions):
            if isinstance(rule, InSet) and not rule.negated:
                pairs[rule.column] += [
                    (code, position) for code in columns[rule.column].codes_of(rule.levels)
                ]
            else:
                self._others[position] = rule
        # For each column: its rules in order of level, and where each level's begin.
        self._by_level = {}
        for name, some in pairs.items():
            codes, rules = np.array(sorted(some), np.intp).reshape(-1, 2).T
            self._by_level[name] = rules, np.searchsorted(codes, range(UNSEEN, len(columns[name].levels) + 1))

    @property
    def width(self) -> int:
        """The most rules that are evaluated or found for one row."""
        return len(self._others) + sum(int(np.diff(starts).max()) for _, starts in self._by_level.values())

    def matches(self, table: Table) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        """The row and the rule's position, for each rule that holds for a row."""
        others, rows = truth_matrix(list(self._others.values()), table).T.nonzero()
        found = [(rows, np.array(list(self._others), np.intp)[others])]
        for name, (rules, starts) in self._by_level.items():
            slots = table.values[name] - UNSEEN
            first, counts = starts[slots], starts[slots + 1] - starts[slots]
            rows = np.arange(table.n_rows).repeat(counts)
            found.append((rows, rules[np.arange(len(rows)) + (first + counts - counts.cumsum())[rows]]))
        every_row, every_rule = map(np.concatenate, zip(*found, strict=True))
        return every_row, every_rule


def _value(expression: Expression, table: Table) -> NDArray:
    match expression:
        case Ref(name):
            values = table.values[name]
            return as_written(values) if table.columns[name].kind == "number" else values
        case Number(value):
            return np.asarray(value, dtype=float)
        case Abs(operand):
            return np.abs(_value(operand, table))
        case Arithmetic(left, operator, right):
            return _OPERATIONS[operator](_value(left, table), _value(right, table))
