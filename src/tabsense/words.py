"""Counts and lists in a sentence."""

from collections.abc import Iterable, Sequence


def counted(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def listed(items: Sequence[str], most: int = 8, divider: str = ", ") -> str:
    more = f"{divider}and {len(items) - most:,} more" if len(items) > most else ""
    return divider.join(items[:most]) + more


def in_series(items: Iterable[str]) -> str:
    """Such as "a, b and c"."""
    *most, last = items
    return f"{', '.join(most)} and {last}" if most else last
