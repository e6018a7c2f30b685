"""Sums of unit Gaussians, laid out in the blocks that the Numba kernel wants."""

import numpy as np

from ganeval_numba.base.checks import FloatArray, IntArray
from ganeval_numba.kernels.blocks import block_order, measure_blocks
from ganeval_numba.kernels.kde import (
    CENTRE_BLOCK,
    QUERY_BLOCK,
    SKIPPED_SHARE,
    STEP,
    grid_sums,
    log2_kernel_sums,
)

# exp(−r² / 2) = 2 ** −(_TO_BASE_TWO * r)²
_TO_BASE_TWO = np.sqrt(0.5 / np.log(2))
# With fewer centres, a grid takes too little time to repay compiling a second kernel.
_GRID_CENTRES = 50_000
# On a grid, a kernel is followed until it has fallen by this many powers of two.
_GRID_DEPTH = 60.0


class KernelSum:
    """The function ``log Σ_j w_j exp(−‖x − c_j‖² / 2)``, for positive weights."""

    def __init__(self, centres: FloatArray, weights: FloatArray) -> None:
        order = block_order(centres, CENTRE_BLOCK)
        self._centres = _in_blocks(centres, order, CENTRE_BLOCK)
        block_weights = np.pad(weights[order], (0, -len(order) % CENTRE_BLOCK))
        block_weights = block_weights.reshape(-1, CENTRE_BLOCK)
        with np.errstate(divide="ignore"):  # the padding weighs nothing
            self._log_weights = np.log2(block_weights)
        self._log_masses = np.log2(block_weights.sum(axis=1))
        self._box, self._lengths = measure_blocks(self._centres, self._log_weights)

    def __call__(self, points: FloatArray) -> FloatArray:
        """Evaluate at each row of ``points``."""
        result = np.full(len(points), np.nan)
        if points.shape[1] == 2 and self._log_weights.size >= _GRID_CENTRES:
            self._fill_from_grid(points, result)
        pending = np.isnan(result)
        if pending.any():
            result[pending] = self._by_tiles(points[pending])
        return result

    def _by_tiles(self, points: FloatArray) -> FloatArray:
        order = block_order(points, QUERY_BLOCK)
        blocks = _in_blocks(points, order, QUERY_BLOCK)
        queries = np.ascontiguousarray(blocks.mT).reshape(len(blocks), -1)
        log_sums = np.empty((len(blocks), QUERY_BLOCK))
        centres = (self._centres, self._log_weights, *self._box, self._log_masses, *self._lengths)
        log2_kernel_sums(queries, *centres, log_sums)
        result = np.empty(len(points))
        result[order] = np.log(2) * log_sums.ravel()[: len(points)]
        return result

    def _fill_from_grid(self, points: FloatArray, result: FloatArray) -> None:
        """If the points fill most of a grid, in any order and spacing, write all but the tails."""
        (xs, rows), (ys, columns) = (
            np.unique(_TO_BASE_TWO * axis, return_inverse=True) for axis in points.T
        )
        if min(len(xs), len(ys)) < QUERY_BLOCK // 2 or len(xs) * len(ys) > 2 * len(points):
            return
        reach = np.sqrt(_GRID_DEPTH)
        windows = [
            edges
            for lines, lows, highs in zip((xs, ys), *self._box, strict=True)
            for edges in (
                np.searchsorted(lines, lows - reach),
                np.searchsorted(lines, highs + reach, side="right"),
            )
        ]
        sums = grid_sums(xs, ys, self._centres, self._log_weights, np.array(windows))[rows, columns]
        most_left_out = np.exp2(self._log_masses).sum() * 2**-_GRID_DEPTH
        settled = SKIPPED_SHARE * sums > most_left_out
        result[settled] = np.log(sums[settled])


def _in_blocks(points: FloatArray, order: IntArray, block: int) -> FloatArray:
    """Order, scale, and pad to whole blocks (with the last row) and steps of axes (with zeros)."""
    padded = points.take(np.pad(order, (0, -len(order) % block), "edge"), axis=0)
    padded *= _TO_BASE_TWO
    axes = points.shape[1]
    if missing := -axes % (STEP if axes > 2 else 2):
        padded = np.pad(padded, ((0, 0), (0, missing)))
    return np.ascontiguousarray(padded).reshape(-1, block, padded.shape[1])
