"""The signs of a fault in whole rows, each under many labellings of the rows.

Real and generated rows are pooled, and all geometry is worked out without knowing which is which.
Only then is it set against the labels. So if the model is perfect, the true labelling is just one
more shuffle, whatever the data, the sample size or the ties.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from ganeval_numba.base.checks import BoolArray, FloatArray, IntArray
from ganeval_numba.diagnosis.chance import Sign, ratio
from ganeval_numba.diagnosis.embedding import main_axes
from ganeval_numba.pairwise.kernel_ladder import climb
from ganeval_numba.pairwise.neighbours import nearest_others
from ganeval_numba.pairwise.tiles import PointSet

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

    ``region`` marks the rows that the sign is confined to, if it is.
    """

    strengths: FloatArray
    evidence: str
    region: BoolArray | None = None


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
    return RowSign(excess, evidence, inside[:, 0])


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
