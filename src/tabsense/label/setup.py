"""What the user has said about the task, apart from the labels."""

from typing import Any, Literal, Self

import msgspec
from msgspec.structs import replace

from tabsense.errors import SettingError
from tabsense.estimators import TabSenseClassifier, TabSenseRegressor
from tabsense.prior.parts import LOW_AND_HIGH
from tabsense.table.limits import check_classes
from tabsense.table.target.read import Kind
from tabsense.table.target.spelling import class_key

Estimator = TabSenseClassifier | TabSenseRegressor


class Pin(msgspec.Struct, frozen=True):
    points: float
    label: str | None = None  # the class that gets them; None for an amount


class Setup(msgspec.Struct, frozen=True, kw_only=True):
    target: str = ""
    task: str = ""
    kind: Kind | None = None  # None until the file's labels have been read
    classes: tuple[str, ...] = ()  # in the order of their keys, which a new class must not move
    descriptions: dict[str, str] = {}
    exclude: tuple[str, ...] = ()
    include: tuple[str, ...] = ()
    reply: str = ""  # a strong model's, as it was pasted
    directions: dict[str, str] = {}  # by column, what higher values point to: a class, "high" or "low"
    pins: dict[str, Pin] = {}  # by rule
    forbidden: tuple[str, ...] = ()
    is_started: bool = False  # no language model is asked before the user has seen the set-up

    @property
    def is_regression(self) -> bool:
        return self.kind == "regression"

    def estimator(self, **settings: Any) -> Estimator:
        """Without trees, which are too slow to grow again at every label."""
        kind = TabSenseRegressor if self.is_regression else TabSenseClassifier
        own: dict[str, Any] = {"task": self.task or None, "descriptions": self.descriptions, "trees": False}
        return kind(exclude=self.exclude, include=self.include, **own | self.corrections() | settings)

    @property
    def outcomes(self) -> tuple[str, ...]:
        """What a column can point to. With more than two classes there is no one direction."""
        return LOW_AND_HIGH[::-1] if self.is_regression else self.classes if len(self.classes) == 2 else ()

    @property
    def signs(self) -> dict[str, int]:
        """By column, 1 if it points to the first of ``outcomes``, and -1 if to the second."""
        by_outcome = dict(zip(self.outcomes, (1, -1), strict=False))
        return {name: by_outcome[way] for name, way in self.directions.items() if way in by_outcome}

    def corrections(self) -> dict[str, Any]:
        """As the estimators' parameters."""
        signs = {
            name: sign if self.is_regression else {self.classes[0]: sign} for name, sign in self.signs.items()
        }
        pins = {rule: {pin.label: pin.points} if pin.label else pin.points for rule, pin in self.pins.items()}
        return {"monotonic_cst": signs or None, "pinned": pins or None, "forbidden": self.forbidden or None}

    def class_named(self, name: Any) -> str | None:
        """The class that a file would take this spelling for."""
        key = class_key(name)
        return next((known for known in self.classes if class_key(known) == key), None)

    def with_class(self, name: str) -> Self:
        if not (name := name.strip()):
            raise SettingError("Give the class a name.")
        if self.class_named(name):
            return self
        check_classes(len(self.classes) + 1)
        return replace(self, classes=(*self.classes, name))

    def without_class(self, name: str) -> Self:
        return replace(self, classes=_without(self.classes, name))

    def with_meaning(self, column: str, meaning: str) -> Self:
        meanings = self.descriptions | {column: meaning.strip()}
        return replace(self, descriptions={name: text for name, text in meanings.items() if text})

    def with_direction(self, column: str, outcome: str) -> Self:
        """An empty ``outcome`` leaves it to the labels."""
        directions = self.directions | {column: outcome}
        return replace(self, directions={name: way for name, way in directions.items() if way})

    def with_correction(self, rule: str, correction: Pin | Literal["forbid", "free"]) -> Self:
        pins = {other: pin for other, pin in self.pins.items() if other != rule}
        return replace(
            self,
            pins=pins | {rule: correction} if isinstance(correction, Pin) else pins,
            forbidden=_without(self.forbidden, rule) + (rule,) * (correction == "forbid"),
        )

    def with_use(self, column: str, use: Literal["exclude", "include", "judge"]) -> Self:
        """With "judge", the column is used unless it looks like an identifier."""
        return replace(
            self,
            exclude=_without(self.exclude, column) + (column,) * (use == "exclude"),
            include=_without(self.include, column) + (column,) * (use == "include"),
        )


def _without(names: tuple[str, ...], name: str) -> tuple[str, ...]:
    return tuple(other for other in names if other != name)
