"""Two-sample tests on all pairwise distances: at every scale, under one kernel, and by energy."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ganeval_numba.base.checks import FloatArray, Seed, as_positive, as_rng
from ganeval_numba.base.errors import InputError
from ganeval_numba.base.progress import progress_bar
from ganeval_numba.base.results import HypothesisTest
from ganeval_numba.data.sets import as_sample_pair, independent_draws
from ganeval_numba.pairwise.kernel_ladder import climb, positive_distances, squared_distances
from ganeval_numba.pairwise.permutation import (
    check_labellings,
    permutation_pvalue,
    relabellings,
    repeat_notes,
)
from ganeval_numba.pairwise.tiles import PointSet

_LADDER_TOLERANCE = 1e-9

#: Real and generated rows together. Time grows with their square, and memory in proportion.
MAX_POOLED_ROWS = 100_000

_TILE_ROWS = 1024
_LABELLINGS_PER_PASS = 1024
_MEDIAN_ROWS = 2000
# Relative to the mean kernel value: statistics this close differ only by rounding.
_TIE_TOLERANCE = 1e-12


def two_sample_test(
    real: ArrayLike,
    fake: ArrayLike,
    *,
    permutations: int = 999,
    chain: bool | None = None,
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
        It is thinned until its rows count as independent, with a note. By default that is done if
        it looks like a chain, and with False never.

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
    pooled, n, m, notes = _pool(real, fake, permutations, chain)
    generator = as_rng(rng)
    for_bandwidths = as_rng(int(generator.integers(2**62)))  # whatever the permutations draw
    labels = relabellings(n, m, permutations, generator)
    ladder = climb(pooled, labels, for_bandwidths, progress=progress)
    pvalue = permutation_pvalue(ladder.strengths(), _LADDER_TOLERANCE)
    return HypothesisTest(ladder.effects[:, 0].max(), pvalue, notes + repeat_notes(pooled, n))


@dataclass(frozen=True)
class EnergyTest(HypothesisTest):
    """The test's ``statistic``, and the energy ``distance``, which does not grow with the rows."""

    distance: float = field(kw_only=True)

    def __str__(self) -> str:
        return f"energy distance {self.distance:.4g}; times nm / (n + m), {super().__str__()}"


class _PairSums(NamedTuple):
    """Sums of a kernel over ordered pairs of different rows, one for each labelling."""

    real: FloatArray
    fake: FloatArray
    across: FloatArray
    tolerance: float


def mmd_test(
    real: ArrayLike,
    fake: ArrayLike,
    *,
    permutations: int = 999,
    bandwidth: float | None = None,
    chain: bool | None = None,
    rng: Seed = 0,
    progress: bool = False,
) -> HypothesisTest:
    """Test whether two samples share one distribution, by maximum mean discrepancy.

    The statistic is the unbiased MMD² = mean k(x, x′) + mean k(y, y′) − 2 mean k(x, y), with
    k = exp(−distance² / 2σ²). It is near 0, on either side, for equal distributions, and at most
    2. Differences on a scale far below σ are nearly invisible, and copying is not seen at all.
    :func:`two_sample_test` tries all scales.

    Parameters
    ----------
    real, fake
        Independent samples of shape (rows, features), at most 100,000 rows together.
    permutations
        The number of random relabellings; p is never below 1 / (permutations + 1).
    bandwidth
        σ. By default the median non-zero distance among the pooled rows (2,000 of them at most).
    chain
        ``fake`` holds successive draws of a Markov chain, or is shaped (chains, draws, features).
        It is thinned until its rows count as independent, with a note. By default that is done if
        it looks like a chain, and with False never.

    References
    ----------
    Gretton et al. (2012), A kernel two-sample test.

    Examples
    --------
    >>> real, fake = np.random.default_rng(0).normal(size=(2, 200, 2))
    >>> mmd_test(real, fake + 1).pvalue
    0.001
    """
    pooled, n, m, notes = _pool(real, fake, permutations, chain)
    generator = as_rng(rng)
    if bandwidth is None:
        width = _median_distance(pooled, generator)
    else:
        width = as_positive(bandwidth, "bandwidth")

    def gaussian(squares: FloatArray) -> FloatArray:
        # Less 1, which cancels in MMD², so that a wide kernel keeps its digits.
        with np.errstate(over="ignore"):
            return np.expm1(squares / (-2 * width) / width)

    sums = _pair_sums(pooled, n, gaussian, permutations, generator, progress)
    statistics = sums.real / (n * (n - 1)) + sums.fake / (m * (m - 1)) - 2 * sums.across / (n * m)
    pvalue = permutation_pvalue(statistics, sums.tolerance)
    return HypothesisTest(statistics[0], pvalue, notes + repeat_notes(pooled, n))


def energy_test(
    real: ArrayLike,
    fake: ArrayLike,
    *,
    permutations: int = 999,
    chain: bool | None = None,
    rng: Seed = 0,
    progress: bool = False,
) -> EnergyTest:
    """Test whether two samples share one distribution, by energy distance.

    The ``distance``, which a scorecard shows, is 2 mean ‖x − y‖ − mean ‖x − x′‖ − mean ‖y − y′‖,
    with the means over all pairs. The test's ``statistic`` is nm / (n + m) times that. From 0
    upwards; larger is more different. It needs no bandwidth, but it weighs the largest scales
    most, and does not see copying. The arguments are as for :func:`mmd_test`.

    References
    ----------
    Székely and Rizzo (2004), Testing for equal distributions in high dimension.
    """
    pooled, n, m, notes = _pool(real, fake, permutations, chain)
    sums = _pair_sums(pooled, n, np.sqrt, permutations, as_rng(rng), progress)
    distances = 2 * sums.across / (n * m) - sums.real / n**2 - sums.fake / m**2
    pvalue = permutation_pvalue(distances, sums.tolerance)
    distance = max(float(distances[0]), 0.0)
    return EnergyTest(
        distance * n * m / (n + m), pvalue, notes + repeat_notes(pooled, n), distance=distance
    )


def _pool(
    real: ArrayLike, fake: ArrayLike, permutations: int, chain: bool | None
) -> tuple[PointSet, int, int, tuple[str, ...]]:
    """Return the independent rows of both sets, the real ones first, their numbers, and notes."""
    if not chain:  # arrays state their size, so they are refused before they are scanned or copied
        _check_size(sum(sum(getattr(side, "shape", ())[:1]) for side in (real, fake)), permutations)
    real, fake, notes = independent_draws(real, fake, chain)
    real, fake = as_sample_pair(real, fake, keep_float32=True)
    _check_size(len(real) + len(fake), permutations)
    return PointSet.of(np.vstack([real, fake])), len(real), len(fake), notes


def _check_size(rows: int, permutations: int) -> None:
    if rows > MAX_POOLED_ROWS:
        raise InputError(
            f"real and fake have {rows:,} rows together, and this test compares every pair of at "
            f"most {MAX_POOLED_ROWS:,}. Pass a random subset, or use classifier_test."
        )
    check_labellings(rows, permutations)


def _median_distance(pooled: PointSet, generator: np.random.Generator) -> float:
    distances = positive_distances(pooled, _MEDIAN_ROWS, generator)
    return float(np.median(distances)) if len(distances) else pooled.magnitude or 1.0


def _pair_sums(
    pooled: PointSet,
    real_rows: int,
    kernel: Callable[[FloatArray], FloatArray],
    permutations: int,
    generator: np.random.Generator,
    progress: bool,
) -> _PairSums:
    """Sum a kernel, zero on the diagonal, under every labelling: a matrix product a tile."""
    rows = len(pooled.points)
    labels = relabellings(real_rows, rows - real_rows, permutations, generator)
    # The other sums follow by subtraction, which is accurate only from the smaller set's.
    real_is_smaller = 2 * real_rows <= rows
    in_smaller = labels if real_is_smaller else np.logical_not(labels, out=labels)
    within, row_sums = np.zeros(len(labels)), np.zeros(rows)
    spans = [slice(start, start + _TILE_ROWS) for start in range(0, rows, _TILE_ROWS)]
    tiles = [(top, side) for index, top in enumerate(spans) for side in spans[index:]]
    for top, side in progress_bar(tiles, label="Permutations", enabled=progress):
        values = kernel(squared_distances(pooled, top, side))
        row_sums[top] += values.sum(axis=1)
        if top != side:
            row_sums[side] += values.sum(axis=0)
            values *= 2  # the mirror image of this tile is never made
        for start in range(0, len(labels), _LABELLINGS_PER_PASS):
            batch = slice(start, start + _LABELLINGS_PER_PASS)
            within[batch] += np.vecdot(in_smaller[batch, top] @ values, in_smaller[batch, side])
    across = np.einsum("ij,j->i", in_smaller, row_sums) - within
    rest = row_sums.sum() - within - 2 * across
    real, fake = (within, rest) if real_is_smaller else (rest, within)
    return _PairSums(real, fake, across, _TIE_TOLERANCE * abs(row_sums.sum()) / rows**2)
