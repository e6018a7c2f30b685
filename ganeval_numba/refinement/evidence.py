"""Two checks that estimate no density, and so hold for few rows and for many columns."""

import math

import numpy as np
from scipy.special import stdtrit

from ganeval_numba.base.checks import BoolArray, FloatArray
from ganeval_numba.base.results import Estimate
from ganeval_numba.data.geometry import embed
from ganeval_numba.data.table import Table, whole_codes
from ganeval_numba.refinement.selection import LOWEST_ACCEPTANCE

_MOST_REAL, _MOST_FAKE = 1000, 10_000
_FEWEST_IN_BALL, _EXPECTED_IN_BALL = 10, 20
# Of a region's due share: of the proposals, the least that resampling can make up; of the output.
_STARVED = np.array([LOWEST_ACCEPTANCE, 0.05])
_ROWS_PER_BLOCK = 250
_FARTHEST = 100  # ranges of a column


def likelihood_gain(at_real: FloatArray, at_fake: FloatArray, unseen: float = 2) -> Estimate:
    """Return how much resampling raises the mean log-likelihood of real rows.

    Keeping rows with chance a(x) multiplies the model's density by ``a(x) / E_fake a``, whatever
    that density is. The arguments are ``log a`` at real and at generated rows. The interval
    allows for one more real row, whose value is off by ``unseen`` nats.
    """
    if len(at_real) < _FEWEST_IN_BALL:
        note = "Unreliable: hardly any real row lies where the model generates."
        return Estimate(0, None, (note,), status="unreliable")
    chances = np.exp(at_fake)
    value = at_real.mean() - math.log(chances.mean())
    variance = at_real.var(ddof=1) / len(at_real) + (unseen / len(at_real)) ** 2
    variance += chances.var(ddof=1) / len(chances) / chances.mean() ** 2
    margin = stdtrit(len(at_real) - 1, 0.975) * math.sqrt(variance)
    return Estimate(value, (value - margin, value + margin))


def starved_rows(
    real: Table,
    fake: Table,
    log_ratios: tuple[FloatArray, FloatArray],
    chances: FloatArray,
    rng: np.random.Generator,
) -> tuple[BoolArray, BoolArray]:
    """Mark the real rows around which the model has next to none of its due share of rows.

    The first result counts the proposals, and the second weighs them by their ``chances``.
    "Around" is read in three ways: near in all columns, which needs no discriminator; alike in
    the ``log_ratios``, which sees a gap in one column of many; and in the same category.
    """
    pool = rng.permutation(len(fake))[:_MOST_FAKE]
    fake, shares = fake.take_rows(pool), np.column_stack([np.ones(len(pool)), chances[pool]])
    shares /= shares.sum(axis=0)
    points = [embed(side, real).clip(-_FARTHEST, _FARTHEST) for side in (real, fake)]
    starved = _starved_balls(points[0], points[1], shares, rng)
    starved |= _starved_balls(log_ratios[0][:, None], log_ratios[1][pool, None], shares, rng)
    for column, own, theirs in zip(real.columns, real.cells, fake.cells, strict=True):
        if column.is_category:
            own, theirs, size = (
                whole_codes(own) + 1,
                whole_codes(theirs) + 1,
                len(column.levels) + 1,
            )
            due = np.bincount(own, minlength=size)[:, np.newaxis] / len(real)
            found = np.column_stack([np.bincount(theirs, each, size) for each in shares.T])
            is_evident = (due * len(real) >= _FEWEST_IN_BALL / 2) & (
                due * len(pool) >= _EXPECTED_IN_BALL
            )
            starved |= (is_evident & (found < _STARVED * due))[own]
    return starved[:, 0], starved[:, 1]


def _starved_balls(
    real: FloatArray, fake: FloatArray, shares: FloatArray, rng: np.random.Generator
) -> BoolArray:
    """Compare the shares of both sets in a ball around each real row, large enough to tell."""
    reference = real[rng.permutation(len(real))[:_MOST_REAL]]
    k = max(_FEWEST_IN_BALL, math.ceil(_EXPECTED_IN_BALL * len(reference) / len(fake)))
    others = np.vstack([reference, fake]).astype(np.float64)
    halves, starved = np.einsum("ij,ij->i", others, others) / 2, []
    for start in range(0, len(real), _ROWS_PER_BLOCK):
        # Half the squared distances, less a constant for each row of the block.
        squares = halves - real[start : start + _ROWS_PER_BLOCK] @ others.T
        radii = np.partition(squares[:, : len(reference)], k, axis=1)[:, [k]]
        own, theirs = np.hsplit(squares <= radii + 1e-9, [len(reference)])
        starved.append(theirs @ shares < _STARVED * own.mean(axis=1, keepdims=True))
    return np.vstack(starved)
