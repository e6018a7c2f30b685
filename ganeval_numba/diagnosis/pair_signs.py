"""The signs of a wrong relation between two columns, each under many labellings of the rows.

A column is a few terms: polynomials of its ranks, or indicators of its commonest levels, and an
indicator of its gaps. A sign is the product of two columns' terms, less what either column
predicts of it alone. That keeps out a column's own faults, and sharpens a tight relation.
"""

from itertools import combinations
from typing import NamedTuple

import numpy as np
from numpy.polynomial import legendre
from scipy import stats

from ganeval_numba.base.checks import BoolArray, FloatArray
from ganeval_numba.data.table import Table
from ganeval_numba.diagnosis.chance import Sign, ratio
from ganeval_numba.diagnosis.column_signs import strongest_sum
from ganeval_numba.diagnosis.embedding import commonest

_DEGREE, _LEVELS = 4, 8
# A level or a gap needs this many rows to be a term.
_ENOUGH = 10
#: Of more pairs, only so many of the most closely related are tested.
MAX_PAIRS = 300

Pair = tuple[int, int]


class Terms(NamedTuple):
    """A column's centred terms of unit length, which are 0 in its gaps but for the gaps' own.

    ``meanings`` has the level of each indicator, NaN for the gaps, and infinity for a polynomial.
    """

    values: FloatArray
    meanings: FloatArray
    is_curved: BoolArray


class PairSigns(NamedTuple):
    """The strongest product of straight terms, and that of the rest."""

    straight: Sign
    curved: Sign


def terms_of(values: FloatArray, *, is_category: bool, sides: BoolArray | None = None) -> Terms:
    """Return a column's terms. With ``sides``, numbers are ranked within each side."""
    gaps, known = np.isnan(values), np.count_nonzero(~np.isnan(values))
    if is_category:
        levels = commonest(values, _LEVELS)
        meanings = levels[[np.sum(values == level) >= _ENOUGH for level in levels]]
        terms = 1.0 * (values[:, np.newaxis] == meanings)
    else:
        degree = max(min(_DEGREE, len(commonest(values, _DEGREE + 1)) - 1), 0)
        shares = np.zeros(len(values))
        for rows in [~gaps] if sides is None else [~gaps & sides, ~gaps & ~sides]:
            shares[rows] = (stats.rankdata(values[rows]) - 0.5) / max(rows.sum(), 1)
        terms, meanings = legendre.legvander(2 * shares - 1, degree)[:, 1:], np.full(degree, np.inf)
    terms = np.where(gaps[:, np.newaxis], 0, terms - terms[~gaps].sum(axis=0) / max(known, 1))
    is_curved = np.isinf(meanings) & (np.arange(len(meanings)) > 0)
    if min(known, len(values) - known) >= _ENOUGH:
        terms = np.column_stack([terms, gaps - gaps.mean()])
        meanings, is_curved = np.append(meanings, np.nan), np.append(is_curved, False)
    lengths = np.linalg.norm(terms, axis=0)
    kept = lengths > 1e-6
    return Terms(terms[:, kept] / lengths[kept], meanings[kept], is_curved[kept])


def pair_signs(pool: Table, labels: FloatArray) -> dict[Pair, PairSigns]:
    """Return the signs of the pairs of columns, by the columns' places."""
    terms = [
        terms_of(values, is_category=column.kind == "category")
        for column, values in zip(pool.columns, pool.cells, strict=True)
    ]
    pairs = list(combinations([place for place, own in enumerate(terms) if own.meanings.size], 2))
    if len(pairs) > MAX_PAIRS:
        # A relation that only one set has still shows in the pool, and even a reversed one does.
        stacked = np.hstack([own.values for own in terms])
        overlaps, ends = (
            np.abs(stacked.T @ stacked),
            np.cumsum([0, *(t.meanings.size for t in terms)]),
        )
        pairs.sort(
            key=lambda p: -overlaps[ends[p[0]] : ends[p[0] + 1], ends[p[1]] : ends[p[1] + 1]].max()
        )
        del pairs[MAX_PAIRS:]
    signs = {}
    for first, second in pairs:
        scores = products(terms[first], terms[second])
        is_curved = np.logical_or.outer(terms[first].is_curved, terms[second].is_curved).ravel()
        signs[first, second] = PairSigns(
            *(
                Sign(
                    strongest_sum(scores[:, kind], labels), weight * len(pairs) * max(kind.sum(), 1)
                )
                for kind, weight in ((~is_curved, 2), (is_curved, 4))
            )
        )
    return signs


def products(first: Terms, second: Terms) -> FloatArray:
    """Return each product of two terms, less its regression on the terms themselves."""
    rows = len(first.values)
    scores: FloatArray = (first.values[:, :, np.newaxis] * second.values[:, np.newaxis]).reshape(
        rows, -1
    )
    scores = scores - scores.mean(axis=0)
    scores = ratio(scores, np.linalg.norm(scores, axis=0))
    alone = np.hstack([first.values, second.values])
    left = scores - alone @ np.linalg.lstsq(alone.T @ alone, alone.T @ scores, rcond=1e-9)[0]
    return left * (np.linalg.norm(left, axis=0) > 1e-4)
