"""Log-sum-exp of Gaussian kernels, tile by tile.

Coordinates are scaled so that a centre contributes ``2 ** (log2_weight − squared distance)``.
Points arrive in blocks of near neighbours, so that whole tiles can be skipped. Queries are the
innermost loop: it vectorises without reordering any sum, and the thread count changes nothing.
"""

import numpy as np

from ganeval_numba.core.checks import FloatArray, IntArray
from ganeval_numba.kernels.jit import kernel, subroutine
from ganeval_numba.kernels.threads import in_threads

QUERY_BLOCK = 64
CENTRE_BLOCK = 32

#: The skipped tiles together hold less than this share of any query's density.
SKIPPED_SHARE = 1e-11

# 2 ** x on [−1/2, 1/2], to a relative error of 2e-12.
_C0, _C1, _C2, _C3, _C4, _C5, _C6, _C7, _C8 = (
    float(coefficient.real)
    for coefficient in np.polynomial.Chebyshev.interpolate(np.exp2, 8, domain=(-0.5, 0.5))
    .convert(kind=np.polynomial.Polynomial)
    .coef
)
# Adding this rounds to a whole number, and leaves that number in the low bits.
_ROUNDER = 1.5 * 2.0**52
_LOWEST = -1e308
# How far a term's exponent may exceed its query's reference before the reference must move.
_HEADROOM = 64.0
# Tiles whose bound comes this close to the best are summed first, to learn the densities' size.
_FIRST_ROUND = 6.0


@subroutine(inline=True)
def _exp2(x: float) -> float:
    """Return 2 ** x for x below 1000. Unlike the library's, it vectorises."""
    x = x if x > -1000.0 else -1000.0
    rounded = x + _ROUNDER
    f = x - (rounded - _ROUNDER)
    f2 = f * f
    high = (_C8 * f2 + (_C7 * f + _C6)) * f2 + (_C5 * f + _C4)
    fraction = (high * f2 + (_C3 * f + _C2)) * f2 + (_C1 * f + _C0)
    bits = np.float64(fraction).view(np.int64) + (np.float64(rounded).view(np.int64) << 52)
    return np.int64(bits).view(np.float64)


@subroutine()
def _extremes(values: FloatArray, start: int, stop: int) -> tuple[float, float]:
    low, high = np.inf, -np.inf
    for index in range(start, stop):
        value = values[index]
        low, high = value if value < low else low, value if value > high else high
    return low, high


@subroutine()
def _fill_exponents(
    tile: FloatArray, queries: FloatArray, centres: FloatArray, log_weights: FloatArray
) -> None:
    """Write each (centre, query) exponent, taking the coordinates two at a time."""
    for centre in range(CENTRE_BLOCK):
        x, y, start = centres[centre, 0], centres[centre, 1], log_weights[centre]
        row = centre * QUERY_BLOCK
        for query in range(QUERY_BLOCK):
            dx, dy = queries[query] - x, queries[QUERY_BLOCK + query] - y
            tile[np.uint64(row + query)] = start - dx * dx - dy * dy
        for axis in range(2, centres.shape[1], 2):
            x, y = centres[centre, axis], centres[centre, axis + 1]
            for query in range(QUERY_BLOCK):
                dx = queries[np.uint64(axis * QUERY_BLOCK + query)] - x
                dy = queries[np.uint64((axis + 1) * QUERY_BLOCK + query)] - y
                cell = np.uint64(row + query)
                tile[cell] = tile[cell] - dx * dx - dy * dy


@subroutine()
def _raise_references(
    tile: FloatArray, references: FloatArray, sums: FloatArray, before: FloatArray
) -> float:
    """Lift each query's reference to its largest exponent so far; return the lowest reference."""
    for query in range(QUERY_BLOCK):
        before[query] = references[query]
    for centre in range(CENTRE_BLOCK):
        for query in range(QUERY_BLOCK):
            exponent = tile[np.uint64(centre * QUERY_BLOCK + query)]
            references[query] = exponent if exponent > references[query] else references[query]
    for query in range(QUERY_BLOCK):
        sums[query] *= _exp2(before[query] - references[query])
    return _extremes(references, 0, QUERY_BLOCK)[0]


@subroutine()
def _accumulate(tile: FloatArray, references: FloatArray, sums: FloatArray) -> None:
    for centre in range(CENTRE_BLOCK):
        for query in range(QUERY_BLOCK):
            sums[query] += _exp2(tile[np.uint64(centre * QUERY_BLOCK + query)] - references[query])


@subroutine()
def _tile_bounds(
    queries: FloatArray,
    lows: FloatArray,
    highs: FloatArray,
    log_masses: FloatArray,
    bounds: FloatArray,
) -> None:
    """Bound the log of what each block of centres can add to any of these queries."""
    for block in range(len(bounds)):
        bounds[block] = log_masses[block]
    for axis in range(len(lows)):
        low, high = _extremes(queries, axis * QUERY_BLOCK, (axis + 1) * QUERY_BLOCK)
        for block in range(len(bounds)):
            above, below = lows[axis, block] - high, low - highs[axis, block]
            gap = above if above > below else below
            gap = gap if gap > 0.0 else 0.0
            bounds[block] -= gap * gap


@kernel(allocates=False)
def _sum_query_blocks(
    queries: FloatArray,
    centres: FloatArray,
    log_weights: FloatArray,
    lows: FloatArray,
    highs: FloatArray,
    log_masses: FloatArray,
    log_sums: FloatArray,
    tile: FloatArray,
    bounds: FloatArray,
    lines: FloatArray,
) -> None:
    # Each density is sums * 2 ** references, which neither underflows nor overflows in the tails.
    sums, references, spare = lines[0], lines[1], lines[2]
    for run in range(len(queries)):
        _tile_bounds(queries[run], lows, highs, log_masses, bounds)
        for query in range(QUERY_BLOCK):
            sums[query], references[query] = 0.0, _LOWEST
        lowest_reference = _LOWEST
        floor, ceiling = _extremes(bounds, 0, len(bounds))[1] - _FIRST_ROUND, np.inf
        for _ in range(2):
            for block in range(len(bounds)):
                if floor <= bounds[block] < ceiling:
                    _fill_exponents(tile, queries[run], centres[block], log_weights[block])
                    if bounds[block] - lowest_reference >= _HEADROOM:
                        lowest_reference = _raise_references(tile, references, sums, spare)
                    _accumulate(tile, references, sums)
            for query in range(QUERY_BLOCK):
                total = references[query] + np.log2(sums[query])
                log_sums[run, query] = total if references[query] > _LOWEST else -np.inf
            smallest = _extremes(log_sums[run], 0, QUERY_BLOCK)[0]
            floor, ceiling = smallest + np.log2(SKIPPED_SHARE / len(bounds)), floor


def log2_kernel_sums(
    queries: FloatArray,
    centres: FloatArray,
    log_weights: FloatArray,
    lows: FloatArray,
    highs: FloatArray,
    log_masses: FloatArray,
    log_sums: FloatArray,
) -> None:
    """Write ``log2 Σ_j 2 ** (log_weights[j] − ‖query − centres[j]‖²)`` into ``log_sums``.

    Shapes, with an even number of axes: ``queries`` (query blocks, axes * QUERY_BLOCK), stored
    axis by axis; ``centres`` (blocks, CENTRE_BLOCK, axes); ``log_weights`` (blocks, CENTRE_BLOCK);
    each block's box ``lows`` and ``highs`` (axes, blocks) and total weight ``log_masses``
    (blocks,); ``log_sums`` (query blocks, QUERY_BLOCK).
    """

    def work(run: slice) -> None:
        tile, bounds = np.empty(CENTRE_BLOCK * QUERY_BLOCK), np.empty(len(centres))
        blocks, lines = (centres, log_weights, lows, highs, log_masses), np.empty((3, QUERY_BLOCK))
        _sum_query_blocks(queries[run], *blocks, log_sums[run], tile, bounds, lines)

    in_threads(work, len(queries), steps_each=QUERY_BLOCK * centres.size // 2)


@subroutine()
def _select(order: IntArray, keys: FloatArray, low: int, high: int, rank: int) -> None:
    """Hoare's selection: permute ``[low, high]`` so that the keys before ``rank`` are smallest."""
    while low < high:
        pivot, left, right = keys[rank], low, high
        while left <= right:
            while keys[left] < pivot:
                left += 1
            while keys[right] > pivot:
                right -= 1
            if left <= right:
                keys[left], keys[right] = keys[right], keys[left]
                order[left], order[right] = order[right], order[left]
                left, right = left + 1, right - 1
        if right < rank:
            low = left
        if rank < left:
            high = right


def block_order(points: FloatArray, block: int) -> IntArray:
    """Order the rows so that each run of ``block`` of them is a leaf of a k-d tree."""
    order = np.arange(len(points))
    # Each split halves a run, so fewer than 64 ever wait.
    _split_runs(points, block, order, np.empty(len(points)), np.empty((64, 2), dtype=np.int64))
    return order


@kernel(allocates=False)
def _split_runs(
    points: FloatArray, block: int, order: IntArray, keys: FloatArray, pending: IntArray
) -> None:
    pending[0, 0], pending[0, 1], waiting = 0, len(points), 1
    while waiting:
        waiting -= 1
        start, stop = pending[waiting, 0], pending[waiting, 1]
        if stop - start <= block:
            continue
        widest, widest_spread = 0, 0.0
        for axis in range(points.shape[1]):
            low, high = np.inf, -np.inf
            for row in range(start, stop, 1 + (stop - start) // 32):  # a rough spread will do
                value = points[order[row], axis]
                low, high = value if value < low else low, value if value > high else high
            if high - low > widest_spread:
                widest, widest_spread = axis, high - low
        for row in range(start, stop):
            keys[row] = points[order[row], widest]
        middle = start + (stop - start + block - 1) // block // 2 * block
        _select(order, keys, start, stop - 1, middle)
        pending[waiting, 1] = middle
        pending[waiting + 1, 0], pending[waiting + 1, 1] = middle, stop
        waiting += 2
