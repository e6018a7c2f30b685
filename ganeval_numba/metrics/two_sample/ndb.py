"""The number of statistically different bins."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import rel_entr

from ganeval_numba.base.checks import (
    BoolArray,
    FloatArray,
    IntArray,
    Seed,
    as_count,
    as_rng,
    as_sample_pair,
)
from ganeval_numba.base.results import HypothesisTest
from ganeval_numba.pairwise.cells import cell_counts, fit_cells
from ganeval_numba.pairwise.permutation import as_permutations, permutation_pvalue, repeat_notes
from ganeval_numba.pairwise.tiles import PointSet

_CRITICAL_Z = 1.959964
_PUBLISHED_BINS = 100
_ROWS_PER_BIN = 10
_MAX_BINS = 1000


@dataclass(frozen=True, eq=False)
class BinTest(HypothesisTest):
    """The NDB test, whose statistic is the share of bins that differ.

    Attributes
    ----------
    centres
        The bins' centres, shape (bins, features).
    real_shares, fake_shares
        The share of each sample in each bin.
    different
        Whether each bin's two shares differ at the 5 % level.
    js_divergence
        The Jensen-Shannon divergence of the two histograms, in nats.
    """

    centres: FloatArray = field(kw_only=True, repr=False)
    real_shares: FloatArray = field(kw_only=True, repr=False)
    fake_shares: FloatArray = field(kw_only=True, repr=False)
    different: BoolArray = field(kw_only=True, repr=False)
    js_divergence: float = field(kw_only=True)


def ndb_test(
    real: ArrayLike,
    fake: ArrayLike,
    *,
    bins: int | None = None,
    permutations: int = 999,
    rng: Seed = 0,
) -> BinTest:
    """Test whether two samples fill k-means bins alike, and find the bins where they do not.

    A bin differs if z = (p − q) / √(s (1 − s) (1/n + 1/m)) exceeds 1.96 in size, where p and q are
    the two shares and s the pooled one. The statistic NDB/K is the share of such bins, from 0 to 1;
    about 0.05 is ideal, and it grows with the sample sizes. Nothing inside a bin is seen.

    The bins are fitted on a random half of ``real`` and only the other half is counted: bins fit
    the rows that made them too well, and counting those would reject a perfect model too often.

    Parameters
    ----------
    real, fake
        Independent samples of shape (rows, features).
    bins
        By default 100, or as many as leave ten counted real rows in each.
    permutations
        The number of random relabellings. Those with as many different bins are ranked by Σ z².

    References
    ----------
    Richardson and Weiss (2018), On GANs and GMMs.
    """
    real, fake = as_sample_pair(real, fake, min_rows=4, keep_float32=True)
    permutations, generator = as_permutations(permutations), as_rng(rng)
    half = len(real) // 2
    if bins is None:
        bins = min(_PUBLISHED_BINS, max(2, half // _ROWS_PER_BIN))
    bins = as_count(bins, "bins", minimum=2, maximum=min(half, _MAX_BINS))
    order = generator.permutation(len(real))
    centres = fit_cells(real[order[:half]], bins, generator)
    real_counts, fake_counts = cell_counts(real[order[half:]], centres), cell_counts(fake, centres)
    totals = real_counts + fake_counts
    # Relabelling rows at random deals each bin's rows out by this law.
    dealt = generator.multivariate_hypergeometric(totals, real_counts.sum(), size=permutations)
    squares = _squared_z(np.vstack([real_counts, dealt]), totals)
    different, spread = squares > _CRITICAL_Z**2, squares.sum(axis=1)
    pvalue = permutation_pvalue(different.sum(axis=1) + spread / (1 + spread.max()), 1e-12)
    shares = np.array([real_counts / real_counts.sum(), fake_counts / len(fake)])
    notes = repeat_notes(PointSet.of(np.vstack([real, fake])), len(real))
    if len(centres) < bins:
        notes += (
            f"The real set has too few distinct rows for {bins} bins, so {len(centres)} were used.",
        )
    return BinTest(
        different[0].mean(),
        pvalue,
        notes,
        centres=centres,
        real_shares=shares[0],
        fake_shares=shares[1],
        different=different[0],
        js_divergence=float(rel_entr(shares, shares.mean(axis=0)).sum() / 2),
    )


def _squared_z(real_counts: IntArray, totals: IntArray) -> FloatArray:
    """Return z² for each row of counts; a bin that holds no rows, or all of them, has 0."""
    n = real_counts[0].sum()
    m, pooled = totals.sum() - n, totals / totals.sum()
    variances = pooled * (1 - pooled) * (1 / n + 1 / m)
    gaps = real_counts / n - (totals - real_counts) / m
    return gaps**2 / np.where(variances > 0, variances, np.inf)
