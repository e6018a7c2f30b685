"""Sorting points into blocks of near neighbours, and measuring the blocks."""

import numpy as np

from ganeval_numba.base.checks import FloatArray, IntArray
from ganeval_numba.kernels.jit import kernel, subroutine


@subroutine()
def _swap_misplaced(
    order: IntArray, keys: FloatArray, low: int, high: int, pivot: float, places: IntArray
) -> tuple[int, int]:
    """Make the swaps of one pass of Hoare's, and return where its two scans then stand.

    Listing the rows first leaves no branch for the processor to guess wrongly.
    """
    large = small = 0
    for row in range(low, high + 1):
        key = keys[np.uint64(row)]
        places[np.uint64(large), 0] = places[np.uint64(small), 1] = row
        large, small = large + (key >= pivot), small + (key <= pivot)
    for pair in range(large if large < small else small):
        left, right = places[pair, 0], places[np.uint64(small - 1 - pair), 1]
        if left >= right:
            break
        a, b = np.uint64(left), np.uint64(right)
        keys[a], keys[b], order[a], order[b] = keys[b], keys[a], order[b], order[a]
        low, high = left + 1, right - 1
    return low, high


@subroutine()
def _select(
    order: IntArray, keys: FloatArray, low: int, high: int, rank: int, places: IntArray
) -> None:
    """Hoare's selection: permute ``[low, high]`` so that the keys before ``rank`` are smallest."""
    while low < high:
        pivot = keys[rank]
        left, right = _swap_misplaced(order, keys, low, high, pivot, places)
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
    pending, places = np.empty((64, 2), dtype=np.int64), np.empty((len(points), 2), dtype=np.int64)
    _split_runs(points, block, order, np.empty(len(points)), pending, places)
    return order


@kernel(allocates=False)
def _split_runs(
    points: FloatArray,
    block: int,
    order: IntArray,
    keys: FloatArray,
    pending: IntArray,
    places: IntArray,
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
            keys[np.uint64(row)] = points[np.uint64(order[np.uint64(row)]), widest]
        middle = start + (stop - start + block - 1) // block // 2 * block
        _select(order, keys, start, stop - 1, middle, places)
        pending[waiting, 1] = middle
        pending[waiting + 1, 0], pending[waiting + 1, 1] = middle, stop
        waiting += 2


class Blocks:
    """Weighted points in blocks of ``size`` near neighbours, the last padded with weightless ones.

    Attributes
    ----------
    order
        The rows that fill the blocks, before the padding.
    points : (blocks, size, axes)
    log_weights, squares : (blocks, size)
        Each point's weight as a logarithm to base 2, and its squared length.
    log_masses, radii : (blocks,)
        Each block's total weight likewise, and its greatest length.
    boxes : (blocks, axes, 2)
        Each block's lowest and highest coordinates.
    """

    def __init__(self, points: FloatArray, weights: FloatArray, size: int) -> None:
        self.order = block_order(points, size)
        padding = 0, -len(points) % size
        rows = points.take(np.pad(self.order, padding, "edge"), axis=0)
        self.points = rows.reshape(-1, size, points.shape[1])
        weights = np.pad(weights[self.order], padding).reshape(-1, size)
        with np.errstate(divide="ignore", over="ignore"):
            self.log_weights, self.log_masses = np.log2(weights), np.log2(weights.sum(axis=1))
            self.squares = np.einsum("bpa,bpa->bp", self.points, self.points)
        self.radii = np.sqrt(self.squares.max(axis=1))
        by_place = np.ascontiguousarray(self.points.swapaxes(0, 1))  # long loops, for few axes too
        self.boxes = np.stack([by_place.min(axis=0), by_place.max(axis=0)], axis=-1)
