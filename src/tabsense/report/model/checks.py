"""How predictions for unseen rows fared: a regression's errors, confused classes and groups."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.stats import binomtest, t

from tabsense.model.classes import sought_class
from tabsense.model.record.performance import Bin
from tabsense.model.record.shares import Interval
from tabsense.report.model.effects import named_bands
from tabsense.report.model.evidence import FEWEST_ROWS, Evidence, Tested
from tabsense.table.columns import Label, Table

_CONFIDENCE = 0.9
_ROWS_A_BIN = 15
_MOST_BINS = 10
_MOST_GROUPS = 12
_N_GROUP_RANGES = 4


@dataclass(frozen=True)
class Rate:
    count: int
    total: int

    @classmethod
    def of(cls, truth: NDArray) -> Self:
        return cls(int(truth.sum()), len(truth))

    @property
    def share(self) -> float:
        return self.count / self.total if self.total else np.nan

    @property
    def interval(self) -> tuple[float, float]:
        low, high = binomtest(self.count, self.total).proportion_ci(_CONFIDENCE, "wilson")
        return low, high


@dataclass(frozen=True)
class Group:
    name: str
    n_rows: int
    mean_scores: NDArray  # by output
    chosen: NDArray  # the share of rows for which each class is predicted
    n_tested: int
    rates: list[Rate]  # all errors; with two classes, then false alarms and misses
    errors: tuple[float, float] | None  # a regression's mean error, with and without its sign


def calibration(tested: Tested) -> list[Bin]:
    """A regression's bins of equal size, by rising prediction; none if there are too few rows for two."""
    predicted = tested.predictions[:, 0]
    if len(predicted) < 2 * FEWEST_ROWS:
        return []
    # Ties are shuffled, so that the rows' order does not sort them by label.
    order = np.lexsort((np.random.default_rng(0).random(len(predicted)), predicted))
    bins = []
    for rows in np.array_split(order, min(max(len(order) // _ROWS_A_BIN, 2), _MOST_BINS)):
        some = tested.labels[rows]
        margin = t.ppf((1 + _CONFIDENCE) / 2, len(some) - 1) * some.std(ddof=1) / np.sqrt(len(some))
        bins.append(
            Bin(predicted[rows].mean(), Interval(some.mean(), some.mean() - margin, some.mean() + margin))
        )
    return bins


def confusions(tested: Tested, classes: tuple[Label, ...]) -> list[Label | None]:
    """For each class, the one that its tested rows were most often mistaken for."""
    predicted = tested.predictions.argmax(axis=1)
    mistakes = (predicted[(tested.labels == code) & (predicted != code)] for code in range(len(classes)))
    return [classes[np.bincount(wrong).argmax()] if len(wrong) else None for wrong in mistakes]


def error_sizes(tested: Tested) -> list[tuple[float, float, float]]:
    """For some shares of a regression's rows: the error that they stay within, and a constant guess's."""
    errors = np.abs(tested.predictions[:, 0] - tested.labels)
    guessed = np.abs(tested.labels - np.median(tested.labels))
    return [(share, np.quantile(errors, share), np.quantile(guessed, share)) for share in (0.5, 0.8, 0.9)]


def groups_of(evidence: Evidence, group: Table) -> list[Group]:
    """Groups so small that they would disclose a row are merged, or left out."""
    (name,) = group.columns
    has_few_values = group.columns[name].has_levels or len(np.unique(group.values[name])) <= _MOST_GROUPS
    bands = list(named_bands(group, name, _MOST_GROUPS if has_few_values else _N_GROUP_RANGES, group))
    small = [rows for _, rows in bands if rows.sum() < FEWEST_ROWS]
    bands += [("smaller groups", np.any(small, axis=0))] if small else []
    return [_group(words, rows, evidence) for words, rows in bands if rows.sum() >= FEWEST_ROWS]


def _group(name: str, rows: NDArray, evidence: Evidence) -> Group:
    scores, tested = evidence.scores[rows], evidence.tested
    chosen = np.bincount(scores.argmax(axis=1), minlength=scores.shape[1]) / len(scores)
    n_tested, rates, errors = int(rows[tested.rows].sum()) if tested else 0, [], None
    if tested and n_tested >= FEWEST_ROWS and evidence.is_fair_sample:
        labels, predictions = tested.labels[rows[tested.rows]], tested.predictions[rows[tested.rows]]
        if evidence.model.response:
            gaps = predictions[:, 0] - labels
            errors = (gaps.mean(), np.abs(gaps).mean())
        else:
            is_wrong = predictions.argmax(axis=1) != labels
            sought = sought_class(evidence.model)
            by_class = [is_wrong[labels == code] for code in (1 - sought, sought) if scores.shape[1] == 2]
            rates = list(map(Rate.of, [is_wrong, *by_class]))
    return Group(name, len(scores), scores.mean(axis=0), chosen, n_tested, rates, errors)
