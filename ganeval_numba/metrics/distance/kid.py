"""Kernel Inception Distance: the unbiased squared MMD under a cubic kernel."""

import math

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import norm
from scipy.special import stdtrit

from ganeval_numba.base.checks import FloatArray, as_sample_pair
from ganeval_numba.base.errors import InputError
from ganeval_numba.base.results import Estimate
from ganeval_numba.pairwise.cubic_sums import CubicSums, about
from ganeval_numba.pairwise.pair_pass import Survey, read_tiles, survey
from ganeval_numba.pairwise.tiles import PointSet, Tile


def kid(real: ArrayLike, fake: ArrayLike, *, progress: bool = False) -> Estimate:
    """Kernel Inception Distance, from all pairs of rows, with a jackknife interval.

    KID = mean k(x, x′) + mean k(y, y′) − 2 mean k(x, y), where k(x, y) = (x·y / d + 1)³ and no row
    is paired with itself. Lower is better. Its expectation is 0 for equal distributions at every
    sample size, so an estimate can be negative. Other tools average the same estimator over
    random subsets, which has the same expectation and more noise.

    It sees only the first three moments, depends on the features' origin and scale, and rewards
    copies of the real rows with a negative value.

    Parameters
    ----------
    real, fake
        Samples of shape (rows, features), at least 2 rows each; the interval needs 3.

    References
    ----------
    Bińkowski et al. (2018), Demystifying MMD GANs.

    Examples
    --------
    >>> real, fake = np.random.default_rng(0).normal(size=(2, 500, 4))
    >>> kid(real, fake).interval[0] < 0 < kid(real, fake + 1).interval[0]
    True
    """
    pair = as_sample_pair(real, fake, keep_float32=True)
    first, second = (survey(PointSet.of(side), cubic=True, progress=progress) for side in pair)
    reader = KIDReader(first, second)
    read_tiles(second.points, first.points, [reader], progress=progress)
    return reader.result()[0]


class KIDReader:
    """KID of two surveyed sets, from tiles of generated against real rows."""

    def __init__(self, real: Survey, fake: Survey) -> None:
        self._real = real.cubic_sums
        self._fake, fake_diagonal = about(
            real.points.centre, fake.points, fake.cubic_sums, fake.cubic_diagonal
        )
        self._diagonals = real.cubic_diagonal, fake_diagonal
        self._cross = CubicSums(fake.points, real.points)

    def read(self, tile: Tile) -> None:
        """Add one tile."""
        self._cross.read(tile)

    def result(self) -> tuple[Estimate, list[FloatArray]]:
        """Return KID and each real and generated row's influence on it, once all tiles are read."""
        fake_cross, real_cross = self._cross.between()
        n, m = len(self._real), len(self._fake)
        if not all(np.abs(sums).max() < 1e150 for sums in (self._real, self._fake, real_cross)):
            raise InputError("KID's cubic kernel overflows on these values. Rescale the features.")
        within = self._real.mean() / (n - 1) + self._fake.mean() / (m - 1)
        value = within - 2 * real_cross.mean() / m
        if min(n, m) < 3:
            return Estimate(value), []
        influences = [
            _jackknife(self._real, real_cross / m),
            _jackknife(self._fake, fake_cross / n),
        ]
        error = math.hypot(
            *(norm(side) / math.sqrt(len(side) * (len(side) - 1)) for side in influences)
        )
        return Estimate(value, self._interval(value, error, min(n, m))), influences

    def _interval(self, value: float, error: float, rows: int) -> tuple[float, float]:
        """Form the interval for the root of the biased estimate, which is nearer to normal.

        A symmetric one is far too short just when the two samples happen to look alike.
        """
        bias = sum(
            (diagonal.mean() - sums.mean() / (len(sums) - 1)) / len(sums)
            for diagonal, sums in zip(self._diagonals, (self._real, self._fake), strict=True)
        )
        quantile = stdtrit(rows - 1, 0.975)
        biased, margin = max(value + bias, 0), quantile * error
        # The root's variance is at most about the bias. Copies, whose root is 0, would hide that.
        bend = 2 * quantile**2 * max(bias, 0)
        if biased:
            bend = min(bend, margin / biased * margin / 4)
        fall = margin - bend if margin < 2 * biased else biased
        return value - fall, value + margin + bend


def _jackknife(own_sums: FloatArray, cross_means: FloatArray) -> FloatArray:
    """Return one set's centred pseudo-values: what leaving out a row changes, times 1 − rows."""
    values = 2 * (own_sums / (len(own_sums) - 2) - cross_means)
    return values - values.mean()
