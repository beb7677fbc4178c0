"""Watching batches go by, at a cost that does not grow with their number."""

import warnings
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from tabsense.errors import ModelFileError, TableError, TabSenseWarning
from tabsense.model.drift.bins import MOST_ROWS
from tabsense.model.drift.changes import Change, find_changes
from tabsense.model.parts import Model
from tabsense.model.record.profile import Profile
from tabsense.model.scoring.scorer import Scorer
from tabsense.table.columns import Column, Table
from tabsense.table.encode import encode_frame, find_columns
from tabsense.table.frames import Frame
from tabsense.table.unreadable import Unreadable
from tabsense.words import listed

NO_PROFILE = "This model holds no profile of its table, so drift cannot be checked. Fit it again."
_MOST_CELLS = 5_000_000
_ROWS_FOR_SWAPS, _ROWS_FOR_SCORES = 500, 1000
_N_WARNINGS = 10


def require_profile(model: Model) -> Profile:
    if model.profile is None:
        raise ModelFileError(NO_PROFILE)
    return model.profile


def changes_in(scorer: Scorer, data: Any) -> list[Change]:
    """Unreadable cells count as blank however many they are, so that their cause can be named."""
    model, monitor = scorer.model, Monitor(scorer)
    require_profile(model)
    frame = find_columns(scorer.as_given(data), model.columns, model.inputs, model.estimator)
    monitor.add(
        frame, encode_frame(frame, range(len(frame.names)), model.columns, unreadable=Unreadable())[0]
    )
    return monitor.changes()


class Monitor:
    """Keeps the rows with the lowest random keys, which are the same however the batches are cut."""

    def __init__(self, scorer: Scorer, *, is_strict: bool = False) -> None:
        self._scorer, self._model, self._is_strict = scorer, scorer.model, is_strict
        self._size = min(MOST_ROWS, _MOST_CELLS // max(len(self._model.columns), 1))
        self._random = np.random.default_rng(0)
        self._highest_key = 1.0
        self._kept: list[tuple[NDArray, Table]] = []
        self._first: Frame | None = None

    def add(self, frame: Frame, table: Table) -> None:
        """``frame`` has the cells of the model's columns, in order."""
        self._first = self._first or frame
        keys = self._random.random(table.n_rows)
        rows = self._lowest(keys)
        self._kept.append((keys[rows], table.take(rows)))
        if sum(len(keys) for keys, _ in self._kept) > 2 * self._size:
            self._merge()

    def changes(self) -> list[Change]:
        self._merge()
        keys, table = self._kept[0]
        # A new scorer takes a few rows without the compiled loops, which a small job has not loaded.
        scorer = self._scorer if self._model.trees else Scorer(self._model)
        scores = scorer.outputs(table.take(np.argsort(keys)[:_ROWS_FOR_SCORES]))
        return find_changes(self._model, table, scores, self._read_as)

    def finish(self) -> None:
        """Warn of each change or, if strict, fail."""
        changes = list(map(str, self.changes()))
        if changes and self._is_strict:
            raise TableError(f"The rows are unlike those of the fit. {listed(changes, divider=' ')}")
        for change in changes[:_N_WARNINGS]:
            warnings.warn(f"Drift. {change}", TabSenseWarning, stacklevel=2)
        if len(changes) > _N_WARNINGS:
            warnings.warn(
                f"Drift. {len(changes) - _N_WARNINGS} more changes are smaller.",
                TabSenseWarning,
                stacklevel=2,
            )

    def _lowest(self, keys: NDArray) -> NDArray:
        rows = np.flatnonzero(keys <= self._highest_key)
        if len(rows) > self._size:
            rows = np.sort(rows[np.argpartition(keys[rows], self._size)[: self._size]])
            self._highest_key = float(keys[rows].max())
        return rows

    def _merge(self) -> None:
        parts, tables = zip(*self._kept, strict=True)
        keys, first = np.concatenate(parts), tables[0]
        values = {name: np.concatenate([table.values[name] for table in tables]) for name in first.values}
        texts = {name: pa.concat_arrays([table.texts[name] for table in tables]) for name in first.texts}
        rows = self._lowest(keys)
        joined = Table(first.columns, values, len(keys), texts=texts)
        self._kept = [(keys[rows], joined.take(rows))]

    def _read_as(self, name: str, column: Column) -> Table:
        assert self._first is not None
        n_rows = self._first.n_rows
        rows = np.random.default_rng(0).choice(n_rows, min(n_rows, _ROWS_FOR_SWAPS), replace=False)
        position = list(self._model.columns_by_name).index(name)
        return encode_frame(self._first.take(rows), [position], [column], unreadable=Unreadable())[0]
