"""One table being labelled: what each of the user's actions does."""

import re
import secrets
import threading
from collections.abc import Callable
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from tabsense.errors import LabelError, SettingError, TabSenseError
from tabsense.io.options import ReadOptions
from tabsense.label.finish import Basis, Finisher, Order
from tabsense.label.journal import Journal
from tabsense.label.labels import Labels
from tabsense.label.learner import Learner, Snapshot
from tabsense.label.priors import Priors
from tabsense.label.setup import Setup
from tabsense.label.sheet import Sheet
from tabsense.learn.corrections.read import Requested, read_corrections

JOURNAL = "labels.db"


class Conflict(TabSenseError):
    """The page acted on something that another tab has since changed."""


def default_folder(source: Path, target: str, table: str | None = None) -> Path:
    """``table`` is its name in a database."""
    stem = Path(source.name.removesuffix(".gz")).stem
    names = [re.sub(r"\W+", "-", name).strip("-") for name in (table, target) if name]
    return source.parent / "-".join([stem.strip("-") or "table", *names, "labels"])


class Session:
    """``amend`` lays the command's flags over the saved set-up. Hold ``lock`` to read the labels."""

    def __init__(
        self,
        sheet: Sheet,
        source: Path,
        folder: Path,
        amend: Callable[[Setup], Setup] = lambda setup: setup,
        llm: str = "none",
        base_url: str | None = None,
        read_options: ReadOptions | None = None,
    ) -> None:
        self.sheet, self.source = sheet, source
        self.id = secrets.token_hex(8)  # row positions mean nothing to a later session
        self.lock = threading.Condition()
        self.version = 0  # of anything that the page shows
        self.revision = 0  # of the labels and the set-up
        self.priors = Priors(llm, base_url, folder, self._announce, self._learn_again)
        self.finisher = Finisher(source, read_options or ReadOptions(), folder, self._announce)
        self._journal = Journal(folder / JOURNAL)
        with self.lock:
            self.labels = Labels(sheet, self._journal, amend(self._saved_setup()))
            self.learner = Learner(sheet.X, self.priors, self._snapshot(), self._announce)

    @property
    def basis(self) -> Basis:
        return Basis(self.revision, self.priors.llm_in_use)

    def next_row(self) -> int | None:
        """None once every row is labelled or skipped."""
        with self.lock:
            is_labelled = np.zeros(len(self.sheet), bool)
            is_labelled[list(self.labels.given)] = True
            return self.learner.learned.queue.next_row(is_labelled, self.labels.skipped)

    def decide(self, row: int, label: str | None, seen: str | None) -> None:
        """``seen`` is the label that the page showed for the row, so that no tab overwrites another's."""
        with self.lock:
            self.check_row(row)
            if (current := self.labels.given.get(row)) != seen:
                now = f"is labelled {current!r}" if current else "has lost its label"
                raise Conflict(f"Row {row + 1:,} was changed in another tab, and {now}. That stands.")
            self.labels.decide(row, label)
            self._changed()

    def undo(self, decision_id: int) -> int:
        """Take back the latest decision, and give its row."""
        with self.lock:
            last = self.labels.last
            if last is None or last.id != decision_id:
                raise Conflict("Another tab has labelled since. Change this row under Past labels.")
            self.labels.undo()
            self._changed()
            return self.labels.row_of(last)

    def set_up(self, change: Callable[[Setup], Setup]) -> None:
        with self.lock:
            old = self.labels.setup
            if (new := change(old)) == old:
                return
            for name in set(old.classes) - set(new.classes):
                if self.labels.is_in_use(name):
                    raise LabelError(f"Rows have been labelled {name!r}, so that class stays.")
            inputs = self.learner.learned.table.inputs
            if {*inputs.table.columns, *inputs.choices.exclude, *new.include} <= set(new.exclude):
                raise SettingError("The model needs at least one column.")
            self._check_corrections(old, new)
            self.labels.set_up(new)
            self._changed()

    def request(self) -> str:
        """What to paste into a strong model's chat."""
        with self.lock:
            setup, target = self.labels.setup, self.labels.target()
        if not setup.task:
            raise SettingError("First write the question that you will answer for each row.")
        if not setup.is_regression and len(setup.classes) < 2:
            raise SettingError("First name at least two classes.")
        return setup.estimator(llm="none").prompt(self.learner.table_for(setup), target)

    def finish(self, sql_table: str, dialect: str) -> None:
        """The files get the prior that the live model has, and do not wait for a language model."""
        with self.lock:
            setup, given = self.labels.setup, set(self.labels.given.values())
            # The command would split a name at its commas, unless some row has that label.
            classes = tuple(name for name in setup.classes if "," not in name or name in given)
            order = Order(
                self.basis,
                replace(setup, classes=classes),
                self.labels.labelled_file(),
                self.sheet.target,
                self.priors.base_url,
                sql_table,
                dialect,
            )
        self.finisher.submit(order)

    def check_row(self, row: int) -> None:
        if not 0 <= row < len(self.sheet):
            raise SettingError(f"The table has no row {row + 1:,}.")

    def wait_for_news(self, version: int, seconds: float) -> None:
        with self.lock:
            self.lock.wait_for(lambda: self.version > version, seconds)

    def close(self) -> None:
        with self.lock:
            self._journal.close()
        self._announce()

    def _check_corrections(self, old: Setup, new: Setup) -> None:
        """Refuse a new correction that no fit would take. One can always be taken away."""
        pairs = ((new.directions, old.directions), (new.pins, old.pins))
        is_new = set(new.forbidden) - set(old.forbidden) or any(
            now.items() - then.items() for now, then in pairs
        )
        if is_new:
            requested, classes = Requested(**new.corrections()), self.labels.target().classes
            read_corrections(requested, self.learner.learned.table, classes)

    def _saved_setup(self) -> Setup:
        """Less whatever it says of columns that have left the file."""
        target, names = self.sheet.target, self.sheet.X.names
        setup = self._journal.setup() or Setup(target=target)
        if setup.target != target:
            raise SettingError(
                f"{self.finisher.folder} holds labels for {setup.target!r}, not {target!r}. "
                "Name another folder with `output=`."
            )
        exclude, include = (
            tuple(filter(names.__contains__, some)) for some in (setup.exclude, setup.include)
        )
        directions = {name: way for name, way in setup.directions.items() if name in names}
        return replace(setup, exclude=exclude, include=include, directions=directions)

    def _snapshot(self) -> Snapshot:
        return Snapshot(self.revision, self.labels.setup, self.labels.target(), self.labels.skipped)

    def _changed(self) -> None:
        self.revision += 1
        self._learn_again()
        self._announce()

    def _learn_again(self) -> None:
        with self.lock:
            self.learner.submit(self._snapshot())

    def _announce(self) -> None:
        with self.lock:
            self.version += 1
            self.lock.notify_all()
