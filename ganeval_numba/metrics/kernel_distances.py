"""Squared maximum mean discrepancies as they are published: KID and CMMD.

KID is unbiased, under a cubic kernel. CMMD has a Gaussian kernel, between rows of unit length.
"""

import itertools
import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import norm
from scipy.special import stdtrit

from ganeval_numba.base.checks import FloatArray, check_squares
from ganeval_numba.base.errors import InputError
from ganeval_numba.base.intervals import InfluencedEstimate, interval_through_root
from ganeval_numba.base.progress import progress_bar
from ganeval_numba.base.results import Estimate, Note
from ganeval_numba.data.samples import Samples
from ganeval_numba.data.sets import as_sample_pair, read_sets
from ganeval_numba.metrics.protocols import protocol_notes
from ganeval_numba.pairwise.cubic_sums import CubicSums, about
from ganeval_numba.pairwise.pair_pass import Survey, read_tiles, survey
from ganeval_numba.pairwise.tiles import PointSet, Tile

# The source's constants.
_BANDWIDTH, _SCALE = 10, 1000
_TILE_ROWS = 1024
# Embeddings that were stored in half precision are this near to unit length.
_LENGTH_TOLERANCE = 1e-2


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


def cmmd(real: ArrayLike, fake: ArrayLike, *, progress: bool = False) -> Estimate:
    """CLIP Maximum Mean Discrepancy, from all pairs of rows, with an interval.

    Each row is scaled to unit length. CMMD = 1,000 × (mean k(x, x′) + mean k(y, y′) − 2 mean
    k(x, y)), where k(x, y) = exp(−‖x − y‖² / 200) and each row is also paired with itself. From 0
    upwards; lower is better. Those pairs bias it upwards, by at most 10 / rows for each set.

    The kernel is so wide that the score is nearly 10 × the squared distance between the two mean
    rows. It sees little else, ignores the rows' lengths, and rewards copies of the real rows.
    Values compare with published ones only for features of the extractor ``"cmmd-clip"``.

    Parameters
    ----------
    real, fake
        Samples of shape (rows, features), at least 2 rows each.

    Returns
    -------
    Estimate
        The interval is for the mean CMMD at these sample sizes, bias included.

    References
    ----------
    Jayasumana et al. (2024), Rethinking FID: towards a better evaluation metric for image
    generation.

    Examples
    --------
    >>> east, north = [[1, 0], [1, 0]], [[0, 1], [0, 1]]
    >>> round(cmmd(east, north).value, 3)  # 2,000 × (1 − exp(−2 / 200))
    19.9
    """
    sets = read_sets(real=real, fake=fake)
    pair = as_sample_pair(*sets, keep_float32=True)
    found = cmmd_of(pair, mean_kernels_within(pair[0], progress), sets, progress)
    return Estimate(found.value, found.interval, found.notes)


class _UnitRows:
    """Rows that are scaled to unit length a block at a time. A row of zeros stays as it is."""

    def __init__(self, rows: FloatArray) -> None:
        check_squares(rows)
        self._rows = rows
        self.lengths = np.sqrt(np.einsum("ij,ij->i", rows, rows, dtype=np.float64))
        self.spans = [slice(start, start + _TILE_ROWS) for start in range(0, len(rows), _TILE_ROWS)]

    def block(self, span: slice) -> FloatArray:
        lengths = self.lengths[span, np.newaxis]
        return (self._rows[span] / np.where(lengths, lengths, 1)).astype(self._rows.dtype)


def _kernel_means(
    first: _UnitRows, second: _UnitRows, progress: bool
) -> tuple[FloatArray, FloatArray]:
    """Return the mean kernel of each row of either set with all the rows of the other."""
    across, down = np.zeros(len(first.lengths)), np.zeros(len(second.lengths))
    is_mirrored = first is second
    tiles = [
        (top, side)
        for top, side in itertools.product(first.spans, second.spans)
        if not is_mirrored or top.start <= side.start
    ]
    for top, side in progress_bar(tiles, label="CMMD", enabled=progress):
        left, right = first.block(top), second.block(side)
        values = left @ right.T
        values -= np.vecdot(left, left)[:, np.newaxis] / 2
        values -= np.vecdot(right, right) / 2
        values /= _BANDWIDTH**2
        # Less 1, which cancels in MMD², so that so wide a kernel keeps its digits.
        np.expm1(values, out=values)
        across[top] += values.sum(axis=1, dtype=np.float64)
        if not (is_mirrored and top == side):
            down[side] += values.sum(axis=0, dtype=np.float64)
    if is_mirrored:
        across = down = across + down
    return across / len(down), down / len(across)


def mean_kernels_within(rows: FloatArray, progress: bool) -> FloatArray:
    """Return the mean kernel of each row with all the rows of its own set."""
    unit = _UnitRows(rows)
    return _kernel_means(unit, unit, progress)[0]


def cmmd_of(
    pair: Sequence[FloatArray], within_real: FloatArray, sets: list[Samples], progress: bool
) -> InfluencedEstimate:
    """Return the CMMD of the real and the generated rows, given the real rows' own kernels."""
    real, fake = map(_UnitRows, pair)
    real_across, fake_across = _kernel_means(real, fake, progress)
    sides = within_real - real_across, _kernel_means(fake, fake, progress)[0] - fake_across
    value = max(_SCALE * float(sides[0].mean() + sides[1].mean()), 0)
    influences = [2 * _SCALE * (side - side.mean()) for side in sides]
    error = float(np.sqrt(sum(side.var(ddof=1) / len(side) for side in influences)))
    notes = protocol_notes("CMMD", "cmmd-clip", *sets)
    if any(np.abs(side.lengths - 1).max() > _LENGTH_TOLERANCE for side in (real, fake)):
        notes += (
            Note(
                "CMMD scales each row to unit length, so it cannot see whether the generated "
                "values are all too large or too small.",
                "unit_length",
            ),
        )
    interval = interval_through_root(value, 1.96 * error)
    return InfluencedEstimate(value, interval, notes, influences=influences)
