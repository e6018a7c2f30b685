"""Bounds on the divergences when a sample has no density: a few points, or a flat sheet."""

import math

import numpy as np
from scipy.special import rel_entr

from ganeval_numba.base.checks import FloatArray, IntArray
from ganeval_numba.base.results import Estimate
from ganeval_numba.metrics.divergence.estimator.readings import LOG_2
from ganeval_numba.metrics.divergence.estimator.rows import Side, independent_columns

# With one row heavier than this, fewer than 50 rows' worth of information is left.
_HEAVIEST_SHARE = 0.15
_FEWEST_DISTINCT = 20


def bounds_if_collapsed(
    real: Side, fake: Side, drawn: tuple[int, int]
) -> tuple[Estimate, Estimate, Estimate] | None:
    """Return the reverse KL, forward KL and JS divergence, or None if both samples are spread out.

    The values are those of a coarser question, which can only lower a divergence: is a row in the
    set to which one sample has collapsed, or not? ``drawn`` counts the real and the fake rows.
    """
    if not real.rows.shape[1] and real.codes.size:  # categories need no density
        return None
    if not real.rows.shape[1]:  # both samples are one and the same point
        zero = Estimate(0, (0, 0))
        return zero, zero, zero
    for index, name, side in ((1, "generated", fake), (0, "real", real)):
        if collapse := _collapse(side):
            share, cause = collapse
            inside = np.where(np.arange(2) == index, share, 0)
            return _bounds(inside, np.array(drawn), f"the {name} set {cause}")
    return None


def _collapse(side: Side) -> tuple[float, str] | None:
    """Return the share of a sample that lies in a set of no volume, and what that set is."""
    distinct, features = side.rows.shape
    if distinct < _FEWEST_DISTINCT:
        return 1, f"has too few distinct rows ({distinct}) to estimate a density"
    if (spanned := len(independent_columns(side.rows))) < features:
        return 1, f"varies in only {spanned} of the {features} directions"
    if (share := side.weights.max() / side.size) > _HEAVIEST_SHARE:
        return share, f"repeats one row, which makes up {share:.0%} of it"
    return None


def _bounds(inside: FloatArray, drawn: IntArray, cause: str) -> tuple[Estimate, Estimate, Estimate]:
    # No sample can confirm a share below one of its rows.
    inside = np.clip(inside, 1 / drawn, 1 - 1 / drawn)
    real, fake = np.column_stack([inside, 1 - inside])
    middle = (real + fake) / 2
    reverse, forward = rel_entr(fake, real).sum(), rel_entr(real, fake).sum()
    js = (rel_entr(real, middle) + rel_entr(fake, middle)).sum() / 2
    notes = (
        f"Lower bound: {cause}. If more samples would look the same, the true value may be far "
        "higher.",
    )
    return (
        Estimate(reverse, (reverse, math.inf), notes, status="lower bound"),
        Estimate(forward, (forward, math.inf), notes, status="lower bound"),
        Estimate(js, (js, LOG_2), notes, status="lower bound"),
    )
