"""Row sums of the cubic kernel (x·y / features + 1)³ between two sets."""

import numpy as np

from ganeval_numba.core.checks import FloatArray
from ganeval_numba.kernels.tiles import add_cubic_sums
from ganeval_numba.pairwise.tiles import PointSet, Tile


class CubicSums:
    """Sums the kernel over all pairs of two sets, or of one, from tiles that it may share."""

    def __init__(self, first: PointSet, second: PointSet) -> None:
        self.first, self.second = first, second
        self._scale = 1 / first.points.shape[1]
        self._row_sums, self._column_sums = np.zeros(len(first.rows)), np.zeros(len(second.rows))
        self._diagonal = np.zeros(len(first.rows))

    def read(self, tile: Tile) -> None:
        """Add a tile of the first set against the second."""
        rows, columns = tile.rows.span, tile.columns.span
        row_offsets = self._scale * tile.rows.offsets + 0.5
        on_diagonal = self.first is self.second and not tile.is_mirrored
        if on_diagonal:
            with np.errstate(over="ignore"):
                self._diagonal[rows] = (
                    self._scale * tile.products.diagonal().astype(np.float64) + 2 * row_offsets
                ) ** 3
        add_cubic_sums(
            tile.products,
            row_offsets,
            self._scale * tile.columns.offsets + 0.5,
            self._scale,
            self.first.counts[rows].astype(np.float64),
            self.second.counts[columns].astype(np.float64),
            self._row_sums[rows],
            np.zeros(len(row_offsets)) if on_diagonal else self._column_sums[columns],
            np.zeros(tile.products.shape[1] + 3),
        )

    @np.errstate(over="ignore", invalid="ignore")
    def within(self) -> tuple[FloatArray, FloatArray]:
        """Return each row's sum over the other rows of its set, and its kernel with itself."""
        points = self.first
        if points.is_narrow:
            sums = _sums_from_moments(points, points)
            diagonal = (self._scale * np.sum(points.distinct**2, axis=1) + 1) ** 3
        else:
            sums, diagonal = self._row_sums + self._column_sums, self._diagonal
        return (sums - diagonal)[points.groups], diagonal[points.groups]

    @np.errstate(over="ignore", invalid="ignore")
    def between(self) -> tuple[FloatArray, FloatArray]:
        """Return each row's sum over the other set: for the first set, and for the second."""
        first, second = self.first, self.second
        if first.is_narrow:
            sums = _sums_from_moments(first, second), _sums_from_moments(second, first)
        else:
            sums = self._row_sums, self._column_sums
        return sums[0][first.groups], sums[1][second.groups]


def _sums_from_moments(queries: PointSet, references: PointSet) -> FloatArray:
    """With u = (x / √features, 1) the kernel is (u·v)³, whose sum needs only third moments."""
    left, right = (
        np.column_stack([side.distinct / side.points.shape[1] ** 0.5, np.ones(len(side.rows))])
        for side in (queries, references)
    )
    sums = np.zeros(len(left))
    for axis in range(left.shape[1]):
        moments = np.einsum("i,ij,ik->jk", references.counts * right[:, axis], right, right)
        sums += left[:, axis] * np.vecdot(left @ moments, left)
    return sums
