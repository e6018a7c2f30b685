"""Sums of unit Gaussians, laid out in the blocks that the Numba kernel wants."""

import numpy as np

from ganeval_numba.core.checks import FloatArray
from ganeval_numba.kernels.kde import CENTRE_BLOCK, QUERY_BLOCK, block_order, log2_kernel_sums

# exp(−r² / 2) = 2 ** −(_TO_BASE_TWO * r)²
_TO_BASE_TWO = np.sqrt(0.5 / np.log(2))


class KernelSum:
    """The function ``log Σ_j w_j exp(−‖x − c_j‖² / 2)``, for positive weights."""

    def __init__(self, centres: FloatArray, weights: FloatArray) -> None:
        order = block_order(centres, CENTRE_BLOCK)
        self._centres = _in_blocks(centres[order], CENTRE_BLOCK)
        block_weights = np.pad(weights[order], (0, -len(order) % CENTRE_BLOCK))
        block_weights = block_weights.reshape(-1, CENTRE_BLOCK)
        with np.errstate(divide="ignore"):  # the padding weighs nothing
            self._log_weights = np.log2(block_weights)
        self._log_masses = np.log2(block_weights.sum(axis=1))
        by_axis = np.ascontiguousarray(self._centres.transpose(2, 0, 1))
        self._box = by_axis.min(axis=2), by_axis.max(axis=2)

    def __call__(self, points: FloatArray) -> FloatArray:
        """Evaluate at each row of ``points``."""
        result = np.empty(len(points))
        if len(points):
            order = block_order(points, QUERY_BLOCK)
            blocks = _in_blocks(points[order], QUERY_BLOCK)
            queries = np.ascontiguousarray(blocks.mT).reshape(len(blocks), -1)
            log_sums = np.empty((len(blocks), QUERY_BLOCK))
            log2_kernel_sums(
                queries, self._centres, self._log_weights, *self._box, self._log_masses, log_sums
            )
            result[order] = np.log(2) * log_sums.ravel()[: len(points)]
        return result


def _in_blocks(points: FloatArray, block: int) -> FloatArray:
    """Scale, and pad to whole blocks (with the last row) and an even width (with zeros)."""
    rows, axes = points.shape
    padded = np.zeros((rows + -rows % block, axes + axes % 2))
    padded[:rows, :axes] = _TO_BASE_TWO * points
    padded[rows:] = padded[rows - 1]
    return padded.reshape(-1, block, padded.shape[1])
