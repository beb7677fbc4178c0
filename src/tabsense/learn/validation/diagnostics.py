"""What the labels say of the prior alone, and of each column alone."""

from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from tabsense.learn.targets import softmax
from tabsense.learn.training_set import TrainingSet
from tabsense.metrics import mean_auc, rank_correlation

_MOST_ROWS = 5000
# With fewer labels than these, a column that leaks nothing is often perfect by chance.
_FEWEST_FOR_LEVELS = 10
_FEWEST_FOR_NUMBERS = 24
_NEARLY_PERFECT = 0.99


def prior_score(training: TrainingSet) -> float | None:
    """The prior's AUC, or rank correlation, on the labelled rows, which it never saw."""
    labels = training.labels[:_MOST_ROWS]
    saw_labels = training.prepared.prior.consultation.saw_labels
    if saw_labels or not training.design.prior_strengths.any() or len(np.unique(labels)) < 2:
        return None
    points = (
        training.design.centred_truth(training.table.take(training.rows[:_MOST_ROWS]))
        @ training.design.prior_strengths
    )
    return (
        rank_correlation(labels, points[:, 0])
        if training.n_outputs == 1
        else mean_auc(labels, softmax(points))
    )


def giveaways(training: TrainingSet) -> tuple[str, ...]:
    """Columns that alone reproduce the labels, as one recorded after the outcome would."""
    table, labels = training.table.take(training.rows[:_MOST_ROWS]), training.labels[:_MOST_ROWS]
    if len(labels) < _FEWEST_FOR_LEVELS or not np.ptp(labels):
        return ()

    def gives_away(name: str) -> bool:
        values, blank = table.values[name], table.is_blank(name)
        is_ordered = not table.columns[name].has_levels and blank.mean() < 0.5
        if training.n_outputs == 1:
            return is_ordered and abs(rank_correlation(values[~blank], labels[~blank])) >= _NEARLY_PERFECT
        if _groups_decide(values, labels) or _groups_decide(blank, labels):
            return True
        return (
            is_ordered and len(labels) >= _FEWEST_FOR_NUMBERS and _cuts_decide(values[~blank], labels[~blank])
        )

    return tuple(filter(gives_away, table.columns))


def _groups_decide(values: NDArray, labels: NDArray) -> bool:
    distinct, groups = np.unique(values, return_inverse=True)
    if not 1 < len(distinct) <= len(labels) / 5:
        return False
    counts = np.zeros((len(distinct), labels.max() + 1))
    np.add.at(counts, (groups, labels), 1)
    errors_without = len(labels) - counts.sum(axis=0).max()
    return bool(errors_without >= 3 and len(labels) - counts.max(axis=1).sum() <= 0.03 * errors_without)


def _cuts_decide(values: NDArray, labels: NDArray) -> bool:
    by_class = sorted((values[labels == label] for label in np.unique(labels)), key=np.median)
    by_class = [some for some in by_class if len(some) >= 5]
    aucs = [np.searchsorted(np.sort(low), high).mean() / len(low) for low, high in pairwise(by_class)]
    return bool(aucs) and min(aucs) >= _NEARLY_PERFECT
