"""The neural net divergence: how far apart a freshly trained critic can push two samples."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from ganeval_numba.base.checks import (
    FloatArray,
    Seed,
    as_count,
    as_rng,
    as_sample_pair,
    check_squares,
)
from ganeval_numba.base.intervals import mean_estimate
from ganeval_numba.base.progress import progress_bar
from ganeval_numba.base.results import Estimate
from ganeval_numba.models.mlp import ACTIVATIONS, MLP, Adam

PENALTY_WEIGHT = 10.0

_BATCH = 128
_LEARNING_RATE = 3e-3
# A penalty on slopes below 1 would lock in whichever sign they start with, so it begins later.
_WARM_UP_SHARE = 0.2
_SCORED_PAIRS = 20_000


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
