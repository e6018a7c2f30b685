"""A kernel two-sample test that finds the scale of the difference by itself."""

from numpy.typing import ArrayLike

from ganeval_numba.base.checks import Seed, as_rng
from ganeval_numba.base.results import HypothesisTest
from ganeval_numba.data.chains import independent_draws, order_notes
from ganeval_numba.metrics.two_sample.mmd import pool
from ganeval_numba.pairwise.kernel_ladder import climb
from ganeval_numba.pairwise.permutation import permutation_pvalue, relabellings, repeat_notes

_TIE_TOLERANCE = 1e-9


def two_sample_test(
    real: ArrayLike,
    fake: ArrayLike,
    *,
    permutations: int = 999,
    chain: bool = False,
    rng: Seed = 0,
    progress: bool = False,
) -> HypothesisTest:
    """Test whether two samples share one distribution, on whatever scale they differ.

    It measures the unbiased MMD² under up to 18 Gaussian kernels, whose bandwidths run from the
    distance between neighbours to that across the data. The ``statistic`` is the largest of them,
    each divided by the root mean square of its centred kernel. It is near 0 for equal
    distributions, and larger is more different. The ``pvalue`` pools the evidence of every kernel,
    and of every difference between one kernel and the next, which isolates one scale. All of that
    is permuted, so the level is exact at any sample size, also with ties.

    Distances are in the columns' units, and copying is not seen.

    Parameters
    ----------
    real, fake
        Independent samples of shape (rows, features), at most 100,000 rows together.
    permutations
        The number of random relabellings; p is never below 1 / (permutations + 1).
    chain
        ``fake`` holds successive draws of a Markov chain, or is shaped (chains, draws, features).
        It is thinned until its rows count as independent, with a note.

    References
    ----------
    Schrab et al. (2023), MMD aggregated two-sample test. Biggs, Schrab and Gretton (2023),
    MMD-FUSE. Wilson (2019), The harmonic mean p-value for combining dependent tests.

    Examples
    --------
    >>> import numpy as np
    >>> real, fake = np.random.default_rng(0).normal(size=(2, 200, 2))
    >>> modes = np.repeat([[-20], [20]], 100, axis=0)
    >>> two_sample_test(modes + real, modes + 2 * fake).pvalue
    0.001
    """
    real, fake, notes = independent_draws(real, fake, chain)
    pooled, n, m = pool(real, fake, permutations)
    notes = notes or order_notes(pooled.points[n:])
    generator = as_rng(rng)
    for_bandwidths = as_rng(int(generator.integers(2**62)))  # whatever the permutations draw
    labels = relabellings(n, m, permutations, generator)
    ladder = climb(pooled, labels, for_bandwidths, progress=progress)
    pvalue = permutation_pvalue(ladder.strengths(), _TIE_TOLERANCE)
    return HypothesisTest(ladder.effects[:, 0].max(), pvalue, notes + repeat_notes(pooled, n))
