"""The flags that size a scorecard and correct it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import click

from tabsense.cli.options.bundle import bundled
from tabsense.errors import SettingError

if TYPE_CHECKING:
    from tabsense.table.target.read import Target


@dataclass(frozen=True)
class CorrectionFlags:
    max_rules: int | None
    rises: tuple[str, ...]
    falls: tuple[str, ...]
    pin: tuple[tuple[str, str], ...]
    forbid: tuple[str, ...]
    towards: str | None

    def settings(self, columns: Sequence[str], target: "Target") -> dict[str, Any]:
        """The estimator's parameters. They name their class, so they keep their meaning as labels grow."""
        from tabsense.cli.job import split_list
        from tabsense.model.classes import positive_class

        towards = self.towards
        if towards is None and len(target.classes) == 2:
            towards = str(target.classes[positive_class(target.classes, target.counts().tolist())])

        def for_class(value: float, name: str | None = towards) -> Any:
            return value if name is None else {name: value}

        rising, falling = split_list(self.rises, columns), split_list(self.falls, columns)
        for name in set(rising) & set(falling):
            raise SettingError(f"{name!r} is given to both --rises and --falls.")
        directions = dict.fromkeys(rising, for_class(1)) | dict.fromkeys(falling, for_class(-1))
        pinned: dict[str, Any] = {}
        for rule, text in self.pin:
            name, _, number = text.rpartition("=")
            try:
                points = for_class(float(number), name or towards)
            except ValueError:
                raise SettingError(
                    f"--pin takes a rule, then POINTS or CLASS=POINTS, not {text!r}."
                ) from None
            pinned[rule] = pinned[rule] | points if isinstance(pinned.get(rule), dict) and name else points
        return {
            "max_rules": self.max_rules,
            "monotonic_cst": directions or None,
            "pinned": pinned or None,
            "forbidden": list(self.forbid) or None,
        }


_FLAGS = (
    click.option("--max-rules", type=int, metavar="N", help="The scorecard's size.  [default: about a page]"),
    click.option("--rises", multiple=True, metavar="COL,COL", help="The score may only rise with these."),
    click.option("--falls", multiple=True, metavar="COL,COL", help="The score may only fall with these."),
    click.option("--pin", multiple=True, nargs=2, metavar="RULE POINTS", help="Fix a rule's points."),
    click.option("--forbid", multiple=True, metavar="RULE", help="Keep a rule's effect out of the score."),
    click.option(
        "--towards",
        metavar="CLASS",
        help="The class that directions and pins speak of.  [default: yes, true or 1, or else the rarer]",
    ),
)


def correction_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Add the flags, and pass them to the command as its argument ``corrections``."""
    return bundled(command, _FLAGS, CorrectionFlags, "corrections")
