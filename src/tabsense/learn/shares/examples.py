"""Examples that a person picked before turning to ``suggest``, which say nothing of the classes' shares."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from tabsense.learn.preparation.random_order import STARTS, Draw, RandomOrder, Start
from tabsense.model.classes import named_positive
from tabsense.model.parts import Model
from tabsense.table.columns import Label
from tabsense.table.target.read import Target

_NEARLY_EVEN = 0.6  # the rarest class's labels, as a share of an even split
_STILL_PLAUSIBLE = 0.4  # the same, once a first batch of suggested rows has been added
_LEAST_KEPT = 0.5  # of a row, for each class


def random_order_for(
    random_order: RandomOrder, is_labelled: NDArray, model: Model | None, seen: Sequence[Label] = ()
) -> RandomOrder:
    """The order from the offset that is in use, or else at the one that suits the labels so far.

    ``model`` is one of these labels. ``seen`` are their classes, if they are too few for a model.
    """
    fits = _fits(model.classes, model.record.label_counts) if model else _fits(seen, [1] * len(seen))
    if fits["positives"] == 1 and not random_order.n_drawn(is_labelled):
        return random_order.starting_at("positives")
    if draw := random_order.recognise(is_labelled):
        return random_order.starting_at(draw.start)
    # A drawn row or two may be chance, so the labels' counts must fit that start too.
    plausible = [random_order.starting_at(start) for start in STARTS if fits[start] >= _STILL_PLAUSIBLE]
    if (begun := max(plausible, key=lambda one: one.n_drawn(is_labelled))).n_drawn(is_labelled):
        return begun
    are_examples = model and model.record.sampling == "picked" and fits["even"] >= _NEARLY_EVEN
    return random_order.starting_at("even" if are_examples else "fair")


def _fits(classes: Sequence[Label], counts: Sequence[int]) -> dict[Start, float]:
    """The share of the labels that each kind of start could account for."""
    if not (total := sum(counts)):
        return {"fair": 1, "even": 0, "positives": 0}
    positive = named_positive(classes)
    return {
        "fair": 1,
        "even": min(counts) * len(counts) / total if len(counts) > 1 else 0,
        "positives": 0 if positive is None else counts[positive] / total,
    }


def discounts_for_examples(draw: Draw, target: Target) -> NDArray:
    """How much each row's label says of the shares. Of the examples, only their number is known."""
    is_open = target.is_labelled & ~draw.is_drawn
    counts = target.counts(is_open)
    n_picked = np.zeros(len(counts))
    if draw.start == "even":
        n_picked[:] = draw.n_earlier / len(counts)
    elif draw.start == "positives" and (positive := named_positive(target.classes)) is not None:
        n_picked[positive] = draw.n_earlier
    kept = np.maximum(counts - n_picked, np.minimum(counts, _LEAST_KEPT)) / counts.clip(1)
    # Where a class is mostly examples, the scores tell examples from suggested rows, and mislead.
    return np.where(is_open, kept[target.values] * kept[counts > 0].min(initial=1), 1.0)
