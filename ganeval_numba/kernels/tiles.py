"""Reductions of one tile of inner products, and the exact distances that settle close calls.

A tile holds ``products[i, j]``, the inner product of two centred rows. With their squared norms
it bounds the squared distance from below by ``row_floor[i] + column_floor[j] - 2 * product``, and
likewise from above. The bounds only rule pairs in or out: every distance that is kept, and every
decision that the bounds leave open, comes from :func:`distance`.
"""

import math
from typing import NamedTuple

import numpy as np

from ganeval_numba.core.checks import BoolArray, FloatArray, IntArray
from ganeval_numba.kernels.jit import kernel


@kernel()
def distance(first: FloatArray, second: FloatArray) -> float:
    """Return the Euclidean distance of two rows as float64 brute force computes it."""
    # Two loops, because one would fuse the multiply with the add and round ties differently.
    squares = np.empty(len(first))
    for feature in range(len(first)):
        gap = np.float64(first[feature]) - np.float64(second[feature])
        squares[feature] = gap * gap
    total = 0.0
    for square in squares:
        total += square
    return math.sqrt(total)


@kernel()
def _two_distances(point: FloatArray, one: FloatArray, other: FloatArray) -> tuple[float, float]:
    """Return :func:`distance` to two rows. Each sum runs while the other waits on its latency."""
    squares = np.empty((2, len(point)))
    for feature in range(len(point)):
        gap = np.float64(point[feature]) - np.float64(one[feature])
        other_gap = np.float64(point[feature]) - np.float64(other[feature])
        squares[0, feature], squares[1, feature] = gap * gap, other_gap * other_gap
    total = other_total = 0.0
    for feature in range(len(point)):
        total += squares[0, feature]
        other_total += squares[1, feature]
    return math.sqrt(total), math.sqrt(other_total)


@kernel()
def pair_distances(
    first: FloatArray, first_rows: IntArray, second: FloatArray, second_rows: IntArray
) -> FloatArray:
    """Return the distance of each listed pair of rows."""
    distances = np.empty(len(first_rows))
    for pair in range(len(distances)):
        distances[pair] = distance(first[first_rows[pair]], second[second_rows[pair]])
    return distances


@kernel(inline=True)
def _padded_sum(terms: FloatArray) -> float:
    """Sum terms that end in three zeros, in four running sums: one would wait on its latency."""
    first = second = third = fourth = 0.0
    for quad in range(len(terms) // 4):
        first += terms[4 * quad]
        second += terms[4 * quad + 1]
        third += terms[4 * quad + 2]
        fourth += terms[4 * quad + 3]
    return (first + second) + (third + fourth)


@kernel()
def norms_and_offsets(
    points: FloatArray, rows: IntArray, centre: FloatArray
) -> tuple[FloatArray, FloatArray]:
    """Return ``|row - centre|²`` and ``centre · (row - centre / 2)`` of the listed rows."""
    norms, offsets = np.empty(len(rows)), np.empty(len(rows))
    half = np.sum(centre**2) / 2
    squares, terms = np.zeros(len(centre) + 3), np.zeros(len(centre) + 3)
    for position in range(len(rows)):
        source = points[rows[position]]
        for feature in range(len(centre)):
            gap = source[feature] - centre[feature]
            squares[feature], terms[feature] = gap * gap, gap * centre[feature]
        norms[position], offsets[position] = _padded_sum(squares), _padded_sum(terms) + half
    return norms, offsets


@kernel()
def centre_rows(points: FloatArray, rows: IntArray, centre: FloatArray, out: FloatArray) -> None:
    """Write the listed rows, less ``centre``, into ``out``."""
    for position in range(len(rows)):
        source, target = points[rows[position]], out[position]
        for feature in range(len(centre)):
            target[feature] = source[feature] - centre[feature]


@kernel()
def _insert(values: FloatArray, indices: IntArray, value: float, index: int) -> None:
    """Put an entry into lists sorted by value and then index, if it beats their last one."""
    slot = len(values)
    while slot > 0 and (
        value < values[slot - 1] or (value == values[slot - 1] and index < indices[slot - 1])
    ):
        slot -= 1
        if slot + 1 < len(values):
            values[slot + 1], indices[slot + 1] = values[slot], indices[slot]
    if slot < len(values):
        values[slot], indices[slot] = value, index


@kernel(inline=True)
def _scratch(width: int) -> tuple[BoolArray, IntArray]:
    """Return room for the flags of one line, in whole words, and for their positions."""
    return np.zeros(width + -width % 8, dtype=np.bool_), np.empty(width + 8, dtype=np.int64)


@kernel(inline=True)
def _flagged(flags: BoolArray, positions: IntArray) -> IntArray:
    """List the set flags, skipping eight clear ones at a time.

    Few pairs matter. Flagging them takes no branch, so it vectorises, where acting on them in the
    same loop would not.
    """
    words, found = flags.view(np.uint64), 0
    for word in range(len(words)):
        if words[word]:
            for position in range(8 * word, 8 * word + 8):
                positions[found] = position
                found += flags[position]
    return positions[:found]


@kernel()
def shortlist_columns(
    products: FloatArray,
    row_floor: FloatArray,
    column_floor: FloatArray,
    column_weights: FloatArray,
    first_column: int,
    bounds: FloatArray,
    indices: IntArray,
) -> None:
    """Keep, for each row, the columns with the lowest weighted bounds on the squared distance."""
    flags, positions = _scratch(products.shape[1])
    for row in range(products.shape[0]):
        line, floor, worst = products[row], row_floor[row], bounds[row, -1]
        for column in range(len(line)):
            bound = (floor + column_floor[column] - 2.0 * line[column]) * column_weights[column]
            flags[column] = bound < worst
        for column in _flagged(flags, positions):
            bound = (floor + column_floor[column] - 2.0 * line[column]) * column_weights[column]
            if bound < worst:
                _insert(bounds[row], indices[row], bound, first_column + column)
                worst = bounds[row, -1]


@kernel()
def shortlist_rows(
    products: FloatArray,
    row_floor: FloatArray,
    column_floor: FloatArray,
    first_row: int,
    bounds: FloatArray,
    indices: IntArray,
) -> None:
    """Keep, for each column, the rows with the lowest bounds on the squared distance."""
    worst = bounds[:, -1].copy()
    flags, positions = _scratch(products.shape[1])
    for row in range(products.shape[0]):
        line, floor = products[row], row_floor[row]
        for column in range(len(line)):
            flags[column] = floor + column_floor[column] - 2.0 * line[column] < worst[column]
        for column in _flagged(flags, positions):
            bound = floor + column_floor[column] - 2.0 * line[column]
            _insert(bounds[column], indices[column], bound, first_row + row)
            worst[column] = bounds[column, -1]


@kernel()
def confirm_shortlists(
    queries: FloatArray,
    query_rows: IntArray,
    references: FloatArray,
    reference_rows: IntArray,
    units: FloatArray,
    bounds: FloatArray,
    candidates: IntArray,
    distances: FloatArray,
    indices: IntArray,
) -> BoolArray:
    """Rank each shortlist by exact distance in ``units``; return where no outsider can win."""
    settled = np.zeros(len(query_rows), dtype=np.bool_)
    for query in range(len(query_rows)):
        point, exact = queries[query_rows[query]], (0.0, 0.0)
        for slot in range(bounds.shape[1]):
            candidate = candidates[query, slot]
            if candidate < 0 or bounds[query, slot] > distances[query, -1] ** 2:
                settled[query] = True
                break
            if slot % 2 == 0:
                following = max(candidates[query, min(slot + 1, bounds.shape[1] - 1)], 0)
                one, other = reference_rows[candidate], reference_rows[following]
                exact = _two_distances(point, references[one], references[other])
            _insert(distances[query], indices[query], exact[slot % 2] / units[candidate], candidate)
    return settled


@kernel()
def rank_exactly(
    products: FloatArray,
    row_floor: FloatArray,
    column_floor: FloatArray,
    first_column: int,
    queries: FloatArray,
    query_rows: IntArray,
    references: FloatArray,
    reference_rows: IntArray,
    units: FloatArray,
    distances: FloatArray,
    indices: IntArray,
) -> None:
    """Keep each row's nearest columns, measuring every one that its bound cannot rule out."""
    for row in range(products.shape[0]):
        point = queries[query_rows[row]]
        for column in range(products.shape[1]):
            bound = row_floor[row] + column_floor[column] - 2.0 * products[row, column]
            if bound <= (distances[row, -1] * units[column]) ** 2:
                exact = distance(point, references[reference_rows[column]]) / units[column]
                _insert(distances[row], indices[row], exact, first_column + column)


class BallSide(NamedTuple):
    """One side of a tile, with a closed ball round each row, and the counts to add to."""

    points: FloatArray
    rows: IntArray
    copies: IntArray
    floor: FloatArray
    ceiling: FloatArray
    radii: FloatArray
    inside: IntArray  # how many of the other side's balls hold the row
    held: IntArray  # how many of the other side's rows its own ball holds


@kernel()
def count_in_balls(products: FloatArray, top: BallSide, side: BallSide) -> None:
    """Add each pair of a tile to the counts of the balls that it falls in."""
    top_points, top_rows, top_copies, top_floor, top_ceiling, top_radii, top_inside, top_held = top
    points, rows, copies, floor, ceiling, radii, inside, held = side
    reaches = radii**2
    flags, positions = _scratch(products.shape[1])
    for row in range(products.shape[0]):
        line, row_floor, reach = products[row], top_floor[row], top_radii[row] ** 2
        for column in range(len(line)):
            low = row_floor + floor[column] - 2.0 * line[column]
            flags[column] = (low <= reach) | (low <= reaches[column])
        for column in _flagged(flags, positions):
            low = row_floor + floor[column] - 2.0 * line[column]
            high = top_ceiling[row] + ceiling[column] - 2.0 * line[column]
            in_row_ball, in_column_ball = high < reach, high < reaches[column]
            if low <= reach <= high or low <= reaches[column] <= high:
                exact = distance(top_points[top_rows[row]], points[rows[column]])
                in_row_ball, in_column_ball = exact <= top_radii[row], exact <= radii[column]
            if in_row_ball:
                top_held[row] += copies[column]
                inside[column] += top_copies[row]
            if in_column_ball:
                held[column] += top_copies[row]
                top_inside[row] += copies[column]


@kernel()
def add_cubic_sums(
    products: FloatArray,
    row_offsets: FloatArray,
    column_offsets: FloatArray,
    scale: float,
    row_counts: FloatArray,
    column_counts: FloatArray,
    row_sums: FloatArray,
    column_sums: FloatArray,
) -> None:
    """Add up ``(scale * product + both offsets) ** 3`` along rows and along columns."""
    width = products.shape[1]
    terms = np.zeros(width + 3)
    for row in range(products.shape[0]):
        line, offset, count = products[row], row_offsets[row], row_counts[row]
        for column in range(width):
            base = scale * line[column] + offset + column_offsets[column]
            cube = base * base * base
            column_sums[column] += count * cube
            terms[column] = column_counts[column] * cube
        row_sums[row] += _padded_sum(terms)
