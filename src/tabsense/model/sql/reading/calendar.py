"""The parts of a date, from its days since 1970. Engines' own functions disagree, so this is arithmetic.

The month and the day of the year follow ``civil_from_days`` in Howard Hinnant's "chrono-Compatible Low-Level
Date Algorithms". Its years begin on 1 March, which puts a leap day last, and repeat in eras of 400.
"""

from collections.abc import Collection

from tabsense.model.sql.reading.cell import Cell
from tabsense.rules.calendar import HOUR_SLACK
from tabsense.rules.syntax import DatePart, Part, Ref

_ERA_DAYS = 146_097
_DAYS_BEFORE_1970 = 719_468  # from 1 March of the year 0
_JANUARY = 306  # days after 1 March


def read_parts(cell: Cell, date: str, wanted: Collection[DatePart]) -> dict[DatePart, str]:
    """What the query calls the wanted parts of this cell, whose value it calls ``date``."""
    column, double = Ref(cell.column.name), cell.engine.double
    parts = sorted(one.part for one in wanted if one.operand == column)

    def quotient(value: str, divisor: int) -> str:
        return f"FLOOR(({value}) / {double(divisor)})"

    def remainder(value: str, divisor: int) -> str:
        return f"({value} - {double(divisor)} * {quotient(value, divisor)})"

    day = f"FLOOR({date})"
    formulas: dict[Part, str] = {
        "hour": f"FLOOR(({date} - {day}) * 24 + {double(HOUR_SLACK)})",
        "weekday": f"{remainder(f'{day} + 3', 7)} + 1",
    }
    if {"month", "dayofyear"} & set(parts):
        in_era = cell.let("eraday", remainder(f"{day} + {_DAYS_BEFORE_1970}", _ERA_DAYS))
        leap_days = f"{quotient(in_era, 1460)} - {quotient(in_era, 36_524)} + {quotient(in_era, 146_096)}"
        year = cell.let("erayear", quotient(f"{in_era} - ({leap_days})", 365))
        in_year = cell.let(
            "marchday", f"{in_era} - 365 * {year} - {quotient(year, 4)} + {quotient(year, 100)}"
        )
        is_leap = f"{remainder(year, 4)} = 0 AND ({remainder(year, 100)} <> 0 OR {year} = 0)"
        since_march = quotient(f"5 * {in_year} + 2", 153)
        formulas["month"] = f"{remainder(f'{since_march} + 2', 12)} + 1"
        formulas["dayofyear"] = (
            f"{in_year} + CASE WHEN {in_year} >= {_JANUARY} THEN {1 - _JANUARY} "
            f"WHEN {is_leap} THEN 61 ELSE 60 END"
        )
    return {DatePart(part, column): cell.let(f"{part}part", formulas[part]) for part in parts}
