"""How a user's table must be divided, so that a comparison tests the rows that a model would meet."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from tabsense.bench.digest import digest
from tabsense.errors import TableError
from tabsense.learn.hashes import row_hashes
from tabsense.learn.splits import Splits
from tabsense.learn.structure.intraclass import Labelled
from tabsense.learn.structure.keys import Keys
from tabsense.learn.structure.plan import Structure
from tabsense.table.columns import Table
from tabsense.table.target.read import Target

_N_PARTS = 3


@dataclass(frozen=True, eq=False)
class RowDivision:
    """``splits`` covers every row of the file, so a frame's index selects from it."""

    splits: Splits
    tested_on: str
    hidden_key: str | None  # the entity's own column, which tells nothing of a new entity

    @cached_property
    def fingerprint(self) -> str:
        """Empty for random splits, whose stored trials need no more than the table's own fingerprint."""
        parts = [None if one is None else one.tobytes() for one in (self.splits.groups, self.splits.times)]
        return "" if self.splits.are_random else digest(parts, self.hidden_key)

    @property
    def note(self) -> str:
        without_key = f" They do not see {self.hidden_key!r}." if self.hidden_key else ""
        return f"Models are tested on {self.tested_on}.{without_key}"


def find_division(keys: Keys, table: Table, target: Target, included: list[str]) -> RowDivision:
    """The split that gives a fit's cross-validated score."""
    rows = np.flatnonzero(target.is_labelled)
    structure = Structure.of(keys, table, row_hashes(table))
    plan = structure.plan(Labelled(rows, target.values[rows], target.is_regression))
    division, strata = plan.primary[0], np.zeros(table.n_rows, int)
    splits, tested_on = division.splits(np.arange(table.n_rows), strata), division.describe()
    if splits.are_random:
        if plan.copies is not None:
            splits = Splits(strata, structure.duplicates)
            tested_on += ", with copies kept together"
        return RowDivision(splits, tested_on, None)
    if len(np.unique(units_of(splits.take(rows)))) < _N_PARTS:
        raise TableError(
            f"To test on {tested_on}, the labelled rows need {_N_PARTS} different values there: to train, "
            "to validate and to test. For random splits, give `entity=False` and `time=False`."
        )
    key = plan.entity_key if division.entity else None
    is_hidden = key in table.columns and key not in included and len(table.columns) > 1
    return RowDivision(splits, tested_on, key if is_hidden else None)


def units_of(splits: Splits) -> NDArray:
    """A number from zero for each row: its group, or else its time. With times, later ones are larger."""
    values = splits.times if splits.groups is None else splits.groups
    units = np.unique(np.arange(len(splits.strata)) if values is None else values, return_inverse=True)[1]
    if splits.groups is None or splits.times is None:
        return units
    return np.argsort(np.argsort(np.bincount(units, splits.times) / np.bincount(units), kind="stable"))[units]
