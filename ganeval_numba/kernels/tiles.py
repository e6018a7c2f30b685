"""Reductions of one tile of inner products, and the exact distances that settle close calls.

A tile holds ``products[i, j]``, the inner product of two centred rows. With their squared norms
it bounds the squared distance from below by ``row_floor[i] + column_floor[j] - 2 * product``, and
likewise from above. The bounds only rule pairs in or out: every distance that is kept, and every
decision that the bounds leave open, comes from :func:`_distance`.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from ganeval_numba.base.checks import BoolArray, FloatArray, IntArray
from ganeval_numba.kernels.jit import kernel, subroutine


@subroutine(fused=False)
def _distance(first: FloatArray, second: FloatArray) -> float:
    """Return the Euclidean distance of two rows as float64 brute force computes it."""
    total = 0.0
    for feature in range(len(first)):
        gap = np.float64(first[feature]) - np.float64(second[feature])
        total += gap * gap
    return math.sqrt(total)


@subroutine(fused=False)
def _two_distances(point: FloatArray, one: FloatArray, other: FloatArray) -> tuple[float, float]:
    """Return :func:`_distance` to two rows. Each sum runs while the other waits on its latency."""
    total = other_total = 0.0
    for feature in range(len(point)):
        gap = np.float64(point[feature]) - np.float64(one[feature])
        other_gap = np.float64(point[feature]) - np.float64(other[feature])
        total += gap * gap
        other_total += other_gap * other_gap
    return math.sqrt(total), math.sqrt(other_total)


@kernel(allocates=False)
def pair_distances(
    first: FloatArray,
    first_rows: IntArray,
    second: FloatArray,
    second_rows: IntArray,
    distances: FloatArray,
) -> None:
    """Write the distance of each listed pair of rows."""
    for pair in range(len(distances)):
        distances[pair] = _distance(first[first_rows[pair]], second[second_rows[pair]])


@subroutine()
def _padded_sum(terms: FloatArray) -> float:
    """Sum terms that end in three zeros, in four running sums: one would wait on its latency."""
    first = second = third = fourth = 0.0
    for quad in range(len(terms) // 4):
        first += terms[4 * quad]
        second += terms[4 * quad + 1]
        third += terms[4 * quad + 2]
        fourth += terms[4 * quad + 3]
    return (first + second) + (third + fourth)


def norms_and_offsets(
    points: FloatArray, rows: IntArray, centre: FloatArray
) -> tuple[FloatArray, FloatArray]:
    """Return ``|row - centre|²`` and ``centre · (row - centre)`` of the listed rows."""
    norms, offsets = np.empty(len(rows)), np.empty(len(rows))
    _norms_and_products(points, rows, centre, norms, offsets, *np.zeros((2, len(centre) + 3)))
    return norms, offsets


@kernel(allocates=False)
def _norms_and_products(
    points: FloatArray,
    rows: IntArray,
    centre: FloatArray,
    norms: FloatArray,
    products: FloatArray,
    squares: FloatArray,
    terms: FloatArray,
) -> None:
    for position in range(len(rows)):
        source = points[rows[position]]
        for feature in range(len(centre)):
            gap = source[feature] - centre[feature]
            squares[feature], terms[feature] = gap * gap, gap * centre[feature]
        norms[position], products[position] = _padded_sum(squares), _padded_sum(terms)


@kernel(allocates=False)
def centre_rows(points: FloatArray, rows: IntArray, centre: FloatArray, out: FloatArray) -> None:
    """Write the listed rows, less ``centre``, into ``out``."""
    for position in range(len(rows)):
        source, target = points[rows[position]], out[position]
        for feature in range(len(centre)):
            target[feature] = source[feature] - centre[feature]


@subroutine()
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


def flag_scratch(width: int) -> tuple[BoolArray, IntArray, IntArray]:
    """Return room for the flags of one line, the same as whole words, and their positions."""
    flags = np.zeros(width + -width % 8, dtype=np.bool_)
    return flags, flags.view(np.uint64), np.empty(width + 8, dtype=np.int64)


@subroutine()
def _list_flagged(flags: BoolArray, words: IntArray, positions: IntArray) -> int:
    """List the set flags, skipping eight clear ones at a time, and return their number.

    Few pairs matter. Flagging them takes no branch, so it vectorises, where acting on them in the
    same loop would not.
    """
    found = 0
    for word in range(len(words)):
        if words[word]:
            for position in range(8 * word, 8 * word + 8):
                positions[found] = position
                found += flags[position]
    return found


@kernel(allocates=False)
def shortlist_columns(
    products: FloatArray,
    row_floor: FloatArray,
    column_floor: FloatArray,
    column_weights: FloatArray,
    first_column: int,
    bounds: FloatArray,
    indices: IntArray,
    flags: BoolArray,
    words: IntArray,
    positions: IntArray,
) -> None:
    """Keep, for each row, the columns with the lowest weighted bounds on the squared distance."""
    for row in range(products.shape[0]):
        line, floor, worst = products[row], row_floor[row], bounds[row, -1]
        for column in range(len(line)):
            bound = (floor + column_floor[column] - 2.0 * line[column]) * column_weights[column]
            flags[column] = bound < worst
        for flagged in range(_list_flagged(flags, words, positions)):
            column = positions[flagged]
            bound = (floor + column_floor[column] - 2.0 * line[column]) * column_weights[column]
            if bound < worst:
                _insert(bounds[row], indices[row], bound, first_column + column)
                worst = bounds[row, -1]


@kernel(allocates=False)
def shortlist_rows(
    products: FloatArray,
    row_floor: FloatArray,
    column_floor: FloatArray,
    first_row: int,
    bounds: FloatArray,
    indices: IntArray,
    worst: FloatArray,
    flags: BoolArray,
    words: IntArray,
    positions: IntArray,
) -> None:
    """Keep, for each column, the rows with the lowest bounds; ``worst`` copies each list's last."""
    for row in range(products.shape[0]):
        line, floor = products[row], row_floor[row]
        for column in range(len(line)):
            flags[column] = floor + column_floor[column] - 2.0 * line[column] < worst[column]
        for flagged in range(_list_flagged(flags, words, positions)):
            column = positions[flagged]
            bound = floor + column_floor[column] - 2.0 * line[column]
            _insert(bounds[column], indices[column], bound, first_row + row)
            worst[column] = bounds[column, -1]


@kernel(allocates=False)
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
    settled: BoolArray,
) -> None:
    """Rank each shortlist by exact distance in ``units``; mark where no outsider can win."""
    for query in range(len(query_rows)):
        point, exact = queries[query_rows[query]], (0.0, 0.0)
        for slot in range(bounds.shape[1]):
            candidate, farthest = candidates[query, slot], distances[query, -1]
            if candidate < 0 or bounds[query, slot] > farthest * farthest:
                settled[query] = True
                break
            if slot % 2 == 0:
                following = candidates[query, slot + 1] if slot + 1 < bounds.shape[1] else -1
                one, other = reference_rows[candidate], reference_rows[following]  # −1 is harmless
                exact = _two_distances(point, references[one], references[other])
            _insert(distances[query], indices[query], exact[slot % 2] / units[candidate], candidate)


@kernel(allocates=False)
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
                exact = _distance(point, references[reference_rows[column]]) / units[column]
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


@kernel(allocates=False)
def count_in_balls(
    products: FloatArray,
    top: BallSide,
    side: BallSide,
    flags: BoolArray,
    words: IntArray,
    positions: IntArray,
) -> None:
    """Add each pair of a tile to the counts of the balls that it falls in."""
    top_points, top_rows, top_copies, top_floor, top_ceiling, top_radii, top_inside, top_held = top
    points, rows, copies, floor, ceiling, radii, inside, held = side
    for row in range(products.shape[0]):
        line, row_floor, reach = products[row], top_floor[row], top_radii[row] * top_radii[row]
        for column in range(len(line)):
            low = row_floor + floor[column] - 2.0 * line[column]
            flags[column] = (low <= reach) | (low <= radii[column] * radii[column])
        for flagged in range(_list_flagged(flags, words, positions)):
            column = positions[flagged]
            low = row_floor + floor[column] - 2.0 * line[column]
            high = top_ceiling[row] + ceiling[column] - 2.0 * line[column]
            column_reach = radii[column] * radii[column]
            in_row_ball, in_column_ball = high < reach, high < column_reach
            if low <= reach <= high or low <= column_reach <= high:
                exact = _distance(top_points[top_rows[row]], points[rows[column]])
                in_row_ball, in_column_ball = exact <= top_radii[row], exact <= radii[column]
            if in_row_ball:
                top_held[row] += copies[column]
                inside[column] += top_copies[row]
            if in_column_ball:
                held[column] += top_copies[row]
                top_inside[row] += copies[column]


@subroutine(inline=True)
def centred_cubic(base: float, a: Any, b: Any, p: Any) -> Any:
    """Return ``(base + a + b + p)³ - (base + a)³ - (base + b)³ + base³``, expanded."""
    total = base + a + b
    return p * (3 * total * (total + p) + p * p) + 3 * a * b * (base + total)


@kernel(allocates=False)
def add_cubic_sums(
    products: FloatArray,
    base: float,
    row_offsets: FloatArray,
    column_offsets: FloatArray,
    scale: float,
    row_counts: FloatArray,
    column_counts: FloatArray,
    row_sums: FloatArray,
    column_sums: FloatArray,
    terms: FloatArray,
) -> None:
    """Add up ``centred_cubic`` of both offsets and ``scale * product``, by rows and by columns.

    ``terms`` is room for one row and three zeros.
    """
    width = products.shape[1]
    for row in range(products.shape[0]):
        line, offset, count = products[row], row_offsets[row], row_counts[row]
        for column in range(width):
            cube = centred_cubic(base, offset, column_offsets[column], scale * line[column])
            column_sums[column] += count * cube
            terms[column] = column_counts[column] * cube
        row_sums[row] += _padded_sum(terms)
