"""Log-sum-exp of Gaussian kernels, tile by tile.

Coordinates are scaled so that a centre contributes ``2 ** (log2_weight − squared distance)``.
Points arrive in blocks of near neighbours, so that whole tiles can be skipped. Queries share a
vector's lanes: no sum is reordered, and the thread count changes nothing.
"""

import numpy as np

from ganeval_numba.base.checks import FloatArray
from ganeval_numba.kernels.blocks import Blocks
from ganeval_numba.kernels.jit import kernel, subroutine
from ganeval_numba.kernels.lanes import BYTES, Lanes, exp2, larger, load, store
from ganeval_numba.kernels.threads import in_threads

QUERY_BLOCK = 64
CENTRE_BLOCK = 36

#: What is skipped holds less than this share of any query's density.
SKIPPED_SHARE = 1e-11

_LOWEST = -1e308
# How far a term's exponent may exceed its query's reference before the reference must move.
_HEADROOM = 64.0
# Tiles whose bound comes this close to the best are summed first, to learn the densities' size.
_FIRST_ROUND = 6.0
# Inner products stand in for differences only where rounding moves no exponent by more than this.
_CANCELLATION = 1e-10

_LANES = BYTES // 8


@subroutine(inline=True)
def _fill_from_differences(
    tile: FloatArray, panel: FloatArray, centres: FloatArray, log_weights: FloatArray
) -> None:
    """Write each centre's exponents for one vector of queries, which ``panel`` has axis by axis."""
    for row in range(CENTRE_BLOCK):
        gap = load(panel, 0) - centres[row, 0]
        square = gap * gap
        for axis in range(1, centres.shape[1]):
            gap = load(panel, axis * _LANES) - centres[row, axis]
            square = square + gap * gap
        store(tile, row * _LANES, square * -1.0 + log_weights[row])


@subroutine(inline=True)
def _fill_from_products(
    tile: FloatArray, doubled: FloatArray, start: Lanes, centres: FloatArray, starts: FloatArray
) -> None:
    """Write the same. Six sums at a time fill the registers, and each has a fixed order."""
    for row in range(0, CENTRE_BLOCK, 6):
        a, b, c = start + starts[row], start + starts[row + 1], start + starts[row + 2]
        d, e, f = start + starts[row + 3], start + starts[row + 4], start + starts[row + 5]
        for axis in range(centres.shape[1]):
            column = load(doubled, axis * _LANES)
            a, b = a + column * centres[row, axis], b + column * centres[row + 1, axis]
            c, d = c + column * centres[row + 2, axis], d + column * centres[row + 3, axis]
            e, f = e + column * centres[row + 4, axis], f + column * centres[row + 5, axis]
        store(tile, row * _LANES, a)
        store(tile, (row + 1) * _LANES, b)
        store(tile, (row + 2) * _LANES, c)
        store(tile, (row + 3) * _LANES, d)
        store(tile, (row + 4) * _LANES, e)
        store(tile, (row + 5) * _LANES, f)


@subroutine(inline=True)
def _accumulate(
    tile: FloatArray, references: FloatArray, sums: FloatArray, query: int, lifts: bool
) -> None:
    """Add a tile to the sums. If it ``lifts``, each reference first rises to its largest term."""
    reference, total = load(references, query), load(sums, query)
    if lifts:
        before = reference
        for row in range(CENTRE_BLOCK):
            reference = larger(load(tile, row * _LANES), reference)
        total = total * exp2(before - reference)
        store(references, query, reference)
    for row in range(CENTRE_BLOCK):
        total = total + exp2(load(tile, row * _LANES) - reference)
    store(sums, query, total)


@subroutine(inline=True)
def _bound_tiles(
    box: FloatArray, boxes: FloatArray, log_masses: FloatArray, bounds: FloatArray
) -> float:
    """Bound the log of what each block of centres can add within ``box``; return the largest."""
    best = -np.inf
    for block in range(len(bounds)):
        bound = log_masses[block]
        for axis in range(len(box)):
            above, below = (
                boxes[block, axis, 0] - box[axis, 1],
                box[axis, 0] - boxes[block, axis, 1],
            )
            gap = above if above > below else below
            gap = gap if gap > 0.0 else 0.0
            bound -= gap * gap
        bounds[block], best = bound, bound if bound > best else best
    return best


@kernel(allocates=False)
def _sum_query_block(
    panels: FloatArray,
    query_starts: FloatArray,
    query_box: FloatArray,
    room: float,
    centres: FloatArray,
    log_weights: FloatArray,
    starts: FloatArray,
    boxes: FloatArray,
    log_masses: FloatArray,
    radii: FloatArray,
    sums: FloatArray,
    references: FloatArray,
    tile: FloatArray,
    bounds: FloatArray,
) -> None:
    floor, ceiling = _bound_tiles(query_box, boxes, log_masses, bounds) - _FIRST_ROUND, np.inf
    lowest_reference = _LOWEST
    for _ in range(2):
        for block in range(len(bounds)):
            if not floor <= bounds[block] < ceiling:
                continue
            lifts = bounds[block] - lowest_reference >= _HEADROOM
            for panel in range(QUERY_BLOCK // _LANES):
                if radii[block] < room:
                    start = load(query_starts, panel * _LANES)
                    _fill_from_products(
                        tile, panels[1, panel], start, centres[block], starts[block]
                    )
                else:
                    _fill_from_differences(
                        tile, panels[0, panel], centres[block], log_weights[block]
                    )
                _accumulate(tile, references, sums, panel * _LANES, lifts)
            if lifts:
                lowest_reference = np.inf
                for query in range(QUERY_BLOCK):
                    if references[query] < lowest_reference:
                        lowest_reference = references[query]
        smallest = np.inf
        for query in range(QUERY_BLOCK):
            skippable = references[query] + np.log2(sums[query] * SKIPPED_SHARE / len(bounds))
            smallest = skippable if skippable < smallest else smallest
        floor, ceiling = smallest, floor


def _aligned(size: int) -> FloatArray:
    """Return scratch that starts on a cache line, so that no vector straddles two."""
    spare = np.empty(size + 7)
    return spare[-spare.ctypes.data // 8 % 8 :][:size]


def log2_kernel_sums(queries: Blocks, centres: Blocks) -> FloatArray:
    """Return ``log2 Σ_j w_j 2 ** −‖query − centre_j‖²``, as (query blocks, QUERY_BLOCK).

    The blocks hold QUERY_BLOCK and CENTRE_BLOCK rows. The queries' own weights play no part.
    """
    count, _, axes = queries.points.shape
    # ‖q‖² + ‖c‖² − 2 q·c takes half the steps of ‖q − c‖², but its rounding error can reach
    # (axes + 2) ε (‖q‖ + ‖c‖)².
    rooms = np.sqrt(_CANCELLATION / ((axes + 2) * np.finfo(float).eps)) - queries.radii
    query_starts, starts = -queries.squares, centres.log_weights - centres.squares
    fixed = (centres.points, centres.log_weights, starts, centres.boxes, centres.log_masses)
    # Each density is sums * 2 ** references, which neither underflows nor overflows in the tails.
    sums, references = np.zeros((count, QUERY_BLOCK)), np.full((count, QUERY_BLOCK), _LOWEST)

    @np.errstate(over="ignore")  # a double that overflows is never used
    def work(run: slice) -> None:
        scratch = _aligned(CENTRE_BLOCK * _LANES), np.empty(len(centres.points))
        panels = _aligned(2 * QUERY_BLOCK * axes).reshape(2, -1, axes * _LANES)
        plain, doubled = panels.reshape(2, -1, axes, _LANES)
        for at in range(run.start, run.stop):
            plain[:] = queries.points[at].reshape(-1, _LANES, axes).mT
            np.add(plain, plain, out=doubled)
            own = panels, query_starts[at], queries.boxes[at], rooms[at]
            _sum_query_block(*own, *fixed, centres.radii, sums[at], references[at], *scratch)

    in_threads(work, count, steps_each=QUERY_BLOCK * centres.points.size // 2)
    with np.errstate(divide="ignore"):
        return np.where(references > _LOWEST, references + np.log2(sums), -np.inf)
