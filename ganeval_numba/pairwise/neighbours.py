"""Exact nearest neighbours: a k-d tree for few features, tiles of inner products for many.

Distances equal float64 brute force, also with repeated rows and far from the origin.
"""

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial import KDTree

from ganeval_numba.base.checks import FloatArray, IntArray, as_array_pair, as_count, as_samples
from ganeval_numba.kernels import tiles as kernels
from ganeval_numba.kernels.threads import in_threads
from ganeval_numba.pairwise.tiles import PointSet, Tile, sweep

# Candidates kept beyond the k wanted. With these, rounding rarely leaves a row unsettled.
_SPARE_CANDIDATES = 4


def nearest(
    queries: ArrayLike, references: ArrayLike, k: int = 1, *, progress: bool = False
) -> tuple[FloatArray, IntArray]:
    """Return Euclidean distances to, and indices of, each query's ``k`` nearest references.

    Both have shape (queries, k), nearest first. Among equally distant rows the choice is
    repeatable, but otherwise unspecified.
    """
    pair = as_array_pair(queries, references, ("queries", "references"), keep_float32=True)
    queries, references = (each.astype(np.result_type(*pair), copy=False) for each in pair)
    k = as_count(k, "k", maximum=len(references))
    search = NeighbourSearch(PointSet.of(queries), PointSet.of(references), k)
    search.run(progress=progress)
    distances, indices = search.neighbours()
    return distances[search.queries.groups], indices[search.queries.groups]


def nearest_others(
    points: ArrayLike, k: int = 1, *, progress: bool = False
) -> tuple[FloatArray, IntArray]:
    """Return distances to, and indices of, each row's ``k`` nearest other rows of the same set.

    A row is never its own neighbour, but its copies are, at distance zero.
    """
    points = as_samples(points, "points", min_rows=2, keep_float32=True)
    k = as_count(k, "k", maximum=len(points) - 1)
    grouped = PointSet.of(points)
    search = NeighbourSearch(grouped, grouped, k + 1)
    search.run(progress=progress)
    distances, indices = (found[grouped.groups] for found in search.neighbours())
    is_self = indices == np.arange(len(points))[:, np.newaxis]
    is_self[~is_self.any(axis=1), -1] = True  # crowded out by its own copies
    return distances[~is_self].reshape(-1, k), indices[~is_self].reshape(-1, k)


class NeighbourSearch:
    """Finds the ``k`` nearest references of each distinct query, from tiles that it may share.

    While tiles pass, it only keeps a shortlist by lower bound. Exact distances then rank the
    shortlist, and the few queries for which that proves nothing are searched again in float64.

    Parameters
    ----------
    units
        The unit in which distance to each distinct reference is measured; 1 by default. A
        reference whose unit is zero is never found. Only for two different sets.
    """

    def __init__(
        self, queries: PointSet, references: PointSet, k: int, units: FloatArray | None = None
    ) -> None:
        self.queries, self.references, self.k = queries, references, k
        self._units = np.ones(len(references.rows)) if units is None else units
        self._wanted = min(k, int(np.count_nonzero(self._units)))
        # NaN fails every comparison, which is what rules a reference out.
        self._units = np.where(self._units > 0, self._units, np.nan)
        self._weights = self._units**-2
        self._bounds, self._candidates = _empty_lists(
            len(queries.rows), self._wanted + _SPARE_CANDIDATES
        )

    def run(self, *, progress: bool = False) -> None:
        """Make the tiles, where no other reader needs them."""
        if not self.queries.is_narrow:
            sweep(self.queries, self.references, [self.read], progress=progress)

    def read(self, tile: Tile) -> None:
        """Update the shortlists from a tile of the queries against the references."""
        rows, columns = tile.rows.span, tile.columns.span
        bounded = (tile.products, tile.rows.floor, tile.columns.floor)
        scratch = kernels.flag_scratch(tile.products.shape[1])
        kernels.shortlist_columns(
            *bounded,
            self._weights[columns],
            columns.start,
            self._bounds[rows],
            self._candidates[rows],
            *scratch,
        )
        if tile.is_mirrored:
            bounds, candidates = self._bounds[columns], self._candidates[columns]
            worst = bounds[:, -1].copy()
            kernels.shortlist_rows(*bounded, rows.start, bounds, candidates, worst, *scratch)

    def neighbours(self) -> tuple[FloatArray, IntArray]:
        """Return distances and row numbers, once all tiles are read. Narrow sets need no tiles."""
        distances, groups = self._from_tree() if self.queries.is_narrow else self._from_shortlists()
        return _first_members(distances, groups, self.references, self.k)

    def _from_tree(self) -> tuple[FloatArray, IntArray]:
        """Widen the search until no farther reference could win through a larger unit."""
        usable = np.flatnonzero(self._units > 0)
        references, largest = self.references, self._units[usable].max()
        is_whole = len(usable) == len(references.rows)
        tree = references.tree if is_whole else KDTree(references.distinct[usable])
        distances, groups = _empty_lists(len(self.queries.rows), self._wanted)
        pending = references.tree.indices if self.queries is references else np.arange(len(groups))
        width = self._wanted
        while len(pending):
            unsettled = []
            for batch in np.array_split(pending, 1 + len(pending) * width // (1 << 20)):
                plain, found = tree.query(self.queries.distinct[batch], range(1, width + 1))
                scaled = plain / self._units[usable[found]]
                best = np.argsort(scaled, axis=1, kind="stable")[:, : self._wanted]
                distances[batch] = np.take_along_axis(scaled, best, axis=1)
                groups[batch] = usable[np.take_along_axis(found, best, axis=1)]
                unsettled.append(batch[plain[:, -1] / largest < distances[batch, -1]])
            if width == len(usable):
                break
            pending, width = np.concatenate(unsettled), min(4 * width, len(usable))
        return distances, groups

    def _from_shortlists(self) -> tuple[FloatArray, IntArray]:
        queries, references = self.queries, self.references
        distances, groups = _empty_lists(len(queries.rows), self._wanted)
        settled = np.zeros(len(queries.rows), dtype=bool)

        def confirm(run: slice) -> None:
            sides = queries.points, queries.rows[run], references.points, references.rows
            lists = self._bounds[run], self._candidates[run], distances[run], groups[run]
            kernels.confirm_shortlists(*sides, self._units, *lists, settled[run])

        in_threads(confirm, len(settled), steps_each=self._wanted * queries.points.shape[1])
        unsettled = np.flatnonzero(~settled)
        if len(unsettled):
            distances[unsettled], groups[unsettled] = self._search_exactly(queries.pick(unsettled))
        return distances, groups

    def _search_exactly(self, queries: PointSet) -> tuple[FloatArray, IntArray]:
        distances, groups = _empty_lists(len(queries.rows), self._wanted)

        def read(tile: Tile) -> None:
            rows, columns = tile.rows.span, tile.columns.span
            kernels.rank_exactly(
                tile.products,
                tile.rows.floor,
                tile.columns.floor,
                columns.start,
                queries.points,
                queries.rows[rows],
                self.references.points,
                self.references.rows[columns],
                self._units[columns],
                distances[rows],
                groups[rows],
            )

        sweep(queries, self.references, [read], precise=True)
        return distances, groups


def _first_members(
    distances: FloatArray, groups: IntArray, references: PointSet, k: int
) -> tuple[FloatArray, IntArray]:
    """Turn lists of nearest distinct rows into lists of the first ``k`` of their copies."""
    counts, members = references.counts, np.argsort(references.groups, kind="stable")
    if len(counts) == len(members):  # no row has a copy
        return distances, members[groups]
    starts = np.cumsum(counts) - counts
    taken = np.diff(np.minimum(np.cumsum(counts[groups], axis=1), k), prepend=0).ravel()
    positions = np.repeat(starts[groups].ravel() - (np.cumsum(taken) - taken), taken)
    positions += np.arange(len(positions))
    return np.repeat(distances, taken).reshape(-1, k), members[positions].reshape(-1, k)


def _empty_lists(queries: int, length: int) -> tuple[FloatArray, IntArray]:
    return np.full((queries, length), np.inf), np.full((queries, length), -1)
