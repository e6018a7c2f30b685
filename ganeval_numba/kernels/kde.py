"""Log-sum-exp of Gaussian kernels, tile by tile.

Coordinates are scaled so that a centre contributes ``2 ** (log2_weight − squared distance)``.
Points arrive in blocks of near neighbours, so that whole tiles can be skipped. Queries are the
innermost loop: it vectorises without reordering any sum, and the thread count changes nothing.
The sums on a grid share the exponential and the inner products, and so this file.
"""

import numpy as np

from ganeval_numba.base.checks import FloatArray, IntArray
from ganeval_numba.kernels.jit import kernel, subroutine
from ganeval_numba.kernels.lanes import BYTES, load, store
from ganeval_numba.kernels.threads import in_threads

QUERY_BLOCK = 64
CENTRE_BLOCK = 32
#: Inner products take this many rows, and this many of their terms, at a time.
STEP = 4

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
# Inner products stand in for differences only where rounding moves no exponent by more than this.
_CANCELLATION = 1e-10

_LANES = BYTES // 8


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


@subroutine(inline=True)
def _fill_products(
    tile: FloatArray,
    left: FloatArray,
    right: FloatArray,
    row_starts: FloatArray,
    column_starts: FloatArray,
    width: int,
) -> None:
    """Write ``width`` columns of ``left @ right``, plus the starts of the row and the column.

    ``tile`` and ``right`` are flat, QUERY_BLOCK to a row. Unlike in BLAS, each sum has a fixed
    order.
    """
    for query in range(0, width, _LANES):
        start = load(column_starts, query)
        for row in range(0, len(left), STEP):
            a, b = start + row_starts[row], start + row_starts[row + 1]
            c, d = start + row_starts[row + 2], start + row_starts[row + 3]
            for term in range(left.shape[1]):
                column = load(right, term * QUERY_BLOCK + query)
                a, b = a + column * left[row, term], b + column * left[row + 1, term]
                c, d = c + column * left[row + 2, term], d + column * left[row + 3, term]
            at = row * QUERY_BLOCK + query
            store(tile, at, a)
            store(tile, at + QUERY_BLOCK, b)
            store(tile, at + 2 * QUERY_BLOCK, c)
            store(tile, at + 3 * QUERY_BLOCK, d)


@subroutine()
def _expand_queries(queries: FloatArray, doubled: FloatArray, squares: FloatArray) -> float:
    """Write each query's double and minus its squared length; return the greatest length."""
    for query in range(QUERY_BLOCK):
        squares[query] = 0.0
    for cell in range(len(queries)):
        doubled[cell] = 2.0 * queries[cell]
        squares[cell % QUERY_BLOCK] -= queries[cell] * queries[cell]
    return np.sqrt(-_extremes(squares, 0, QUERY_BLOCK)[0])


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
    starts: FloatArray,
    radii: FloatArray,
    log_sums: FloatArray,
    tile: FloatArray,
    bounds: FloatArray,
    lines: FloatArray,
    doubled: FloatArray,
    reach: float,
) -> None:
    # Each density is sums * 2 ** references, which neither underflows nor overflows in the tails.
    sums, references, spare, squares = lines[0], lines[1], lines[2], lines[3]
    for run in range(len(queries)):
        _tile_bounds(queries[run], lows, highs, log_masses, bounds)
        room = reach - _expand_queries(queries[run], doubled, squares)
        for query in range(QUERY_BLOCK):
            sums[query], references[query] = 0.0, _LOWEST
        lowest_reference = _LOWEST
        floor, ceiling = _extremes(bounds, 0, len(bounds))[1] - _FIRST_ROUND, np.inf
        for _ in range(2):
            for block in range(len(bounds)):
                if floor <= bounds[block] < ceiling:
                    if radii[block] < room:
                        parts = centres[block], doubled, starts[block], squares
                        _fill_products(tile, *parts, QUERY_BLOCK)
                    else:
                        _fill_exponents(tile, queries[run], centres[block], log_weights[block])
                    if bounds[block] - lowest_reference >= _HEADROOM:
                        lowest_reference = _raise_references(tile, references, sums, spare)
                    _accumulate(tile, references, sums)
            for query in range(QUERY_BLOCK):
                total = references[query] + np.log2(sums[query])
                log_sums[run, query] = total if references[query] > _LOWEST else -np.inf
            smallest = _extremes(log_sums[run], 0, QUERY_BLOCK)[0]
            floor, ceiling = smallest + np.log2(SKIPPED_SHARE / len(bounds)), floor


def _aligned(size: int) -> FloatArray:
    """Return scratch that starts on a cache line, so that no vector straddles two."""
    spare = np.empty(size + 7)
    return spare[-spare.ctypes.data // 8 % 8 :][:size]


def log2_kernel_sums(
    queries: FloatArray,
    centres: FloatArray,
    log_weights: FloatArray,
    lows: FloatArray,
    highs: FloatArray,
    log_masses: FloatArray,
    starts: FloatArray,
    radii: FloatArray,
    log_sums: FloatArray,
) -> None:
    """Write ``log2 Σ_j 2 ** (log_weights[j] − ‖query − centres[j]‖²)`` into ``log_sums``.

    Shapes, with two axes or a multiple of STEP: ``queries`` (query blocks, axes * QUERY_BLOCK),
    stored axis by axis; ``centres`` (blocks, CENTRE_BLOCK, axes); ``log_weights`` and ``starts``,
    which is that less the squared length, (blocks, CENTRE_BLOCK); each block's box ``lows`` and
    ``highs`` (axes, blocks), total weight ``log_masses`` and greatest length ``radii`` (blocks,);
    ``log_sums`` (query blocks, QUERY_BLOCK).
    """
    axes = centres.shape[2]
    # ‖q‖² + ‖c‖² − 2 q·c takes half the steps of ‖q − c‖², but its rounding error can reach
    # (axes + 2) ε (‖q‖ + ‖c‖)². With two axes it saves nothing.
    reach = np.sqrt(_CANCELLATION / ((axes + 2) * np.finfo(float).eps)) if axes > 2 else 0.0
    blocks = (centres, log_weights, lows, highs, log_masses, starts, radii)

    def work(run: slice) -> None:
        tile, bounds = _aligned(CENTRE_BLOCK * QUERY_BLOCK), np.empty(len(centres))
        lines = _aligned(4 * QUERY_BLOCK).reshape(4, -1)
        scratch = (tile, bounds, lines, _aligned(axes * QUERY_BLOCK))
        _sum_query_blocks(queries[run], *blocks, log_sums[run], *scratch, reach)

    in_threads(work, len(queries), steps_each=QUERY_BLOCK * centres.size // 2)


@subroutine(inline=True)
def _factor(x: float) -> float:
    """Return 2 ** x, raised so that no product of two is subnormal, which would be slow."""
    return _exp2(x if x > -500.0 else -500.0)


@kernel(allocates=False)
def _add_to_grid(
    xs: FloatArray,
    ys: FloatArray,
    centres: FloatArray,
    log_weights: FloatArray,
    windows: IntArray,
    sums: FloatArray,
    across: FloatArray,
    along: FloatArray,
    tile: FloatArray,
    zeros: FloatArray,
) -> None:
    for block in range(len(centres)):
        top, bottom = windows[0, block], windows[1, block]
        if top >= bottom:
            continue
        lines = (bottom - top + STEP - 1) // STEP * STEP
        for centre in range(CENTRE_BLOCK):
            tile[centre] = centres[block, centre, 0]
        for line in range(lines):
            x = xs[top + line]
            for centre in range(CENTRE_BLOCK):
                gap = x - tile[centre]
                across[line, centre] = _factor(log_weights[block, centre] - gap * gap)
        for left in range(windows[2, block], windows[3, block], QUERY_BLOCK):
            width = windows[3, block] - left
            width = width if width < QUERY_BLOCK else QUERY_BLOCK
            for centre in range(CENTRE_BLOCK):
                y = centres[block, centre, 1]
                for query in range(QUERY_BLOCK):
                    gap = ys[np.uint64(left + query)] - y
                    along[np.uint64(centre * QUERY_BLOCK + query)] = _factor(-gap * gap)
            _fill_products(tile, across[:lines], along, zeros, zeros, width)
            for line in range(bottom - top):
                row = sums[top + line]
                for query in range(width):
                    row[np.uint64(left + query)] += tile[np.uint64(line * QUERY_BLOCK + query)]


def grid_sums(
    xs: FloatArray, ys: FloatArray, centres: FloatArray, log_weights: FloatArray, windows: IntArray
) -> FloatArray:
    """Return the sums themselves at each (x, y), where a kernel is a factor in x times one in y.

    ``windows`` (4, blocks) holds the start and stop in ``xs``, then in ``ys``, of the part of the
    grid that each block of centres must reach.
    """
    sums = np.zeros((len(xs), len(ys) + QUERY_BLOCK))
    padded_xs, padded_ys = np.pad(xs, (0, STEP), "edge"), np.pad(ys, (0, QUERY_BLOCK), "edge")

    def work(run: slice) -> None:
        strip, lines = windows.copy(), run.stop - run.start + STEP
        strip[:2] = strip[:2].clip(run.start, run.stop)
        across, along = np.empty((lines, CENTRE_BLOCK)), _aligned(CENTRE_BLOCK * QUERY_BLOCK)
        scratch = (across, along, _aligned(lines * QUERY_BLOCK), np.zeros(lines + QUERY_BLOCK))
        _add_to_grid(padded_xs, padded_ys, centres, log_weights, strip, sums, *scratch)

    in_threads(work, len(xs), steps_each=centres.size)
    return sums[:, : len(ys)]
