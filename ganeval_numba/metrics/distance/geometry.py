"""The Geometry Score, which compares the numbers of loops in two samples."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.distance import cdist

from ganeval_numba.base.checks import (
    FloatArray,
    Seed,
    as_count,
    as_positive,
    as_rng,
    as_sample_pair,
    check_squares,
)
from ganeval_numba.base.errors import require
from ganeval_numba.base.progress import progress_bar
from ganeval_numba.base.results import Estimate

MAX_LOOPS = 100

_WITNESSES = 5000
_GAMMA = 1 / 128  # for that many witnesses
_MAX_GAMMA = 1 / 32  # beyond this, wide data fill in every triangle, slowly


def geometry_score(
    real: ArrayLike,
    fake: ArrayLike,
    *,
    landmarks: int = 64,
    draws: int = 100,
    gamma: float | None = None,
    rng: Seed = 0,
    progress: bool = False,
) -> Estimate:
    """Compare the topology of two samples. Needs the ``topology`` extra.

    For random landmarks, a witness complex grows with a scale α, and RLT(i) is the share of that
    growth during which it has exactly i loops. The score is Σ (mean RLT_real − mean RLT_fake)²,
    from 0 to 2; lower is better. Position, size and density do not change it, so it says nothing
    of quality.

    The defaults differ from those of the authors' code, which makes 1,000 draws, takes every row
    as a witness, draws landmarks with replacement, and lets ``gamma`` *rise* with the rows, as
    rows / (128 × 5,000). The two values of ``gamma`` agree only at 5,000 rows.

    Parameters
    ----------
    real, fake
        Samples of shape (rows, features). Each draw takes equally many rows from both, at most
        5,000, since the number of witnesses changes the loops that are found.
    landmarks
        The number of vertices in each complex, at most 256.
    draws
        The number of complexes for each sample. Their noise adds up to 2 / draws to the score.
    gamma
        The largest α, as a share of the largest distance to a landmark. By default 1/128 for 5,000
        rows, in inverse proportion to the rows, and at most 1/32.

    References
    ----------
    Khrulkov and Oseledets (2018), Geometry Score: a method for comparing generative adversarial
    networks.
    """
    landmarks = as_count(landmarks, "landmarks", minimum=4, maximum=256)
    sides = as_sample_pair(real, fake, min_rows=landmarks, keep_float32=True)
    check_squares(*sides)
    draws, generator = as_count(draws, "draws"), as_rng(rng)
    rows = min(_WITNESSES, *map(len, sides))
    if gamma is None:
        gamma = min(_GAMMA * _WITNESSES / rows, _MAX_GAMMA)
    gamma = as_positive(gamma, "gamma")
    totals = np.zeros((2, MAX_LOOPS))
    for _ in progress_bar(range(draws), label="Geometry Score", enabled=progress):
        for total, side in zip(totals, sides, strict=True):
            witnesses = generator.choice(side, rows, replace=False)
            total += living_times(witnesses, witnesses[:landmarks], gamma)
    real_times, fake_times = totals / draws
    note = (
        f"The likeliest number of loops (holes in the data's shape) is {real_times.argmax()} in "
        f"the real rows and {fake_times.argmax()} in the generated ones."
    )
    return Estimate(np.sum((real_times - fake_times) ** 2), notes=(note,))


def living_times(witnesses: FloatArray, landmarks: FloatArray, gamma: float) -> FloatArray:
    """Return the share of the growth of one witness complex spent with 0, 1, 2 ... loops."""
    gudhi = require("gudhi", "topology")
    distances = cdist(witnesses, np.unique(landmarks, axis=0))
    distances /= distances.max() or 1.0
    order = np.argsort(distances, axis=1)
    ranked = np.take_along_axis(distances, order, axis=1)
    # A witness admits a triangle whose farthest corner is within α of the nearest landmark outside
    # it, which is at most the fourth. Listing only landmarks that close saves most of the time.
    useful = np.count_nonzero(ranked <= ranked[:, :4].max(axis=1, keepdims=True) + gamma, axis=1)
    table = [
        list(zip(indices[:count].tolist(), lengths[:count].tolist(), strict=True))
        for indices, lengths, count in zip(order, ranked, useful, strict=True)
    ]
    # As in the source, plain distances take the place of GUDHI's squared ones.
    tree = gudhi.WitnessComplex(table).create_simplex_tree(gamma, limit_dimension=2)
    tree.compute_persistence(homology_coeff_field=2, persistence_dim_max=True)
    births, deaths = tree.persistence_intervals_in_dimension(1).reshape(-1, 2).clip(max=gamma).T
    events = np.unique(np.concatenate([[0, gamma], births, deaths]))
    loops = np.searchsorted(np.sort(births), events[:-1], "right")
    loops -= np.searchsorted(np.sort(deaths), events[:-1], "right")
    return np.bincount(loops, np.diff(events), minlength=MAX_LOOPS)[:MAX_LOOPS] / gamma
