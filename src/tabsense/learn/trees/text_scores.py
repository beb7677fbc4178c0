"""Each text column's score, as a number that the trees can split on.

The scorecard's word points were fitted to every label, and its left-out points cannot be divided among the
columns. So the same words get points of their own here, from fits that leave rows out.
"""

from collections.abc import Collection
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from tabsense.learn.scorecard.fit import FittedScorecard
from tabsense.learn.scorecard.own_effects import OwnEffects
from tabsense.learn.splits import Splits
from tabsense.learn.targets import Targets
from tabsense.learn.training_set import TrainingSet
from tabsense.model.parts import TextScores
from tabsense.rules.evaluate import WordRules
from tabsense.rules.syntax import Contains

_FEWEST_LABELS = 300
_MOST_ROWS = 20_000  # in one fit; the scorecard's words learn from the rest
_MOST_CLASSES = 8  # the commonest get a score each
_N_FOLDS = 4
_N_MIXTURES = 64  # the last are those in which the rows differ most
_SCALE = 1.0  # how far the words are expected to move a row's points
_STEPS_A_POINT = 10_000


class CrossFit(NamedTuple):
    scores: NDArray  # labelled rows by scores, none from a fit that saw the row's label
    parts: tuple[TextScores, ...]  # what gives new rows their scores


class TextScoreFitter:
    """``words`` holds each column's rules, by their positions in the design."""

    def __init__(
        self, training: TrainingSet, targets: Targets, words: dict[str, dict[int, Contains]], seed: int
    ) -> None:
        design, self._seed = training.design, seed
        self._rules = [rule for some in words.values() for rule in some.values()]
        owners = np.array([rule.column for rule in self._rules], object)
        self._places = {name: np.flatnonzero(owners == name) for name in words}
        self._truth = WordRules(self._rules).truth(training.table.take(training.rows))
        self._splits = Splits(training.splits.strata, training.splits.groups)  # by time, early rows get none
        self._targets = _with_few_classes(targets)
        positions = [position for some in words.values() for position in some]
        mixtures = design.mixtures[:, design.groups["derived"]][:, -_N_MIXTURES:].toarray()[positions]
        self._effects = OwnEffects(self._truth, design.coverage[positions], self._targets, mixtures)

    @classmethod
    def of(
        cls,
        training: TrainingSet,
        targets: Targets,
        scorecard: FittedScorecard,
        hidden: Collection[str],
        seed: int,
    ) -> Self | None:
        """None with few labels, no words that the trees may use, or no column to combine them with."""
        design, n_shown = training.design, len(training.table.columns.keys() - hidden)
        if targets.n_rows < _FEWEST_LABELS or not design.has("derived") or n_shown < 2:
            return None
        words: dict[str, dict[int, Contains]] = {}
        # A column that the short scorecard dropped has no points left.
        for position in np.flatnonzero(scorecard.head.linear.points.any(axis=1)).tolist():
            rule = design.conditions[position]
            if isinstance(rule, Contains) and not rule.negated and rule.column not in hidden:
                words.setdefault(rule.column, {})[position] = rule
        return cls(training, targets, words, seed) if words else None

    @property
    def n_scores(self) -> int:
        n_outputs = self._targets.n_outputs
        return len(self._places) * (1 if n_outputs == 2 else min(n_outputs, _MOST_CLASSES))

    def cross_fit(self, rows: NDArray) -> CrossFit:
        """Only the labels of ``rows`` are read. Each of those is scored by the fit that left out its fold.

        Any other row, like a new one, is scored by the average of the folds' fits.
        """
        folds = self._splits.take(rows).folds(_N_FOLDS, self._seed)
        fits = [self._fit(rows[train[:_MOST_ROWS]]) for train, _ in folds] or [self._fit(rows)]
        average = np.mean(fits, axis=0).round()
        scores = self._scores(average, slice(None))
        for points, (_, test) in zip(fits, folds, strict=False):
            scores[rows[test]] = self._scores(points, rows[test])
        parts = (
            TextScores(
                name,
                tuple(self._rules[place].phrase for place in own),
                tuple(map(tuple, average[own].T.astype(int).tolist())),
            )
            for name, own in self._places.items()
        )
        return CrossFit(scores, tuple(parts))

    def _fit(self, rows: NDArray) -> NDArray:
        """Words by scores. Two classes need only the second's lead."""
        start = np.broadcast_to(self._targets.take(rows).mean_points, self._targets.values.shape)
        points = self._effects.fit(start, _SCALE, rows) * _STEPS_A_POINT
        return np.diff(points) if points.shape[1] == 2 else points[:, :_MOST_CLASSES]

    def _scores(self, points: NDArray, rows: NDArray | slice) -> NDArray:
        truth = self._truth[rows]
        return np.hstack([truth[:, own] @ points[own] for own in self._places.values()])


def _with_few_classes(targets: Targets) -> Targets:
    """The commonest classes, and then all the others as one."""
    if targets.n_outputs <= _MOST_CLASSES:
        return targets
    common = targets.values[:, np.argsort(-targets.values.sum(axis=0), kind="stable")[:_MOST_CLASSES]]
    return Targets(np.column_stack([common, 1 - common.sum(axis=1)]), targets.weights)
