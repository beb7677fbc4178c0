"""Rules as text that an analyst can read and ``parse_rule`` can read back."""

from collections.abc import Mapping

from tabsense.rules.calendar import NAMES, VALUES
from tabsense.rules.literals import date_text, name_text, number_text, quote
from tabsense.rules.syntax import (
    Abs,
    And,
    Arithmetic,
    Compare,
    Condition,
    Contains,
    DatePart,
    Expression,
    InSet,
    Missing,
    Number,
    Or,
    Ref,
)
from tabsense.table.columns import Column

_BINDING = {"+": 1, "-": 1, "*": 2, "/": 2, "%": 2}


def to_text(condition: Condition, columns: Mapping[str, Column]) -> str:
    """One line, such as ``30 <= age < 45 and plan is in ["Gold", "Silver"]``."""
    match condition:
        case Compare(left, comparator, right):
            symbol = "=" if comparator == "==" else comparator
            return f"{_side(left, right, columns)} {symbol} {_side(right, left, columns)}"
        case InSet(name, levels, negated):
            return f"{name_text(name)} {_verb(negated)} {_levels(levels, columns[name])}"
        case Contains(name, phrase, negated):
            return f"{name_text(name)} {'does not contain' if negated else 'contains'} {quote(phrase)}"
        case Missing(name, negated):
            return f"{name_text(name)} {_verb(negated)} missing"
        case And(parts):
            return _range(condition, columns) or " and ".join(_part(part, columns) for part in parts)
        case Or(parts):
            return _list(condition, columns) or " or ".join(_part(part, columns) for part in parts)


def _verb(negated: bool) -> str:
    return "is not" if negated else "is"


def _levels(levels: tuple[str, ...], column: Column) -> str:
    written = levels if column.kind == "boolean" else [quote(level) for level in levels]
    return written[0] if len(written) == 1 else f"in [{', '.join(written)}]"


def _part(part: Condition, columns: Mapping[str, Column]) -> str:
    if isinstance(part, And | Or):
        return _range(part, columns) or _list(part, columns) or f"({to_text(part, columns)})"
    return to_text(part, columns)


def _range(condition: Condition, columns: Mapping[str, Column]) -> str | None:
    match condition:
        case And(
            (
                Compare(subject, (">" | ">=") as above, Number() as low),
                Compare(same, ("<" | "<=") as below, Number() as high),
            )
        ) if subject == same:
            start, end = (_side(bound, subject, columns) for bound in (low, high))
            return f"{start} {above.replace('>', '<')} {_expression(subject)} {below} {end}"
    return None


def _list(condition: And | Or, columns: Mapping[str, Column]) -> str | None:
    """Such as ``month(arrival) is in [7, 8]``."""
    tests = [part for part in condition.parts if isinstance(part, Compare) and part.comparator == "=="]
    if isinstance(condition, And) or len(tests) < len(condition.parts):
        return None
    subject = tests[0].left
    if not isinstance(subject, DatePart):
        return None
    if any(test.left != subject or not isinstance(test.right, Number) for test in tests):
        return None
    return (
        f"{_expression(subject)} is in [{', '.join(_side(test.right, subject, columns) for test in tests)}]"
    )


def _side(side: Expression, other: Expression, columns: Mapping[str, Column]) -> str:
    if isinstance(side, Number) and isinstance(other, Ref) and columns[other.column].kind == "date":
        return date_text(side.value)
    match side, other:
        case Number(value), DatePart("weekday") if value in VALUES["weekday"]:
            return quote(NAMES["weekday"][int(value) - 1])  # countries number the days differently
    return _expression(side)


def _expression(expression: Expression, binding: int = 0) -> str:
    """``binding`` is the weakest operator that needs no brackets at this place."""
    match expression:
        case Ref(name):
            return name_text(name)
        case Number(value):
            return number_text(value)
        case Abs(operand):
            return f"abs({_expression(operand)})"
        case DatePart(part, operand):
            return f"{part}({_expression(operand)})"
        case Arithmetic(left, operator, right):
            own = _BINDING[operator]
            text = f"{_expression(left, own)} {operator} {_expression(right, own + 1)}"
            return text if own >= binding else f"({text})"
