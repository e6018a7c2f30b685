"""Sums of Gaussian kernels on a line or in the plane, in time proportional to the number of points.

A Gaussian is the convolution of two narrower ones, and a lattice z of spacing h integrates that
almost exactly. Along each axis, by Poisson's summation formula,

    exp(−(x − c)² / 2) = h √(2 / π) Σ_z exp(−(x − z)²) exp(−(z − c)²) (1 ± 2 exp(−π² / 2h²)).

So each centre c is spread over the lattice once, and each query x reads the lattice around it.
Every term is positive, so the error is relative, however small the sum. Both steps stop after
UNITS lines, which leaves out at most a known share of the weights.
"""

import numpy as np

from ganeval_numba.base.checks import BoolArray, FloatArray
from ganeval_numba.kernels.jit import kernel, subroutine
from ganeval_numba.kernels.lanes import UNITS, exp2, load_units, store, total
from ganeval_numba.kernels.threads import in_threads

_SPACING = 0.41  # a relative error of 4e-13 along each axis
_DECAY = -(_SPACING**2) / np.log(2)
_OFFSETS = np.arange(UNITS) - (UNITS // 2 - 1.0)
#: No sum lacks more than this share of the total weight: √2 times the first factor that is left
#: out, for each of two axes and two steps.
MOST_LEFT_OUT = 4 * np.sqrt(2) * np.exp(-((_SPACING * UNITS / 2) ** 2))

# Outliers, or a narrow kernel, would ask for a vast lattice. It gets this many nodes a point.
_NODES_PER_POINT = 16
_MOST_LINES = 4096


@subroutine(inline=True)
def _footprint(x: float, y: float, width: int, offsets: FloatArray, factors: FloatArray) -> int:
    """Write a point's factors along x and then along y, and return the first node they cover."""
    corner = 0
    for axis in range(2):
        position = y if axis else x
        gaps = load_units(offsets, 0) - (position - int(position))
        store(factors, axis * UNITS, exp2(gaps * gaps * _DECAY))
        corner = corner * width + int(position)
    return corner


@kernel(allocates=False)
def _exchange(
    positions: FloatArray,
    values: FloatArray,
    nodes: FloatArray,
    width: int,
    spreads: bool,
    offsets: FloatArray,
    factors: FloatArray,
) -> None:
    """Add each point's value to the nodes around it if it ``spreads``, or else read it there."""
    for point in range(len(values)):
        corner = _footprint(positions[point, 0], positions[point, 1], width, offsets, factors)
        along = load_units(factors, UNITS)
        if spreads:
            along = along * values[point]
            for line in range(UNITS):
                at = corner + line * width
                store(nodes, at, load_units(nodes, at) + along * factors[line])
        else:
            sums = load_units(nodes, corner) * factors[0]
            for line in range(1, UNITS):
                sums = sums + load_units(nodes, corner + line * width) * factors[line]
            values[point] = total(sums * along)


def lattice_sums(queries: FloatArray, centres: FloatArray, weights: FloatArray) -> FloatArray:
    """Return ``Σ_j w_j exp(−‖query − centre_j‖² / 2)``, for one or two features.

    The lattice covers the middle of the queries. Those beyond it get zero.
    """
    most_lines = min(np.sqrt(_NODES_PER_POINT * (len(queries) + len(centres))), _MOST_LINES)
    some = queries[:: 1 + len(queries) // 256]
    middle = some[np.abs(some.argsort(axis=0).argsort(axis=0) - len(some) / 2).max(axis=1).argmin()]
    read_at, spread_at = _in_lines(queries, middle), _in_lines(centres, middle)
    covered = _within(read_at, -most_lines / 2, most_lines / 2)
    read_at = read_at[covered]
    # A centre matters if its footprint can touch a query's.
    low = np.floor([column.min() for column in read_at.T]) - UNITS
    high = np.ceil([column.max() for column in read_at.T]) + UNITS
    near = _within(spread_at, low, high)
    height, width = (int(lines) + UNITS + 1 for lines in high - low)
    nodes = np.zeros(height * width)
    _exchange(spread_at[near] - low, weights[near], nodes, width, True, _OFFSETS, _scratch())
    read_at -= low
    read, sums = np.empty(len(read_at)), np.zeros(len(queries))
    in_threads(
        lambda run: _exchange(read_at[run], read[run], nodes, width, False, _OFFSETS, _scratch()),
        len(read),
        steps_each=UNITS**2 // 4,
    )
    sums[covered] = read * (2 / np.pi * _SPACING**2)
    return sums


def _in_lines(points: FloatArray, origin: FloatArray) -> FloatArray:
    positions = np.zeros((len(points), 2))
    with np.errstate(over="ignore"):
        for axis, column in enumerate(points.T):
            positions[:, axis] = (column - origin[axis]) / _SPACING
    return positions


def _within(positions: FloatArray, low: FloatArray | float, high: FloatArray | float) -> BoolArray:
    inside = (positions >= low) & (positions <= high)
    return inside[:, 0] & inside[:, 1]


def _scratch() -> FloatArray:
    return np.empty(2 * UNITS)
