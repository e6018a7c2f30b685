"""The sliced Wasserstein distance."""

import numpy as np
from numpy.typing import ArrayLike

from ganeval_numba.base.checks import FloatArray, Seed, as_count, as_number, as_rng, as_sample_pair
from ganeval_numba.base.progress import progress_bar
from ganeval_numba.base.results import Estimate
from ganeval_numba.data.moments import centred_blocks

_PROJECTIONS_PER_PASS = 64
PROJECTIONS = 256


def sliced_wasserstein(
    real: ArrayLike,
    fake: ArrayLike,
    *,
    order: float = 2,
    projections: int = PROJECTIONS,
    rng: Seed = 0,
    progress: bool = False,
) -> Estimate:
    """Wasserstein distance between the two samples' shadows on random lines.

    SW_p = (mean over unit directions θ of W_p(θ·X, θ·Y)^p)^(1/p), in the features' own units. From
    0 upwards; lower is better. A shift by δ gives SW₂ = ‖δ‖ / √features. Fine structure in many
    dimensions leaves little trace in a shadow, and finite samples bias the value upwards.

    Parameters
    ----------
    real, fake
        Samples of shape (rows, features); the numbers of rows may differ.
    order
        The power p, from 1 to 10.
    projections
        The number of directions. They are drawn in orthogonal sets, which lowers their noise.

    References
    ----------
    Rabin, Peyré, Delon and Bernot (2011), Wasserstein barycenter and its application to texture
    mixing.
    """
    real, fake = as_sample_pair(real, fake, min_rows=1, keep_float32=True)
    order = as_number(order, "order", minimum=1, maximum=10)
    projections = as_count(projections, "projections", maximum=1_000_000)
    generator, centre = as_rng(rng), real.mean(axis=0, dtype=np.float64)
    # Both quantile functions are constant between these steps, in units of 1 / (n m).
    n, m = len(real), len(fake)
    steps = np.union1d(np.arange(n) * m, np.arange(m) * n)
    widths = np.diff(steps, append=n * m) / (n * m)
    distances = []
    starts = range(0, projections, _PROJECTIONS_PER_PASS)
    for start in progress_bar(starts, label="Projections", enabled=progress):
        count = min(_PROJECTIONS_PER_PASS, projections - start)
        directions = _directions(count, len(centre), generator)
        gaps = _sorted_shadows(real, centre, directions)[:, steps // m]
        gaps -= _sorted_shadows(fake, centre, directions)[:, steps // n]
        distances.append(_power_mean(np.abs(gaps), widths, order))
    equal_weights = np.full(projections, 1 / projections)
    return Estimate(float(_power_mean(np.concatenate(distances), equal_weights, order)))


def _directions(count: int, width: int, generator: np.random.Generator) -> FloatArray:
    per_set = min(count, width)
    frames = np.linalg.qr(generator.normal(size=(-(-count // per_set), width, per_set))).Q
    return frames.transpose(0, 2, 1).reshape(-1, width)[:count]


def _sorted_shadows(samples: FloatArray, centre: FloatArray, directions: FloatArray) -> FloatArray:
    blocks = centred_blocks(samples, np.arange(len(samples)), centre)
    return np.sort(np.hstack([directions @ block.T for block in blocks]), axis=1)


def _power_mean(values: FloatArray, weights: FloatArray, order: float) -> FloatArray:
    largest = values.max() or 1.0  # dividing by it keeps the powers from overflowing
    return largest * ((values / largest) ** order @ weights) ** (1 / order)
