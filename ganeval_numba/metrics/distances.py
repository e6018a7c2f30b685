"""Distances between two samples by transport, by a trained critic, and by their loops."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.distance import cdist

from ganeval_numba.base.checks import (
    FloatArray,
    Seed,
    as_count,
    as_number,
    as_positive,
    as_rng,
    check_squares,
)
from ganeval_numba.base.errors import require
from ganeval_numba.base.intervals import mean_estimate
from ganeval_numba.base.progress import progress_bar
from ganeval_numba.base.results import Estimate, Note
from ganeval_numba.data.moments import centred_blocks
from ganeval_numba.data.sets import as_sample_pair
from ganeval_numba.models.mlp import ACTIVATIONS, MLP, Adam

_PROJECTIONS_PER_PASS = 64
PROJECTIONS = 256

PENALTY_WEIGHT = 10.0

_BATCH = 128
_LEARNING_RATE = 3e-3
# A penalty on slopes below 1 would lock in whichever sign they start with, so it begins later.
_WARM_UP_SHARE = 0.2
_SCORED_PAIRS = 20_000

MAX_LOOPS = 100

_WITNESSES = 5000
_GAMMA = 1 / 128  # for that many witnesses
_MAX_GAMMA = 1 / 32  # beyond this, wide data fill in every triangle, slowly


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


def neural_net_divergence(
    real: ArrayLike,
    fake: ArrayLike,
    *,
    hidden: Sequence[int] = (64, 64),
    steps: int = 2000,
    include_penalty: bool = True,
    rng: Seed = 0,
    progress: bool = False,
) -> Estimate:
    """Train a WGAN-GP critic on half of each sample, and report its objective on the other half.

    NND = mean f(x) − mean f(y) − 10 mean (‖∇f‖ − 1)², with gradients at random points between an x
    and a y. It approximates the Wasserstein-1 distance, in the features' own units. About 0,
    possibly below, for equal distributions; lower is better. It sees only what this critic learns
    in this many steps, so compare values only at equal settings and sizes. A model that repeats a
    few training rows is caught if ``real`` is held out, but noise added to them can hide that.

    Parameters
    ----------
    real, fake
        Samples of shape (rows, features). They are centred and divided by one common scale for
        training, and the result is scaled back.
    hidden
        The critic's hidden layers of leaky ReLU units.
    steps
        The number of Adam steps, each on 128 rows of both samples.
    include_penalty
        Whether the last term is part of the score, as in the source, or only of the training.

    Returns
    -------
    Estimate
        The interval covers the sampling of the scored rows, for the critic as trained.

    References
    ----------
    Gulrajani, Raffel and Metz (2019), Towards GAN benchmarks which require generalization.
    """
    sides = as_sample_pair(real, fake, min_rows=4, keep_float32=True)
    check_squares(*sides)
    steps, generator = as_count(steps, "steps"), as_rng(rng)
    critic = MLP.random((sides[0].shape[1], *hidden, 1), "leaky_relu", rng=generator)
    halves = [np.array_split(generator.permutation(side), 2) for side in sides]
    (real_training, real_scored), (fake_training, fake_scored) = halves
    means = [side.mean(axis=0, dtype=np.float64) for side in (real_training, fake_training)]
    centre = (means[0] + means[1]) / 2
    spreads = [np.mean((side - centre) ** 2) for side in (real_training, fake_training)]
    scale = math.sqrt(sum(spreads) / 2) or 1.0

    optimiser = Adam(critic.parameters, betas=(0.5, 0.9))
    backprop = critic.backprop(2 * _BATCH)
    signs = np.repeat([[-1 / _BATCH], [1 / _BATCH]], _BATCH, axis=0)
    for step in progress_bar(range(steps), label="Critic", enabled=progress):
        reals = (generator.choice(real_training, _BATCH) - centre) / scale
        fakes = (generator.choice(fake_training, _BATCH) - centre) / scale
        backprop.forward(np.vstack([reals, fakes]))
        _, penalty_gradient = gradient_penalty(
            critic, _between(reals, fakes, generator), one_sided=step < _WARM_UP_SHARE * steps
        )
        optimiser.learning_rate = _LEARNING_RATE * (1 - step / steps)
        optimiser.step(backprop.parameter_gradient(signs) + PENALTY_WEIGHT * penalty_gradient)

    pairs = min(len(real_scored), len(fake_scored), _SCORED_PAIRS)
    reals, fakes = ((side[:pairs] - centre) / scale for side in (real_scored, fake_scored))
    scores = (critic(reals) - critic(fakes))[:, 0]
    if include_penalty:
        scores -= PENALTY_WEIGHT * gradient_penalty(critic, _between(reals, fakes, generator))[0]
    return mean_estimate(scale * scores)


def gradient_penalty(
    critic: MLP, points: FloatArray, *, one_sided: bool = False
) -> tuple[FloatArray, FloatArray]:
    """Return (‖∇f‖ − 1)² at each point, and the gradient of its mean in the critic's parameters.

    The activations must be piecewise linear. Near a point, ∇f is then a product of the weight
    matrices and of constant slopes, so the biases have no gradient, and each weight matrix's is
    what lies above it in that product times what lies below.
    """
    backprop = critic.backprop(len(points))
    backprop.forward(points)
    slopes = [ACTIVATIONS[critic.activation].slope(signal) for signal in backprop.signals[1:-1]]
    above = [np.ones((1, len(points)))]  # ∂f/∂(each layer's pre-activation), first layer first
    for weights, slope in zip(critic.weights[:0:-1], slopes[::-1], strict=True):
        above.insert(0, slope * (weights.T @ above[0]))
    input_gradients = critic.weights[0].T @ above[0]
    norms = np.linalg.norm(input_gradients, axis=0)
    excess = np.maximum(norms - 1, 0) if one_sided else norms - 1
    below = input_gradients * (2 * excess / len(points) / np.where(norms > 0, norms, 1))
    gradient = np.zeros_like(critic.parameters)
    for depth, layer in enumerate(critic.as_layers(gradient)):
        if depth:
            below = slopes[depth - 1] * (critic.weights[depth - 1] @ below)
        layer[:, :-1] = above[depth] @ below.T
    return excess**2, gradient


def _between(reals: FloatArray, fakes: FloatArray, generator: np.random.Generator) -> FloatArray:
    return reals + generator.random((len(reals), 1)) * (fakes - reals)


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
    note = Note(
        f"The likeliest number of loops (holes in the data's shape) is {real_times.argmax()} in "
        f"the real rows and {fake_times.argmax()} in the generated ones.",
        "loop_counts",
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
