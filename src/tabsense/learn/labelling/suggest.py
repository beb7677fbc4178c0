"""Choose the rows whose labels would teach the model most.

The head is a Bayesian linear model, so how far one label would narrow the uncertainty of every other row's
points can be worked out before that label is known. Each pick narrows it for the next, which keeps a batch
diverse. Until every class has a label, the picks seek the missing ones instead. Every sixth row is drawn at
random, which anchors the estimates for the whole table.
"""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from numbers import Integral

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import cholesky, solve_triangular
from scipy.stats import rankdata

from tabsense.errors import LabelError, SettingError, TabSenseWarning
from tabsense.learn.design.features import build_design
from tabsense.learn.design.hyperprior import Hyperparameters, spreads
from tabsense.learn.preparation.pool import Pool, shuffled_rows
from tabsense.learn.preparation.prepare import candidate_bands, resolution_for
from tabsense.learn.preparation.random_order import RandomOrder, is_random_turn
from tabsense.learn.shares.estimate import shift_to
from tabsense.learn.shares.examples import random_order_for
from tabsense.learn.targets import softmax
from tabsense.learn.text.lexicon import build_lexicon
from tabsense.learn.text.zero_shot import word_rules
from tabsense.model.parts import Model
from tabsense.model.prior_rules import weighted_prior_rules
from tabsense.model.scoring.scorer import Scorer
from tabsense.prior.parts import Prior
from tabsense.table.columns import Label, Table

MOST_ROWS = 1000

_N_CANDIDATES = 2000
_N_REFERENCE = 500  # rows whose variance the picks should reduce
_MOST_LABELS = 5000
_FLAT_CURVATURE = 0.5  # that of a 50% probability, and of a regression that is half noise


@dataclass(frozen=True)
class RowQueue:
    """Hands out suggested rows one at a time, while labels arrive and rows are skipped.

    Every sixth label still falls on a row that was drawn at random, and so does any beyond the ``chosen``.
    """

    random_order: RandomOrder
    chosen: Sequence[int]

    def next_row(self, is_labelled: NDArray, skipped: Sequence[int] = ()) -> int | None:
        """None once every row is labelled or skipped."""
        is_closed = _closed(is_labelled, skipped)
        drawn = self.random_order.draw(is_closed, 1).tolist()
        chosen = [row for row in self.chosen if not is_closed[row]]
        rows = drawn + chosen if is_random_turn(is_labelled.sum()) else chosen + drawn
        return next(iter(rows or np.flatnonzero(~is_closed)[:1].tolist()), None)


def _closed(is_labelled: NDArray, skipped: Sequence[int]) -> NDArray:
    is_closed, rows = is_labelled.copy(), np.asarray(skipped)
    if rows.size:
        if rows.dtype.kind not in "iu" or rows.min() < 0 or rows.max() >= len(is_closed):
            raise SettingError(f"`skip=` must list positions of rows, from 0 to {len(is_closed) - 1:,}.")
        is_closed[rows] = True
    return is_closed


def pool_for(table: Table, n_labelled: int, model: Model | None) -> Pool:
    """For a table that has not been prepared."""
    rows = shuffled_rows(table)[:_N_CANDIDATES]
    design = build_design(
        table.take(rows),
        candidate_bands(table, resolution_for(table, n_labelled, is_regression=False)),
        _prior_of(model) if model else Prior(),
        model.n_outputs if model else 2,
    )
    lexicon = build_lexicon(table.take(rows), rows, uses_encoder=False)
    return Pool(table, design.with_derived(word_rules(lexicon)) if lexicon else design)


def suggest_rows(
    pool: Pool,
    is_labelled: NDArray,
    n_rows: int,
    scorer: Scorer | None = None,
    *,
    skipped: Sequence[int] = (),
    has_classes: bool = True,
    seen: Sequence[Label] = (),
) -> NDArray:
    """Positions of unlabelled rows, in the order to label them.

    ``scorer`` is a model of these labels, and ``seen`` are the classes among them.
    """
    is_closed, order = _closed(is_labelled, skipped), pool.order
    n_open = int((~is_closed).sum())
    _check(n_open, n_rows)
    n_rows = min(n_rows, n_open)
    steps = np.flatnonzero(is_random_turn(is_labelled.sum() + np.arange(n_rows)))
    random_order = random_order_for(pool.random_order, is_labelled, scorer.model if scorer else None, seen)
    drawn = random_order.draw(is_closed, len(steps))
    is_closed[drawn] = True
    candidates = np.r_[drawn, order[~is_closed[order]][: _N_CANDIDATES + n_rows]]
    labelled = order[is_labelled[order]][:_MOST_LABELS]
    trust = float(pool.design.prior_strengths.any())
    sizes = spreads(pool.design, Hyperparameters(trust, scale=1.0, bend=0.3, noise=1.0, derived_scale=1.8))
    positions = np.r_[labelled, candidates]
    rows = pool.table.take(positions)
    features = np.column_stack([pool.features(positions), np.ones(rows.n_rows)]) * sizes
    distances = np.linalg.norm(features[:, :-1], axis=1).clip(0.1)
    curvatures, weights = _informativeness(rows, len(labelled), distances, scorer, has_classes)

    n_known = len(labelled)
    known = features[:n_known] * np.sqrt(curvatures[:n_known, None])
    root = cholesky(known.T @ known + np.eye(known.shape[1]), lower=True)
    offered = solve_triangular(root, features[n_known:].T, lower=True).T
    # An error that every row shares changes no ranking.
    reference = offered[:_N_REFERENCE] - offered[:_N_REFERENCE].mean(axis=0)
    forced = dict(zip(steps.tolist(), range(len(drawn)), strict=False))
    return candidates[_pick(offered, reference, 1 / curvatures[n_known:], weights[n_known:], n_rows, forced)]


def _informativeness(
    rows: Table, n_labelled: int, distances: NDArray, scorer: Scorer | None, has_classes: bool
) -> tuple[NDArray, NDArray]:
    """How much each row's label would tell, and how much the row is favoured beyond that.

    The first ``n_labelled`` rows are the labelled ones.
    """
    flat = np.full(rows.n_rows, _FLAT_CURVATURE)
    # A linear model would always ask about outliers, which say little about ordinary rows.
    typicality = 1 / distances
    if not has_classes:
        return flat, typicality
    if scorer is None:  # a rare class is commoner among unusual rows
        return flat, distances**3
    chances, counts = scorer.probabilities(rows), np.array(scorer.model.record.label_counts)
    if len(counts) and not counts.all():
        ranks = rankdata(chances[:, counts == 0], axis=0).max(axis=1) / rows.n_rows
        return flat, ranks**8 * distances**1.5
    if n_labelled and len(counts):
        # With a rare class's true base, only its very likeliest rows would be in doubt.
        chances = softmax(np.log(chances.clip(1e-300)) + shift_to(chances[:n_labelled], counts + 0.5))
    n_classes = chances.shape[1]
    impurities = (1 - (chances**2).sum(axis=1)) / (1 - 1 / n_classes)  # Gini impurity, scaled to at most 1
    # The softmax's own curvature is linear in the impurity. The square leans further towards hard rows.
    return (impurities**2 / n_classes).clip(1e-9), typicality


def _pick(
    offered: NDArray,
    reference: NDArray,
    noises: NDArray,
    weights: NDArray,
    n_rows: int,
    forced: Mapping[int, int],
) -> list[int]:
    """Greedily shrink the reference rows' total variance. Two rows' covariance is their dot product.

    ``forced`` gives the pick at some steps.
    """
    covariances, variances = offered @ reference.T, (offered**2).sum(axis=1)
    explained = np.zeros((n_rows, len(offered)))  # a Cholesky factor of what the picks account for
    picks: list[int] = []
    for step in range(n_rows):
        gains = weights * np.einsum("ij,ij->i", covariances, covariances) / (variances + noises)
        gains[[*picks, *forced.values()]] = -1
        pick = forced.get(step, int(gains.argmax()))
        spread = np.sqrt(variances[pick] + noises[pick])
        explained[step] = (offered @ offered[pick] - explained[:step, pick] @ explained[:step]) / spread
        covariances -= np.outer(explained[step], covariances[pick] / spread)
        variances -= explained[step] ** 2
        picks.append(pick)
    return picks


def _prior_of(model: Model) -> Prior:
    """A model keeps what its prior said of each rule, so no language model is asked again."""
    rules = weighted_prior_rules(model)
    return Prior((rules,), is_questioned=model.record.consultation.llm.startswith("local"))


def _check(n_unlabelled: int, n_rows: int) -> None:
    if not isinstance(n_rows, Integral) or not 1 <= n_rows <= MOST_ROWS:
        raise SettingError(f"Ask for 1 to {MOST_ROWS:,} rows at a time, not {n_rows!r}.")
    if not n_unlabelled:
        raise LabelError("Every row is labelled already. Add rows with a blank label.")
    if n_unlabelled < n_rows:
        message = f"The unlabelled rows number only {n_unlabelled:,}, so all of them are suggested."
        warnings.warn(message, TabSenseWarning, stacklevel=4)
