"""The flags that turn scores into a list of rows to act on."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import click

from tabsense.cli.options.bundle import bundled


@dataclass(frozen=True)
class DecisionFlags:
    shortlist: bool
    top: int | None
    threshold: float | None
    miss_cost: float | None
    false_alarm_cost: float | None

    @property
    def limits(self) -> tuple[int | None, float | None, float | None, float | None]:
        return self.top, self.threshold, self.miss_cost, self.false_alarm_cost

    @property
    def wants_list(self) -> bool:
        return self.shortlist or any(limit is not None for limit in self.limits)


_FLAGS = (
    click.option(
        "--shortlist", is_flag=True, help="Write only the rows to act on, best first. The next four imply it."
    ),
    click.option("--top", type=int, metavar="N", help="The most rows that can be acted on."),
    click.option("--threshold", type=float, metavar="P", help="The least probability, or amount, to act on."),
    click.option("--miss-cost", type=float, metavar="COST", help="Of leaving a row of the class."),
    click.option("--false-alarm-cost", type=float, metavar="COST", help="Of acting on any other row."),
)


def decision_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Add the flags, and pass them to the command as its argument ``decision``."""
    return bundled(command, _FLAGS, DecisionFlags, "decision")
