"""The log-likelihood of a decoder by annealed importance sampling, and its two-sided check."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import logsumexp

from ganeval_numba.base.checks import FloatArray, Seed, as_count, as_rng, as_samples
from ganeval_numba.base.intervals import mean_estimate
from ganeval_numba.base.progress import progress_bar
from ganeval_numba.base.results import Estimate, ShowsAsText
from ganeval_numba.density.annealing import Annealer, Pass, geometric_schedule
from ganeval_numba.density.decoder import Decoder, NoisyDecoder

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
        An ``MLP``, or any object that follows :class:`~ganeval_numba.density.decoder.Decoder`.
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

    def blocks(self, rows: int, directions: int) -> Iterator[tuple[Annealer, slice]]:
        size = max(1, min(_CHAINS_PER_BLOCK // self.chains, _STEP_SIZES_PER_BLOCK // self.steps))
        starts = range(0, rows, size)
        moves = len(starts) * directions * (self.steps - 2)
        with progress_bar(label="Annealing", enabled=self.progress, total=moves) as bar:
            betas = geometric_schedule(self.model, self.steps, self.rng)
            annealer = Annealer(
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
