"""Choose the rows whose labels would teach the model most.

The head is a Bayesian linear model, so how far one label would narrow the uncertainty of every other row's
points can be worked out before that label is known. Each pick narrows it for the next, which keeps a batch
diverse.
"""

import warnings
from numbers import Integral

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import cholesky, solve_triangular

from tabsense.errors import LabelError, SettingError, TableError, TabSenseWarning
from tabsense.learn.prepare import candidate_bands, resolution_for
from tabsense.learn.scorecard.design import build_design
from tabsense.learn.scorecard.hyperprior import Hyperparameters, spreads
from tabsense.model.parts import Model
from tabsense.model.scoring.scorer import Scorer
from tabsense.prior.parts import Prior, WeightedRule
from tabsense.table.columns import Table

MOST_ROWS = 1000

_N_CANDIDATES = 2000
_N_AUDIENCE = 500  # rows that stand for the table
_MOST_LABELS = 5000
_FLAT_CURVATURE = 0.5  # that of an even bet, and of an amount that is half noise


def suggest_rows(table: Table, is_labelled: NDArray, n_rows: int, scorer: Scorer | None = None) -> NDArray:
    """Positions of unlabelled rows, best first. Without a ``scorer``, nothing is known of any row's class."""
    _check(table, int((~is_labelled).sum()), n_rows)
    order = np.random.default_rng(0).permutation(table.n_rows)
    candidates = order[~is_labelled[order]][: _N_CANDIDATES + n_rows]
    labelled = order[is_labelled[order]][:_MOST_LABELS]
    model = scorer.model if scorer else None
    design = build_design(
        table.take(order[:_N_CANDIDATES]),
        candidate_bands(table, resolution_for(table, len(labelled), is_regression=False)),
        _prior_of(model) if model else Prior(),
        model.n_outputs if model else 2,
    )
    sizes = spreads(
        design, Hyperparameters(trust=float(design.prior_strengths.any()), scale=1.0, bend=0.3, noise=1.0)
    )

    def features(rows: NDArray) -> NDArray:
        columns = design.centred_truth(table.take(rows)) @ design.mixtures
        return np.column_stack([columns, np.ones(len(rows))]) * sizes

    def curvatures(rows: NDArray) -> NDArray:
        if scorer is None or scorer.model.response:
            return np.full(len(rows), _FLAT_CURVATURE)
        chances = scorer.probabilities(table.take(rows))
        n_classes = chances.shape[1]
        doubts = (1 - (chances**2).sum(axis=1)) / (1 - 1 / n_classes)  # 1 for an even bet
        # The softmax's own curvature is linear in the doubt. The square leans further towards hard rows.
        return (doubts**2 / n_classes).clip(1e-9)

    known = features(labelled) * np.sqrt(curvatures(labelled))[:, None]
    root = cholesky(known.T @ known + np.eye(known.shape[1]), lower=True)
    offered, audience = features(candidates), features(order[:_N_AUDIENCE])
    audience -= audience.mean(axis=0)  # an error that every row shares changes no ranking
    # A linear model would always ask about freaks, which say little about ordinary rows.
    typicality = 1 / np.linalg.norm(offered[:, :-1], axis=1).clip(0.1)
    offered, audience = (solve_triangular(root, rows.T, lower=True).T for rows in (offered, audience))
    picks = _pick(offered, audience, 1 / curvatures(candidates), typicality, min(n_rows, len(candidates)))
    return candidates[picks]


def _pick(offered: NDArray, audience: NDArray, noises: NDArray, weights: NDArray, n_rows: int) -> list[int]:
    """Greedily shrink the audience's total variance. Two rows' covariance is their dot product."""
    covariances, variances = offered @ audience.T, (offered**2).sum(axis=1)
    explained = np.zeros((n_rows, len(offered)))  # a Cholesky factor of what the picks account for
    picks: list[int] = []
    for step in range(n_rows):
        gains = weights * np.einsum("ij,ij->i", covariances, covariances) / (variances + noises)
        gains[picks] = -1
        pick = int(gains.argmax())
        spread = np.sqrt(variances[pick] + noises[pick])
        explained[step] = (offered @ offered[pick] - explained[:step, pick] @ explained[:step]) / spread
        covariances -= np.outer(explained[step], covariances[pick] / spread)
        variances -= explained[step] ** 2
        picks.append(pick)
    return picks


def _prior_of(model: Model) -> Prior:
    """A model keeps what its prior said of each rule, so no language model is asked again."""
    first = 1 if model.response else 0  # a regression's one output speaks for the class "high"
    rules = tuple(
        WeightedRule(term.condition, index, strength)
        for card in model.scorecards
        for term in card.terms
        for index, strength in enumerate(term.prior_strengths, first)
    )
    return Prior((rules,), is_questioned=model.record.consultation.llm.startswith("local"))


def _check(table: Table, n_unlabelled: int, n_rows: int) -> None:
    if not isinstance(n_rows, Integral) or not 1 <= n_rows <= MOST_ROWS:
        raise SettingError(f"Ask for 1 to {MOST_ROWS:,} rows at a time, not {n_rows!r}.")
    if not table.columns:
        raise TableError("No column is left by which to choose rows.")
    if not n_unlabelled:
        raise LabelError("Every row is labelled already. Add rows with a blank label.")
    if n_unlabelled < n_rows:
        message = f"The unlabelled rows number only {n_unlabelled:,}, so all of them are suggested."
        warnings.warn(message, TabSenseWarning, stacklevel=4)
