"""Rows as sentences that a language model can read."""

from collections.abc import Iterable, Sequence

from tabsense.rules.literals import date_text, name_text, number_text
from tabsense.table.columns import Table

_SIGNIFICANT_DIGITS = 8  # hides the noise in a value such as 0.30000000000000004


def as_sentences(subjects: Sequence[str], values: Iterable[str | None]) -> str:
    """One row as a line such as "age is 41. plan is Gold.". None stands for a blank."""
    pairs = zip(subjects, values, strict=True)
    return " ".join(
        f"{subject} is {'missing' if value is None else one_line(value)}." for subject, value in pairs
    )


def one_line(text: str) -> str:
    return " ".join(text.split())


def row_sentences(table: Table, names: Sequence[str]) -> list[str]:
    """Each row's line about these columns, with names and values written as a rule would write them."""
    subjects = [name_text(name) for name in names]
    return [
        as_sentences(subjects, row) for row in zip(*(_values(table, name) for name in names), strict=True)
    ]


def _values(table: Table, name: str) -> list[str | None]:
    column = table.columns[name]

    def spell(value: float) -> str:
        if column.has_levels:
            return column.levels[int(value)] if value >= 0 else "something else"
        if column.kind == "date":
            return date_text(value)
        return number_text(value if value % 1 == 0 else float(f"{value:.{_SIGNIFICANT_DIGITS}g}"))

    cells = zip(table.values[name].tolist(), table.is_blank(name), strict=True)
    return [None if is_blank else spell(value) for value, is_blank in cells]
