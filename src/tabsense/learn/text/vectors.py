"""A vector for each word, such that a cell's vector is the sum of its words' vectors.

In each function, ``presence`` is rows by words, with a one where the row holds the word.
"""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.linalg import eigh, solve
from sklearn.utils.extmath import randomized_svd

_N_TOPICS = 160
_RIDGE = 50.0  # a word in fewer rows than this stays close to its own vector


def topic_vectors(weighted: sparse.csr_array) -> NDArray:
    """Latent semantic analysis: words get similar vectors if they turn up in similar rows."""
    lengths = np.sqrt((weighted**2).sum(axis=1)).clip(1e-9)
    rows = sparse.csr_array(weighted / lengths[:, None], dtype=np.float32)
    _, sizes, topics = randomized_svd(rows, min(_N_TOPICS, *rows.shape), n_iter=2, random_state=0)
    return topics.T * sizes


def distilled_vectors(presence: sparse.csr_array, rows: NDArray, words: NDArray, stds: NDArray) -> NDArray:
    """Vectors whose sums come close to the encoder's vectors of the ``rows``.

    A ridge regression shrinks them towards the ``words``' own vectors, with prior deviations ``stds``.
    """
    rows = rows - rows.mean(axis=0)
    sums = _centred(presence @ words)
    scale = max((sums * rows).sum(), 0) / ((sums**2).sum() or 1)
    scaled = sparse.csr_array(presence * stds, dtype=np.float32)
    kernel = _centred(_centred((scaled @ scaled.T).toarray()).T)
    kernel[np.diag_indices_from(kernel)] += _RIDGE
    residuals = (rows - scale * sums).astype(np.float32)
    duals = solve(kernel, residuals, assume_a="pos", overwrite_a=True, check_finite=False)
    return scale * words + stds[:, None] * (scaled.T @ _centred(duals))


def with_unit_spread(vectors: NDArray, presence: sparse.csr_array) -> NDArray:
    """Scaled so that a typical row's vector lies at a distance of one from the average."""
    spread = np.sqrt((_centred(presence @ vectors) ** 2).sum() / presence.shape[0])
    return vectors / spread if spread > 1e-6 else np.zeros_like(vectors)


def principal_part(vectors: NDArray, presence: sparse.csr_array, n_kept: int) -> NDArray:
    """The vectors along the ``n_kept`` directions in which the rows differ most."""
    rows = _centred(presence @ vectors.astype(np.float32))
    n_dimensions = rows.shape[1]
    largest = (max(n_dimensions - n_kept, 0), n_dimensions - 1)
    variances, directions = eigh(rows.T @ rows, subset_by_index=largest, check_finite=False)
    return vectors @ directions[:, variances > 1e-5 * max(variances[-1], 1)]


def _centred(rows: NDArray) -> NDArray:
    return rows - rows.mean(axis=0)
