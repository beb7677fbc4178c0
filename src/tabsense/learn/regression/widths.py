"""How the size of the held-out errors varies with the prediction and with the columns.

The logarithm of an error's expected size is a sum of linear splines: one over the prediction, and one for
each of the few columns that clearly add to it.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import block_diag

from tabsense.model.parts import Width
from tabsense.model.scoring.intervals import width_factors, width_input
from tabsense.table.columns import Table

_KNOT_SHARES = (0.01, 0.1, 0.3, 0.5, 0.7, 0.9, 0.99)
_MOST_LEVELS = 20  # rarer levels share one width
_MOST_COLUMNS = 3
_SHORTLIST = 30
_STEP = 0.25  # the expected change of the logarithm from one knot to the next
_N_EFFECTS = 3  # roughly how many estimated effects an extreme prediction rests on
_LEAST_GAIN = 3.0  # in nats of evidence, beyond what the best of so many columns gains by luck
_PRECISION = 1.3  # the gamma shape of an absolute error: 1.75 for normal errors, and 1 for Laplace's


class _Line(NamedTuple):
    column: str | None
    knots: NDArray
    basis: NDArray  # rows by knots
    penalty: NDArray  # the prior precision of the values at the knots


def fit_widths(
    table: Table, columns: list[str], predicted: NDArray, sizes: NDArray, weights: NDArray, grows: bool
) -> tuple[tuple[Width, ...], NDArray]:
    """The widths, and each row's leave-one-out factor from them.

    ``sizes`` are absolute errors. If ``grows``, they start out proportional to the prediction's square root.
    """
    if not sizes.any():
        return (), np.ones(len(sizes))
    lines = [_line(None, predicted, has_levels=False)]
    usual = np.zeros(len(lines[0].knots))
    if grows and predicted.mean() > 0:
        usual = np.log((lines[0].knots / predicted.mean()).clip(0.2)) / 2
    leverage = _leverage(predicted, weights.sum())
    offset = lines[0].basis @ usual + np.log(width_factors(leverage, predicted, table))
    sizes = sizes / np.exp(offset)
    sizes = sizes / sizes.mean()

    values, unseen = _regress(lines, sizes, weights)
    candidates = [name for name in columns if not table.is_blank(name).all()]
    least_gain = _LEAST_GAIN + np.log(len(table.columns))
    for _ in range(_MOST_COLUMNS):
        excess = weights * (np.minimum(sizes / np.exp(unseen), 5) - 1)
        excess -= weights * excess.sum() / weights.sum()
        gains = {name: _gain(_column_line(table, name), excess, weights) for name in candidates}
        candidates = sorted(gains, key=gains.__getitem__, reverse=True)[:_SHORTLIST]
        if not candidates or gains[candidates[0]] < least_gain:
            break
        lines.append(_column_line(table, candidates.pop(0)))
        values, unseen = _regress(lines, sizes, weights)

    values[0] = values[0] + usual
    widths = tuple(
        Width(tuple(line.knots.tolist()), tuple(np.exp(logs).tolist()), line.column)
        for line, logs in zip(lines, values, strict=True)
    )
    return (*widths, *leverage), np.exp(unseen + offset)


def _leverage(predicted: NDArray, n_independent: float) -> tuple[Width, ...]:
    """As in linear regression, the fit's own error is largest for extreme predictions."""
    scores = np.arange(-4, 5)
    knots = predicted.mean() + scores * predicted.std()
    factors = np.sqrt(1 + _N_EFFECTS * scores**2 / n_independent)
    return (Width(tuple(knots.tolist()), tuple(factors.tolist())),) if np.diff(knots).all() else ()


def _column_line(table: Table, name: str) -> _Line:
    return _line(name, width_input(table, name), table.columns[name].has_levels)


def _line(column: str | None, values: NDArray, has_levels: bool) -> _Line:
    if has_levels:  # the codes come commonest first
        knots = np.arange(min(np.nanmax(values), _MOST_LEVELS) + 1)
        penalty = np.eye(len(knots)) / (2 * _STEP) ** 2
    else:
        knots = np.unique(np.nanquantile(values, _KNOT_SHARES, method="nearest"))
        steps = np.diff(np.eye(len(knots)), axis=0)
        # Mostly a steady slope, with smaller steps around it; and a weak pull towards zero.
        covariance = _STEP**2 * (np.eye(len(steps)) + 0.5)
        penalty = steps.T @ np.linalg.solve(covariance, steps) + np.eye(len(knots)) / len(knots)
    basis = np.column_stack([np.interp(values, knots, one) for one in np.eye(len(knots))])
    return _Line(column, knots, np.where(np.isnan(values)[:, None], 0, basis), penalty)


def _gain(line: _Line, excess: NDArray, weights: NDArray) -> float:
    """The log evidence for adding the line, to second order."""
    gradient = _PRECISION * line.basis.T @ excess
    curvature = _PRECISION * (line.basis.T * weights) @ line.basis + line.penalty
    complexity = np.linalg.slogdet(curvature)[1] - np.linalg.slogdet(line.penalty)[1]
    return float(gradient @ np.linalg.solve(curvature, gradient) - complexity) / 2


def _regress(lines: list[_Line], sizes: NDArray, weights: NDArray) -> tuple[list[NDArray], NDArray]:
    """A gamma regression by Fisher scoring: each line's values, and each row's leave-one-out sum."""
    basis, weights = np.hstack([line.basis for line in lines]), _PRECISION * weights
    penalty = block_diag(*(line.penalty for line in lines))
    covariance = np.linalg.inv((basis.T * weights) @ basis + penalty)
    values = np.zeros(len(penalty))
    for _ in range(12):
        excess = weights * (sizes / np.exp(basis @ values) - 1)
        values += (covariance @ (basis.T @ excess - penalty @ values)).clip(-1, 1)
    variances = ((basis @ covariance) * basis).sum(axis=1)
    unseen = basis @ values - (variances * excess / (1 - variances * weights)).clip(-1, 1)
    return np.split(values, np.cumsum([len(line.knots) for line in lines])[:-1]), unseen
