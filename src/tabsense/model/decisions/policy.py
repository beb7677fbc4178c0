"""Which rows to act on: the user's request, settled for one model."""

import math
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from tabsense.errors import SettingError
from tabsense.model.classes import find_class, sought_class
from tabsense.model.parts import Model
from tabsense.model.scoring.scorer import Scorer
from tabsense.table.columns import Label, Table
from tabsense.words import listed

_DECIMALS = 12  # rows with the same rules must tie, in whatever order their points were added


@dataclass(frozen=True)
class Policy:
    """Act on the rows that score at least ``threshold``, best first, and on at most ``top`` of them."""

    output: int  # the class's position; 0 for an amount
    threshold: float
    top: int | None
    basis: Literal["capacity", "given", "costs", "share"]  # of the threshold

    def scores(self, scorer: Scorer, table: Table) -> NDArray:
        every = scorer.amounts(table) if scorer.model.response else scorer.probabilities(table)
        return every[:, self.output].round(_DECIMALS)

    def choose(self, scores: NDArray) -> NDArray:
        """Positions, the highest score first. Of equal scores, the earlier comes first."""
        rows = np.flatnonzero(scores >= self.threshold)
        return rows[np.argsort(-scores[rows], kind="stable")[: self.top]]

    def label(self, model: Model) -> Label | None:
        return model.classes[self.output] if model.classes else None


def policy_for(
    model: Model,
    for_class: Label | None = None,
    top: int | None = None,
    threshold: float | None = None,
    miss_cost: float | None = None,
    false_alarm_cost: float | None = None,
) -> Policy:
    if not (top is None or (isinstance(top, Integral) and top > 0)):
        raise SettingError(f"`top=` must be a whole number above 0, not {top!r}.")
    if for_class is None and len(model.classes) > 2:
        raise SettingError(
            f"Name the class to list with `for_class=`: {listed(list(map(str, model.classes)))}."
        )
    output = find_class(model.classes, for_class) if for_class is not None else sought_class(model)
    if miss_cost is not None or false_alarm_cost is not None:
        if threshold is not None:
            raise SettingError("Give `threshold=` or the costs, which choose one, but not both.")
        return Policy(output, _break_even(model, miss_cost, false_alarm_cost), top, "costs")
    if threshold is not None:
        if not _is_number(threshold) or (model.classes and not 0 <= threshold <= 1):
            kind = "a probability, such as 0.3" if model.classes else "a number"
            raise SettingError(f"`threshold=` must be {kind}, not {threshold!r}.")
        return Policy(output, float(threshold), top, "given")
    if top is not None:
        return Policy(output, -math.inf, top, "capacity")
    if not model.record.thresholds:
        raise SettingError("This model has no threshold of its own. Give `top=` or `threshold=`.")
    return Policy(output, model.record.thresholds[output], None, "share")


def _break_even(model: Model, miss_cost: Any, false_alarm_cost: Any) -> float:
    """The probability at which acting on a row and leaving it cost the same."""
    if not all(_is_number(cost) and cost > 0 for cost in (miss_cost, false_alarm_cost)):
        raise SettingError("Give both `miss_cost=` and `false_alarm_cost=`, as numbers above 0.")
    if model.response:
        raise SettingError("Costs are for classes. For an amount, give `top=` or `threshold=`.")
    if not model.record.knows_shares:
        raise SettingError(
            "Costs need true probabilities, and this model does not know how common the classes are. "
            "Give `top=`, or fit with `base_rate=` or with labels that are drawn at random."
        )
    return float(false_alarm_cost / (false_alarm_cost + miss_cost))


def _is_number(value: Any) -> bool:
    return isinstance(value, Real) and math.isfinite(value)
