"""A label for each row, as classes or amounts."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tabsense.errors import LabelError, SettingError, did_you_mean
from tabsense.table.cells import Cells, Numbers, as_text, from_numpy, from_objects
from tabsense.table.columns import Label
from tabsense.table.frames import open_frame, positions_of
from tabsense.table.limits import check_classes
from tabsense.table.parsing.codes import are_long_codes
from tabsense.table.target.rows import Rows
from tabsense.table.target.spelling import (
    as_classes,
    as_numbers,
    class_key,
    find_typo,
    looks_like_regression,
    truth_of,
)

Kind = Literal["classification", "regression"]

UNLABELLED, UNKNOWN_CLASS = -1, -2


@dataclass(frozen=True)
class Target:
    name: str
    is_regression: bool
    classes: tuple[Label, ...]  # sorted
    values: NDArray  # positions in `classes` or UNLABELLED; for a regression, amounts or NaN
    kind_reason: str = ""  # why the labels were taken as classes or amounts, if that was left open

    @property
    def is_labelled(self) -> NDArray[np.bool_]:
        return ~np.isnan(self.values) if self.is_regression else self.values != UNLABELLED

    @property
    def n_outputs(self) -> int:
        return 1 if self.is_regression else len(self.classes)

    @property
    def labelled_classes(self) -> list[Label]:
        return [] if self.is_regression else [self.classes[code] for code in self.counts().nonzero()[0]]

    def counts(self, rows: NDArray | slice = slice(None)) -> NDArray:
        """Labels by class."""
        codes = self.values[rows]
        return np.bincount(codes[codes >= 0], minlength=len(self.classes))

    def keeping(self, rows: NDArray[np.bool_]) -> Self:
        """With every other row unlabelled."""
        return replace(self, values=np.where(rows, self.values, np.nan if self.is_regression else UNLABELLED))

    def require_classes(self) -> None:
        if not self.is_regression and len(self.classes) < 2:
            raise LabelError(
                "Rules need two or more classes. Label a row of each, or name them with `classes=`."
            )


def read_target(y: Any, rows: Rows, kind: Kind | None = None, classes: Iterable[Any] | None = None) -> Target:
    """Read ``y``: a list, array or series, or a ``LabelColumn``. ``kind`` is judged unless it is given.

    Declared ``classes`` need no labelled row, and ``y`` may then be None.
    """
    if isinstance(y, Target):
        return y
    if isinstance(classes, str):
        raise SettingError(f"`classes=` must be a list, such as ['no', 'yes'], not {classes!r}.")
    declared = None if classes is None else [_plain(label) for label in classes]
    if declared is not None and kind == "regression":
        raise SettingError("A regression has no classes. Drop `classes=` or `kind=`.")
    y = np.full(rows.count, np.nan) if y is None and declared is not None else y
    labels = read_labels(y, rows, kind == "regression", declared or ())
    is_regression, reason = kind == "regression", ""
    if kind is None and declared is None:
        is_regression, reason = looks_like_regression(labels.values.tolist())
    if is_regression:
        return Target(labels.name, True, (), labels.amounts(), reason)
    positions, seen = labels.factorized()
    if declared is None:
        _refuse_typos(positions, seen)
    elif isinstance(y, LabelColumn):
        declared = _typed_like(seen, declared)
    known = _sorted_classes(seen if declared is None else declared)
    codes = labels.codes(known)
    if (codes == UNKNOWN_CLASS).any():
        label = seen[positions[(codes == UNKNOWN_CLASS).argmax()]]
        hint = did_you_mean(str(label), map(str, known))
        raise LabelError(f"The label {label!r} is not among the classes {list(known)}.{hint}")
    return Target(labels.name, False, known, codes, reason)


@dataclass(frozen=True)
class LabelColumn:
    """Labels that are a column of a table. Unlike a Python list's, their text "1" is the number 1."""

    name: str
    cells: Cells

    @classmethod
    def of(cls, data: Any, name: str) -> Self:
        frame = open_frame(data)
        position = positions_of([name], frame.names)[0]
        return cls(frame.names[position], frame.cells(position))


@dataclass(frozen=True)
class Labels:
    """Each row's label, before it is known whether they are classes or amounts."""

    name: str
    values: NDArray  # numbers, booleans or text, with None or NaN for no label
    spellings: NDArray | None = None  # each row's text, if the labels arrived as text
    keeps_text: bool = False  # classes that were given as text in Python come back as text

    @property
    def is_given(self) -> NDArray[np.bool_]:
        return ~pd.isna(self.values)

    def amounts(self) -> NDArray[np.float64]:
        given = self.is_given
        if given.any() and isinstance(word := self.values[given.argmax()], str):
            raise LabelError(f"A regression's labels must be numbers, and {self.name!r} holds {word!r}.")
        amounts = np.where(given, self.values, np.nan).astype(float)
        if (np.abs(amounts) > 1e100).any():
            raise LabelError("A label is infinite or too large. Use None or NaN for an unlabelled row.")
        return amounts

    def factorized(self) -> tuple[NDArray, list[Any]]:
        """Each row's position among the distinct classes, or UNLABELLED; and those classes."""
        positions, distinct = pd.factorize(self.values)
        seen = [_plain(label) for label in distinct]
        has_decimals = any(isinstance(label, float) and label % 1 for label in seen)
        are_typed = not all(isinstance(label, str) for label in seen)
        if self.spellings is None or not (are_typed and (self.keeps_text or has_decimals)):
            return positions, seen
        pairs = pd.DataFrame({"position": positions, "text": self.spellings})[positions >= 0]
        counted = pairs.groupby(["position", "text"]).size()
        return positions, [text.strip() for _, text in counted.groupby("position").idxmax()]

    def codes(self, classes: Sequence[Label]) -> NDArray:
        """Each row's position in ``classes``, UNLABELLED or UNKNOWN_CLASS."""
        exact = {label: code for code, label in enumerate(classes)}
        loose = {class_key(label): code for label, code in exact.items()}
        positions, seen = self.factorized()
        # A database or a spreadsheet may have turned yes and no into booleans, or into 1 and 0.
        sides = {truth_of(label): code for label, code in exact.items()}
        sides = sides if len(classes) == 2 and sides.keys() == {True, False} else {}
        by_position = [
            exact.get(label, loose.get(class_key(label), sides.get(truth_of(label), UNKNOWN_CLASS)))
            for label in seen
        ]
        codes = np.array([*by_position, UNLABELLED])[positions]
        if self.spellings is not None and len(loose) < len(exact):  # declared classes such as "a" and "A"
            as_typed = pd.Series(self.spellings).map(exact).to_numpy(float, na_value=np.nan)
            codes = np.where(np.isnan(as_typed), codes, as_typed).astype(int)
        return codes


def read_labels(y: Any, rows: Rows, are_amounts: bool = False, declared: Iterable[Any] = ()) -> Labels:
    if y is None:
        raise LabelError("The fit requires y to be passed, but the target y is None.")
    if isinstance(y, LabelColumn):
        return _from_cells(y.name, y.cells, are_amounts, declared, keeps_text=False)
    names = [getattr(y, "name", None), *getattr(y, "columns", ())]
    name = next((name for name in names if isinstance(name, str) and name), "target")
    values = rows.vector(y, "y")
    if values.dtype.kind == "c":
        raise LabelError("Complex data not supported: labels must be text, real numbers or booleans.")
    if values.dtype.kind in "fiub":
        return Labels(name, values)
    if values.dtype.kind in "Mm":
        return _from_cells(name, from_numpy(values), are_amounts, declared, keeps_text=False)
    values = values.astype(object)
    values[pd.isna(values)] = None
    kinds = set(map(type, values)) - {type(None)}
    if all(issubclass(kind, Real | np.bool_) for kind in kinds):
        return Labels(name, values)
    keeps_text = all(issubclass(kind, str) for kind in kinds)
    return _from_cells(name, from_objects(values.tolist()), are_amounts, declared, keeps_text)


def _from_cells(
    name: str, cells: Cells, are_amounts: bool, declared: Iterable[Any], keeps_text: bool
) -> Labels:
    if isinstance(cells, Numbers) and not are_amounts and are_long_codes(name, cells):
        cells = as_text(cells)
    if isinstance(cells, Numbers) and are_amounts:
        spellings, numbers = None, cells.values
    else:
        text = as_text(cells)
        spellings = np.array(text.spellings, dtype=object)[text.positions]
        words = [label for label in declared if isinstance(label, str)]
        # A declared word among numbers, such as "other", is a class and not a stray cell.
        has_words = any(isinstance(class_key(word), str) for word in words)
        found = cells.values if isinstance(cells, Numbers) else None
        found = found if has_words or found is not None else as_numbers(name, text, are_amounts)
        if found is None:
            return Labels(name, as_classes(text, words), spellings, keeps_text)
        numbers = found
    filled = ~np.isnan(numbers)
    are_whole = (numbers[filled] % 1 == 0).all() and (np.abs(numbers[filled]) < 2**63).all()
    values = np.full(len(numbers), None, dtype=object)
    values[filled] = numbers[filled].astype(np.int64 if are_whole else np.float64)
    return Labels(name, values, spellings, keeps_text)


def _typed_like(seen: Sequence[Any], declared: Sequence[Any]) -> list[Any]:
    """Classes typed on the command line, as the file's labels spell them and with their type."""
    if len({class_key(label) for label in declared}) < len(declared):
        return list(declared)
    spelt = {class_key(label): label for label in seen}
    typed = [spelt.get(class_key(label), label) for label in declared]
    if not seen or isinstance(seen[0], str):
        return typed
    keys = [class_key(label) for label in typed]
    if any(isinstance(key, str) or key % 1 for key in keys):
        return list(map(str, declared))
    return [type(seen[0])(key) for key in keys]


def _refuse_typos(positions: NDArray, seen: list[Any]) -> None:
    """A slip of the keyboard, such as "yse", would otherwise become a class of its own."""
    counts = np.bincount(positions[positions >= 0], minlength=len(seen))
    if typo := find_typo(dict(zip(seen, counts.tolist(), strict=True))):
        row = int((positions == seen.index(typo[0])).argmax()) + 1
        raise LabelError(
            f"Row {row}: the label {typo[0]!r} looks like a slip for {typo[1]!r}. "
            "Correct it, or name every class with `classes=`."
        )


def _sorted_classes(labels: Iterable[Any]) -> tuple[Label, ...]:
    distinct = set(labels)
    if not all(isinstance(label, Label) for label in distinct):
        raise LabelError("Unknown label type: classes must be text, whole numbers or booleans.")
    if any(isinstance(label, float) and not np.isfinite(label) for label in distinct):
        raise LabelError("A label is infinite. Use None or NaN for an unlabelled row.")
    if any(isinstance(label, float) and label % 1 for label in distinct):
        raise LabelError(
            "Unknown label type: continuous. For amounts use a regression (TabSenseRegressor); "
            "for classes, use text or whole numbers."
        )
    if len({isinstance(label, str) for label in distinct}) > 1:
        raise LabelError("The classes mix text with numbers or booleans. Use one kind.")
    check_classes(len(distinct))
    return tuple(sorted(distinct))


def _plain(label: Any) -> Any:
    return label.item() if isinstance(label, np.generic) else label
