"""The columns that might group or order the rows, including those that the model does not use."""

import warnings
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from tabsense.errors import SettingError, TableError, TabSenseWarning
from tabsense.table.cells import Cells, Dates, Text
from tabsense.table.columns import Table, level_key
from tabsense.table.frames import open_frame, positions_of
from tabsense.table.infer import EXCLUDED
from tabsense.table.parsing.detect import detect_dates, detect_numbers
from tabsense.table.uninformative import IDENTIFIER

Choice = str | Literal[False] | None  # a column's name; False if there is none; None if it is to be found


@dataclass(frozen=True, eq=False)
class Key:
    """A column as floats, with NaN for a blank. Text is numbered in an order that ignores the rows' order."""

    name: str
    kind: Literal["text", "number", "date"]
    cells: NDArray  # as a table stores them
    levels: Sequence[str] = ()  # of text, in any order

    @property
    def values(self) -> NDArray[np.float64]:
        return self.at(slice(None))

    def at(self, rows: NDArray | slice) -> NDArray[np.float64]:
        cells = self.cells[rows]
        return np.where(cells < 0, np.nan, cells) if self.kind == "text" else cells

    def tally(self) -> tuple[NDArray, NDArray]:
        """The distinct values, ascending, and how many rows have each."""
        values = self.values
        return np.unique(values[~np.isnan(values)], return_counts=True)

    @cached_property
    def is_whole(self) -> bool:
        return not (self.cells > np.floor(self.cells)).any()


@dataclass(frozen=True)
class Keys:
    """Every column, by name and in alphabetical order, and what the user said of them."""

    columns: dict[str, Key]
    entity: Choice
    time: Choice


def read_keys(X: Any, table: Table, entity: Choice, time: Choice, ignored: Collection[str] = ()) -> Keys:
    """``table`` is ``X`` with its columns typed. Those in ``ignored`` are never keys."""
    frame = open_frame(X)
    names = [name for name in frame.names if name not in ignored]
    entity, time = _own_name("entity", entity, names), _own_name("time", time, names)
    if entity and entity == time:
        raise SettingError(f"The column {entity!r} is both `entity=` and `time=`. Choose one.")
    columns = {}
    for position, name in sorted(enumerate(frame.names), key=lambda pair: pair[1]):
        column = table.columns.get(name)
        if name in (entity, time):
            is_typed = column is not None and not column.has_levels
            columns[name] = _typed_key(table, name) if is_typed else _read_key(name, frame.cells(position))
        elif column:
            columns[name] = _typed_key(table, name)
        elif table.left_out.get(name) in (EXCLUDED, IDENTIFIER) and name not in ignored:
            with suppress(TableError):  # it may have been excluded because it cannot be read
                columns[name] = _read_key(name, frame.cells(position))
    if time and columns[time].kind == "text":
        raise SettingError(f"`time=` needs a column of dates or numbers, and {time!r} holds other text.")
    for name, key in columns.items():
        if name in (entity, time) and len(key.tally()[0]) < 2:
            raise SettingError(
                f"The column {name!r} has fewer than two values, so it cannot divide the rows."
            )
    return Keys(columns, entity, time)


def _own_name(option: str, choice: Any, names: list[str]) -> Choice:
    if choice is None or choice is False:
        return choice
    if not isinstance(choice, str):
        raise SettingError(f"`{option}=` must be a column's name, False or None, not {choice!r}.")
    try:
        return names[positions_of([choice], names)[0]]
    except TableError as error:
        raise TableError(f"Check `{option}=`. {error}") from None


def _typed_key(table: Table, name: str) -> Key:
    column = table.columns[name]
    kind: Any = "text" if column.has_levels else "date" if column.kind == "date" else "number"
    return Key(name, kind, table.values[name], column.levels)


def _read_key(name: str, cells: Cells) -> Key:
    if not isinstance(cells, Text):
        return Key(name, "date" if isinstance(cells, Dates) else "number", cells.values)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", TabSenseWarning)  # stray cells matter only to a column that is scored
        found = detect_numbers(name, cells) or detect_dates(name, cells)
    if found:
        return Key(name, "date" if found[0].kind == "date" else "number", found[1])
    # The empty spelling is always there and has rank 1, so blanks get -1.
    levels = pa.array([level_key(spelling) for spelling in cells.spellings], pa.large_string())
    codes = pc.rank(levels, tiebreaker="dense").to_numpy().astype(int) - 2
    return Key(name, "text", codes[cells.positions], cells.spellings[:-1])
