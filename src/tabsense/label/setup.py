"""What the user has said about the task, apart from the labels."""

from typing import Any, Literal, Self

import msgspec
from msgspec.structs import replace

from tabsense.errors import SettingError
from tabsense.estimators import TabSenseClassifier, TabSenseRegressor
from tabsense.table.limits import check_classes
from tabsense.table.target.read import Kind
from tabsense.table.target.spelling import class_key

Estimator = TabSenseClassifier | TabSenseRegressor


class Setup(msgspec.Struct, frozen=True, kw_only=True):
    task: str = ""
    kind: Kind | None = None  # None until the file's labels have been read
    classes: tuple[str, ...] = ()  # in the order of their keys, which a new class must not move
    descriptions: dict[str, str] = {}
    exclude: tuple[str, ...] = ()
    include: tuple[str, ...] = ()
    reply: str = ""  # a strong model's, as it was pasted
    is_started: bool = False  # no language model is asked before the user has seen the set-up

    @property
    def is_regression(self) -> bool:
        return self.kind == "regression"

    def estimator(self, **settings: Any) -> Estimator:
        """Without trees, which are too slow to grow again at every label."""
        kind = TabSenseRegressor if self.is_regression else TabSenseClassifier
        own: dict[str, Any] = {"task": self.task or None, "descriptions": self.descriptions, "trees": False}
        return kind(exclude=self.exclude, include=self.include, **own | settings)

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

    def with_use(self, column: str, use: Literal["exclude", "include", "judge"]) -> Self:
        """With "judge", the column is used unless it looks like an identifier."""
        return replace(
            self,
            exclude=_without(self.exclude, column) + (column,) * (use == "exclude"),
            include=_without(self.include, column) + (column,) * (use == "include"),
        )


def _without(names: tuple[str, ...], name: str) -> tuple[str, ...]:
    return tuple(other for other in names if other != name)
