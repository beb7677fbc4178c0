"""Giving each column a name of its own."""

from collections.abc import Sequence
from itertools import count, groupby

from tabsense.io.rows import Row


def are_complete(names: Row) -> bool:
    return all(names) and len(set(names)) == len(names)


def joined_names(upper: Row, lower: Row) -> tuple[list[str], list[str]]:
    """Names and descriptions from a header of two rows, where an upper cell can head several columns."""
    lower = [cell.strip() for cell in [*lower, *[""] * len(upper)][: len(upper)]]
    groups: list[str] = []
    for cell, below in zip(upper, lower, strict=True):
        groups.append(cell.strip() or (groups[-1] if groups and below else ""))
    names, descriptions = [], []
    for group, members in groupby(zip(groups, lower, strict=True), key=lambda pair: pair[0]):
        parts = [below for _, below in members]
        is_shared = len(parts) > 1 or not group
        names += [f"{group} {part}".strip() if is_shared else group for part in parts]
        descriptions += ["" if is_shared or part == group else part for part in parts]
    return names, descriptions


def distinct_names(names: Sequence[str]) -> list[str]:
    """As pandas has it: a second "Other" is "Other.1", and a third column without a name is "Unnamed: 2"."""
    taken, given = set(names), {}
    for position, name in enumerate(names):
        free = name or f"Unnamed: {position}"
        if free in given or (not name and free in taken):
            free = next(new for number in count(1) if (new := f"{free}.{number}") not in taken)
        taken.add(free)
        given[free] = position
    return list(given)
