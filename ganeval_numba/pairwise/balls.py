"""Which rows of one set lie in the balls round the rows of another, decided exactly."""

from itertools import chain
from typing import Literal, TypeAlias

import numpy as np

from ganeval_numba.base.checks import FloatArray, IntArray
from ganeval_numba.kernels.tiles import BallSide, count_in_balls, flag_scratch, pair_distances
from ganeval_numba.pairwise.tiles import Block, PointSet, Tile

Ties: TypeAlias = Literal["closed", "open"]

_BALLS_PER_QUERY = 4096


class Balls:
    """A ball round each distinct row of a set, and what :class:`BallCounter` found.

    Attributes
    ----------
    inside
        For each distinct row, how many of the other set's balls hold it.
    held
        For each distinct row, how many of the other set's rows its own ball holds.
    """

    def __init__(self, centres: PointSet, radii: FloatArray, ties: Ties) -> None:
        self.centres = centres
        # An open ball is a closed one with the next smaller radius.
        self.radii = radii.copy() if ties == "closed" else np.nextafter(radii, -1)
        self.inside: IntArray = np.zeros(len(radii), dtype=np.int64)
        self.held: IntArray = np.zeros(len(radii), dtype=np.int64)

    def side(self, block: Block) -> BallSide:
        """Return the part that one side of a tile covers."""
        centres, span = self.centres, block.span
        return BallSide(
            centres.points,
            centres.rows[span],
            centres.counts[span],
            block.floor,
            block.ceiling,
            self.radii[span],
            self.inside[span],
            self.held[span],
        )


class BallCounter:
    """Fills in the counts of two sets of balls, from tiles that it may share."""

    def __init__(self, first: Balls, second: Balls) -> None:
        self.first, self.second = first, second

    def read(self, tile: Tile) -> None:
        """Count the pairs in a tile of the first set against the second."""
        top, side = self.first.side(tile.rows), self.second.side(tile.columns)
        count_in_balls(tile.products, top, side, *flag_scratch(tile.products.shape[1]))

    def finish(self) -> None:
        """Complete the counts, once all tiles are read. Narrow sets need no tiles."""
        if self.first.centres.is_narrow:
            _count_with_tree(self.first, self.second)
            _count_with_tree(self.second, self.first)


def _count_with_tree(balls: Balls, others: Balls) -> None:
    # In few dimensions a point lies in few nearest-neighbour balls, so the pairs are few.
    centres, points = balls.centres, others.centres
    for start in range(0, len(balls.radii), _BALLS_PER_QUERY):
        batch = centres.tree.indices[start : start + _BALLS_PER_QUERY]
        # The tree rounds in its own way, so it only proposes.
        reach = np.abs(balls.radii[batch]) * (1 + 1e-9)
        proposed = points.tree.query_ball_point(centres.distinct[batch], reach, return_sorted=False)
        ball = np.repeat(batch, list(map(len, proposed)))
        point = np.fromiter(chain.from_iterable(proposed), dtype=np.int64, count=len(ball))
        distances = np.empty(len(ball))
        pair_distances(centres.distinct, ball, points.distinct, point, distances)
        within = distances <= balls.radii[ball]
        ball, point = ball[within], point[within]
        np.add.at(balls.held, ball, points.counts[point])
        np.add.at(others.inside, point, centres.counts[ball])
