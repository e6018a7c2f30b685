"""All inner products of two sets of rows, a tile at a time, in memory linear in the rows.

BLAS makes each tile and any number of readers reduce it, so metrics that need the same distances
pay for them once. Rows are centred first, and each tile carries a rigorous bound on its rounding
error, so that a reader knows which decisions it must redo exactly.
"""

from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import DTypeLike
from scipy.spatial import KDTree

from ganeval_numba.base.checks import FloatArray, IntArray, check_squares
from ganeval_numba.base.concurrency import one_thread
from ganeval_numba.base.progress import progress_bar
from ganeval_numba.kernels.duplicates import fingerprints, mark_changes
from ganeval_numba.kernels.threads import thread_count
from ganeval_numba.kernels.tiles import centre_rows, norms_and_offsets

#: Up to this many features a k-d tree beats tiles, and SciPy's rounds as brute force does.
MAX_TREE_FEATURES = 7

# Beyond this width the worst case of float32 rounding would leave too many decisions open.
_MAX_FLOAT32_FEATURES = 1 << 15
# Few tiles gain more from the threads of BLAS. Past so many threads, the readers set the pace.
_FEWEST_TILES_FOR_THREADS, _MOST_THREADS = 8, 12


@dataclass(frozen=True, eq=False)
class PointSet:
    """Rows grouped by value, so that a row repeated a thousand times costs as much as one.

    Attributes
    ----------
    points
        The array that holds the rows. It is never copied whole.
    rows
        Where in ``points`` each distinct row first appears.
    counts
        How often each distinct row appears.
    groups
        For each row of the set, its position in ``rows``.
    magnitude, centre
        The largest absolute value and the mean row of ``points``.
    """

    points: FloatArray
    rows: IntArray
    counts: IntArray
    groups: IntArray
    magnitude: float
    centre: FloatArray

    @classmethod
    def of(cls, points: FloatArray) -> "PointSet":
        """Group the rows of a checked array."""
        magnitude = check_squares(points)
        hashes, is_first = np.empty(len(points), np.uint64), np.empty(len(points), bool)
        fingerprints(points.view(np.uint32), hashes)
        order = np.argsort(hashes, kind="stable")
        mark_changes(points, order, is_first)
        first_copy = np.empty_like(order)
        first_copy[order] = order[is_first][np.cumsum(is_first) - 1]
        rows, groups, counts = np.unique(first_copy, return_inverse=True, return_counts=True)
        return cls(points, rows, counts, groups, magnitude, points.mean(axis=0, dtype=np.float64))

    def pick(self, positions: IntArray) -> "PointSet":
        """Return the set made of the distinct rows at ``positions``, without copying any."""
        kept, groups, counts = np.unique(positions, return_inverse=True, return_counts=True)
        return PointSet(self.points, self.rows[kept], counts, groups, self.magnitude, self.centre)

    @property
    def is_narrow(self) -> bool:
        """Whether there are few enough features for a k-d tree."""
        return self.points.shape[1] <= MAX_TREE_FEATURES

    @cached_property
    def distinct(self) -> FloatArray:
        """A float64 copy of the distinct rows, meant for narrow sets."""
        return self.points[self.rows].astype(np.float64, copy=False)

    @cached_property
    def tree(self) -> KDTree:
        """A k-d tree of the distinct rows. Queries made in its order find more in the cache."""
        return KDTree(self.distinct)


@dataclass(frozen=True, eq=False)
class Block:
    """One side of a tile: a run of a set's distinct rows.

    Attributes
    ----------
    span
        The run, as positions among the distinct rows.
    floor, ceiling
        Squared norms of the centred rows, less and plus their share of the rounding error.
    offsets
        ``centre · (row - centre)``, which KID's kernel needs beside the centred products.
    """

    span: slice
    floor: FloatArray
    ceiling: FloatArray
    offsets: FloatArray


@dataclass(frozen=True, eq=False)
class Tile:
    """Inner products of centred rows, valid until the next tile is made.

    ``is_mirrored`` says that the tile also stands for its transpose, which is never made.
    """

    products: FloatArray
    rows: Block
    columns: Block
    is_mirrored: bool


def sweep(
    first: PointSet,
    second: PointSet,
    readers: Sequence[Callable[[Tile], None]],
    *,
    precise: bool = False,
    progress: bool = False,
) -> None:
    """Show every tile of ``first`` against ``second`` to each reader.

    A set against itself takes half the work. Tiles are float32 for float32 rows of ordinary size,
    unless ``precise`` is set.
    """
    features = first.points.shape[1]
    ordinary = all(1e-12 < side.magnitude < 1e15 for side in (first, second))
    single = np.result_type(first.points, second.points) == np.float32
    single = single and ordinary and not precise and features <= _MAX_FLOAT32_FEATURES
    dtype: type[np.floating[Any]] = np.float32 if single else np.float64
    # Wide rows need large tiles for BLAS to run at its peak; narrow ones gain more from the cache.
    size = max(64, min(max(512, 4 * features), 2048, (1 << 24) // features))
    top, side = (_Blocks(points, second.centre, size, dtype) for points in (first, second))
    corners = list(_tile_corners(len(first.rows), len(second.rows), size, first is second))
    threads = min(thread_count(), _MOST_THREADS) if len(corners) >= _FEWEST_TILES_FOR_THREADS else 1
    makers = [_Maker(top, side, first is second) for _ in range(threads + (threads > 1))]
    with closing(_in_order(makers, corners)) as tiles:
        for tile in progress_bar(tiles, label="Distances", enabled=progress, total=len(corners)):
            for read in readers:
                read(tile)


def _in_order(
    makers: list["_Maker"], corners: list[tuple[int, int]]
) -> Generator[Tile, None, None]:
    """Yield each tile while other threads make the next ones, so that no core waits."""
    if len(makers) == 1:
        yield from map(makers[0], corners)
        return
    with one_thread(openmp=False), ThreadPoolExecutor(len(makers) - 1) as pool:
        pending = deque(map(pool.submit, makers, corners))
        for done in range(len(corners)):
            yield pending.popleft().result()
            if (following := done + len(makers)) < len(corners):
                pending.append(pool.submit(makers[done % len(makers)], corners[following]))


def _tile_corners(rows: int, columns: int, size: int, upper: bool) -> Iterator[tuple[int, int]]:
    for row_start in range(0, rows, size):
        for column_start in range(row_start if upper else 0, columns, size):
            yield row_start, column_start


class _Maker:
    """Makes one tile after another, in buffers that are reused."""

    def __init__(self, top: "_Blocks", side: "_Blocks", is_within: bool) -> None:
        self._top, self._side, self._is_within = top, side, is_within
        self._left, self._right = top.buffer(), side.buffer()
        self._products = np.empty(top.size * side.size, self._left.dtype)
        self._loaded = -1

    def __call__(self, corner: tuple[int, int]) -> Tile:
        row_start, column_start = corner
        left, rows = self._top.centred(row_start, self._left, row_start == self._loaded)
        self._loaded, right, columns = row_start, left, rows
        if not (on_diagonal := self._is_within and row_start == column_start):
            right, columns = self._side.centred(column_start, self._right)
        products = self._products[: len(left) * len(right)].reshape(len(left), len(right))
        np.matmul(left, right.T, out=products)
        return Tile(products, rows, columns, is_mirrored=self._is_within and not on_diagonal)


class _Blocks:
    """Centres one run of a set's rows at a time."""

    def __init__(self, points: PointSet, centre: FloatArray, size: int, dtype: DTypeLike) -> None:
        self.size = min(size, len(points.rows))
        self._points, self._centre, self._dtype = points, centre, dtype
        self._blocks: dict[int, Block] = {}

    def buffer(self) -> Any:
        return np.empty((self.size, len(self._centre)), self._dtype)

    def centred(
        self, start: int, buffer: FloatArray, is_loaded: bool = False
    ) -> tuple[FloatArray, Block]:
        rows = self._points.rows[start : start + self.size]
        values = buffer[: len(rows)]
        if not is_loaded:
            centre_rows(self._points.points, rows, self._centre, values)
        if start not in self._blocks:
            self._blocks[start] = self._describe(values, rows, start)
        return values, self._blocks[start]

    def _describe(self, values: FloatArray, rows: IntArray, start: int) -> Block:
        norms, offsets = norms_and_offsets(self._points.points, rows, self._centre)
        # The worst case of any summation order: one rounding a feature in the product, a few for
        # centring, and the float64 roundings of the norms and of the exact distance itself.
        limits, steps = np.finfo(values.dtype), values.shape[1] + 8
        relative = steps * (0.51 * float(limits.eps) + 2 * np.finfo(np.float64).eps)
        error = relative * norms + steps * float(limits.tiny)
        return Block(slice(start, start + len(values)), norms - error, norms + error, offsets)
