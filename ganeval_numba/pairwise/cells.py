"""Cutting feature space into k-means cells."""

import numpy as np
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning

from ganeval_numba.base.checks import FloatArray, IntArray
from ganeval_numba.base.concurrency import ignoring, one_thread
from ganeval_numba.pairwise.neighbours import nearest

#: More rows than this for each cell barely move the centres, so they are not used in the fit.
ROWS_PER_CELL = 256


def fit_cells(samples: FloatArray, count: int, generator: np.random.Generator) -> FloatArray:
    """Return ``count`` k-means centres, or fewer if the samples have fewer distinct rows."""
    chosen = samples[generator.permutation(len(samples))[: ROWS_PER_CELL * count]]
    # Scaled, so that no square overflows or vanishes. A power of two changes no digit.
    exponent = np.frexp(max(chosen.max(), -chosen.min()))[1]
    np.ldexp(chosen, -exponent, out=chosen)
    model = KMeans(count, n_init=1, max_iter=100, random_state=generator.integers(2**31))
    # scikit-learn adds up its threads' sums in the order in which they finish.
    with one_thread(), ignoring(ConvergenceWarning):
        model.fit(chosen)
    return np.ldexp(model.cluster_centers_[np.unique(model.labels_)], exponent)


def cell_of(samples: FloatArray, centres: FloatArray) -> IntArray:
    """Return the index of each row's nearest centre."""
    return nearest(samples, centres)[1][:, 0]


def cell_counts(samples: FloatArray, centres: FloatArray) -> IntArray:
    """Return the number of rows in each cell."""
    return np.bincount(cell_of(samples, centres), minlength=len(centres))
