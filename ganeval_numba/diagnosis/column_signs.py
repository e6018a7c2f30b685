"""The signs of a fault in one column, each under many labellings of the pooled rows.

Each is a sum of the labels, weighted by scores that were set without knowing them, over the root
of the squared scores. Such a sum has no heavier tails than a normal law, whatever the ties.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse, special, stats

from ganeval_numba.base.checks import BoolArray, FloatArray, IntArray
from ganeval_numba.data.table import Table
from ganeval_numba.diagnosis.chance import Sign, ratio
from ganeval_numba.diagnosis.embedding import commonest

_BINS = 24
# The levels of a category from which the other columns are predicted.
_PREDICTING_LEVELS = 5
_RIDGE = 1e-3


class ColumnSigns(NamedTuple):
    """The signs of one column.

    ``offset`` is its location given the other columns. It finds a small shift in a column that
    the others predict well, but a fault in one of those raises it too.
    """

    gaps: Sign
    location: Sign
    spread: Sign
    bins: Sign
    offset: Sign


def column_signs(pool: Table, labels: FloatArray) -> list[ColumnSigns]:
    """Return the signs of each column."""
    rivals = 2 * len(pool.columns)
    scores = [
        _scores(values, is_category=column.kind == "category")
        for column, values in zip(pool.columns, pool.cells, strict=True)
    ]
    signs = []
    for column, values, own, unexplained in zip(
        pool.columns, pool.cells, scores, _unexplained(scores), strict=True
    ):
        gaps, is_category = np.isnan(values), column.kind == "category"
        squares = _centred(own[:, 0] ** 2, gaps) * (not is_category)
        bins, count = _bin_strengths(values, labels, is_category=is_category)
        signs.append(
            ColumnSigns(
                Sign(strongest_sum((gaps - gaps.mean())[:, np.newaxis], labels), rivals),
                Sign(strongest_sum(own, labels), rivals * own.shape[1]),
                Sign(strongest_sum(squares[:, np.newaxis], labels), rivals),
                Sign(bins, rivals * count),
                Sign(strongest_sum(unexplained, labels), rivals * own.shape[1]),
            )
        )
    return signs


def strongest_sum(scores: FloatArray, labels: FloatArray) -> FloatArray:
    """Return, for each labelling, the largest standardised sum of a column of centred scores."""
    lengths = np.linalg.norm(scores, axis=0)
    units = ratio(scores, np.where(lengths > 1e-6, lengths, 0)).astype(np.float32)
    return np.abs(units.T @ labels).max(axis=0, initial=0)


def _scores(values: FloatArray, *, is_category: bool) -> FloatArray:
    """Return the normal scores of numbers, or the indicators of a category's commonest levels."""
    gaps = np.isnan(values)
    if gaps.all():
        return np.zeros((len(values), 1))
    if is_category:
        levels = commonest(values, _PREDICTING_LEVELS)
        return np.column_stack([_centred(1.0 * (values == level), gaps) for level in levels])
    ranks = stats.rankdata(values, nan_policy="omit")
    return _centred(special.ndtri(ranks / (np.count_nonzero(~gaps) + 1)), gaps)[:, np.newaxis]


def _centred(scores: FloatArray, gaps: BoolArray) -> FloatArray:
    return np.where(gaps, 0, scores - scores[~gaps].sum() / max(np.count_nonzero(~gaps), 1))


def _unexplained(scores: list[FloatArray]) -> list[FloatArray]:
    """Return what a ridge regression on the other columns leaves of each column's scores."""
    design = np.hstack(scores)
    design = ratio(design, np.linalg.norm(design, axis=0))
    precision = np.linalg.inv(design.T @ design + _RIDGE * np.eye(design.shape[1]))
    ends = np.cumsum([own.shape[1] for own in scores])
    blocks = [slice(end - own.shape[1], end) for end, own in zip(ends, scores, strict=True)]
    return [design @ precision[:, own] @ np.linalg.inv(precision[own, own]) for own in blocks]


def _bin_strengths(
    values: FloatArray, labels: FloatArray, *, is_category: bool
) -> tuple[FloatArray, int]:
    """Return the strongest of single bins, runs of bins and all bins at once, and their number."""
    rows = np.flatnonzero(~np.isnan(values))
    codes = _bin_codes(values[rows], is_category=is_category)
    sizes = np.bincount(codes).astype(float)
    if len(sizes) < 2:
        return np.zeros(labels.shape[1]), 1
    members = sparse.csr_array(
        (np.ones(len(rows), np.float32), (codes, rows)), (len(sizes), len(labels))
    )
    sums = members @ labels
    sums = sums - np.outer(sizes / len(rows), sums.sum(axis=0))
    # Wilson and Hilferty's cube root makes a chi-square nearly normal.
    freedom = len(sizes) - 1
    mean_square = np.sum(sums**2 / sizes[:, np.newaxis], axis=0) / freedom
    overall = (np.cbrt(mean_square) - 1 + 2 / (9 * freedom)) / np.sqrt(2 / (9 * freedom))
    if not is_category:
        sums = np.vstack([sums, np.cumsum(sums, axis=0)[:-1]])
        sizes = np.concatenate([sizes, np.cumsum(sizes)[:-1]])
    single = np.abs(sums) / np.sqrt(sizes * (1 - sizes / len(rows)))[:, np.newaxis]
    return np.maximum(single.max(axis=0), overall), min(len(sizes), _BINS)


def _bin_codes(values: FloatArray, *, is_category: bool) -> IntArray:
    """Return each row's level, or its bin among some of about equal counts. Ties share a bin."""
    if not is_category:
        values = np.floor(_BINS * (stats.rankdata(values) - 0.5) / max(len(values), 1))
    return np.unique(values, return_inverse=True)[1]
