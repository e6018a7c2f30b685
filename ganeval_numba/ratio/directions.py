"""Reducing two wide samples to the few directions in which they differ most.

A projection can only lower a divergence, so what is measured afterwards is a lower bound. Each row
is projected onto directions learnt without it, so equal distributions stay equal.
"""

import math

import numpy as np
import scipy.linalg

from ganeval_numba.base.checks import BoolArray, FloatArray
from ganeval_numba.pairwise.tiles import PointSet
from ganeval_numba.ratio.rows import as_codes

_MOST_DIRECTIONS = 12
# Wider samples are first cut to their main axes, and narrower ones can afford more folds.
_WIDEST, _MAIN_AXES, _ROWS_PER_AXIS = 1024, 512, 9
_FARTHEST = 12.0  # standard deviations
_RIDGE = 1e-4


def project(
    real: FloatArray, fake: FloatArray, rng: np.random.Generator
) -> tuple[FloatArray, FloatArray]:
    """Return both samples along the directions in which their means and spreads differ."""
    pooled = PointSet.of(np.ascontiguousarray(np.vstack([real, fake])))
    # Repeats of a row share its fold and its image.
    rows = _standardised(pooled.points[pooled.rows])
    in_real, in_fake = np.split(pooled.groups, [len(real)])
    sides = [np.unique(members) for members in (in_real, in_fake)]
    fewest = min(map(len, sides))
    reduced = _main_axes(rows, max(1, fewest // _ROWS_PER_AXIS), rng)
    folds = 10 if reduced.shape[1] <= _MAIN_AXES else 5
    fold_of = rng.permutation(len(rows)) % folds
    parts = [[side[fold_of[side] == fold] for fold in range(folds)] for side in sides]
    sums = np.array([[_sums(reduced[part]) for part in side] for side in parts])
    totals = sums.sum(axis=1)

    count, first = 0, None
    projected = np.empty((len(rows), 0))
    for fold in range(folds):
        of_real, of_fake = totals - sums[:, fold]
        directions, covariance = _directions(of_real, of_fake, count, fewest)
        if first is None:
            first, count = directions, len(directions.T)
            projected = np.empty((len(rows), count))
        # Turned to match the first fold's, so that all rows have the same coordinates.
        turn = scipy.linalg.polar(directions.T @ covariance @ first)[0]
        projected[fold_of == fold] = reduced[fold_of == fold] @ (directions @ turn)
    return projected[in_real], projected[in_fake]


def as_numbers_only(
    real: FloatArray, fake: FloatArray, categories: BoolArray
) -> tuple[FloatArray, FloatArray]:
    """Give each level of a category, and the gaps of a column, a column of zeros and ones."""
    if not (categories.any() or np.isinf(real).any() or np.isinf(fake).any()):
        return real, fake
    columns = []
    for column, is_category in zip(np.vstack([real, fake]).T, categories, strict=True):
        if is_category:
            codes = as_codes(column)
            columns += [codes == level for level in range(1, codes.max() + 1)]
        else:
            gaps = np.isinf(column)
            usual = 0 if gaps.all() else np.median(column[~gaps])
            columns += [np.where(gaps, usual, column), *([gaps] if gaps.any() else [])]
    cells = np.array(columns, np.float64).T
    return cells[: len(real)], cells[len(real) :]


def _standardised(rows: FloatArray) -> FloatArray:
    rows = rows - rows.mean(axis=0, dtype=np.float64).astype(rows.dtype)
    largest = np.abs(rows).max(axis=0)
    rows /= np.where(largest > 0, largest, 1)
    rows = rows.astype(np.float32, copy=False)
    rows /= np.where(largest > 0, rows.std(axis=0), 1)
    return rows.clip(-_FARTHEST, _FARTHEST, out=rows)


def _main_axes(rows: FloatArray, most: int, rng: np.random.Generator) -> FloatArray:
    """Keep about the leading principal axes. They ignore the labels, so they need no folds."""
    if rows.shape[1] <= min(most, _WIDEST):
        return rows
    count = min(most, _MAIN_AXES, rows.shape[1])
    some = rows[rng.permutation(len(rows))[: 8 * _MAIN_AXES]]
    sketch = some @ rng.standard_normal((rows.shape[1], count), np.float32)
    return rows @ np.linalg.qr(some.T @ sketch)[0]


def _sums(rows: FloatArray) -> FloatArray:
    """Return the sums of products of the columns and a last column of ones."""
    padded = np.column_stack([rows, np.ones(len(rows), rows.dtype)])
    return (padded.T @ padded).astype(np.float64)


def _directions(
    real: FloatArray, fake: FloatArray, count: int, rows: int
) -> tuple[FloatArray, FloatArray]:
    """Return orthonormal directions, and the covariance under which they are so.

    The first is Fisher's discriminant. The others have the most unequal variances: ``count`` in
    all, or if that is 0 as many as stand out from chance and the rows can support.
    """
    sizes = np.maximum([real[-1, -1], fake[-1, -1]], 1)
    means = np.array([real[-1, :-1], fake[-1, :-1]]) / sizes[:, np.newaxis]
    identity = np.eye(len(means.T))
    of_real, of_fake = (
        sums[:-1, :-1] / size - np.outer(mean, mean) + _RIDGE * identity
        for sums, size, mean in zip((real, fake), sizes, means, strict=True)
    )
    covariance = (of_real + of_fake) / 2
    contrasts, axes = scipy.linalg.eigh((of_fake - of_real) / 2, covariance, driver="gvd")
    if not count:
        chance = 1.05 * math.sqrt(len(identity) * np.sum(1 / sizes))
        affordable = min(_MOST_DIRECTIONS, max(1, int(math.sqrt(rows / 3)) - 2), len(identity))
        count = min(1 + max(1, int(np.sum(np.abs(contrasts) > chance))), affordable)
    # In the coordinates of the axes, the covariance is the identity.
    unequal = identity[:, np.argsort(-np.abs(contrasts))[: count - 1]]
    chosen = np.column_stack([axes.T @ (means[1] - means[0]), unequal])
    return axes @ np.linalg.qr(chosen)[0], covariance
