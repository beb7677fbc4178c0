"""Tell from the table how its labelled rows were drawn."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from scipy.special import chdtrc

from tabsense.learn.shares.draws import find_draw
from tabsense.learn.shares.examples import discounts_for_examples
from tabsense.learn.training_set import TrainingSet
from tabsense.model.record.shares import Sampling
from tabsense.table.columns import Table

Declared = Literal["random", "picked"] | None

_MOST_ROWS = 2000  # of each kind, in the comparison
_SIGNIFICANCE = 0.002  # over all columns together
_LEAST_GAP = 0.2  # between two distributions, as a share of the rows; a smaller one misleads little
_LEAST_SCORE_GAP = 0.2  # in standard deviations


@dataclass(frozen=True)
class Sample:
    kind: Sampling
    unlike: tuple[str, ...] = ()
    is_drawn: NDArray | None = None  # for suggested labels: which of the table's rows were drawn at random
    discounts: NDArray | None = None  # if examples came first: how much each row's label still counts

    @property
    def tells_shares(self) -> bool:
        return self.kind in ("all", "random", "suggested", "later")


def judge_sample(training: TrainingSet, declared: Declared) -> Sample:
    """From the columns and the label counts alone; ``scores_differ`` is a further test of a random one."""
    target = training.target
    is_labelled = target.is_labelled
    if not is_labelled.any():
        return Sample("none")
    if is_labelled.all():
        return Sample("picked" if declared == "picked" else "all")
    if draw := find_draw(training):
        if draw.start != "fair" and declared != "random" and not target.is_regression:
            return Sample("suggested", is_drawn=draw.is_drawn, discounts=discounts_for_examples(draw, target))
        if declared != "picked":
            return Sample("suggested", is_drawn=draw.is_drawn)
    if declared:
        return Sample(declared)
    unlike = _unlike_columns(training)
    if not target.is_regression and np.count_nonzero(counts := target.counts()) == 1:
        return Sample("one class", unlike)
    if not target.is_regression and look_dealt_out(counts):
        return Sample("picked", unlike)
    if unlike:
        return Sample("unlike" if training.splits.times is None else "later", unlike)
    return Sample("random")


def look_dealt_out(counts: NDArray) -> bool:
    """Whether each class has as many labels as the next, but for a few that had too few rows."""
    n_full = np.count_nonzero(counts == counts.max())
    return bool(np.ptp(counts) <= 1 or n_full > max(2, len(counts) / 2))


def scores_differ(held: NDArray, unlabelled: NDArray, counts: NDArray) -> bool:
    """Whether the labelled rows score unlike the rest, as rows that were picked by class do.

    Both hold log-odds, rows by classes. ``counts`` are the labels by class.
    """
    spread = np.vstack([held, unlabelled]).std(axis=0) + 1e-9
    gaps = np.abs(held.mean(axis=0) - unlabelled.mean(axis=0)) / spread
    # People who pick examples pick about as many of each, so even counts need less further evidence.
    is_even = counts.min() >= 2 / 3 * counts.mean()
    limit = (1.9 if is_even else 2.6) + np.log(max(len(counts) - 1, 1)) / 3
    return bool(gaps.max() > max(_LEAST_SCORE_GAP, limit * np.sqrt(1 / len(held) + 1 / len(unlabelled))))


def _unlike_columns(training: TrainingSet) -> tuple[str, ...]:
    """The columns on which the labelled rows differ from the others, the most different first."""
    table, is_labelled = training.table, training.target.is_labelled
    order = np.argsort(training.prepared.row_keys, kind="stable")
    labelled, others = (table.take(order[is_labelled[order] == side][:_MOST_ROWS]) for side in (True, False))
    size = 1 / (1 / labelled.n_rows + 1 / others.n_rows)
    if (groups := training.splits.groups) is not None:  # an entity's rows are one piece of evidence
        size *= len(np.unique(groups)) / max(len(groups), labelled.n_rows)
    tests = {name: _gap(labelled, others, name, size) for name in table.columns}
    limit = _SIGNIFICANCE / len(tests)
    unlike = [name for name, (gap, chance) in tests.items() if gap > _LEAST_GAP and chance < limit]
    return tuple(sorted(unlike, key=lambda name: -tests[name][0]))


def _gap(one: Table, other: Table, name: str, size: float) -> tuple[float, float]:
    """How far apart two samples of a column are, and the chance of such a gap between random ones."""
    values = np.r_[one.values[name], other.values[name]]
    _, places, counts = np.unique(values, return_inverse=True, return_counts=True)
    gaps = np.bincount(places, np.repeat([1 / one.n_rows, -1 / other.n_rows], [one.n_rows, other.n_rows]))
    if not one.columns[name].has_levels:  # Kolmogorov and Smirnov's test, with blanks at the top
        gap = float(np.abs(gaps.cumsum()).max())
        return gap, 2 * np.exp(-2 * size * gap**2)
    shares = counts / len(values)
    is_common = shares * size >= 3  # chi-squared needs a few rows of each level, so rare ones are pooled
    gaps, shares = (np.r_[some[is_common], some[~is_common].sum()] for some in (gaps, shares))
    statistic = size * (gaps**2 / np.maximum(shares, 3 / size)).sum()
    return float(np.abs(gaps).sum() / 2), float(chdtrc(max(np.count_nonzero(shares) - 1, 1), statistic))
