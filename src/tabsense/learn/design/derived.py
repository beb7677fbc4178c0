"""Rules that are derived from a column, such as its words. There are thousands, and few hold for a row."""

from dataclasses import dataclass

from numpy.typing import NDArray

from tabsense.rules.syntax import Condition


@dataclass(frozen=True)
class DerivedRules:
    """The head sees only a few fixed mixtures of the rules, and gives those a scale of their own.

    Standard normal weights on the mixtures move a typical row's points by one, as do the zero-shot points.
    """

    conditions: tuple[Condition, ...]
    coverage: NDArray  # share of rows for which each rule holds
    mixtures: NDArray  # rules by features
    zero_shot: NDArray | None = (
        None  # rules by outputs: points that needed no label, and get a trust of their own
    )
