"""Each row's label: the user's latest decision on it, or else what the file came with."""

import math
from dataclasses import replace

import numpy as np
import pyarrow as pa
from msgspec.structs import replace as replace_fields

from tabsense.errors import LabelError, SettingError
from tabsense.io.values import cell_text
from tabsense.label.journal import Decision, Journal
from tabsense.label.setup import Setup
from tabsense.label.sheet import Sheet
from tabsense.table.frames import FileTable
from tabsense.table.target.read import UNLABELLED, LabelColumn, Target, read_target
from tabsense.table.target.rows import Rows

_LARGEST_AMOUNT = 1e100


class Labels:
    """A label is a class's name or an amount, as text. Nothing changes here until it is on disk."""

    def __init__(self, sheet: Sheet, journal: Journal, setup: Setup) -> None:
        self._sheet, self._journal = sheet, journal
        self._positions = sheet.find(journal.rows())  # by the journal's id of the row
        decisions = journal.decisions()
        self._decisions = [one for one in decisions if one.row_id in self._positions]
        self._of_absent_rows = {
            one.row_id: one.label for one in decisions if one.row_id not in self._positions
        }
        self.setup = journal.setup() or Setup()
        self.set_up(setup)

    @property
    def n_absent(self) -> int:
        """Labels whose rows have left the file or changed. They are kept, in case the rows come back."""
        return sum(label is not None for label in self._of_absent_rows.values())

    @property
    def last(self) -> Decision | None:
        return self._decisions[-1] if self._decisions else None

    def row_of(self, decision: Decision) -> int:
        return self._positions[decision.row_id]

    def set_up(self, setup: Setup) -> None:
        """Adopt the set-up, completed from the file's labels, unless some label would not fit it."""
        said = {one.label for one in self._journal.decisions()} - {None}
        if said and setup.kind != self.setup.kind:
            raise SettingError("Rows are labelled already, so the kind of answer cannot change.")
        own = self._sheet.own_labels(setup.kind, () if setup.is_regression else setup.classes)
        setup = replace_fields(setup, kind="regression" if own.is_regression else "classification")
        for label in own.classes:
            setup = setup.with_class(cell_text(label) or "")
        rows = np.flatnonzero(own.is_labelled)
        if own.is_regression:
            texts = [cell_text(amount) for amount in own.values[rows].tolist()]
        else:
            names = [setup.class_named(label) for label in own.classes]
            texts = [names[code] for code in own.values[rows]]
        if setup != self.setup:
            self._journal.save_setup(setup)
        self.setup = setup
        self._from_file = dict(zip(rows.tolist(), texts, strict=True))
        self._gather()

    def decide(self, row: int, label: str | None) -> None:
        """A label of None skips the row, and takes away any label that it had."""
        label = None if label is None else self._checked(label)
        row_id = next((number for number, at in self._positions.items() if at == row), None)
        decision = self._journal.add(row_id or self._sheet.saved(row), label)
        self._positions[decision.row_id] = row
        self._decisions.append(decision)
        self._gather()

    def undo(self) -> None:
        self._journal.remove(self._decisions[-1])
        self._decisions.pop()
        self._gather()

    def target(self) -> Target:
        """The labels as the estimators take them."""
        rows, name = list(self.given), self._sheet.target
        if self.setup.is_regression:
            amounts = np.full(len(self._sheet), np.nan)
            amounts[rows] = list(map(float, self.given.values()))
            return Target(name, True, (), amounts)
        classes = self.typed_classes()
        code_of = dict(zip(self.setup.classes, classes.values.tolist(), strict=True))
        codes = np.full(len(self._sheet), UNLABELLED)
        codes[rows] = [code_of[label] for label in self.given.values()]
        return replace(classes, values=codes)

    def typed_classes(self) -> Target:
        """The set-up's classes, read as a file's column of labels would be: "1" is the number 1."""
        names, name = self.setup.classes, self._sheet.target
        if not names:
            return Target(name, False, (), np.zeros(0, int))
        column = LabelColumn.of(pa.table({name: names}), name)
        return read_target(column, Rows(len(names)), "classification", names)

    def labelled_file(self) -> FileTable:
        """The user's table with the decisions written into it. Every other cell stays as it was typed."""
        file, decided = self._sheet.file, self._decided()
        marks = [notation.decimal for notation in file.notations.values()]
        own = file.notations.get(self._sheet.target)
        if self.setup.is_regression and (own.decimal == "," if own and own.decimal else "," in marks):
            decided = {row: label and label.replace(".", ",") for row, label in decided.items()}
        return self._sheet.with_labels(decided)

    def _decided(self) -> dict[int, str | None]:
        """The latest comes last."""
        decided: dict[int, str | None] = {}
        for decision in self._decisions:
            decided.pop(self.row_of(decision), None)
            decided[self.row_of(decision)] = decision.label
        return decided

    def _gather(self) -> None:
        decided = self._decided()
        self.by_row = {row: label for row, label in self._from_file.items() if row not in decided} | decided
        self.given = {row: label for row, label in self.by_row.items() if label is not None}
        self.skipped = [row for row, label in decided.items() if label is None]

    def is_in_use(self, name: str) -> bool:
        """Also true of a class that an undo, or a row that returns, would bring back."""
        return name in self._from_file.values() or any(one.label == name for one in self._journal.decisions())

    def _checked(self, label: str) -> str:
        if not self.setup.is_regression:
            if label not in self.setup.classes:
                raise LabelError(f"There is no class {label!r}. Add it first.")
            return label
        try:
            amount = float(label)
        except ValueError:
            amount = math.nan
        if not abs(amount) < _LARGEST_AMOUNT:
            raise LabelError(f"{label!r} is not an amount. Type a plain number, such as 1250.5.")
        return cell_text(amount) or ""
