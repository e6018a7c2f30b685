"""The columns that a conditional model was given, and pairs of rows that share their values."""

from collections.abc import Sequence

import numpy as np

from ganeval_numba.base.checks import FloatArray, IntArray
from ganeval_numba.base.errors import InputError
from ganeval_numba.data.geometry import embed, ranked, row_hashes
from ganeval_numba.data.samples import Samples
from ganeval_numba.data.table import Table, numbers_the_rows, place_of, recoded, some_rows
from ganeval_numba.pairwise.neighbours import nearest

# A wider array is pixels or features, of which some may well be equal on both sides.
_WIDEST_ARRAY = 48
# Columns agree row for row beyond chance only if so many rows lie off their commonest value.
_VARIED_ROWS = 10
_ROUNDS = 6
# Partners may be this many times as far apart as nine in ten of the first round's.
_REACH = 2.0
# Nor may their log odds of being generated differ by more than this.
_CALIPER = 0.1
_WAVES, _ROWS_PER_WAVE, _ROWS_FOR_TREND, _PITCHES = 200, 10, 5000, (0.7, 2.5)


def places_given(given: Sequence[str], real: Samples) -> list[int]:
    """Return the places of the columns that ``given`` names, or refuse them."""
    if given and (real.table is None or real.is_embedding):
        raise InputError(f"given names columns of a table, but {real.name} is not one.")
    places = sorted({place_of(name, real.headings, "given") for name in given})
    if len(places) == real.width:
        raise InputError(
            "given names every column, so nothing is left to score. Name only those that the model "
            "was given."
        )
    return places


def identical_columns(real: Samples, fake: Samples) -> list[int]:
    """Return the columns that agree row for row, unless all do: that is a copy, not a condition."""
    is_narrow = real.is_table or real.width <= _WIDEST_ARRAY
    if real.table is None or fake.table is None or real.rows != fake.rows or not is_narrow:
        return []
    same = [
        n
        for n, (ours, theirs) in enumerate(zip(real.table.items(), fake.table.items(), strict=True))
        if _are_equal(ours[0].levels, ours[1], theirs[0].levels, theirs[1])
    ]
    varied = [n for n in same if _rows_off_the_mode(real.table.cells[n]) >= _VARIED_ROWS]
    # A column that numbers the rows is no condition, and makes no copy a new row.
    numbering = {
        n for n, cells in enumerate(real.table.cells) if numbers_the_rows(cells, may_count=True)
    }
    return (
        [] if len({*same, *numbering}) == real.width else [n for n in varied if n not in numbering]
    )


def equal_pairs(real: Table, fake: Table) -> tuple[IntArray, IntArray]:
    """Pair each row with at most one equal row of the other table, in the order of both."""
    keys = []
    for table in (real, fake):
        hashes = row_hashes(table)
        order = np.argsort(hashes, kind="stable")
        turn = np.empty(len(hashes), np.uint64)
        turn[order] = np.arange(len(hashes)) - np.searchsorted(hashes[order], hashes[order])
        keys.append(hashes + turn * np.uint64(0x9E3779B97F4A7C15))
    _, ours, theirs = np.intersect1d(keys[0], keys[1], return_indices=True)
    return ours[np.argsort(ours)], theirs[np.argsort(ours)]


def matched_pairs(real: Table, fake: Table, given: Sequence[int]) -> tuple[Table, Table]:
    """Return aligned tables whose rows have the same conditions, or nearly, row for row."""
    conditions = real.take_columns(given), fake.take_columns(given)
    ours, theirs = equal_pairs(*conditions)
    if 2 * len(ours) < min(len(real), len(fake)):
        ours, theirs = _close_pairs(conditions[0].joined(conditions[1]), len(real))
    return real.take_rows(ours), fake.take_rows(theirs)


def trend(values: FloatArray, conditions: Table, fitted: int | None = None) -> FloatArray:
    """Return what the conditions predict of values that have no gaps, from the first ``fitted``.

    It is a straight fit, plus random waves of whichever length and strength predict best when each
    row is left out.
    """
    from sklearn.linear_model import RidgeCV  # slow to import

    generator = np.random.default_rng(0)
    points = embed(conditions).astype(np.float64)
    points = (
        (points - points.mean(axis=0)) / points.std(axis=0).clip(1e-12) / points.shape[1] ** 0.5
    )
    count = min(_WAVES, (fitted or len(values)) // _ROWS_PER_WAVE)
    angles = points @ generator.standard_normal((points.shape[1], count))
    angles, phases = angles * generator.exponential(size=count), generator.uniform(0, 7, count)
    rows = some_rows(fitted or len(values), _ROWS_FOR_TREND, generator)
    fits = []
    for pitch in _PITCHES:
        terms = np.hstack([1000 * points, np.cos(pitch * angles + phases)])
        ridge = RidgeCV(np.logspace(-3, 6, 10), gcv_mode="svd").fit(terms[rows], values[rows])
        fits.append((ridge.best_score_, ridge.predict(terms)))
    return max(fits, key=lambda fit: fit[0])[1]


def _close_pairs(pool: Table, real_rows: int) -> tuple[IntArray, IntArray]:
    """Pair mutual nearest neighbours that are also alike in their odds of being generated."""
    from sklearn.linear_model import LogisticRegression  # slow to import

    points = embed(ranked(pool)).astype(np.float64)
    terms, is_fake = np.hstack([points, points**2]), np.arange(len(pool)) >= real_rows
    odds = LogisticRegression(max_iter=500).fit(terms, is_fake).decision_function(terms)
    points = np.column_stack([points, odds])
    left, pairs, reach = [np.flatnonzero(~is_fake), np.flatnonzero(is_fake)], [], 0.0
    for _ in range(_ROUNDS):
        if not all(map(len, left)):
            break
        to_nearest = nearest(points[left[0]], points[left[1]])
        distances, there = to_nearest[0][:, 0], to_nearest[1][:, 0]
        back = nearest(points[left[1]], points[left[0]])[1][:, 0]
        is_mutual = back[there] == np.arange(len(there))
        reach = reach or _REACH * float(np.quantile(distances[is_mutual], 0.9))
        found = np.array([left[0], left[1][there]])
        is_close = (distances <= reach) & (np.abs(odds[found[0]] - odds[found[1]]) <= _CALIPER)
        pairs.append(found[:, is_mutual & is_close])
        left = [np.setdiff1d(side, taken) for side, taken in zip(left, pairs[-1], strict=True)]
    ours, theirs = np.hstack(pairs)
    return ours, theirs - real_rows


def _are_equal(
    levels: Sequence[object], ours: FloatArray, their_levels: Sequence[object], theirs: FloatArray
) -> bool:
    if levels and their_levels and levels != their_levels:
        theirs = recoded(theirs, their_levels, levels)
    # A model may hand its conditions back in single precision.
    with np.errstate(over="ignore"):
        are_alike = np.array_equal(ours.astype("f4"), theirs.astype("f4"), equal_nan=True)
    slack = 1e-4 * np.ptp(np.nan_to_num(ours))
    return are_alike and np.allclose(ours, theirs, rtol=0, atol=slack, equal_nan=True)


def _rows_off_the_mode(cells: FloatArray) -> int:
    return len(cells) - int(np.unique(cells, return_counts=True)[1].max())
