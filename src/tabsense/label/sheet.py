"""The user's file as the page shows it, and how a saved row is found in it again."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import reduce

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tabsense.io.values import cell_text
from tabsense.table.frames import FileTable
from tabsense.table.target.read import Kind, LabelColumn, Target, read_target
from tabsense.table.target.rows import Rows

_N_GLANCED_AT = 200
_N_EXAMPLES = 3


class SavedRow(msgspec.Struct, frozen=True):
    """A row is known by its cells, so that its label follows it when the file is sorted or grows."""

    cells: dict[str, str]
    position: int  # with the next, this tells identical rows apart
    file_label: str


class Sheet:
    """``file`` gains an empty column for the ``target`` if it has none."""

    def __init__(self, file: FileTable, target: str) -> None:
        if target not in file.names:
            file = replace(file, rows=file.rows.append_column(target, pa.nulls(len(file), pa.string())))
        self.file, self.target = file, target
        self.X = file.without(target)

    def __len__(self) -> int:
        return len(self.file)

    def cells(self, row: int) -> dict[str, str]:
        (cells,) = self.X.rows.slice(row, 1).to_pylist()
        return {name: cell_text(cell) or "" for name, cell in cells.items()}

    def examples(self, name: str) -> list[str]:
        cells = _as_text(self.X.rows[name][:_N_GLANCED_AT]).to_pylist()
        return list(dict.fromkeys(filter(None, cells)))[:_N_EXAMPLES]

    def matching(self, rows: Sequence[int], words: str) -> set[int]:
        """Those of ``rows`` that hold the words in some cell, in any letter case."""
        columns = self.X.rows.take(pa.array(rows, pa.int64())).columns
        found = (pc.match_substring(_as_text(cells), words, ignore_case=True) for cells in columns)
        return {row for row, holds in zip(rows, reduce(pc.or_, found).to_pylist(), strict=True) if holds}

    def own_labels(self, kind: Kind | None, classes: Sequence[str]) -> Target:
        """The labels that the file came with, read as a fit reads them."""
        return read_target(LabelColumn.of(self.file, self.target), Rows(len(self)), kind, classes or None)

    def label_spellings(self) -> list[str]:
        return _as_text(self.file.rows[self.target].unique()).to_pylist()

    def with_labels(self, labels: Mapping[int, str | None]) -> FileTable:
        cells = [cell_text(cell) for cell in self.file.rows[self.target].to_pylist()]
        for row, label in labels.items():
            cells[row] = label
        position = self.file.names.index(self.target)
        rows = self.file.rows.set_column(position, self.target, pa.array(cells, pa.string()))
        return replace(self.file, rows=rows)

    def saved(self, row: int) -> SavedRow:
        return SavedRow(self.cells(row), row, self._file_label(row))

    def find(self, saved: Mapping[int, SavedRow]) -> dict[int, int]:
        """The position of each saved row that is still here. No two get the same one."""
        by_columns = defaultdict(list)
        for row_id, row in saved.items():
            shared = tuple(name for name in self.X.names if name in row.cells)
            if 2 * len(shared) > len(row.cells):  # with fewer, this is another table
                by_columns[shared].append(row_id)
        alike: dict[int, list[int]] = {}
        for names, row_ids in by_columns.items():
            alike |= dict(zip(row_ids, self._rows_like([saved[n] for n in row_ids], names), strict=True))
        found: dict[int, int] = {}
        taken = set()
        # Among identical rows: one that has not moved, then one with the same label in the file, then any.
        for fits in (
            lambda row, one: row == one.position and self._file_label(row) == one.file_label,
            lambda row, one: self._file_label(row) == one.file_label,
            lambda row, one: True,
        ):
            for row_id in sorted(alike.keys() - found.keys()):
                free = (row for row in alike[row_id] if row not in taken and fits(row, saved[row_id]))
                if (position := next(free, None)) is not None:
                    found[row_id] = position
                    taken.add(position)
        return found

    def _rows_like(self, saved: Sequence[SavedRow], names: Sequence[str]) -> list[list[int]]:
        wanted = _row_keys([pa.array([row.cells[name] for row in saved]) for name in names])
        keys = _row_keys([self.X.rows[name] for name in names])
        candidates = np.flatnonzero(pc.is_in(keys, wanted))
        by_key = defaultdict(list)
        for row, key in zip(candidates.tolist(), keys.take(candidates).to_pylist(), strict=True):
            by_key[key].append(row)
        return [by_key[key] for key in wanted.to_pylist()]

    def _file_label(self, row: int) -> str:
        return cell_text(self.file.rows[self.target][row].as_py()) or ""


def _as_text(cells: pa.Array | pa.ChunkedArray) -> pa.Array | pa.ChunkedArray:
    if cells.type not in (pa.string(), pa.large_string()):
        cells = pa.array(map(cell_text, cells.to_pylist()), pa.string())
    return cells.cast(pa.string()).fill_null("")


def _row_keys(columns: Sequence[pa.Array | pa.ChunkedArray]) -> pa.Array | pa.ChunkedArray:
    return pc.binary_join_element_wise(*map(_as_resaved, map(_as_text, columns)), "\x1f")


def _as_resaved(cells: pa.Array | pa.ChunkedArray) -> pa.Array | pa.ChunkedArray:
    """The program that sorted the file may have turned 1.50 into 1.5, 7 into 7.0, or true into TRUE."""
    cells = pc.utf8_lower(pc.utf8_trim_whitespace(cells))
    is_decimal = pc.match_substring_regex(cells, r"^-?\d+\.\d*$")
    return pc.if_else(is_decimal, pc.utf8_rtrim(pc.utf8_rtrim(cells, "0"), "."), cells)
