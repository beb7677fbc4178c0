"""A user's table with its columns typed, and what a model must remember of its form."""

import warnings
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

from msgspec.structs import replace as replace_fields

from tabsense.errors import TableError, TabSenseWarning
from tabsense.learn.structure.keys import Choice, Keys, read_keys
from tabsense.prior.parts import Prior
from tabsense.rules.syntax import Contains, InSet, walk
from tabsense.table.columns import Table, level_key
from tabsense.table.frames import FileTable, column_names
from tabsense.table.infer import EXCLUDED, infer_table
from tabsense.table.target.rows import Rows
from tabsense.table.text.column import cells_of_levels
from tabsense.table.uninformative import CONSTANT, EARLIER_SCORE, EMPTY
from tabsense.words import listed

Names = Iterable[str] | str | None


@dataclass(frozen=True)
class ColumnChoices:
    """What the user said about the columns."""

    exclude: tuple[str, ...] = ()
    include: tuple[str, ...] = ()
    entity: Choice = None
    time: Choice = None

    @classmethod
    def of(cls, exclude: Names, include: Names, **structure: Any) -> Self:
        return cls(_as_tuple(exclude), _as_tuple(include), **structure)


@dataclass(frozen=True)
class Inputs:
    table: Table
    names: tuple[str, ...]  # every column that was given, in order
    are_named: bool  # false for an array
    rows: Rows
    descriptions: Mapping[str, str]  # those that came with a file
    choices: ColumnChoices
    keys: Keys

    def without(self, name: str, reason: str) -> Self:
        table = self.table
        columns = {other: column for other, column in table.columns.items() if other != name}
        values = {other: table.values[other] for other in columns}
        left_out = {**table.left_out, name: reason}
        texts = {other: cells for other, cells in table.texts.items() if other != name}
        return replace(self, table=Table(columns, values, table.n_rows, left_out, texts))

    def with_levels_of(self, prior: Prior) -> Self:
        """A rule may name a level that no training row has, and must hold when that level turns up.

        For the same reason, a category becomes text if a rule looks for words in it.
        """
        columns, texts = dict(self.table.columns), dict(self.table.texts)
        for test in (node for rule in prior.rules for node in walk(rule.condition)):
            if isinstance(test, InSet):
                column = columns[test.column]
                named = {level_key(level): level for level in test.levels}
                if new := [level for key, level in named.items() if key not in column.code_by_key]:
                    columns[test.column] = replace_fields(column, levels=(*column.levels, *new))
            elif isinstance(test, Contains) and test.column not in texts:
                column = columns[test.column] = replace_fields(columns[test.column], kind="text")
                texts[column.name] = cells_of_levels(column.levels, self.table.values[column.name])
        return replace(self, table=replace(self.table, columns=columns, texts=texts))


def read_inputs(X: Any, choices: ColumnChoices) -> Inputs:
    """Type the columns of a training table. It is an error if none can be used."""
    table = infer_table(X, exclude=choices.exclude, include=choices.include)
    n_inputs = len(table.columns) + len(table.left_out)
    if not table.n_rows:
        raise TableError("The table has no rows.")
    if not n_inputs:
        shape = (table.n_rows, 0)
        raise TableError(f"The table has 0 feature(s) (shape={shape}) while a minimum of 1 is required.")
    if not table.columns:
        raise TableError(f"No column is left to learn from: {_left_out_text(table.left_out)}")
    # The user chose the excluded columns, and earlier scores have a warning of their own.
    if unsaid := {name: why for name, why in table.left_out.items() if why not in (EXCLUDED, EARLIER_SCORE)}:
        warnings.warn(f"Left out {_left_out_text(unsaid)}", TabSenseWarning, stacklevel=4)
    names = column_names(X)
    return Inputs(
        table,
        names or tuple(f"x{position}" for position in range(n_inputs)),
        names is not None,
        Rows.of(X, table.n_rows),
        X.descriptions if isinstance(X, FileTable) else {},
        choices,
        read_keys(X, table, choices.entity, choices.time),
    )


def _as_tuple(names: Names) -> tuple[str, ...]:
    return (names,) if isinstance(names, str) else () if names is None else tuple(names)


def _left_out_text(reasons: Mapping[str, str]) -> str:
    can_include = set(reasons.values()) - {EXCLUDED, EMPTY, CONSTANT}
    advice = " To learn from such a column, name it in `include=`." if can_include else ""
    return f"{listed([f'{name!r} ({reason})' for name, reason in reasons.items()])}.{advice}"
