"""What a user can say about a file that the file itself leaves open. Nothing heavy is imported here."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal, NamedTuple, get_args

from tabsense.errors import SettingError

DecimalMark = Literal[".", ","]
DateOrder = Literal["dmy", "mdy"]
Percent = Literal["points", "fraction"]


@dataclass(frozen=True)
class ReadOptions:
    """Each option left at None is worked out from the file."""

    sheet: str | int | None = None  # a name, or a position counted from 1
    encoding: str | None = None
    delimiter: str | None = None
    header_row: int | None = None  # counted from 1; 0 says that the file has no header
    decimal: DecimalMark | None = None
    date_order: DateOrder | None = None
    percent: Percent | None = None  # whether 12% is 12 or 0.12
    table: str | None = None  # of a database
    query: str | None = None

    def __post_init__(self) -> None:
        if self.table is not None and self.query is not None:
            raise SettingError("Give `table=` or `query=`, not both.")
        for name, kind in (("decimal", DecimalMark), ("date_order", DateOrder), ("percent", Percent)):
            if getattr(self, name) not in (None, *get_args(kind)):
                choices = " or ".join(map(repr, get_args(kind)))
                raise SettingError(f"`{name}=` must be {choices}, not {getattr(self, name)!r}.")
        if self.header_row is not None and self.header_row < 0:
            raise SettingError("`header_row=` counts from 1, or is 0 for a file without a header.")


class Notation(NamedTuple):
    """How one column of text spells its numbers or dates, as far as that is known."""

    decimal: DecimalMark | None = None
    date_order: DateOrder | None = None
    percent: Percent | None = None
    # Without a `decimal`, 1.234 and 1,234 are read with a decimal point, unless their mark is among these.
    doubted_marks: str = ","
    stores_fractions: bool = False  # a workbook holds 0.12 where it shows 12%

    def wants_fractions(self, fitted_unit: str) -> bool:
        """Whether 12% is 0.12. A column that had no percent sign at fit gets a workbook's stored value."""
        return self.percent == "fraction" if self.percent else self.stores_fractions and not fitted_unit


Notations = Mapping[str, Notation]  # by column name
