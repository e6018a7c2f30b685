"""Whether something is more common in one set of rows than in another."""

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
