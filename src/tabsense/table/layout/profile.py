"""Whether a row is like the others: the one test of what is data, at the top of a table and at its bottom."""

import re
import warnings
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from enum import Enum, auto
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from tabsense.errors import TabSenseWarning
from tabsense.io.rows import Row, excerpt
from tabsense.table.blanks import is_blank_marker
from tabsense.table.columns import level_key
from tabsense.table.parsing.dates import read_dates
from tabsense.table.parsing.numbers import read_numbers

KnownCells = Mapping[str, Collection[str]]  # by column, the level keys that a model met at fit

N_COLUMNS_JUDGED = 100

_MOST = 0.8  # of a column's cells
_FEWEST_LEVEL_ROWS = 4
_WORDS_IN_A_SENTENCE = 5
_DIGITS_FIRST = re.compile(r"[^\w{]{0,3}\d")  # as in <5, 12:30 or 65+


class Verdict(Enum):
    AGREES = auto()  # a number among numbers, a level that others have, or a code of the usual shape
    SAYS_NOTHING = auto()
    IS_MISSING = auto()  # blank where the other rows seldom are
    IS_NEW = auto()  # a level, a suffix or a shape of code that no other row has
    CLASHES = auto()  # a word among numbers or dates, or a sentence among short cells


class ColumnProfile:
    """What the cells of one column are like. Nothing is worked out until it is needed."""

    def __init__(self, cells: Sequence[str], known: Collection[str] = ()) -> None:
        self._cells, self._known = cells, known

    @cached_property
    def filled(self) -> list[str]:
        are_blank = is_blank_marker(self._cells)
        return [cell.strip() for cell, is_blank in zip(self._cells, are_blank, strict=True) if not is_blank]

    @cached_property
    def _counts(self) -> Counter[str]:
        return Counter(map(level_key, self.filled))

    @cached_property
    def kind(self) -> str:
        """One of "number", "date", "level" and "text"."""
        if len(self.filled) > 1:
            kind, count = Counter(value_kinds(self.filled)).most_common(1)[0]
            if kind and count >= _MOST * len(self.filled):
                return kind
        n_single = sum(count == 1 for count in self._counts.values())
        are_repeated = len(self.filled) >= _FEWEST_LEVEL_ROWS and n_single <= (1 - _MOST) * len(self.filled)
        return "level" if are_repeated else "text"

    @property
    def has_values(self) -> bool:
        return self.kind in ("number", "date")

    @property
    def is_constant(self) -> bool:
        return len(self._counts) == 1 and not self.has_values

    def has_level(self, cell: str) -> bool:
        return level_key(cell) in self._counts or level_key(cell) in self._known

    def judge(self, cell: str) -> Verdict:
        cell = cell.strip()
        if cell and self.has_level(cell):
            return Verdict.AGREES
        if is_blank_marker([cell])[0]:
            is_usually_filled = len(self.filled) > max(_MOST * len(self._cells), 1)
            return Verdict.IS_MISSING if is_usually_filled else Verdict.SAYS_NOTHING
        if self.has_values:
            if _DIGITS_FIRST.match(cell) and _is_new_suffix(cell, self.filled):
                return Verdict.CLASHES if is_sentence(cell) else Verdict.IS_NEW
            if value_kinds([cell])[0] == self.kind:
                return Verdict.AGREES
            could_be_value = _DIGITS_FIRST.match(cell) and len(cell.split()) < _WORDS_IN_A_SENTENCE
            return Verdict.SAYS_NOTHING if could_be_value else Verdict.CLASHES
        codes = [_shape(other) for other in self.filled if re.search(r"\d", other)]
        if _shape(cell) in codes:
            return Verdict.AGREES
        if self._is_wordy(cell):
            return Verdict.CLASHES
        is_regular = self.kind == "level" or len(codes) > max(_MOST * len(self.filled), _FEWEST_LEVEL_ROWS)
        return Verdict.IS_NEW if is_regular else Verdict.SAYS_NOTHING

    def _is_wordy(self, cell: str) -> bool:
        if len(self.filled) < _FEWEST_LEVEL_ROWS or not is_sentence(cell):
            return False
        most_words = max(len(other.split()) for other in self.filled)
        return len(cell.split()) > (most_words if self.kind == "level" else 2 * most_words) + 1


class Profile:
    """The columns of some rows that are taken to be data."""

    def __init__(self, rows: Sequence[Row], names: Row, known: KnownCells) -> None:
        self.columns = [
            ColumnProfile([row[at] if at < len(row) else "" for row in rows], known.get(name.strip(), ()))
            for at, name in enumerate(names[:N_COLUMNS_JUDGED])
        ]

    def objections(self, row: Row, *, ignore_constants: bool = False) -> Counter[Verdict] | None:
        """How many of a row's cells get each verdict; None as soon as one agrees, since the row is data."""
        verdicts: Counter[Verdict] = Counter()
        for at, column in enumerate(self.columns):
            verdict = column.judge(row[at] if at < len(row) else "")
            if verdict is not Verdict.AGREES:
                verdicts[verdict] += 1
            elif not (ignore_constants and column.is_constant):
                return None
        return verdicts


def value_kinds(cells: Sequence[str]) -> list[str]:
    """For each cell, "number", "date" or an empty string."""
    are_numbers, are_dates = read_numbers(cells)[0].is_readable, read_dates(cells).is_readable
    return np.select([are_dates, are_numbers], ["date", "number"], "").tolist()


def are_values(cells: Sequence[str]) -> NDArray[np.bool_]:
    return np.array([bool(kind) for kind in value_kinds(cells)], dtype=bool)


def is_sentence(cell: str) -> bool:
    return len(cell.split()) >= _WORDS_IN_A_SENTENCE or cell.endswith((".", "?")) or ": " in cell


def warn_left_out(rows: Sequence[Row], what: str) -> None:
    more = f" and {len(rows) - 1:,} more" if len(rows) > 1 else ""
    first = excerpt(", ".join(filter(None, rows[0])))
    warnings.warn(f"Left out {what}: {first}{more}", TabSenseWarning, stacklevel=2)


def _is_new_suffix(cell: str, others: Sequence[str]) -> bool:
    """As in 14n among bare numbers."""
    return cell[-1].isalpha() and not any(other[-1].isalpha() for other in others)


def _shape(cell: str) -> str:
    return re.sub(r"\d+", "9", re.sub(r"[^\W\d_]+", "a", cell))
