"""Two checks that estimate no density, and so hold for few rows and for many columns."""

import math

import numpy as np
from scipy.spatial.distance import cdist
from scipy.special import stdtrit

from ganeval_numba.base.checks import BoolArray, FloatArray
from ganeval_numba.base.results import Estimate
from ganeval_numba.refinement.coding import Coded
from ganeval_numba.refinement.selection import LOWEST_ACCEPTANCE

_MOST_REAL, _MOST_FAKE = 1000, 10_000
_FEWEST_IN_BALL, _EXPECTED_IN_BALL = 10, 20
# Of a region's due share: of the proposals, the least that resampling can make up; of the output.
_STARVED = np.array([LOWEST_ACCEPTANCE, 0.05])
_ROWS_PER_BLOCK = 250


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
    real: Coded,
    fake: Coded,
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
    shares = np.column_stack([np.ones(len(pool)), chances[pool]])
    shares /= shares.sum(axis=0)
    points = [np.hstack([rows.numbers, rows.indicators()]) for rows in (real, fake[pool])]
    starved = _starved_balls(points[0], points[1], shares, rng)
    starved |= _starved_balls(log_ratios[0][:, None], log_ratios[1][pool, None], shares, rng)
    for own, theirs in zip(real.codes.T, fake.codes[pool].T, strict=True):
        counts = np.bincount(own)
        found = (theirs == np.arange(len(counts))[:, np.newaxis]) @ shares
        due = counts / len(real)
        is_evident = (counts >= _FEWEST_IN_BALL / 2) & (due * len(pool) >= _EXPECTED_IN_BALL)
        starved |= (is_evident[:, np.newaxis] & (found < _STARVED * due[:, np.newaxis]))[own]
    return starved[:, 0], starved[:, 1]


def _starved_balls(
    real: FloatArray, fake: FloatArray, shares: FloatArray, rng: np.random.Generator
) -> BoolArray:
    """Compare the shares of both sets in a ball around each real row, large enough to tell."""
    reference = real[rng.permutation(len(real))[:_MOST_REAL]]
    k = max(_FEWEST_IN_BALL, math.ceil(_EXPECTED_IN_BALL * len(reference) / len(fake)))
    starved = []
    for start in range(0, len(real), _ROWS_PER_BLOCK):
        block = real[start : start + _ROWS_PER_BLOCK]
        squares = cdist(block, reference, "sqeuclidean")
        radii = np.partition(squares, k, axis=1)[:, [k]]
        due = (squares <= radii).mean(axis=1, keepdims=True)
        starved.append((cdist(block, fake, "sqeuclidean") <= radii) @ shares < _STARVED * due)
    return np.vstack(starved)
