"""The log-likelihood of a decoder by annealed importance sampling, and its two-sided check."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple, Protocol, runtime_checkable

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import logsumexp

from ganeval_numba.base.checks import (
    FloatArray,
    Seed,
    as_count,
    as_number,
    as_positive,
    as_rng,
    as_samples,
)
from ganeval_numba.base.errors import InputError
from ganeval_numba.base.intervals import mean_estimate
from ganeval_numba.base.progress import progress_bar
from ganeval_numba.base.results import Estimate, ShowsAsText


class DecoderPasses(Protocol):
    """Forward and backward passes for batches of one size. Results may be reused buffers."""

    def forward(self, inputs: FloatArray) -> FloatArray:
        """Map latents, (rows, latent dimensions), to means, (rows, features)."""

    def input_gradient(self, output_gradient: FloatArray) -> FloatArray:
        """Turn a gradient with respect to the last means into one with respect to their latents."""


@runtime_checkable
class Decoder(Protocol):
    """A differentiable map from latents to samples. An ``MLP``, such as a GAN's G, is one."""

    @property
    def sizes(self) -> tuple[int, ...]:
        """Begins with the number of latent dimensions and ends with the number of features."""

    def backprop(self, rows: int) -> DecoderPasses:
        """Return passes for batches of ``rows`` rows."""


class NoisyDecoder:
    """The model z = latent_mean + latent_std × u, u ~ N(0, I), x ~ N(G(z), noise_variance × I).

    Methods work on the standardised latents u, so a sampler's step size does not depend on the
    prior's scale.
    """

    def __init__(
        self, decoder: Decoder, noise_variance: float, latent_mean: float, latent_std: float
    ) -> None:
        if not isinstance(decoder, Decoder):
            raise InputError(
                f"decoder needs sizes and backprop(rows), which {type(decoder).__name__} lacks. "
                "Pass an MLP, such as gan.generator."
            )
        self._decoder = decoder
        self._variance = as_positive(noise_variance, "noise_variance")
        self._mean = as_number(latent_mean, "latent_mean")
        self._std = as_positive(latent_std, "latent_std")
        self._passes: dict[int, DecoderPasses] = {}
        self.latent_dim, self.features = decoder.sizes[0], decoder.sizes[-1]

    def simulate(self, rows: int, rng: np.random.Generator) -> tuple[FloatArray, FloatArray]:
        """Draw latents u and the samples x that they give."""
        latents = rng.standard_normal((rows, self.latent_dim))
        noise = rng.normal(0, math.sqrt(self._variance), (rows, self.features))
        return latents, self._means(latents) + noise

    def log_likelihood(self, samples: FloatArray, latents: FloatArray) -> FloatArray:
        """Return ln p(x | u) for each pair of rows."""
        return gaussian_log_likelihood(samples - self._means(latents), self._variance)

    def gradient(self, samples: FloatArray, latents: FloatArray) -> FloatArray:
        """Return ∇ᵤ ln p(x | u) for each pair of rows."""
        residuals = samples - self._means(latents)
        return self._passes[len(latents)].input_gradient(residuals) * (self._std / self._variance)

    def _means(self, latents: FloatArray) -> FloatArray:
        rows = len(latents)
        if rows not in self._passes:
            self._passes = {rows: self._decoder.backprop(rows)}
        return self._passes[rows].forward(self._mean + self._std * latents)


def gaussian_log_likelihood(residuals: FloatArray, variance: float) -> FloatArray:
    """Return ln N(r; 0, variance × I) for each row r."""
    squares = np.einsum("ij,ij->i", residuals, residuals)
    return -(squares / variance + residuals.shape[1] * math.log(2 * math.pi * variance)) / 2


_INFORMATION_ROWS = 256
_TARGET_ACCEPTANCE = 0.65
_ADAPTATION_RATE = 0.3
_LARGEST_STEP = 1.0  # the prior's own scale


class Pass(NamedTuple):
    """One run through the schedule: log weights as (rows, chains), and the share of moves made."""

    log_weights: FloatArray
    acceptance_rate: float


def _geometric_schedule(model: NoisyDecoder, steps: int, rng: np.random.Generator) -> FloatArray:
    """Return ``steps`` inverse temperatures β, from 0 to 1, suited to the decoder.

    If a sample carries Fisher information λ about each latent, the precision at β is 1 + βλ. Making
    that grow geometrically narrows the target by the same factor at every step, which is the best
    spacing for a linear decoder. A fixed schedule wastes its steps when the noise is small.
    """
    with np.errstate(over="ignore", invalid="ignore"):
        latents, samples = model.simulate(_INFORMATION_ROWS, rng)
        information = float(np.mean(model.gradient(samples, latents) ** 2))
    if not np.isfinite(information):
        raise InputError("The decoder's output or gradient is not finite. Check its weights.")
    curve = np.expm1(np.linspace(0, np.log1p(max(information, 1e-6)), steps))
    return curve / curve[-1]


@dataclass(frozen=True)
class _Annealer:
    """Runs several chains for each row x through the densities p(u) p(x | u)^β."""

    model: NoisyDecoder
    betas: FloatArray
    chains: int
    leapfrog_steps: int
    rng: np.random.Generator
    after_each_step: Callable[[], object]

    def forward(self, samples: FloatArray) -> tuple[Pass, FloatArray]:
        """Anneal from the prior. Also return the step sizes used, as (temperatures, rows).

        A step size tuned on a chain's own past would bias that chain's weight. So each row has one
        more chain, a pilot, which sets the step size for the others and whose weight is dropped.
        """
        rows, width = len(samples), self.chains + 1
        start = self.rng.standard_normal((rows * width, self.model.latent_dim))
        state = _State(self, np.repeat(samples, width, axis=0), start)
        step_sizes = np.full((len(self.betas), rows), _LARGEST_STEP / 2)
        for index in range(1, len(self.betas)):
            state.log_weights += (self.betas[index] - self.betas[index - 1]) * state.log_likelihood
            if index < len(self.betas) - 1:  # a move after the last weight would change nothing
                chances = state.move(self.betas[index], np.repeat(step_sizes[index], width))
                change = np.exp(_ADAPTATION_RATE * (chances[::width] - _TARGET_ACCEPTANCE))
                step_sizes[index + 1] = np.minimum(step_sizes[index] * change, _LARGEST_STEP)
        log_weights = state.log_weights.reshape(rows, width)[:, 1:]
        return Pass(log_weights, state.acceptance_rate), step_sizes

    def backward(self, samples: FloatArray, latents: FloatArray, step_sizes: FloatArray) -> Pass:
        """Anneal back to the prior from ``latents``, exact draws from each row's posterior."""
        state = _State(self, *(np.repeat(rows, self.chains, axis=0) for rows in (samples, latents)))
        for index in range(len(self.betas) - 2, -1, -1):
            state.log_weights += (self.betas[index] - self.betas[index + 1]) * state.log_likelihood
            if index > 0:
                state.move(self.betas[index], np.repeat(step_sizes[index], self.chains))
        return Pass(state.log_weights.reshape(-1, self.chains), state.acceptance_rate)


class _State:
    """The position of every chain, with the likelihood and its gradient there."""

    def __init__(self, annealer: _Annealer, samples: FloatArray, latents: FloatArray) -> None:
        self._annealer, self._samples, self._latents = annealer, samples, latents
        self.log_likelihood = annealer.model.log_likelihood(samples, latents)
        if not np.isfinite(self.log_likelihood).all():
            raise InputError(
                "The log-likelihood overflows at a draw from the prior. Check that the decoder and "
                "noise_variance suit the scale of the data."
            )
        self._gradient = annealer.model.gradient(samples, latents)
        self._accepted = self._proposed = 0
        self.log_weights = np.zeros(len(samples))

    @property
    def acceptance_rate(self) -> float:
        return self._accepted / self._proposed

    def move(self, beta: float, step_sizes: FloatArray) -> FloatArray:
        """Make one HMC move that leaves p(u) p(x | u)^β invariant; return its chances."""
        model, rng = self._annealer.model, self._annealer.rng
        # Jitter keeps a trajectory's length from matching the period of a Gaussian direction.
        step = (step_sizes * rng.uniform(0.5, 1.5, len(step_sizes)))[:, np.newaxis]
        momenta = rng.standard_normal(self._latents.shape)
        energy_before = _energy(self._latents, momenta, beta * self.log_likelihood)

        latents, gradient = self._latents.copy(), self._gradient
        with np.errstate(over="ignore", invalid="ignore"):  # a trajectory may fly off
            for leap in range(self._annealer.leapfrog_steps):
                momenta += (step if leap else step / 2) * (beta * gradient - latents)
                latents += step * momenta
                gradient = model.gradient(self._samples, latents)
            momenta += step / 2 * (beta * gradient - latents)
            log_likelihood = model.log_likelihood(self._samples, latents)
            gain = energy_before - _energy(latents, momenta, beta * log_likelihood)
        chances = np.exp(np.minimum(np.nan_to_num(gain, nan=-np.inf), 0))

        accepted = rng.random(len(chances)) < chances
        self._latents[accepted] = latents[accepted]
        self._gradient[accepted] = gradient[accepted]
        self.log_likelihood[accepted] = log_likelihood[accepted]
        self._accepted += int(accepted.sum())
        self._proposed += len(accepted)
        self._annealer.after_each_step()
        return chances


def _energy(latents: FloatArray, momenta: FloatArray, tempered: FloatArray) -> FloatArray:
    return np.sum(latents**2 + momenta**2, axis=1) / 2 - tempered


MAX_STEPS = 1_000_000
MAX_CHAINS = 100_000
_CHAINS_PER_BLOCK = 1024
_STEP_SIZES_PER_BLOCK = 1 << 23
_NOISY_SPREAD = 1.0  # nats
_LOW_ACCEPTANCE = 0.3


@dataclass(frozen=True, eq=False)
class AnnealedBound(ShowsAsText):
    """A stochastic bound on a decoder's log-likelihood, in nats.

    Attributes
    ----------
    mean
        The average over rows. Its interval is for the bound, and says nothing of how tight that is.
    per_row
        Each row's own bound.
    acceptance_rate
        The share of HMC moves that were accepted; the aim is 0.65.
    weight_spread
        The standard deviation of the log weights among one row's chains, as a root mean square
        over rows. Above about 1, the bound may be loose.
    """

    mean: Estimate
    per_row: FloatArray
    acceptance_rate: float
    weight_spread: float

    def __float__(self) -> float:
        return self.mean.value

    def __str__(self) -> str:
        return str(self.mean)


@dataclass(frozen=True, eq=False)
class LikelihoodSandwich(ShowsAsText):
    """Bounds from both sides on the log-likelihood of a decoder's own samples, in nats.

    Attributes
    ----------
    lower, upper
        From annealing forwards and backwards.
    gap
        The mean of upper less lower, which in expectation is at least the error of either.
    samples
        The simulated rows that both are for.
    """

    lower: AnnealedBound
    upper: AnnealedBound
    gap: Estimate
    samples: FloatArray

    def __str__(self) -> str:
        bounds = f"Lower bound {float(self.lower):.4g}, upper bound {float(self.upper):.4g}"
        return f"{bounds}\nGap: {self.gap}"


def annealed_importance_sampling(
    real: ArrayLike,
    decoder: Decoder,
    *,
    noise_variance: float,
    latent_mean: float = 0.0,
    latent_std: float = 1.0,
    steps: int = 1000,
    chains: int = 16,
    leapfrog_steps: int = 10,
    rng: Seed = 0,
    progress: bool = False,
) -> AnnealedBound:
    """Estimate ln p(x) = ln ∫ p(z) N(x; G(z), noise_variance × I) dz on held-out rows.

    Chains start at the prior and follow p(z) p(x | z)^β from β = 0 to 1 by Hamiltonian Monte
    Carlo. The mean of their weights is unbiased for p(x), so its log is too low on average, by an
    amount that more steps reduce and :func:`bidirectional_monte_carlo` measures. Higher is better,
    without limit. A GAN has no noise of its own: the value depends on ``noise_variance``, so
    compare models at one value of it. The method is Neal's (2001), as applied by Wu et al. (2016).

    Parameters
    ----------
    real : (rows, features)
    decoder
        An ``MLP``, or any object that follows :class:`~ganeval_numba.density.ais.Decoder`.
    noise_variance
        The variance, not the standard deviation, of the noise on each feature.
    latent_mean, latent_std
        The prior on each latent coordinate. For a ``GAN``, pass those of its ``config``.
    steps, chains, leapfrog_steps
        Temperatures, chains per row, and gradients per move. Time grows as their product × rows.
    rng, progress
        The seed or Generator, and whether to show a progress bar.
    """
    model = NoisyDecoder(decoder, noise_variance, latent_mean, latent_std)
    samples = as_samples(real, "real", width=model.features)
    plan = _Plan(model, steps, chains, leapfrog_steps, as_rng(rng), progress)
    passes = [annealer.forward(samples[rows])[0] for annealer, rows in plan.blocks(len(samples), 1)]
    return _bound(passes, sign=1)


def bidirectional_monte_carlo(
    decoder: Decoder,
    n: int,
    *,
    noise_variance: float,
    latent_mean: float = 0.0,
    latent_std: float = 1.0,
    steps: int = 1000,
    chains: int = 16,
    leapfrog_steps: int = 10,
    rng: Seed = 0,
    progress: bool = False,
) -> LikelihoodSandwich:
    """Measure the error of :func:`annealed_importance_sampling` on ``n`` simulated rows.

    The latent that made a simulated row is an exact draw from that row's posterior. Annealing
    backwards from it gives an estimate that is too high on average, so the truth lies between the
    two directions (Grosse et al., 2015). Real rows have no such latent: the gap speaks for them
    only as far as they resemble the decoder's own. The options are those of the forward estimate.
    """
    model = NoisyDecoder(decoder, noise_variance, latent_mean, latent_std)
    plan = _Plan(model, steps, chains, leapfrog_steps, as_rng(rng), progress)
    simulated, forwards, backwards = [], [], []
    for annealer, rows in plan.blocks(as_count(n, "n"), 2):
        latents, samples = model.simulate(rows.stop - rows.start, plan.rng)
        forward, step_sizes = annealer.forward(samples)
        simulated.append(samples)
        forwards.append(forward)
        backwards.append(annealer.backward(samples, latents, step_sizes))
    lower, upper = _bound(forwards, sign=1), _bound(backwards, sign=-1)
    gap = mean_estimate(upper.per_row - lower.per_row)
    return LikelihoodSandwich(lower, upper, gap, np.concatenate(simulated))


@dataclass(frozen=True)
class _Plan:
    """The settings of a run, and its division into blocks of rows that bound the memory."""

    model: NoisyDecoder
    steps: int
    chains: int
    leapfrog_steps: int
    rng: np.random.Generator
    progress: bool

    def __post_init__(self) -> None:
        as_count(self.steps, "steps", minimum=3, maximum=MAX_STEPS)
        as_count(self.chains, "chains", minimum=2, maximum=MAX_CHAINS)
        as_count(self.leapfrog_steps, "leapfrog_steps")

    def blocks(self, rows: int, directions: int) -> Iterator[tuple[_Annealer, slice]]:
        size = max(1, min(_CHAINS_PER_BLOCK // self.chains, _STEP_SIZES_PER_BLOCK // self.steps))
        starts = range(0, rows, size)
        moves = len(starts) * directions * (self.steps - 2)
        with progress_bar(label="Annealing", enabled=self.progress, total=moves) as bar:
            betas = _geometric_schedule(self.model, self.steps, self.rng)
            annealer = _Annealer(
                self.model, betas, self.chains, self.leapfrog_steps, self.rng, bar.update
            )
            for start in starts:
                yield annealer, slice(start, min(start + size, rows))


def _bound(passes: list[Pass], sign: int) -> AnnealedBound:
    """Average the weights, which estimate p(x) forwards (sign 1) and 1 / p(x) backwards (−1)."""
    log_weights = np.concatenate([each.log_weights for each in passes])
    per_row = sign * (logsumexp(log_weights, axis=1) - math.log(log_weights.shape[1]))
    spread = math.sqrt(log_weights.var(axis=1, ddof=1).mean())
    acceptance_rate = np.average(
        [each.acceptance_rate for each in passes],
        weights=[len(each.log_weights) for each in passes],
    )
    notes = []
    if spread > _NOISY_SPREAD:
        notes.append(
            f"A row's chains disagree by {spread:.3g} nats (natural-log units) of likelihood, so "
            "the bound may be loose. Raise steps."
        )
    if acceptance_rate < _LOW_ACCEPTANCE:
        notes.append(
            f"Only {acceptance_rate:.0%} of the moves were accepted: the step size could not keep "
            "up with the schedule. Raise steps."
        )
    mean = mean_estimate(per_row).noted(*notes, status="lower bound" if sign > 0 else "ok")
    return AnnealedBound(mean, per_row, float(acceptance_rate), spread)
