"""Each class's share of the table, and a base that makes the probabilities add up to it."""

import dataclasses
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from tabsense.learn.assemble import Predictor
from tabsense.learn.shares.projection import Projection, log_odds
from tabsense.learn.shares.rates import draw_rates, draw_shares, interval_of
from tabsense.learn.shares.sampling import Sample, scores_differ
from tabsense.learn.targets import softmax
from tabsense.model.classes import named_positive
from tabsense.model.record.shares import Interval, Shares

_FEWEST_TO_COMPARE = 8
_FEWEST_TO_MISS = 30


class Calibrated(NamedTuple):
    projection: Projection  # its sample's kind is final
    shares: Shares
    shift: NDArray  # points to add to each class's base


def calibrate(projection: Projection, is_declared: bool) -> Calibrated:
    """``is_declared`` says that the user has stated how the labels were drawn."""
    if projection.sample.kind == "random" and not is_declared and _looks_picked(projection):
        sample = dataclasses.replace(projection.sample, kind="picked")
        projection = dataclasses.replace(projection, sample=sample)
    elif projection.sample.kind == "one class" and _missed_a_rare_class(projection):
        projection = dataclasses.replace(projection, sample=Sample("random"))
    if (stated := projection.base_rate) is not None:
        shares = Shares("stated", tuple(Interval(share, share, share) for share in stated.tolist()))
        return Calibrated(projection, shares, _shift_to_stated(projection, stated))
    if projection.sample.tells_shares:
        shares = _from_labels(projection)
    elif guesses := projection.training.prepared.prior.shares:
        shares = _from_guesses(projection, guesses)
    else:
        return Calibrated(projection, Shares("unknown"), _shift_without_shares(projection))
    wanted = np.array([share.value for share in shares.by_class])
    return Calibrated(projection, shares, shift_to(projection.probabilities, wanted, projection.row_weights))


def with_base_shifted(predictor: Predictor, shift: NDArray) -> Predictor:
    (card,) = predictor.scorecards
    base = (card.base + shift - shift[0]).round(4) + 0.0
    return dataclasses.replace(predictor, scorecards=(replace(card, base=tuple(base.tolist())),))


def _looks_picked(projection: Projection) -> bool:
    unlabelled = projection.probabilities[~projection.is_labelled]
    if min(len(projection.held_rows), len(unlabelled)) < _FEWEST_TO_COMPARE:
        return False
    if not projection.training.splits.are_random:  # grouped or ordered rows differ anyway
        return False
    held = log_odds(projection.held_probabilities)
    return scores_differ(held, log_odds(unlabelled), projection.training.target.counts())


def _missed_a_rare_class(projection: Projection) -> bool:
    """Whether labels of one class are a random sample with no rare row in it, and not a list of positives.

    Examples of a class score higher for it than the other rows do; a random sample does not.
    """
    target = projection.training.target
    only, others = int(target.counts().argmax()), ~projection.is_labelled
    n_held = len(projection.held_rows)
    if (
        projection.sample.unlike
        or named_positive(target.classes) == only
        or min(n_held, others.sum()) < _FEWEST_TO_MISS
    ):
        return False
    held, rest = (
        log_odds(projection.held_probabilities[:, only]),
        log_odds(projection.probabilities[others, only]),
    )
    return bool(held.mean() - rest.mean() < 1.5 * rest.std() / np.sqrt(n_held))


def _from_labels(projection: Projection) -> Shares:
    n_classes = projection.training.n_outputs
    others = ~projection.is_labelled
    if not others.any():
        return Shares("counted", tuple(Interval(s, s, s) for s in projection.label_shares.round(6).tolist()))

    def unlabelled_share(position: int) -> NDArray:
        curve, inflation = projection.class_curve(position)
        rows = projection.scored(projection.rows[others], projection.probabilities[others, position])
        return draw_shares(curve.mean(rows), others.sum() / inflation)

    if n_classes == 2:
        second = unlabelled_share(1)
        draws = np.array([1 - second, second])
    else:
        draws = np.array([unlabelled_share(position) for position in range(n_classes)])
    return Shares("labels", _with_labelled_rows(projection, draws))


def _from_guesses(projection: Projection, guesses: tuple[float, ...]) -> Shares:
    draws = np.array([draw_rates(0, 0, guess, np.random.default_rng(0)) for guess in guesses])
    return Shares("prior", _with_labelled_rows(projection, draws))


def _with_labelled_rows(projection: Projection, draws: NDArray) -> tuple[Interval, ...]:
    """``draws`` are each class's share of the unlabelled rows. The labelled ones are simply counted."""
    draws[:, 0] /= draws[:, 0].sum()
    known = projection.training.target.is_labelled.mean()
    return tuple(
        map(interval_of, (1 - known) * draws + (known * projection.label_shares[:, None] if known else 0))
    )


def shift_to(probabilities: NDArray, shares: NDArray, weights: NDArray | None = None) -> NDArray:
    """The points that bring the rows' mean probabilities to ``shares``."""
    shares = (shares / shares.sum()).clip(
        0.25 / len(probabilities)
    )  # a class with no row keeps a small chance
    points, shift = np.log(probabilities.clip(1e-300)), np.zeros(len(shares))
    for _ in range(100):
        chances = softmax(points + shift)
        means = np.average(chances, axis=0, weights=weights).clip(1e-300)
        gaps = np.log(shares / shares.sum() / means)
        if np.abs(gaps).max() < 1e-3:
            break
        # Confident rows hardly move, so the step grows as the classes separate.
        sensitivity = np.average((chances * (1 - chances)).sum(axis=1), weights=weights)
        sensitivity /= max(means @ (1 - means), 1e-300)
        shift += (gaps / max(sensitivity, 0.2 if len(shares) == 2 else 0.6)).clip(-2, 2)
    return shift


def _shift_to_stated(projection: Projection, shares: NDArray) -> NDArray:
    """A mostly labelled table is itself the unfair sample, so Bayes' rule swaps in the true shares."""
    n_labelled = projection.training.target.is_labelled.sum()
    if n_labelled <= projection.training.table.n_rows / 2:
        return shift_to(projection.probabilities, shares)
    return np.log(shares / (projection.label_shares + 0.5 / n_labelled))


def _shift_without_shares(projection: Projection) -> NDArray:
    """The base stays as the labels left it, unless they all name one class."""
    target = projection.training.target
    counts = target.counts()
    shift = np.zeros(len(counts))
    if np.count_nonzero(counts) != 1:
        return shift
    only = int(counts.argmax())
    # If every label is "no", predicting "no" for all rows is plausible, so the base stays.
    if named_positive(target.classes) not in (None, only):
        return shift
    # Half of the class scores above the median of its examples, so it is at most twice the rows that do.
    chances = projection.probabilities[:, only]
    examples = (
        projection.held_probabilities[:, only]
        if not projection.is_labelled.any()
        else chances[projection.is_labelled]
    )
    most = 2 * np.mean(chances >= np.median(examples))
    share = max(min(most, 1 / (len(counts) + 1)), projection.is_labelled.mean())
    shares = np.where(np.arange(len(counts)) == only, share, (1 - share) / (len(counts) - 1))
    return shift_to(projection.probabilities, shares)
