"""A reply's guess at how common each class is: ``Likely shares: "no" 92%, "yes" 8%``."""

import re
from collections.abc import Sequence

import numpy as np

from tabsense.rules.headings import class_of
from tabsense.rules.literals import QUOTED

_TITLE = re.compile(
    r"[-*#_\s]*(?:likely|expected|estimated|class) shares?\b[^:]{0,40}:[*_\s]*", re.IGNORECASE
)
_ITEM = re.compile(
    rf"(?:[-*•,;\s]|and\b)*+(?P<name>{QUOTED}|[^,;]{{1,200}}?)[*_]*(?:\s?[:=(]|\s-)?\s*(?:about |~|≈)?"
    r"(?P<number>\d+(?:[.,]\d+)?(?=\s?%)|0?\.\d+)(?P<percent>\s?%)?[)*_]*(?=[,;.]?(?:\s|$))"
)
_LONGEST_LINE = 20_000
_LEAST_SHARE = 1e-4


def take_shares(text: str, classes: Sequence[str]) -> tuple[str, tuple[float, ...]]:
    """The reply without its shares, and the last whole set of them; empty if it has none."""
    kept: list[str] = []
    stated: list[dict[int, float]] = []
    is_listing = False
    for line in text.split("\n"):
        title = _TITLE.match(line[:_LONGEST_LINE])
        if title:
            stated.append({})
        items = _items(line[title.end() if title else 0 :], classes) if title or is_listing else {}
        is_listing = bool(title or items) or (is_listing and not line.strip())
        if items:
            stated[-1] |= items
        kept += [] if title or items else [line]
    whole = [shares for some in stated if (shares := _completed(some, len(classes)))]
    return "\n".join(kept), whole[-1] if whole else ()


def mean_shares(stated: Sequence[tuple[float, ...]]) -> tuple[float, ...]:
    """The geometric mean over the replies that state any."""
    if not (given := [shares for shares in stated if shares]):
        return ()
    mean = np.exp(np.log(given).mean(axis=0))
    return tuple((mean / mean.sum()).tolist())


def _items(text: str, classes: Sequence[str]) -> dict[int, float]:
    found, start = {}, 0
    while item := _ITEM.match(text[:_LONGEST_LINE], start):
        if (position := class_of(item["name"], classes)) is None:
            break
        found[position] = float(item["number"].replace(",", ".")) / (100 if item["percent"] else 1)
        start = item.end()
    return found


def _completed(given: dict[int, float], n_classes: int) -> tuple[float, ...]:
    """One class may be left unnamed, and takes what remains."""
    rest = 1 - sum(given.values())
    shares = np.array([given.get(position, rest) for position in range(n_classes)])
    if len(given) < max(n_classes - 1, 1) or shares.min() < 0 or abs(shares.sum() - 1) > 0.1:
        return ()
    shares = shares.clip(_LEAST_SHARE)
    return tuple((shares / shares.sum()).tolist())
