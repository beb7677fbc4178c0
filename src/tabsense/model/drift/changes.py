"""Naming what has changed between the rows of the fit and a sample of new ones."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from tabsense.errors import TableError
from tabsense.model.drift import bins
from tabsense.model.parts import Model
from tabsense.model.record.profile import Histogram
from tabsense.table.columns import Column, Table

ReadAs = Callable[[str, Column], Table]  # one column's cells, read as if they were another column

_MOST_SWAP_CANDIDATES = 12
_UNIT_RATIOS = (10, 100, 1e3, 1e6, 60, 3600, 86400, 24, 7, 12, 30, 52, 365, 1024, 1.609, 2.205, 2.54, 3.281)


@dataclass(frozen=True)
class Change:
    column: str  # empty for the scores
    change: str  # blanks, unit, range, levels, words, swapped or scores
    effect: float
    detail: str

    def __str__(self) -> str:
        return f"{repr(self.column) if self.column else 'The scores'}: {self.detail}"


def find_changes(model: Model, table: Table, scores: NDArray, read_as: ReadAs) -> list[Change]:
    """Those that are beyond chance and that move the scores, the largest first."""
    histograms = model.profile.histograms if model.profile and table.n_rows else ()
    needed = bins.needed_evidence(histograms)
    found: dict[str, Change] = {}
    later_dates = set()
    for histogram in histograms:
        values = bins.measured(histogram, table, scores)
        counts = bins.count(histogram, values)
        if bins.evidence(histogram, counts) > needed:
            name = histogram.column
            kind, detail = _describe(model, histogram, values, counts, needed)
            change = Change(name, kind, round(bins.effect(histogram, counts), 3), detail)
            found[name] = replace(
                found.get(name, change), effect=max(change.effect, found.get(name, change).effect)
            )
            if kind == "range" and table.columns[name].kind == "date" and _has_risen(histogram, counts):
                later_dates.add(name)  # new rows are expected to have later dates
    ranked = sorted(found.keys() - {""}, key=lambda name: (-found[name].effect, name))
    for pair in _swaps(ranked[:_MOST_SWAP_CANDIDATES], histograms, table, read_as, needed):
        effect = max(found[name].effect for name in pair)
        later_dates.difference_update(pair)
        for name, other in (pair, pair[::-1]):
            found[name] = Change(name, "swapped", effect, f"it seems to be swapped with {other!r}.")
    changes = [
        one for one in found.values() if one.effect >= bins.LEAST_EFFECT and one.column not in later_dates
    ]
    return sorted(changes, key=lambda one: (not one.column, -one.effect))


def _describe(
    model: Model, histogram: Histogram, values: NDArray, counts: NDArray, needed: float
) -> tuple[str, str]:
    moves = bins.share_changes(histogram, counts)

    def comparison(where: int | slice, what: str) -> str:
        now, then = (np.sum(some[where]) / np.sum(some) for some in (counts, np.array(histogram.counts)))
        return f"{now:.0%} of rows {what}, against {then:.0%} at fit."

    if abs(moves[bins.BLANKS]) >= np.abs(moves).sum() / 4:
        return "blanks", comparison(bins.BLANKS, "are blank")
    column = model.columns_by_name.get(histogram.column)
    if histogram.codes is not None:
        names = column.levels if column else model.classes
        labels = [
            "are blank",
            "have new levels",
            "have uncommon levels",
            *(f"are {names[c]!r}" for c in histogram.codes),
        ]
        most = bins.NEW_LEVELS if moves[bins.NEW_LEVELS] >= moves.max() else int(np.abs(moves).argmax())
        return "levels" if column else "scores", comparison(most, labels[most])
    if not histogram.edges:
        return "blanks", comparison(bins.BLANKS, "are blank")
    if column and column.kind == "number" and (ratio := _unit_ratio(histogram, values, needed)):
        size = f"{ratio:,.4g} times" if ratio > 1 else f"1/{1 / ratio:,.4g} of"
        return "unit", f"its values are about {size} those of the fit. Has the unit changed?"
    below = moves[1:-1].cumsum()
    at = int(np.abs(below).argmax())
    side, where = ("under", slice(1, at + 2)) if below[at] > 0 else ("over", slice(at + 2, None))
    edge = f"{histogram.edges[at]:,.6g}"
    if histogram.quantity == "length":
        return "words", comparison(where, f"have {side} {edge} characters")
    if histogram.quantity == "words":
        return "words", comparison(where, f"meet {side} {edge} of the model's rules on words")
    if column and column.kind == "date":
        side, edge = (
            "before" if side == "under" else "after",
            str(np.datetime64(int(histogram.edges[at]), "D")),
        )
    return "range" if column else "scores", comparison(where, f"are {side} {edge}")


def _has_risen(histogram: Histogram, counts: NDArray) -> bool:
    below = bins.share_changes(histogram, counts)[1:].cumsum()
    return bool(-below.min() > below.max())


def _unit_ratio(histogram: Histogram, values: NDArray, needed: float) -> float | None:
    """The factor, if there is one, whose removal makes the values like those of the fit."""
    edges, filled = np.array(histogram.edges), values[~np.isnan(values)]
    if not len(filled) or not edges.any():
        return None
    shares = np.cumsum(histogram.counts[1:-1]) / sum(histogram.counts[1:])
    guess = float(f"{np.median(np.quantile(filled, shares)[edges != 0] / edges[edges != 0]):.2g}")
    usual = [*_UNIT_RATIOS, *(1 / ratio for ratio in _UNIT_RATIOS)]
    for ratios in (usual, [guess] if guess > 1.5 or 0 < guess < 1 / 1.5 else []):
        counts = {ratio: bins.count(histogram, values / ratio) for ratio in ratios}
        if fitting := [ratio for ratio in ratios if bins.evidence(histogram, counts[ratio]) < needed / 2]:
            return min(fitting, key=lambda ratio: np.abs(bins.share_changes(histogram, counts[ratio])).sum())
    return None


def _swaps(
    names: Sequence[str], histograms: Sequence[Histogram], table: Table, read_as: ReadAs, needed: float
) -> Iterator[tuple[str, str]]:
    """Pairs of changed columns, each of which is like the other at fit."""

    def is_like(name: str, other: str) -> bool:
        try:
            with warnings.catch_warnings(action="ignore"):
                read = read_as(name, table.columns[other])
        except TableError:
            return False
        own = (one for one in histograms if one.column == other)
        return all(
            bins.evidence(one, bins.count(one, bins.measured(one, read, np.empty(0)))) <= needed
            for one in own
        )

    free = set(names)
    for name, other in combinations(names, 2):
        if {name, other} <= free and is_like(name, other) and is_like(other, name):
            free -= {name, other}
            yield name, other
