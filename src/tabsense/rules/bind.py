"""Fitting what a rule says to the kinds of its columns: ``"0"`` on a number, ``> 2`` on a category."""

import math
import operator
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from tabsense.errors import RuleError, did_you_mean
from tabsense.rules.calendar import VALUES, named_value
from tabsense.rules.literals import read_date, read_number, read_truth
from tabsense.rules.syntax import (
    And,
    Comparator,
    Compare,
    Condition,
    Contains,
    DatePart,
    Expression,
    InSet,
    Missing,
    Number,
    Or,
    Part,
    Ref,
    columns_of,
    negate,
)
from tabsense.table.columns import Column
from tabsense.table.parsing.durations import read_durations, seconds_in
from tabsense.table.text.private import is_private
from tabsense.table.text.words import ANY_ENDING, split_words

_MIRRORED: dict[Comparator, Comparator] = {"<": ">", "<=": ">=", ">": "<", ">=": "<=", "==": "==", "!=": "!="}
_ORDERS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


@dataclass(frozen=True)
class Constant:
    """A value as it was written. Its meaning depends on what it is compared with."""

    text: str
    is_quoted: bool = False


Operand = Expression | Constant


class Binder:
    def __init__(self, columns: Mapping[str, Column]) -> None:
        self._columns = columns
        self._by_loose_name = {name.strip().casefold(): column for name, column in columns.items()}

    def find(self, name: str) -> Column | None:
        return self._columns.get(name) or self._by_loose_name.get(name.strip().casefold())

    def reference(self, name: str) -> Ref:
        if column := self.find(name):
            return Ref(column.name)
        raise RuleError(f"There is no column {name!r}.{did_you_mean(name, self._columns)}")

    def compare(self, left: Operand, comparator: Comparator, right: Operand) -> Condition:
        if isinstance(left, Constant) and not isinstance(right, Constant):
            left, comparator, right = right, _MIRRORED[comparator], left
        subject = self._subject(left)
        column = self._columns[subject.column] if isinstance(subject, Ref) else None
        if column and column.has_levels:
            return _compare_levels(column, comparator, right)
        if column and isinstance(right, Constant):
            right = _duration(column, right) or right
        if isinstance(subject, DatePart) and isinstance(right, Constant):
            right = _part_value(subject.part, comparator, right)
        test = Compare(self.numeric(subject), comparator, self.numeric(right))
        if not columns_of(test):
            raise RuleError("It compares no column.")
        is_date = column and column.kind == "date"
        if is_date and isinstance(right, Constant) and re.fullmatch(r"\d{1,4}", right.text):
            raise RuleError(f"Compare the date {columns_of(test)[0]!r} with a date, such as 2024-01-31.")
        return test

    def member(self, operand: Operand, values: Sequence[Constant]) -> Condition:
        if not values:
            raise RuleError("Its list is empty.")
        subject = self._subject(operand)
        if isinstance(subject, Ref) and (column := self._columns[subject.column]).has_levels:
            return InSet(column.name, tuple(dict.fromkeys(_level(column, value) for value in values)))
        return joined(Or, [self.compare(subject, "==", value) for value in values])

    def contains(self, operand: Operand, phrases: Sequence[str]) -> Condition:
        """Any of the phrases."""
        subject = self._subject(operand)
        if not isinstance(subject, Ref) or self._columns[subject.column].kind not in ("text", "category"):
            raise RuleError("Only a column of text can contain a word.")
        if not phrases:
            raise RuleError("Its list is empty.")
        return joined(Or, [Contains(subject.column, _phrase(text)) for text in phrases])

    def missing(self, operand: Operand) -> Condition:
        subject = self._subject(operand)
        if not isinstance(subject, Ref):
            raise RuleError("Only a column can be missing.")
        return Missing(subject.column)

    def date_part(self, part: Part, operand: Operand) -> DatePart:
        subject = self._subject(operand)
        if not isinstance(subject, Ref) or self._columns[subject.column].kind != "date":
            raise RuleError(f"{part}() needs a column of dates.")
        return DatePart(part, subject)

    def numeric(self, operand: Operand) -> Expression:
        if isinstance(operand, Constant):
            for value in (read_number(operand.text), read_date(operand.text), read_truth(operand.text)):
                if value is not None:
                    return Number(float(value))
            if not self.find(operand.text):
                raise RuleError(f"{operand.text!r} is not a number, a date or a column.")
            operand = self.reference(operand.text)
        if isinstance(operand, Ref) and self._columns[operand.column].has_levels:
            raise RuleError(f"{operand.column!r} holds categories, so it cannot be used as a number.")
        return operand

    def _subject(self, operand: Operand) -> Expression:
        """What is being tested is a column even in quotes, or when its name is a number."""
        return self.reference(operand.text) if isinstance(operand, Constant) else operand


def joined(kind: type[And | Or], parts: Sequence[Condition]) -> Condition:
    return parts[0] if len(parts) == 1 else kind(tuple(parts))


def _phrase(text: str) -> str:
    text = text.strip()
    if not split_words(text):
        raise RuleError(f"{text!r} holds no word. Punctuation only divides words, and cannot be looked for.")
    if ANY_ENDING in text.removesuffix(ANY_ENDING):
        raise RuleError(f"A {ANY_ENDING} can only end a phrase, where it matches any ending.")
    if is_private(text):
        raise RuleError("A model keeps no e-mail address or long number.")
    return text


def _part_value(part: Part, comparator: Comparator, value: Constant) -> Number:
    number, values = named_value(part, value.text) or read_number(value.text), VALUES[part]
    if number is None or (comparator == "==" and number not in values):
        first = " (Monday)" if part == "weekday" else ""
        raise RuleError(f"{part}() runs from {values[0]}{first} to {values[-1]}, and is never {value.text}.")
    return Number(float(number))


def _duration(column: Column, value: Constant) -> Number | None:
    """9:30 or "2h 30m" in the column's unit, if that is one of time."""
    seconds = float(read_durations([value.text], has_minutes_first=column.has_minutes_first)[0])
    length = seconds_in(column.unit)
    return Number(seconds / length) if length and not math.isnan(seconds) else None


def _compare_levels(column: Column, comparator: Comparator, value: Operand) -> Condition:
    if not isinstance(value, Constant):
        raise RuleError(f"{column.name!r} holds categories, so it can only be compared with its levels.")
    if comparator not in _ORDERS:
        test = InSet(column.name, (_level(column, value),))
        return test if comparator == "==" else negate(test)
    bound, numbered = read_number(value.text), _numbered_levels(column)
    if bound is None or not numbered:
        raise RuleError(f"The levels of {column.name!r} have no order. List them with 'is in [...]'.")
    levels = tuple(level for level, number in numbered.items() if _ORDERS[comparator](number, bound))
    if not levels:
        raise RuleError(f"No level of {column.name!r} is {comparator} {value.text}.")
    return InSet(column.name, levels)


def _level(column: Column, value: Constant) -> str:
    """The column's own spelling of a level, or the text as written for a level that it has not seen."""
    if codes := column.codes_of([value.text]):
        return column.levels[codes[0]]
    if column.kind == "boolean":
        truth = read_truth(value.text)
        if truth is None:
            raise RuleError(f"{column.name!r} is true or false, never {value.text!r}.")
        return column.levels[truth]
    if not value.text.strip():
        raise RuleError("Write 'is missing' to test for a blank.")
    number = None if value.is_quoted else read_number(value.text)
    return next((level for level, same in _numbered_levels(column).items() if same == number), value.text)


def _numbered_levels(column: Column) -> dict[str, float]:
    if column.kind == "boolean":
        return {level: code for code, level in enumerate(column.levels)}
    numbers = {level: read_number(level.removesuffix("+")) for level in column.levels}
    return {level: number for level, number in numbers.items() if number is not None}
