"""Whether something is more common in one set of rows than in another, beyond chance."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import special, stats

from ganeval_numba.base.checks import FloatArray


def excess_pvalue(count: int, rows: int, other_count: int, other_rows: int) -> float:
    """Return Fisher's exact p-value for one set's share being larger than the other's."""
    return float(stats.hypergeom.sf(count - 1, rows + other_rows, count + other_count, rows))


def excess_strength(
    counts: NDArray[Any] | float, rows: int, other_counts: NDArray[Any] | float, other_rows: int
) -> FloatArray:
    """Return how far one set's shares exceed the other's, as the signed root of the deviance.

    That is a number of standard errors which stays sound for rare values and never saturates.
    """
    pooled = (counts + other_counts) / (rows + other_rows)
    deviance = 2 * sum(
        special.rel_entr(seen, total * pooled)
        + special.rel_entr(total - seen, total * (1 - pooled))
        for seen, total in ((counts, rows), (other_counts, other_rows))
    )
    return np.sign(counts / rows - other_counts / other_rows) * np.sqrt(np.maximum(deviance, 0))


def chance_variation(pooled: FloatArray, n: int, m: int) -> FloatArray:
    """Return each bin's expected share in the total variation, were rows dealt at random.

    ``pooled`` counts the n + m rows of both tables. A bin's rows from the first are then
    hypergeometric, and the mean absolute deviation of that law has a closed form.
    """
    total = n + m
    above = np.floor(pooled * n / total) + 1
    rest = m - pooled + above
    possible = (above <= np.minimum(pooled, n)) & (rest > 0)
    count, above, rest = pooled[possible], above[possible], rest[possible]
    log_chance = _log_choose(n, above) + _log_choose(m, count - above) - _log_choose(total, count)
    variation = np.zeros(pooled.shape)
    variation[possible] = above * rest * np.exp(log_chance) / (n * m)
    return variation


def _log_choose(n: float | FloatArray, k: FloatArray) -> FloatArray:
    return special.gammaln(n + 1) - special.gammaln(k + 1) - special.gammaln(n - k + 1)
