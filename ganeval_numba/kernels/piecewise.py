"""The density of a standard normal pushed through a piecewise affine map of the plane."""

import numpy as np

from ganeval_numba.base.checks import BoolArray, FloatArray
from ganeval_numba.kernels.jit import kernel
from ganeval_numba.kernels.threads import in_threads


def piecewise_log_density(
    points: FloatArray,
    inverses: FloatArray,
    shifts: FloatArray,
    log_peaks: FloatArray,
    active: BoolArray,
    slopes: FloatArray,
    offsets: FloatArray,
) -> FloatArray:
    """Sum, over the pieces that contain their own preimage of a point, the density there.

    Piece p maps z to ``inv(inverses[p]) @ z + shifts[p]``, and holds the z for which
    ``slopes @ z + offsets > 0`` equals ``active[p]``.
    """
    log_densities = np.empty(len(points))
    pieces = inverses, shifts, log_peaks, active, slopes, offsets
    in_threads(
        lambda run: _sum_pieces(points[run], *pieces, log_densities[run]),
        len(points),
        steps_each=4 * len(shifts),
    )
    return log_densities


@kernel(allocates=False)
def _sum_pieces(
    points: FloatArray,
    inverses: FloatArray,
    shifts: FloatArray,
    log_peaks: FloatArray,
    active: BoolArray,
    slopes: FloatArray,
    offsets: FloatArray,
    log_densities: FloatArray,
) -> None:
    for row in range(len(points)):
        total = -np.inf
        for piece in range(len(shifts)):
            x, y = points[row, 0] - shifts[piece, 0], points[row, 1] - shifts[piece, 1]
            u = inverses[piece, 0, 0] * x + inverses[piece, 0, 1] * y
            v = inverses[piece, 1, 0] * x + inverses[piece, 1, 1] * y
            inside = True
            for unit in range(len(offsets)):
                on = slopes[unit, 0] * u + slopes[unit, 1] * v + offsets[unit] > 0
                if on != active[piece, unit]:
                    inside = False
                    break
            if inside:
                total = np.logaddexp(total, log_peaks[piece] - (u * u + v * v) / 2)
        log_densities[row] = total
