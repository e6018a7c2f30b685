"""The signs of a fault in one column, each under many labellings of the pooled rows.

Each is a sum of the labels, weighted by scores that were set without knowing them, over the root
of the squared scores. Such a sum has no heavier tails than a normal law, whatever the ties.
"""

import math
from itertools import combinations
from typing import NamedTuple

import numpy as np
from numpy.polynomial import legendre
from scipy import sparse, special, stats

from ganeval_numba.base.checks import BoolArray, FloatArray, IntArray
from ganeval_numba.data.geometry import commonest, main_axes
from ganeval_numba.data.table import Table
from ganeval_numba.diagnosis.chance import Sign, ratio
from ganeval_numba.pairwise.kernel_ladder import climb
from ganeval_numba.pairwise.neighbours import nearest_others
from ganeval_numba.pairwise.tiles import PointSet

_BINS = 24
# The levels of a category from which the other columns are predicted.
_PREDICTING_LEVELS = 5
_RIDGE = 1e-3
# Columns meet only the others in their run of so many, or time would grow with their square.
_RUN = 250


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
        _scores(values, is_category=column.is_category)
        for column, values in zip(pool.columns, pool.cells, strict=True)
    ]
    left = [
        own for at in range(0, len(scores), _RUN) for own in _unexplained(scores[at : at + _RUN])
    ]
    signs = []
    for column, values, own, unexplained in zip(
        pool.columns, pool.cells, scores, left, strict=True
    ):
        gaps, is_category = np.isnan(values), column.is_category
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
    left = design @ precision
    return [left[:, own] @ np.linalg.inv(precision[own, own]) for own in blocks]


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


_DEGREE, _TERM_LEVELS = 4, 8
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
        levels = commonest(values, _TERM_LEVELS)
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
        terms_of(values, is_category=column.is_category)
        for column, values in zip(pool.columns, pool.cells, strict=True)
    ]
    pairs = _closest_pairs(terms)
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


def _closest_pairs(terms: list[Terms]) -> list[Pair]:
    """Return the pairs to test. A relation that only one set has still shows in the pool."""
    places = [place for place, own in enumerate(terms) if own.meanings.size]
    if math.comb(len(places), 2) <= MAX_PAIRS:
        return list(combinations(places, 2))
    pairs, closeness = list[Pair](), []
    for start in range(0, len(places), _RUN):
        run = np.array(places[start : start + _RUN])
        stacked = np.hstack([terms[place].values for place in run])
        starts = np.cumsum([0, *(terms[place].meanings.size for place in run[:-1])])
        overlaps = np.maximum.reduceat(np.abs(stacked.T @ stacked), starts)
        first, second = np.triu_indices(len(run), 1)
        pairs += zip(run[first].tolist(), run[second].tolist(), strict=True)
        closeness.append(np.maximum.reduceat(overlaps, starts, axis=1)[first, second])
    return [pairs[n] for n in np.argsort(-np.concatenate(closeness), kind="stable")[:MAX_PAIRS]]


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


# A region belongs to one set if that has all, or all but one, of a row's 12 nearest neighbours.
_REGION = 12
# Slopes are read over a fixed share of the rows, or they would fade as rows are added.
_ROWS_PER_NEIGHBOUR = 40
# Isolation is measured by this many neighbours.
_FEW = 5
# The largest share of the pooled rows in which outliers are sought.
_OUTLIER_SHARE = 0.05
# Among very many features all rows are about equally far apart, so regions are sought along the
# main axes only.
_REGION_AXES = 16
# Displacements are measured along this many directions, and may vary along this many.
_SKETCH_WIDTH, _TREND_AXES = 128, 3
# The cosine from which they count as a contraction. Shrinking one axis of two gives 0.71.
_ALIGNED = 0.85
# The kernels' time grows with the square of the pooled rows, so they read no more than these.
_KERNEL_ROWS = 1024


class RowSign(NamedTuple):
    """A sign's strength under each labelling, in standard errors, and what the true one shows.

    ``region`` marks the rows that the sign is confined to, if it is, and ``size`` is the share of
    one set's rows that it concerns, if that is known.
    """

    strengths: FloatArray
    evidence: str
    region: BoolArray | None = None
    size: float = 0.0


def signs_of_mismatch(
    pool: FloatArray, labels: FloatArray, generator: np.random.Generator
) -> dict[str, RowSign]:
    """Look for the ways in which the generated rows can be distributed wrongly.

    ``labels`` has a column for each labelling, the true one first. Half its entries are 1, for
    generated, and half are -1.
    """
    distances, neighbours = nearest_others(pool, max(_REGION, len(pool) // _ROWS_PER_NEIGHBOUR))
    around, radii = _averaging(neighbours), distances[:, -1]
    points = pool - pool.mean(axis=0)
    if points.shape[1] > _SKETCH_WIDTH:
        points = main_axes(points, _SKETCH_WIDTH, generator)
        neighbours = nearest_others(points[:, :_REGION_AXES], _REGION)[1]
    balance = _averaging(neighbours[:, :_REGION]) @ labels
    # Relative to the neighbours', so that losing or adding a whole mode leaves it unchanged.
    sparseness = np.argsort(ratio(radii, around @ radii), kind="stable")
    outwardness = _standardised(np.arange(len(pool)) @ labels[sparseness])
    core_share = np.mean(labels[sparseness[: len(pool) // 2], 0] > 0)
    isolation = np.argsort(-distances[:, _FEW - 1], kind="stable")
    agreement = labels * (around @ labels)
    return {
        "empty regions": _one_sided_regions(-labels, -balance, "real", "generated"),
        "foreign regions": _one_sided_regions(labels, balance, "generated", "real"),
        "outliers": _excess_at_the_top(labels[isolation], _OUTLIER_SHARE, "most isolated rows"),
        "crowding": RowSign(
            -outwardness,
            f"With equally many of each, {100 * core_share:.0f} % of the rows in the dense cores "
            "of the data are generated, where a perfect model would give half.",
        ),
        "scatter": RowSign(
            outwardness,
            f"With equally many of each, {100 * (1 - core_share):.0f} % of the rows on the sparse "
            "fringes of the data are generated, where a perfect model would give half. Added "
            "noise does that.",
        ),
        **_displacement(points, around, radii, labels),
        "imbalance": RowSign(
            _standardised(np.linalg.norm(labels.T @ points, axis=1)),
            "The two sets have different centres. The modes may have the wrong shares.",
        ),
        "segregation": RowSign(
            _standardised(agreement.sum(axis=0)),
            f"Real and generated rows keep apart: {50 + 50 * agreement[:, 0].mean():.0f} % of a "
            "row's nearest neighbours come from its own set, where a perfect model would give "
            "half. The modes may have the wrong shares.",
            size=float(np.clip(np.mean(labels[:, 0] * np.sign(balance[:, 0])), 0.01, 1)),
        ),
    }


def kernel_sign(pool: FloatArray, labels: FloatArray, generator: np.random.Generator) -> Sign:
    """Look for a difference on any scale, as ``two_sample_test`` does. The pool is shuffled."""
    is_fake = np.ascontiguousarray(labels[:_KERNEL_ROWS].T > 0)
    ladder = climb(PointSet.of(pool[:_KERNEL_ROWS]), is_fake, generator, per_octave=1)
    return Sign(ladder.strengths(), 4)


def _one_sided_regions(labels: FloatArray, balance: FloatArray, own: str, other: str) -> RowSign:
    """Ask whether the rows whose neighbours are nearly all labelled 1 are labelled 1 too."""
    inside = balance > 1 - 3 / _REGION
    excess = np.sum(labels, axis=0, where=inside) / np.sqrt(np.maximum(inside.sum(axis=0), 1))
    share = np.mean(inside[labels[:, 0] > 0, 0])
    evidence = f"{100 * share:.3g} % of the {own} rows lie where hardly any {other} ones do."
    return RowSign(excess, evidence, inside[:, 0], float(share))


def _excess_at_the_top(ranked: FloatArray, share: float, described: str) -> RowSign:
    """Find the greatest excess of generated rows in the first ``share``, half of it, and so on."""
    most = max(_REGION, int(share * len(ranked)))
    sizes = most >> np.arange((most // _REGION).bit_length())
    sums = np.cumsum(ranked[:most], axis=0)[sizes - 1]
    excess = sums / np.sqrt(sizes)[:, np.newaxis]
    best = excess[:, 0].argmax()
    generated = int(sizes[best] + sums[best, 0]) // 2
    return RowSign(
        excess.max(axis=0),
        f"Of the {sizes[best]:,} {described}, {generated:,} are generated, where a perfect model "
        "would give half.",
        size=float(2 * sums[best, 0] / len(ranked)),
    )


def _displacement(
    points: FloatArray, around: sparse.csr_array, radii: FloatArray, labels: FloatArray
) -> dict[str, RowSign]:
    """Measure how far the labels follow each row's offset from the mean of its neighbours.

    A shift gives one direction everywhere. A blur's depends on the row, so the direction may also
    change linearly along the data's main axes. If it points evenly inward, the same sign is
    named a contraction.
    """
    rows = len(points)
    offsets = ratio(points - around @ points, ratio(radii, radii.max())[:, np.newaxis])
    axes = np.linalg.eigh(points.T @ points)[1][:, -_TREND_AXES:]
    trends = np.linalg.qr(np.column_stack([np.ones(rows), points @ axes]))[0]
    sums = labels.T @ np.hstack([offsets * trend[:, np.newaxis] for trend in trends.T])
    lengths = np.linalg.norm(sums, axis=1)
    # The sums that an even contraction along the main axes would give.
    inward = -(np.sign(trends.T @ points @ axes) * np.eye(len(axes.T) + 1)[:, 1:] @ axes.T).ravel()
    if sums[0] @ inward > _ALIGNED * lengths[0] * np.linalg.norm(inward):
        evidence = "Generated rows lie nearer the centre of the data than their real neighbours."
        return {"contraction": RowSign(_standardised(lengths), evidence)}
    evidence = "Generated rows lie to one side of their real neighbours, as after a shift or blur."
    return {"displacement": RowSign(_standardised(lengths), evidence)}


def _averaging(neighbours: IntArray) -> sparse.csr_array:
    """Return the matrix that averages over each row's neighbours."""
    rows, count = neighbours.shape
    weights = np.full(neighbours.size, 1 / count)
    return sparse.csr_array(
        (weights, neighbours.ravel(), count * np.arange(rows + 1)), (rows, rows)
    )


def _standardised(values: FloatArray) -> FloatArray:
    """Return the values in standard deviations of the others from their mean.

    Each is treated alike, which keeps the test exact, and a large one does not mask itself.
    """
    count, centred = len(values), values - values.mean()
    gaps = centred * count / (count - 1)
    others = np.maximum(centred @ centred - gaps * centred, 0) / (count - 2)
    return ratio(gaps, np.sqrt(others))
