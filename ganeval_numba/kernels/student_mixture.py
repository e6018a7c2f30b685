"""The two halves of a step of expectation-maximisation for a mixture of ellipses."""

import numpy as np
from scipy.linalg.blas import dgemm

from ganeval_numba.base.checks import FloatArray, IntArray
from ganeval_numba.kernels.jit import kernel

_BLOCK = 256


def squared_mahalanobis(
    columns: FloatArray, means: FloatArray, whiteners: FloatArray
) -> FloatArray:
    """Return ``‖W_k (x − μ_k)‖²`` as (components, rows), for lower-triangular ``W_k``.

    ``columns`` is (features, rows), so that the innermost loops run over rows and vectorise.
    """
    squares = np.zeros((len(means), columns.shape[1]))
    _add_squares(columns, means, whiteners, squares, np.empty(_BLOCK))
    return squares


@kernel(allocates=False)
def _add_squares(
    columns: FloatArray,
    means: FloatArray,
    whiteners: FloatArray,
    squares: FloatArray,
    whitened: FloatArray,
) -> None:
    features, rows = columns.shape
    for start in range(0, rows, _BLOCK):
        size = _BLOCK if start + _BLOCK < rows else rows - start
        for k in range(len(means)):
            for i in range(features):
                for row in range(size):
                    whitened[row] = 0.0
                for j in range(i + 1):
                    factor, mean = whiteners[k, i, j], means[k, j]
                    for row in range(size):
                        whitened[row] += factor * (columns[j, np.uint64(start + row)] - mean)
                for row in range(size):
                    squares[k, np.uint64(start + row)] += whitened[row] * whitened[row]


def weighted_moments(
    rows: FloatArray, weights: FloatArray, guesses: FloatArray, negligible: float
) -> tuple[FloatArray, FloatArray]:
    """Return the mean and covariance of the rows under each line of (components, rows) weights.

    Sums are taken about ``guesses`` of the means, which keeps a thin component's precision.
    Weights up to ``negligible`` are skipped: most rows belong to only a few components.
    """
    components, features = guesses.shape
    means, covariances = np.empty_like(guesses), np.empty((components, features, features))
    members, room = np.empty(len(rows), np.int64), np.empty((features + 1) * len(rows))
    sums = np.empty((components, features + 1, features + 1))
    for k in range(components):
        count = _scale_members(rows, weights[k], guesses[k], negligible, members, room)
        scaled = room[: (features + 1) * count].reshape(features + 1, count)
        sums[k] = dgemm(1.0, scaled.T, scaled.T, trans_a=True).T
    _centre_sums(sums, guesses, means, covariances)
    return means, covariances


@kernel(allocates=False)
def _scale_members(
    rows: FloatArray,
    weights: FloatArray,
    guess: FloatArray,
    negligible: float,
    members: IntArray,
    scaled: FloatArray,
) -> int:
    """Write one line per feature and a last for the constant, times √weight; return its length."""
    count, features = 0, len(guess)
    for row in range(len(rows)):
        members[count] = row
        count += weights[row] > negligible
    for member in range(count):
        row = members[member]
        root = np.sqrt(weights[row])
        for j in range(features):
            scaled[j * count + member] = root * (rows[row, j] - guess[j])
        scaled[features * count + member] = root
    return count


@kernel(allocates=False)
def _centre_sums(
    sums: FloatArray, guesses: FloatArray, means: FloatArray, covariances: FloatArray
) -> None:
    components, features = guesses.shape
    for k in range(components):
        total = sums[k, features, features]
        for i in range(features):
            shift = sums[k, features, i] / total
            means[k, i] = guesses[k, i] + shift
            for j in range(features):
                covariances[k, i, j] = sums[k, i, j] / total - shift * (
                    sums[k, features, j] / total
                )
