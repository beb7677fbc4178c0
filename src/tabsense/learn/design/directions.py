"""Directions in which the rows, labelled or not, hint that classes differ. ``trends`` are centred."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, eigsh

_HALF_SKEWED = 0.4  # the skewness at which the long tail counts half


def common_factor(trends: NDArray, widths: Sequence[int]) -> tuple[NDArray, float]:
    """The direction in which different columns move together most, and how much of their spread it shares.

    Whatever drives many columns often drives the label too, and a few labels suffice to find its sign.
    """
    n_rows, n_features = trends.shape
    if np.count_nonzero(widths) < 2:
        return np.empty((n_features, 0)), 0.0
    # A column's own levels exclude each other, which is no sign of a common cause.
    parts = np.split(trends, np.cumsum(widths)[:-1], axis=1)
    within = sparse.block_diag([part.T @ part for part in parts], format="csr")

    def apply(direction: NDArray) -> NDArray:
        single = direction.astype(np.float32)
        return (trends.T @ (trends @ single) - within @ single) / n_rows + direction  # shifted off zero

    operator = LinearOperator((n_features, n_features), matvec=apply, dtype=float)
    start = np.random.default_rng(0).uniform(size=n_features)
    values, directions = eigsh(operator, k=1, which="LA", v0=start, tol=1e-3)
    shared = max(values[0] - 1, 0)
    return directions, float(shared / (1 + shared)) if shared > 1e-4 else 0.0


def long_tail(trends: NDArray) -> tuple[NDArray, float]:
    """The direction in which unusual rows lie, and how lopsided the table is along it, from 0 to 1.

    In a mixture of a common class and a rare one, the third moment points towards the rare one.
    """
    direction = trends.T @ np.einsum("ij,ij->i", trends, trends) / len(trends)
    along = (trends @ direction).astype(float)
    skewness = np.mean((along / along.std()) ** 3) if along.std() > 1e-6 else 0.0
    skewness -= 2 * np.sqrt(6 / len(trends))  # two standard errors
    if skewness <= 0:
        return np.empty((trends.shape[1], 0)), 0.0
    return direction[:, None].astype(float), float(skewness / (skewness + _HALF_SKEWED))
