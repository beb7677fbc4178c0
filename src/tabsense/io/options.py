"""What a user can say about a file that the file itself leaves open. Nothing heavy is imported here."""

from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, Self

DecimalMark = Literal[".", ","]
DateOrder = Literal["dmy", "mdy"]
Percent = Literal["points", "fraction"]


@dataclass(frozen=True)
class ReadOptions:
    """Each option left at None is worked out from the file."""

    sheet: str | None = None  # a name, or a position counted from 1
    encoding: str | None = None
    delimiter: str | None = None
    header_row: int | None = None  # counted from 1; 0 says that the file has no header
    decimal: DecimalMark | None = None
    date_order: DateOrder | None = None
    percent: Percent | None = None  # whether 12% is 12 or 0.12


class Notation(NamedTuple):
    """How one column of text spells its numbers or dates, as far as that is known.

    A tuple, because pandas stores a frame's ``attrs`` as JSON when it writes Parquet.
    """

    decimal: DecimalMark | None = None
    date_order: DateOrder | None = None
    percent: Percent | None = None
    # Without a `decimal`, 1.234 and 1,234 are read with a decimal point, unless their mark is among these.
    doubted_marks: str = ","


class Notations(dict[str, Notation]):
    """By column name. Never changed once it is made."""

    def __deepcopy__(self, memo: Any) -> Self:
        return self  # pandas copies ``attrs`` for every column that is taken from a frame


# The key in ``DataFrame.attrs`` under which `read_table` leaves each column's notation.
NOTATIONS = "tabsense.notations"
