"""CLIP Maximum Mean Discrepancy: a Gaussian kernel's squared MMD between unit-length rows."""

import itertools
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from ganeval_numba.base.checks import FloatArray, as_sample_pair, check_squares
from ganeval_numba.base.intervals import InfluencedEstimate, interval_through_root
from ganeval_numba.base.progress import progress_bar
from ganeval_numba.base.results import Estimate
from ganeval_numba.data.matching import match_sets
from ganeval_numba.data.samples import Samples
from ganeval_numba.metrics.protocols import protocol_notes

# The source's constants.
_BANDWIDTH, _SCALE = 10, 1000
_TILE_ROWS = 1024
# Embeddings that were stored in half precision are this near to unit length.
_LENGTH_TOLERANCE = 1e-2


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
    sets = match_sets(("real", real), ("fake", fake))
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
            "CMMD scales each row to unit length, so it cannot see whether the generated values "
            "are all too large or too small.",
        )
    interval = interval_through_root(value, 1.96 * error)
    return InfluencedEstimate(value, interval, notes, influences=influences)
