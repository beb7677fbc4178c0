"""The end of the job. It runs the very commands that the page prints, so they give the same files."""

import shlex
import subprocess
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import msgspec

from tabsense.errors import TabSenseError
from tabsense.files import refuse_overwrite, write_file
from tabsense.io.options import ReadOptions
from tabsense.label.setup import Setup
from tabsense.label.worker import Worker
from tabsense.model.sql.export import to_sql
from tabsense.model.store import load_model
from tabsense.table.frames import FileTable
from tabsense.table.read import write_file_table

MODEL, REPORT, SQL, DESCRIPTIONS = "model.json", "report.html", "model.sql", "descriptions.json"
_KEPT_FORMATS = (".xlsx", ".parquet", ".tsv")


class Basis(NamedTuple):
    """Files are out of date once either of these has changed."""

    revision: int
    llm: str


class Order(NamedTuple):
    """What to make the files from."""

    basis: Basis
    setup: Setup
    labelled: FileTable
    target: str
    base_url: str | None
    sql_table: str
    dialect: str


@dataclass(frozen=True)
class Outcome:
    basis: Basis
    step: str = ""  # what is going on; empty once it is over
    files: tuple[str, ...] = ()  # those that are ready
    commands: tuple[str, ...] = ()
    summary: str = ""  # what `fit` printed
    warnings: tuple[str, ...] = ()
    error: str = ""


class Finisher:
    def __init__(
        self, source: Path, options: ReadOptions, folder: Path, on_change: Callable[[], None]
    ) -> None:
        suffix = source.suffix.lower() if source.suffix.lower() in _KEPT_FORMATS else ".csv"
        self.folder, self._options, self._on_change = folder, options, on_change
        self._labelled, self._scores = f"labelled{suffix}", f"scores{suffix}"
        for name in (self._labelled, self._scores, MODEL, REPORT, SQL, DESCRIPTIONS):
            refuse_overwrite(folder / name, source)
        self.outcome: Outcome | None = None
        self._worker = Worker(self._finish)

    def submit(self, order: Order) -> None:
        self._worker.submit(order)

    def wait(self) -> None:
        self._worker.wait()

    def _finish(self, order: Order) -> None:
        try:
            for outcome in self._steps(order):
                self.outcome = outcome
                self._on_change()
        except Exception as error:  # or the page would wait for ever
            self.outcome = replace(self.outcome or Outcome(order.basis), step="", error=str(error))
            self._on_change()

    def _steps(self, order: Order) -> Iterator[Outcome]:
        folder = self.folder
        yield Outcome(order.basis, "Writing the labelled table")
        write_file_table(order.labelled, folder / self._labelled)
        descriptions = {**order.labelled.descriptions, **order.setup.descriptions}
        if descriptions:
            write_file(folder / DESCRIPTIONS, msgspec.json.encode({"descriptions": descriptions}))
        fit, predict = self._fit_command(order, bool(descriptions)), self._predict_command(order)
        commands = tuple(shlex.join(["tabsense", *words]) for words in (fit, predict))
        outcome = Outcome(order.basis, "Fitting and checking the model", (self._labelled,), commands)
        yield outcome
        fitted = _run(fit)
        warnings = [line for line in fitted.stderr.splitlines() if line.startswith("Warning: ")]
        outcome = replace(
            outcome,
            step="Scoring every row",
            files=(*outcome.files, MODEL, REPORT),
            summary=fitted.stdout,
            warnings=tuple(line.removeprefix("Warning: ") for line in warnings),
        )
        yield outcome
        _run(predict)
        outcome = replace(outcome, step="Writing the SQL", files=(*outcome.files, self._scores))
        yield outcome
        write_file(folder / SQL, to_sql(load_model(folder / MODEL), order.sql_table, order.dialect))
        yield replace(outcome, step="", files=(*outcome.files, SQL))

    def _fit_command(self, order: Order, has_descriptions: bool) -> list[str]:
        setup = order.setup
        flags = [
            ("target", order.target),
            ("task", setup.task),
            ("kind", "regression" if setup.is_regression else None),
            *(("classes", name) for name in setup.classes if not setup.is_regression),
            ("describe", has_descriptions and self._path(DESCRIPTIONS)),
            *(("exclude", name) for name in setup.exclude),
            *(("include", name) for name in setup.include),
            ("llm", order.basis.llm),
            ("base-url", order.basis.llm.startswith("openai:") and order.base_url),
            ("output", self._path(MODEL)),
            ("report", self._path(REPORT)),
        ]
        return ["fit", self._path(self._labelled), *_correction_words(setup), *self._words(flags)]

    def _predict_command(self, order: Order) -> list[str]:
        flags = [("interval", order.setup.is_regression and "0.9"), ("output", self._path(self._scores))]
        return ["predict", self._path(MODEL), self._path(self._labelled), *self._words(flags)]

    def _words(self, flags: list) -> list[str]:
        """The labelled table has a plain layout, but spells its numbers and dates as the user's file did."""
        options = self._options
        spelling = [
            ("decimal", options.decimal),
            ("date-order", options.date_order),
            ("percent", options.percent),
        ]
        return [word for name, value in (*flags, *spelling) if value for word in (f"--{name}", value)]

    def _path(self, name: str) -> str:
        path = self.folder / name
        return str(path.absolute() if str(path).startswith("-") else path)


def _correction_words(setup: Setup) -> list[str]:
    words = ["--towards", setup.classes[0]] if setup.signs and not setup.is_regression else []
    for name, sign in setup.signs.items():
        words += ["--rises" if sign > 0 else "--falls", name]
    for rule, pin in setup.pins.items():
        words += ["--pin", rule, f"{pin.label}={pin.points}" if pin.label else str(pin.points)]
    for rule in setup.forbidden:
        words += ["--forbid", rule]
    return words


def _run(words: list[str]) -> subprocess.CompletedProcess[str]:
    # -P keeps a script in the user's folder from standing in for a library.
    command = [sys.executable, "-P", "-X", "utf8", "-m", "tabsense", *words]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", stdin=subprocess.DEVNULL)
    if done.returncode:
        lines = done.stderr.strip().splitlines() or [f"tabsense {words[0]} was stopped."]
        raise TabSenseError(lines[-1].removeprefix("Error: "))
    return done
