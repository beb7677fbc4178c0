"""Move a classifier's base so that its probabilities add up to the classes' true shares."""

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from tabsense.learn.targets import softmax
from tabsense.learn.training_set import TrainingSet
from tabsense.model.parts import Model
from tabsense.model.scoring.scorer import Scorer


def with_base_rate(model: Model, lesson: TrainingSet, shares: NDArray) -> Model:
    """Where most rows are unlabelled, the table stands for the population.

    Otherwise the table is itself the unfair sample, and Bayes' rule swaps its shares for the true ones.
    """
    if len(lesson.rows) <= lesson.table.n_rows / 2:
        points = np.log(Scorer(model).probabilities(lesson.table.take(lesson.sample)).clip(1e-300))
        shift = np.zeros(len(shares))
        for _ in range(500):
            step = np.log(shares / softmax(points + shift).mean(axis=0))
            shift += step
            if np.abs(step).max() < 1e-6:
                break
    else:
        shift = np.log(
            shares / (np.bincount(lesson.labels, lesson.weights / lesson.weights.mean(), len(shares)) + 0.5)
        )
    card = model.scorecards[0]
    base = (card.base + shift - shift[0]).round(4)
    return replace(model, scorecards=(replace(card, base=tuple(base.tolist())),))
