"""The three passes over pairs that the neighbour metrics and KID share.

Each set is first surveyed against itself. One pass of generated against real rows then serves
every metric that was asked for. A survey of the real set can be kept for any number of models.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from ganeval_numba.base.checks import FloatArray
from ganeval_numba.pairwise.cubic_sums import CubicSums
from ganeval_numba.pairwise.neighbours import NeighbourSearch
from ganeval_numba.pairwise.tiles import PointSet, Tile, sweep


class TileReader(Protocol):
    """A metric that is computed from tiles of generated against real rows."""

    def read(self, tile: Tile) -> None:
        """Take what is needed from one tile."""


@dataclass(frozen=True, eq=False)
class Survey:
    """What one pass of a set against itself found.

    Attributes
    ----------
    distances
        Column k holds each distinct row's distance to its k-th nearest other row.
    cubic_sums, cubic_diagonal
        KID's kernel about the set's centre, of each row with all others and with itself; empty
        unless asked for.
    """

    points: PointSet
    distances: FloatArray
    cubic_sums: FloatArray
    cubic_diagonal: FloatArray


def survey(
    points: PointSet, *, neighbours: int = 0, cubic: bool = False, progress: bool = False
) -> Survey:
    """Find each row's distances to its nearest ``neighbours``, and with ``cubic`` KID's sums."""
    search = NeighbourSearch(points, points, neighbours + 1) if neighbours else None
    sums = CubicSums(points, points) if cubic else None
    read_tiles(points, points, [reader for reader in (search, sums) if reader], progress=progress)
    return Survey(
        points,
        search.neighbours()[0] if search else np.zeros((len(points.rows), 1)),
        *(sums.within() if sums else (np.empty(0), np.empty(0))),
    )


def read_tiles(
    first: PointSet, second: PointSet, readers: Sequence[TileReader], *, progress: bool = False
) -> None:
    """Make the tiles once for all readers. For narrow sets each has a faster way of its own."""
    if readers and not first.is_narrow:
        sweep(first, second, [reader.read for reader in readers], progress=progress)
