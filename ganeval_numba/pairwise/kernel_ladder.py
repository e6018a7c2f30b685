"""MMD² under a ladder of Gaussian kernels, for many labellings of the same pooled rows.

The bandwidths are chosen without the labels, and every labelling is treated alike. So a
permutation test of anything computed here is exact.
"""

from typing import NamedTuple

import numpy as np
from scipy import special
from scipy.spatial.distance import cdist

from ganeval_numba.base.checks import BoolArray, FloatArray
from ganeval_numba.base.progress import progress_bar
from ganeval_numba.pairwise.tiles import PointSet

_DIRECT_FEATURES = 16
_LADDER_ROWS = 1000
# The ladder spans this many octaves at full density; a longer one has wider steps.
_FEWEST_KERNELS, _OCTAVES = 5, 9
# The narrowest kernel reaches about this many rows.
_NEIGHBOURS = 8
# Kernel values are whole numbers up to _STEPS. Their sums over a tile's side are then exact in
# float32, so rounding parts no ties and no result depends on the order of a sum.
_TILE_ROWS, _STEPS = 256, 2**16
_LABELLINGS_PER_PASS = 1024
# A gamma law's skewness over its L-skewness, which is far less noisy.
_SKEW_PER_L_SKEW = 6.1
# These three were tuned on benchmarks/two_sample.py, where power changes little around them.
# A kernel counts in full once it reaches this many rows, and its band counts this much more.
_FULL_REACH, _BAND_WEIGHT = 50, 3
# The p-values are averaged to minus this power; 1 would give their harmonic mean.
_SHARPNESS = 0.75
# A kernel that differs less than this from the next has no band.
_LEAST_NOVELTY = 1e-3


class Ladder(NamedTuple):
    """Each kernel's findings, of shape (kernels, labellings).

    Attributes
    ----------
    effects
        The unbiased MMD², over the root mean square of the centred kernel.
    scores
        The same in standard deviations over all possible labellings.
    reach, likeness
        Each kernel's mean sum over a row's others, and its score's correlation with the next's.
    """

    bandwidths: FloatArray
    effects: FloatArray
    scores: FloatArray
    reach: FloatArray
    likeness: FloatArray

    def strengths(self) -> FloatArray:
        """Return each labelling's evidence from all kernels, on the scale of a normal score.

        A kernel sees its own scale and every wider one, with the noise of them all. Its *band* is
        what the next kernel leaves unexplained, and sees that scale alone. The approximate
        p-values of both are averaged so that the least ones lead.
        """
        novelty = np.sqrt(np.maximum(1 - self.likeness**2, _LEAST_NOVELTY**2))
        bands = (self.scores[:-1] - self.likeness[:, None] * self.scores[1:]) / novelty[:, None]
        # Kernels that are much alike share one weight, and those that reach few rows are noisy.
        trust = np.clip(self.reach / _FULL_REACH, 1e-3, 1)
        weights = np.concatenate(
            [trust * np.append(novelty, novelty[-1]), _BAND_WEIGHT * trust[:-1] ** 3 * novelty]
        )
        log_pvalues = special.log_ndtr(-_without_skew(np.vstack([self.scores, bands])))
        log_mean = special.logsumexp(-_SHARPNESS * log_pvalues.T, 1, weights / weights.sum())
        return -special.ndtri_exp(np.minimum(-log_mean / _SHARPNESS, -1e-12))


def climb(
    pooled: PointSet,
    labels: BoolArray,
    generator: np.random.Generator,
    *,
    per_octave: int = 2,
    progress: bool = False,
) -> Ladder:
    """Measure every kernel under each row of ``labels``, which marks one set's rows."""
    bandwidths = _bandwidths(pooled, per_octave, generator)
    within, row_sums, products = _sums(pooled, labels, bandwidths, progress)
    rows, total = len(pooled.points), row_sums.sum(axis=1, keepdims=True)
    n = labels.sum(axis=1).astype(np.float64)
    m = rows - n
    across = np.array([np.einsum("ij,j->i", labels, sums) for sums in row_sums]) - within
    rest = total - within - 2 * across
    mmd = within / (n * (n - 1)) + rest / (m * (m - 1)) - 2 * across / (n * m)

    def covariances(step: int) -> FloatArray:
        """Return the mean product of each centred kernel with the one ``step`` further on."""
        own, other = slice(len(bandwidths) - step), slice(step, None)
        centred = products[step, own] - 2 * np.vecdot(row_sums[own], row_sums[other]) / (rows - 2)
        centred += total[own, 0] * total[other, 0] / ((rows - 1) * (rows - 2))
        return centred / (rows * (rows - 3))

    # A kernel that varies by less than its own rounding shows nothing.
    spread = np.where(covariances(0) > 0.01, np.sqrt(np.abs(covariances(0))), np.inf)
    effects = mmd / spread[:, np.newaxis]
    error = np.sqrt(2 / (n * (n - 1)) + 2 / (m * (m - 1)) + 4 / (n * m))
    likeness = covariances(1) / spread[:-1] / spread[1:]
    return Ladder(bandwidths, effects, effects / error, total[:, 0] / (rows * _STEPS), likeness)


def squared_distances(pooled: PointSet, rows: slice, columns: slice) -> FloatArray:
    """Return the squared distances between two runs of rows; that of two copies is exactly 0."""
    first, second = pooled.points[rows], pooled.points[columns]
    if first.shape[1] <= _DIRECT_FEATURES:
        return cdist(first, second, "sqeuclidean")
    first, second = first - pooled.centre, second - pooled.centre
    squares = -2 * first @ second.T
    squares += np.vecdot(first, first)[:, np.newaxis]
    squares += np.vecdot(second, second)
    # Rounding would put copies of one row slightly apart, and a square root would magnify that.
    squares[pooled.groups[rows, np.newaxis] == pooled.groups[columns]] = 0
    return squares.clip(min=0, out=squares)


def positive_distances(pooled: PointSet, rows: int, generator: np.random.Generator) -> FloatArray:
    """Return the distances above 0 among so many rows, which are chosen without their labels."""
    chosen = PointSet.of(pooled.points[generator.permutation(len(pooled.points))[:rows]])
    squares = squared_distances(chosen, slice(None), slice(None))
    return np.sqrt(squares[np.triu(squares > 0, 1)])


def _bandwidths(pooled: PointSet, per_octave: int, generator: np.random.Generator) -> FloatArray:
    """Go from the distance between neighbours to that across the data."""
    distances = positive_distances(pooled, _LADDER_ROWS, generator)
    if not len(distances):
        return np.full(_FEWEST_KERNELS, pooled.magnitude or 1.0)
    near, far = np.quantile(distances, [min(_NEIGHBOURS / len(pooled.points), 0.25), 0.9])
    octaves = np.log2(far / near) + 1
    count = int(np.clip(round(per_octave * octaves) + 1, _FEWEST_KERNELS, per_octave * _OCTAVES))
    return far * 2 ** (np.linspace(-octaves, 0, count) - 0.5)


def _sums(
    pooled: PointSet, labels: BoolArray, bandwidths: FloatArray, progress: bool
) -> tuple[FloatArray, FloatArray, FloatArray]:
    """Sum each kernel over marked pairs, along each row, and times itself and the next kernel."""
    rows, kernels = len(pooled.points), len(bandwidths)
    within, row_sums = np.zeros((kernels, len(labels))), np.zeros((kernels, rows))
    products = np.zeros((2, kernels))
    spans = [slice(start, start + _TILE_ROWS) for start in range(0, rows, _TILE_ROWS)]
    tiles = [(top, side) for index, top in enumerate(spans) for side in spans[index:]]
    rates = (-0.5 * (bandwidths[-1] / bandwidths) ** 2).clip(min=-1e30).astype(np.float32)
    for top, side in progress_bar(tiles, label="Permutations", enabled=progress):
        with np.errstate(over="ignore"):
            scaled = squared_distances(pooled, top, side) / bandwidths[-1] / bandwidths[-1]
        if top == side:
            np.fill_diagonal(scaled, np.inf)
        values = rates[:, np.newaxis, np.newaxis] * scaled.clip(max=1e3).astype(np.float32)
        np.exp(values.clip(min=-20, out=values), out=values)
        np.rint(np.multiply(values, _STEPS, out=values), out=values)
        copies = 1 if top == side else 2  # the mirror image of a tile is never made
        row_sums[:, top] += values.sum(axis=2)
        row_sums[:, side] += (copies - 1) * values.sum(axis=1)
        flat = values.reshape(kernels, -1).astype(np.float64)
        products[0] += copies * np.vecdot(flat, flat)
        products[1, :-1] += copies * np.vecdot(flat[:-1], flat[1:])
        for start in range(0, len(labels), _LABELLINGS_PER_PASS):
            batch = slice(start, start + _LABELLINGS_PER_PASS)
            left, right = labels[batch, top].astype(np.float32), labels[batch, side].astype(float)
            for sums, kernel in zip(within, values, strict=True):
                sums[batch] += copies * np.vecdot((left @ kernel).astype(np.float64), right)
    return within, row_sums, products


def _without_skew(scores: FloatArray) -> FloatArray:
    """Make each kernel's scores nearly normal, by Wilson and Hilferty's cube root.

    A wide kernel's have a long tail, and would otherwise drown the narrow kernels.
    """
    ordered = np.sort(scores, axis=1)[:, :-1]  # a real difference must not count as skew
    places = np.linspace(-1, 1, ordered.shape[1])
    second, third = np.vecdot(ordered, places), np.vecdot(ordered, 1.5 * places**2 - 0.5)
    l_skew = np.divide(third, second, out=np.zeros(len(scores)), where=second > 1e-6)
    skew = np.clip(_SKEW_PER_L_SKEW * l_skew, 0.05, np.sqrt(8))[:, np.newaxis]
    return 6 / skew * (np.cbrt(1 + skew * scores / 2) - 1) + skew / 6
