"""A result folder: ``run.json`` says what was asked, and ``trials.jsonl`` gains a line for each trial."""

import logging
import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec
import pandas as pd
from msgspec.structs import asdict, replace

from tabsense.errors import ModelFileError
from tabsense.files import PathLike, write_file
from tabsense.io.write import write_table
from tabsense.results.records import (
    FORMAT,
    PROBE_STUDIES,
    SCREENING,
    Manifest,
    Outcome,
    Series,
    TableRecord,
    TrialRecord,
)

MANIFEST, LOG, TRIALS, DIAGNOSTICS, REPORT = FILES = (
    "run.json",
    "trials.jsonl",
    "trials.csv",
    "diagnostics.csv",
    "report.html",
)

_IDENTITY = ["table", "study", "level", "model", "draw", "fold"]
_COLUMNS = [*_IDENTITY, "family", "metric", *Outcome.__struct_fields__, "settings", "key"]

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Results:
    manifest: Manifest
    trials: pd.DataFrame  # a row for each trial


class _Version(msgspec.Struct):
    format: int


def load_results(path: PathLike) -> Results:
    """Open a folder that ``compare`` or ``bench`` wrote, even while they run.

    Parameters
    ----------
    path : str or path
        The result folder.

    Returns
    -------
    Results
        ``trials`` is a data frame with a row for each finished trial, and ``manifest`` describes the tables.

    Raises
    ------
    ModelFileError
        If it is not a result folder, is damaged, or comes from a newer tabsense.
    """
    if not Path(path, MANIFEST).is_file():
        raise ModelFileError(f"{path} is not a result folder: it has no {MANIFEST}.")
    return ResultFolder(path).results()


class ResultFolder:
    def __init__(self, path: PathLike) -> None:
        self.path = Path(path)

    def manifest(self) -> Manifest:
        file = self.path / MANIFEST
        if not file.exists():
            return Manifest()
        content = file.read_bytes()
        try:
            found = msgspec.json.decode(content, type=_Version).format
            if found > FORMAT:
                raise ModelFileError(
                    f"{self.path} has result format {found}, and this tabsense reads up to format {FORMAT}. "
                    "Upgrade tabsense."
                )
            return msgspec.json.decode(content, type=Manifest)
        except msgspec.DecodeError as error:
            raise ModelFileError(f"{file} is damaged, or not from tabsense: {error}.") from error

    def declare_tables(self, tables: Sequence[TableRecord], *, keep_others: bool = True) -> None:
        """Add or update tables. One whose data has changed loses its series."""
        manifest = self.manifest()
        before = {table.name: table for table in manifest.tables}
        after = (before if keep_others else {}) | {table.name: table for table in tables}
        unchanged = {
            name for name in before.keys() & after if before[name].fingerprint == after[name].fingerprint
        }
        series = tuple(one for one in manifest.series if one.table in unchanged)
        self._write(replace(manifest, tables=tuple(after.values()), series=series))

    def declare_series(self, series: Iterable[Series]) -> None:
        """Add series, in place of those that they redefine or could not be compared with."""
        manifest = self.manifest()
        new = {(one.table, one.study, one.model): one for one in series}
        setups = {(one.table, one.study): one.setup for one in new.values()}
        comparable = {
            (one.table, one.study, one.model): one
            for one in manifest.series
            if setups.get((one.table, one.study), one.setup) == one.setup
        }
        self._write(replace(manifest, series=tuple((comparable | new).values())))

    def declare_notes(self, notes: Iterable[str]) -> None:
        self._write(replace(self.manifest(), notes=tuple(notes)))

    def append(self, record: TrialRecord) -> None:
        """Put one trial on the disk before returning."""
        try:
            with (self.path / LOG).open("a+b") as file:
                # A kill or a full disk can leave half a line, which must not spoil this one.
                file.seek(max(file.tell() - 1, 0))
                separator = b"" if file.read(1) in (b"", b"\n") else b"\n"
                file.write(separator + msgspec.json.encode(record) + b"\n")
                file.flush()
                os.fsync(file.fileno())
        except OSError as error:
            error.filename = os.fspath(self.path / LOG)  # a failed write does not name its file
            raise

    def records(self) -> dict[str, TrialRecord]:
        """The latest record under each key."""
        file = self.path / LOG
        decoder = msgspec.json.Decoder(TrialRecord)
        records = {}
        for number, line in enumerate(file.read_bytes().splitlines() if file.exists() else [], start=1):
            try:
                record = decoder.decode(line)
            except msgspec.DecodeError:
                log.debug("Line %d of %s is incomplete; its trial counts as not yet run.", number, file)
            else:
                records[record.key] = record
        return records

    def results(self) -> Results:
        manifest = self.manifest()
        current = set(manifest.series)
        rows = [_row(record) for record in self.records().values() if record.series in current]
        trials = pd.DataFrame(rows, columns=_COLUMNS).astype({"validation_score": float, "test_score": float})
        return Results(manifest, trials.sort_values(_IDENTITY, ignore_index=True))

    def export(self) -> Results:
        """Write the trials as CSV, with probes and screening apart so that nobody ranks models on them."""
        results = self.results()
        flat = results.trials.drop(columns="test_jackknife")
        for name in ("settings", "measures"):
            flat[name] = [msgspec.json.encode(value).decode() for value in flat[name]]
        is_diagnostic = flat["study"].isin([SCREENING, *PROBE_STUDIES])
        write_table(flat[~is_diagnostic], self.path / TRIALS)
        write_table(flat[is_diagnostic], self.path / DIAGNOSTICS)
        return results

    def _write(self, manifest: Manifest) -> None:
        write_file(self.path / MANIFEST, msgspec.json.format(msgspec.json.encode(manifest), indent=1) + b"\n")


def _row(record: TrialRecord) -> dict[str, Any]:
    return asdict(record) | asdict(record.series) | asdict(record.outcome)
