"""The grammar for constrained decoding, so that each line that a small model writes is a valid rule."""

import re
from collections.abc import Sequence

from tabsense.rules.headings import heading_text
from tabsense.rules.literals import name_text, quote
from tabsense.table.columns import Column

_ORDER = "[<>]=?"
_NUMBER = r"-?[0-9]{1,9}(?:\.[0-9]{1,4})?"
_DATE = "[12][0-9]{3}-(?:0[1-9]|1[0-2])-(?:0[1-9]|1[0-9]|2[0-8])"
_SENTENCE = r"\w[\w ,;'()/-]{0,120}\.?"


def reply_patterns(
    columns: Sequence[Column], classes: Sequence[str], n_rules: int, *, with_reasoning: bool
) -> tuple[str, ...]:
    """A regular expression for each line: a sentence on each column, then each class's heading and rules."""
    test = _either(_tests(columns))
    rule = f"- {test}(?: and {test})?"
    reasoning = [f"- {_name(column)}: {_SENTENCE}" for column in columns] if with_reasoning else []
    lists = [line for label in classes for line in [re.escape(heading_text(label)), *[rule] * n_rules]]
    return (*reasoning, *lists)


def _tests(columns: Sequence[Column]) -> list[str]:
    tests = []
    if numbers := [_name(column) for column in columns if column.kind == "number"]:
        name = _either(numbers)
        tests.append(f"{name}(?: [-+*/] {name})? {_ORDER} {_NUMBER}")
    for column in columns:
        if column.kind == "date":
            tests.append(f"{_name(column)} {_ORDER} {_DATE}")
        elif column.kind == "boolean":
            tests.append(f"{_name(column)} is (?:true|false)")
        elif column.has_levels and column.levels:
            level = _either([re.escape(quote(level)) for level in column.levels])
            n_more = (len(column.levels) - 1) // 2  # left to itself, a small model lists every level
            tests.append(rf"{_name(column)} is in \[{level}(?:, {level}){{0,{n_more}}}\]")
        elif column.has_levels:
            tests.append(f"{_name(column)} is missing")
    return tests


def _name(column: Column) -> str:
    return re.escape(name_text(column.name))


def _either(patterns: Sequence[str]) -> str:
    return f"(?:{'|'.join(patterns)})"
