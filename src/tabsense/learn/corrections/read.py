"""The user's corrections, checked against the table."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tabsense.errors import RuleError, SettingError, did_you_mean
from tabsense.learn.corrections.constraints import required_sign
from tabsense.learn.preparation.prepare import PreparedTable
from tabsense.model.classes import find_class
from tabsense.model.record.corrections import Corrections, Pin
from tabsense.rules.syntax import Condition, InSet, walk
from tabsense.rules.text import to_text
from tabsense.table.columns import Label, Table

_MOST_POINTS = 1e15


@dataclass(frozen=True)
class Requested:
    """The estimator's parameters, as they were given."""

    monotonic_cst: Any = None
    pinned: Any = None
    forbidden: Any = None


def read_corrections(
    requested: Requested, prepared: PreparedTable, classes: tuple[Label, ...]
) -> Corrections:
    """Those of the parameters, and those that are marked in a file of rules. ``classes`` may be empty."""
    table, prior = prepared.table, prepared.prior
    pins: dict[Condition, NDArray] = {}
    for rule in prior.pinned:
        points = np.eye(max(len(classes), 2))[rule.class_index] * rule.strength
        pins[rule.condition] = pins.get(rule.condition, 0) + (points if classes else np.diff(points))
    if not isinstance(requested.pinned, Mapping | None):
        raise SettingError('`pinned=` must map rules to their points, such as {"tenure < 6": 1.5}.')
    for text, given in (requested.pinned or {}).items():
        pins[_rule(text, "pinned", table)] = _points(given, classes, f"The points of {text!r}")
    forbidden = [*prior.forbidden, *(_rule(text, "forbidden", table) for text in _texts(requested.forbidden))]
    corrections = Corrections(
        dict(_directions(requested.monotonic_cst, prepared, classes)),
        tuple(Pin(rule, tuple(_as_stored(points).tolist())) for rule, points in pins.items()),
        tuple(dict.fromkeys(forbidden)),
    )
    _check_agreement(corrections, table)
    return corrections


def _as_stored(points: NDArray) -> NDArray:
    return points - points[0] if len(points) == 2 else points


def _texts(forbidden: Any) -> Iterable[Any]:
    if isinstance(forbidden, Mapping) or not isinstance(forbidden, Iterable | None):
        raise SettingError('`forbidden=` must be a list of rules, such as ["age >= 60"].')
    return [forbidden] if isinstance(forbidden, str) else () if forbidden is None else forbidden


def _rule(text: Any, parameter: str, table: Table) -> Condition:
    from tabsense.rules.parse import parse_rule  # most fits need no parser

    try:
        rule = parse_rule(str(text), table.columns)
    except RuleError as error:
        raise SettingError(f"`{parameter}=` has {text!r}, which is no rule for this table. {error}") from None
    for test in (node for node in walk(rule) if isinstance(node, InSet)):
        column = table.columns[test.column]
        for level in (level for level in test.levels if not column.codes_of([level])):
            hint = did_you_mean(level, column.levels)
            raise SettingError(f"`{parameter}=` names {level!r}, which no row has in {column.name!r}.{hint}")
    return rule


def _points(given: Any, classes: tuple[Label, ...], subject: str) -> NDArray:
    """A number is for the amount or the second of two classes. A mapping names the classes."""
    if not isinstance(given, Mapping) and len(classes) > 2:
        raise SettingError(f"{subject} need a class, as there are more than two, such as {classes[0]!r}.")
    points = np.zeros(max(len(classes), 1))
    pairs = [(-1, given)]
    if isinstance(given, Mapping):
        pairs = [(find_class(classes, name), value) for name, value in given.items()]
    for position, value in pairs:
        if not (isinstance(value, Real) and abs(float(value)) < _MOST_POINTS):
            raise SettingError(f"{subject} must be a number, not {value!r}.")
        points[position] += value
    return points


def _directions(given: Any, prepared: PreparedTable, classes: tuple[Label, ...]) -> Iterator[tuple[str, int]]:
    names, columns = prepared.inputs.names, prepared.table.columns
    if not isinstance(given, Mapping | None):
        if np.shape(given) != (len(names),):
            raise SettingError(
                "`monotonic_cst=` must map columns to 1 or -1, or have a value for each column."
            )
        given = dict(zip(names, given, strict=True))
    for name, value in ((str(name), value) for name, value in (given or {}).items() if value != 0):
        if name not in names:
            raise SettingError(
                f"`monotonic_cst=` names {name!r}, which is no column.{did_you_mean(name, names)}"
            )
        if len(classes) > 2:
            raise SettingError(
                f"`monotonic_cst=` needs two classes or an amount, not {len(classes)} classes."
            )
        sign = _as_stored(_points(value, classes, f"The direction of {name!r}"))[-1]
        if sign not in (-1, 0, 1):
            raise SettingError(f"The direction of {name!r} must be 1, -1 or 0, not {value!r}.")
        if name in columns and columns[name].kind not in ("number", "date", "boolean"):
            raise SettingError(f"{name!r} has no order, so it can have no direction. Pin its levels instead.")
        if sign and name in columns:  # a column that is left out moves no score
            yield name, int(sign)


def _check_agreement(corrections: Corrections, table: Table) -> None:
    for pin in corrections.pins:
        text = to_text(pin.condition, table.columns)
        if pin.condition in corrections.forbidden:
            raise SettingError(f"The rule {text!r} is both pinned and forbidden.")
        sign = required_sign(pin.condition, corrections.directions, table.columns)
        if pin.points[-1] and (sign is None or sign * pin.points[-1] < 0):
            raise SettingError(
                f"The pinned rule {text!r} goes against the direction of its column. Pin a one-sided rule "
                "that agrees with it, or drop the direction."
            )
