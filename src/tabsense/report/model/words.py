"""Rules and figures as a manager would say them."""

import math
from collections.abc import Mapping

import numpy as np

from tabsense.rules.literals import date_text, number_text
from tabsense.rules.syntax import And, Compare, Condition, InSet, Missing, Number, Or, Ref, columns_of
from tabsense.rules.text import to_text
from tabsense.table.columns import Column

_FOR_NUMBERS = {
    "<": "under {}",
    "<=": "{} or less",
    ">": "over {}",
    ">=": "{} or more",
    "==": "{}",
    "!=": "not {}",
}
_FOR_DATES = _FOR_NUMBERS | {"<": "before {}", "<=": "{} or earlier", ">": "after {}", ">=": "{} or later"}


def rule_words(condition: Condition, columns: Mapping[str, Column]) -> str:
    """Such as ``age is 30 to under 45 and plan is Gold or Silver``."""
    if (values := value_words(condition, columns)) is not None:
        return f"{columns_of(condition)[0]} is {values}"
    if not isinstance(condition, And | Or):
        return to_text(condition, columns)
    parts = [
        f"({rule_words(part, columns)})"
        if isinstance(part, And | Or) and value_words(part, columns) is None
        else rule_words(part, columns)
        for part in condition.parts
    ]
    return (", and " if isinstance(condition, And) else ", or ").join(parts)


def value_words(condition: Condition, columns: Mapping[str, Column]) -> str | None:
    """The values of its one column for which a rule holds; None for a rule that is not so simple."""
    match condition:
        case Missing(_, negated):
            return "filled in" if negated else "blank"
        case InSet(_, levels, negated):
            return f"{'not ' if negated else ''}{' or '.join(levels)}"
        case Compare(Ref(name), comparator, Number(value)):
            phrases = _FOR_DATES if columns[name].kind == "date" else _FOR_NUMBERS
            return phrases[comparator].format(_constant(value, columns[name]))
        case And(
            (Compare(Ref(name), ">=", Number(low)), Compare(Ref(same), "<" | "<=", Number()) as top)
        ) if name == same:
            end = (value_words(top, columns) or "").removesuffix(" or less").removesuffix(" or earlier")
            return f"{_constant(low, columns[name])} to {end}"
    return None


def amount_text(value: float) -> str:
    """Three significant digits, and every digit before the point."""
    if abs(value) >= 1e15 or 0 < abs(value) < 1e-4:
        return f"{value:.3g}"
    return f"{value:,.0f}" if abs(value) >= 100 else np.format_float_positional(value, 3, True, False, "-")


def points_beside(points: float, largest: float) -> str:
    """Signed, with as many decimals as the largest figure of its kind needs."""
    return f"{points:+z,.{max(0, math.ceil(1.5 - math.log10(largest)))}f}"


def share_text(share: float) -> str:
    """A share that is not quite none or all never rounds to either."""
    if 0 < share < 0.01 or 0.99 < share < 1:
        return f"{min(max(share, 0.001), 0.999):.1%}"
    return f"{share:.0%}"


def _constant(value: float, column: Column) -> str:
    if column.kind == "date":
        return date_text(value)
    return f"{value:,}".removesuffix(".0") if abs(value) >= 10_000 else number_text(value)  # 2024 is a year
