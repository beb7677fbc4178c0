"""The user's work on disk. SQLite makes each change whole and durable, whatever stops the process."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import msgspec

from tabsense.errors import TabSenseError
from tabsense.label.setup import Setup
from tabsense.label.sheet import SavedRow

_FORMAT = 1
_SCHEMA = f"""
BEGIN;
CREATE TABLE setup (id INTEGER PRIMARY KEY, json TEXT NOT NULL);
CREATE TABLE rows (id INTEGER PRIMARY KEY, json TEXT NOT NULL);
CREATE TABLE decisions (id INTEGER PRIMARY KEY AUTOINCREMENT, row_id INTEGER NOT NULL, label TEXT);
PRAGMA user_version = {_FORMAT};
COMMIT;
"""


class JournalError(TabSenseError):
    """The labels cannot be read, or a change cannot be saved."""


class Decision(NamedTuple):
    id: int  # never used again, even after an undo
    row_id: int
    label: str | None  # None for a row that was skipped


class Journal:
    """Every decision in order, with its row's cells. One process holds it, and one thread at a time."""

    def __init__(self, path: Path) -> None:
        self._path = path
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            self._database = sqlite3.connect(path, timeout=0, check_same_thread=False)
            self._database.executescript(
                "PRAGMA locking_mode = EXCLUSIVE; PRAGMA synchronous = FULL; PRAGMA fullfsync = ON;"
                "BEGIN EXCLUSIVE; COMMIT;"
            )
            (version,) = self._database.execute("PRAGMA user_version").fetchone()
            if not version:
                self._database.executescript(_SCHEMA)
        except sqlite3.Error as error:
            if error.sqlite_errorcode == sqlite3.SQLITE_BUSY:
                message = f"{path.parent} is open in another labelling page. Use that one, or stop it."
                raise JournalError(message) from error
            raise JournalError(f"Cannot open the labels in {path}: {error}.") from error
        if version > _FORMAT:
            raise JournalError(f"{path} was written by a later version of tabsense. Upgrade to open it.")

    def setup(self) -> Setup | None:
        found = self._database.execute("SELECT json FROM setup").fetchone()
        return found and msgspec.json.decode(found[0], type=Setup)

    def rows(self) -> dict[int, SavedRow]:
        """Those with a decision, by id."""
        found = self._database.execute("SELECT id, json FROM rows WHERE id IN (SELECT row_id FROM decisions)")
        return {row_id: msgspec.json.decode(text, type=SavedRow) for row_id, text in found}

    def decisions(self) -> list[Decision]:
        found = self._database.execute("SELECT id, row_id, label FROM decisions ORDER BY id")
        return [Decision(*line) for line in found]

    def save_setup(self, setup: Setup) -> None:
        with self._saving():
            self._insert("REPLACE INTO setup VALUES (1, ?)", _as_json(setup))

    def add(self, row: int | SavedRow, label: str | None) -> Decision:
        """``row`` is an id, or a row that the journal has not met."""
        with self._saving():
            if isinstance(row, SavedRow):
                row = self._insert("INSERT INTO rows (json) VALUES (?)", _as_json(row))
            number = self._insert("INSERT INTO decisions (row_id, label) VALUES (?, ?)", row, label)
        return Decision(number, row, label)

    def remove(self, decision: Decision) -> None:
        with self._saving():
            self._database.execute("DELETE FROM decisions WHERE id = ?", (decision.id,))

    def close(self) -> None:
        self._database.close()

    def _insert(self, statement: str, *values: object) -> int:
        return self._database.execute(statement, values).lastrowid or 0

    @contextmanager
    def _saving(self) -> Iterator[None]:
        try:
            with self._database:
                yield
        except sqlite3.Error as error:
            raise JournalError(
                f"That was not saved: cannot write to {self._path} ({error}). Your earlier labels are safe. "
                "Free some disk space and try again."
            ) from error


def _as_json(value: msgspec.Struct) -> str:
    return msgspec.json.encode(value).decode()
