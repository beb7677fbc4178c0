"""Cells that are no number or date, among rows being scored. A few count as blank; many are an error."""

import warnings
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from tabsense.errors import TableError, TabSenseWarning
from tabsense.table.cells import Text
from tabsense.words import counted

_FEW_CELLS, _FEW_SHARE = 5, 0.02  # a column may have the greater of these
_N_NAMED = 10


@dataclass
class _Found:
    expected: str
    count: int = 0
    first: list[tuple[int, str]] = field(default_factory=list)  # rows, counted from 1, and their text


class Unreadable:
    """A tally over all the batches of a table."""

    def __init__(self) -> None:
        self._found: dict[str, _Found] = {}

    def note(self, column: str, expected: str, text: Text, among: NDArray[np.bool_], first_row: int) -> None:
        """``among`` marks the unreadable spellings."""
        if among.any() and len(rows := np.flatnonzero(among[text.positions])):
            found = self._found.setdefault(column, _Found(expected))
            found.count += len(rows)
            named = rows[: _N_NAMED - len(found.first)].tolist()
            found.first += [(first_row + row + 1, text.spellings[text.positions[row]][:60]) for row in named]

    def refuse_many(self, n_rows: int, *, is_final: bool = True) -> None:
        """While more rows may follow, only a column that is mostly unreadable is refused."""
        for column, found in self._found.items():
            is_many = is_final and found.count > max(_FEW_CELLS, _FEW_SHARE * n_rows)
            if is_many or found.count > max(1, n_rows / 2):
                row, text = found.first[0]
                raise TableError(
                    f"Column {column!r}, row {row}: {text!r} is not {found.expected}. {found.count:,} of "
                    f"{n_rows:,} cells cannot be read, too many to count as blank. Correct or empty them."
                )

    def warn(self) -> None:
        for column, found in self._found.items():
            cells = ", ".join(f"row {row} ({text!r})" for row, text in found.first)
            more = f", and {found.count - len(found.first):,} more" if found.count > len(found.first) else ""
            message = (
                f"Column {column!r} has {counted(found.count, 'cell')} that cannot be read as "
                f"{found.expected}, scored as blank: {cells}{more}."
            )
            warnings.warn(message, TabSenseWarning, stacklevel=4)
