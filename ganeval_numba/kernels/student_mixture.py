"""The two halves of a step of expectation-maximisation for a mixture of ellipses."""

import numpy as np

from ganeval_numba.core.checks import FloatArray
from ganeval_numba.kernels.jit import kernel

_BLOCK = 256


@kernel()
def squared_mahalanobis(
    columns: FloatArray, means: FloatArray, whiteners: FloatArray
) -> FloatArray:
    """Return ``‖W_k (x − μ_k)‖²`` as (components, rows), for lower-triangular ``W_k``.

    ``columns`` is (features, rows), so that the innermost loops run over rows and vectorise.
    """
    features, rows = columns.shape
    squares = np.zeros((len(means), rows))
    whitened = np.empty(_BLOCK)
    for start in range(0, rows, _BLOCK):
        stop = min(start + _BLOCK, rows)
        for k in range(len(means)):
            total = squares[k, start:stop]
            for i in range(features):
                whitened[:] = 0.0
                for j in range(i + 1):
                    column, factor, mean = columns[j, start:stop], whiteners[k, i, j], means[k, j]
                    for row in range(stop - start):
                        whitened[row] += factor * (column[row] - mean)
                for row in range(stop - start):
                    total[row] += whitened[row] * whitened[row]
    return squares


@kernel()
def weighted_moments(
    rows: FloatArray, weights: FloatArray, guesses: FloatArray, negligible: float
) -> tuple[FloatArray, FloatArray]:
    """Return the mean and covariance of the rows under each line of (components, rows) weights.

    Sums are taken about ``guesses`` of the means, which keeps a thin component's precision.
    Weights up to ``negligible`` are skipped: most rows belong to only a few components.
    """
    components, features = guesses.shape
    means, covariances = np.empty_like(guesses), np.empty((components, features, features))
    members = np.empty(len(rows), np.int64)
    for k in range(components):
        count = 0
        for row in range(len(rows)):
            members[count] = row
            count += weights[k, row] > negligible
        # One line per feature and a last one for the constant, all times √weight.
        scaled = np.empty((features + 1, count))
        for member in range(count):
            row = members[member]
            root = np.sqrt(weights[k, row])
            for j in range(features):
                scaled[j, member] = root * (rows[row, j] - guesses[k, j])
            scaled[features, member] = root
        sums = scaled @ scaled.T
        sums /= sums[features, features]
        for i in range(features):
            means[k, i] = guesses[k, i] + sums[features, i]
            for j in range(features):
                covariances[k, i, j] = sums[i, j] - sums[features, i] * sums[features, j]
    return means, covariances
