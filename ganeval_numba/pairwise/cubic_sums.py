"""Row sums of KID's cubic kernel (x·y / features + 1)³ between two sets.

The sums are of k(x, y) − k(x, c) − k(c, y) + k(c, c), where c is the second set's centre. The
added terms cancel in KID, and without them rounding would swamp it both far from the origin and
very near it. With the rows' deviations u and v from c, and with every product over the number of
features, the formulas below use A = c·c + 1, a = c·u, b = c·v and p = u·v.
"""

import numpy as np

from ganeval_numba.base.checks import FloatArray
from ganeval_numba.kernels.tiles import add_cubic_sums, centred_cubic, norms_and_offsets
from ganeval_numba.pairwise.tiles import PointSet, Tile

_VALUES_PER_BLOCK = 1 << 20


class CubicSums:
    """Sums the kernel over all pairs of two sets, or of one, from tiles that it may share."""

    def __init__(self, first: PointSet, second: PointSet) -> None:
        self.first, self.second = first, second
        self._scale = 1 / first.points.shape[1]
        self._base = _base(second.centre)
        self._row_sums, self._column_sums = np.zeros(len(first.rows)), np.zeros(len(second.rows))
        self._diagonal = np.zeros(len(first.rows))

    @np.errstate(over="ignore", invalid="ignore")
    def read(self, tile: Tile) -> None:
        """Add a tile of the first set against the second."""
        rows, columns = tile.rows.span, tile.columns.span
        row_offsets = self._scale * tile.rows.offsets
        on_diagonal = self.first is self.second and not tile.is_mirrored
        if on_diagonal:
            squares = self._scale * tile.products.diagonal().astype(np.float64)
            self._diagonal[rows] = centred_cubic(self._base, row_offsets, row_offsets, squares)
        add_cubic_sums(
            tile.products,
            self._base,
            row_offsets,
            self._scale * tile.columns.offsets,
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
            sums = _sums_from_moments(points, points, points.centre)
            squares, offsets = norms_and_offsets(points.points, points.rows, points.centre)
            offsets *= self._scale
            diagonal = centred_cubic(self._base, offsets, offsets, self._scale * squares)
        else:
            sums, diagonal = self._row_sums + self._column_sums, self._diagonal
        return (sums - diagonal)[points.groups], diagonal[points.groups]

    @np.errstate(over="ignore", invalid="ignore")
    def between(self) -> tuple[FloatArray, FloatArray]:
        """Return each row's sum over the other set: for the first set, and for the second."""
        first, second, centre = self.first, self.second, self.second.centre
        if first.is_narrow:
            sums = (
                _sums_from_moments(first, second, centre),
                _sums_from_moments(second, first, centre),
            )
        else:
            sums = self._row_sums, self._column_sums
        return sums[0][first.groups], sums[1][second.groups]


@np.errstate(over="ignore", invalid="ignore")
def about(
    centre: FloatArray, points: PointSet, sums: FloatArray, diagonal: FloatArray
) -> tuple[FloatArray, FloatArray]:
    """Turn what :meth:`CubicSums.within` returns into the same about another centre."""
    shift, width, base = points.centre - centre, len(centre), _base(centre)
    directions = np.column_stack([centre, shift]) / width
    blocks = np.array_split(points.rows, 1 + len(points.rows) * width // _VALUES_PER_BLOCK)
    a, p = np.vstack([(points.points[rows] - centre) @ directions for rows in blocks]).T
    b, square = shift @ directions
    # Each row's kernel with the set's own centre, less half of that centre's with itself.
    gains = (centred_cubic(base, a, b, p) - centred_cubic(base, b, b, square) / 2)[points.groups]
    return sums + (len(gains) - 2) * gains + gains.sum(), diagonal + 2 * gains


def _base(centre: FloatArray) -> float:
    return float(np.mean(centre**2)) + 1


def _sums_from_moments(queries: PointSet, references: PointSet, centre: FloatArray) -> FloatArray:
    """Sum the kernel's terms of each degree in v, which needs only moments up to the third."""
    width, base = len(centre), _base(centre)
    left, right = (queries.distinct - centre) / width, references.distinct - centre
    a, b, counts = left @ centre, right @ centre / width, references.counts

    def times_p(weights: FloatArray) -> FloatArray:
        return left @ np.einsum("i,ij->j", counts * weights, right)

    def times_p2(weights: FloatArray) -> FloatArray:
        return np.vecdot(left @ np.einsum("i,ij,ik->jk", counts * weights, right, right), left)

    ones = np.ones(len(b))
    first = (base + a) ** 2 * times_p(ones) + a * (2 * base + a) * np.sum(counts * b)
    second = (base + a) * (2 * times_p(b) + times_p2(ones)) + a * np.sum(counts * b**2)
    cubes = sum(left[:, axis] * times_p2(right[:, axis]) for axis in range(width))
    return 3 * (first + second + times_p(b**2) + times_p2(b)) + cubes
