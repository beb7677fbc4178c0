"""FeatLLM's head (Han et al. 2024): a class's logit is a non-negative weighted sum of its own rules.

Every member and every fold is one slice of the same arrays, so they all train in one loop. Two things differ
from the authors' code. Weights are clipped to zero after each step, not inside the logit, so one that reaches
zero can grow again. And a member keeps the epoch with the lowest validation loss over its folds, not the
first with the best accuracy, which on a handful of rows is usually the untrained one.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

LEARNING_RATE = 0.01
MAX_EPOCHS = 200
# What an epoch must gain, in validation loss summed over the rows. Without it, noise in four rows picks the
# epoch; with many rows it hardly matters.
EPOCH_COST = 0.02
_BETAS = (0.9, 0.999)
_EPSILON = 1e-8


class Member(NamedTuple):
    """One reply's rules."""

    truths: NDArray[np.bool_]  # labelled rows by rules
    rule_classes: NDArray[np.intp]  # the class that each rule is for


def held_out_rows(labels: NDArray[np.intp], n_classes: int, random: np.random.Generator) -> NDArray[np.bool_]:
    """Folds by rows: which rows each stratified fold validates on.

    With about one row a class, a single fold holds nothing out. A class's only row always trains.
    """
    counts = np.bincount(labels, minlength=n_classes)
    shuffled = random.permutation(np.flatnonzero(counts[labels] > 1))
    per_class = len(labels) // n_classes
    if per_class < 2:
        return np.zeros((1, len(labels)), dtype=bool)
    n_folds = min(2 if per_class == 2 else 4, len(shuffled))
    by_class = shuffled[np.argsort(labels[shuffled], kind="stable")]
    held_out = np.zeros((n_folds, len(labels)), dtype=bool)
    held_out[np.arange(len(by_class)) % n_folds, by_class] = True
    return held_out


def fit_heads(
    members: Sequence[Member],
    labels: NDArray[np.intp],
    n_classes: int,
    held_out: NDArray[np.bool_],
    *,
    learning_rate: float = LEARNING_RATE,
    max_epochs: int = MAX_EPOCHS,
) -> list[NDArray[np.float64]]:
    """Each member's weight for each of its rules, averaged over the folds."""
    slots = [_slots(member.rule_classes) for member in members]
    width = max(int(slot.max()) for slot in slots) + 1
    truths = np.zeros((n_classes, len(members), width, len(labels)))
    weights = np.zeros((n_classes, len(members), len(held_out), width))
    for index, (member, slot) in enumerate(zip(members, slots, strict=True)):
        classes = member.rule_classes
        truths[classes, index, slot] = member.truths.T
        weights[classes, index, :, slot] = 1 / np.bincount(classes)[classes, None]
    kept = _train(truths, weights, labels, held_out, learning_rate, max_epochs).mean(axis=2)
    return [
        kept[member.rule_classes, index, slot]
        for index, (member, slot) in enumerate(zip(members, slots, strict=True))
    ]


def _slots(rule_classes: NDArray[np.intp]) -> NDArray[np.intp]:
    """Each rule's position among the rules of its class."""
    return np.tril(rule_classes[:, None] == rule_classes, k=-1).sum(axis=1)


def _train(
    truths: NDArray,  # class, member, rule, row
    weights: NDArray,  # class, member, fold, rule
    labels: NDArray[np.intp],
    held_out: NDArray[np.bool_],
    learning_rate: float,
    max_epochs: int,
) -> NDArray:
    is_label = (np.arange(len(truths))[:, None] == labels)[:, None, None, :].astype(float)
    row_shares = ~held_out / (~held_out).sum(axis=1, keepdims=True)
    by_row = np.ascontiguousarray(truths.swapaxes(2, 3))
    mean, square = np.zeros_like(weights), np.zeros_like(weights)
    kept, lowest = weights.copy(), np.full(weights.shape[1], np.inf)
    is_validated = held_out.any()
    for epoch in range(max_epochs + 1):
        logits = weights @ truths
        logits -= logits.max(axis=0)
        exponentials = np.exp(logits)
        totals = exponentials.sum(axis=0)
        if is_validated:
            row_losses = np.log(totals) - (logits * is_label).sum(axis=0)
            losses = (row_losses * held_out).sum(axis=(1, 2)) + EPOCH_COST * epoch
        else:
            # With nothing to validate on, keep the first epoch that gets every row right, or else the last.
            all_right = (logits.argmax(axis=0) == labels).all(axis=(1, 2))
            losses = np.where(all_right, 0, max_epochs + 1 - epoch)
        is_better = losses < lowest
        lowest[is_better] = losses[is_better]
        np.copyto(kept, weights, where=is_better[:, None, None])

        gradient = ((exponentials / totals - is_label) * row_shares) @ by_row
        mean += (1 - _BETAS[0]) * (gradient - mean)
        square += (1 - _BETAS[1]) * (gradient**2 - square)
        spread = np.sqrt(square / (1 - _BETAS[1] ** (epoch + 1))) + _EPSILON
        weights = np.maximum(weights - learning_rate / (1 - _BETAS[0] ** (epoch + 1)) * mean / spread, 0)
    return kept
