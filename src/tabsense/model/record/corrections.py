"""What the user has laid down for a model, whatever the labels say."""

import msgspec

from tabsense.rules.syntax import Condition, columns_of


class Pin(msgspec.Struct, frozen=True):
    condition: Condition
    points: tuple[float, ...]  # for each output


class Corrections(msgspec.Struct, frozen=True, omit_defaults=True):
    # By column: 1 if the second class, or the amount, may only rise with it, and -1 if it may only fall.
    directions: dict[str, int] = {}
    pins: tuple[Pin, ...] = ()
    forbidden: tuple[Condition, ...] = ()

    def __bool__(self) -> bool:
        return bool(self.directions or self.pins or self.forbidden)

    @property
    def fixed_rules(self) -> tuple[Condition, ...]:
        """The rules whose points the labels do not set."""
        return (*(pin.condition for pin in self.pins), *self.forbidden)

    @property
    def fixed_columns(self) -> set[str]:
        return {name for rule in self.fixed_rules for name in columns_of(rule)}
