"""Move a classifier's base so that its probabilities add up to the classes' true shares."""

import dataclasses

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from tabsense.learn.assemble import Predictor
from tabsense.learn.fit import scorer_of
from tabsense.learn.targets import softmax
from tabsense.learn.training_set import TrainingSet


def with_base_rate(predictor: Predictor, training: TrainingSet, shares: NDArray) -> Predictor:
    """Where most rows are unlabelled, the table stands for the population.

    Otherwise the table is itself the unfair sample, and Bayes' rule swaps its shares for the true ones.
    """
    if len(training.rows) <= training.table.n_rows / 2:
        points = np.log(
            scorer_of(predictor, training)
            .probabilities(training.table.take(training.prepared.sample))
            .clip(1e-300)
        )
        shift = np.zeros(len(shares))
        for _ in range(500):
            step = np.log(shares / softmax(points + shift).mean(axis=0))
            shift += step
            if np.abs(step).max() < 1e-6:
                break
    else:
        shift = np.log(
            shares
            / (np.bincount(training.labels, training.weights / training.weights.mean(), len(shares)) + 0.5)
        )
    card = predictor.scorecards[0]
    base = (card.base + shift - shift[0]).round(4)
    return dataclasses.replace(predictor, scorecards=(replace(card, base=tuple(base.tolist())),))
