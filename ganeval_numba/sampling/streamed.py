"""Discriminator Rejection Sampling and MH-GAN, which draw from a generator batch by batch."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import expit

from ganeval_numba.base.checks import (
    BoolArray,
    FloatArray,
    IntArray,
    Seed,
    as_array,
    as_count,
    as_logits,
    as_number,
    as_positive,
    as_rng,
)
from ganeval_numba.base.errors import InputError
from ganeval_numba.base.progress import progress_bar
from ganeval_numba.base.results import ShowsAsText
from ganeval_numba.data.drawing import Sampler, is_sampler
from ganeval_numba.kernels.streamed_samplers import advance_chains, rejection_scores

#: ``sample(n, rng)`` returns n independent samples along the first axis, of any shape and type.
SampleFunction: TypeAlias = Callable[[int, np.random.Generator], Any]
#: ``logits(x)`` returns one logit per sample, ln(p_real / p_fake) if it is calibrated.
LogitFunction: TypeAlias = Callable[[Any], ArrayLike]


class Proposals:
    """Draws batches from a generator and scores them, counting how many it has drawn."""

    def __init__(
        self, sample: SampleFunction, logits: LogitFunction, rng: np.random.Generator
    ) -> None:
        checks = ("sample(n, rng)", sample, is_sampler), ("logits(x)", logits, callable)
        for form, function, is_usable in checks:
            if not is_usable(function):
                raise InputError(
                    f"{form} must be a function, not {type(function).__name__}. For samples that "
                    "are already drawn and scored, use rejection_sample or metropolis_hastings."
                )
        self._sampler, self._logits, self._rng = Sampler(sample, "sample(n, rng)"), logits, rng
        self._sample_shape: tuple[int, ...] | None = None
        self.drawn = 0

    def draw(self, count: int) -> tuple[NDArray[Any], FloatArray]:
        """Return ``count`` new samples and their logits."""
        rows = as_batch(self._sampler.draw(count, self._rng).values, "The result of sample(n, rng)")
        if len(rows) != count:
            raise InputError("sample must take the number of samples to return, as sample(n, rng).")
        self.check_shape(rows, "A later result of sample(n, rng)")
        self.drawn += count
        return rows, self.score(self._sampler.last if is_tensor(self._sampler.last) else rows)

    def score(self, batch: Any) -> FloatArray:
        """Return one logit for each sample of a batch. Minus infinity rules a sample out."""
        return as_logits(self._logits(batch), "The result of logits(x)", size=len(batch))

    def check_shape(self, rows: NDArray[Any], name: str) -> None:
        """Require samples of the same shape as the first that were drawn."""
        if self._sample_shape is None:
            self._sample_shape = rows.shape[1:]
        if rows.shape[1:] != self._sample_shape:
            raise InputError(
                f"{name} holds samples of shape {rows.shape[1:]}, but the generator's have shape "
                f"{self._sample_shape}. Give them all one shape."
            )


def is_tensor(samples: Any) -> bool:
    """Tell a PyTorch tensor, which goes to ``logits`` as it is, from what becomes an array."""
    return hasattr(samples, "detach")


def as_batch(samples: Any, name: str) -> NDArray[Any]:
    """Return samples of any shape as an array of their own type: images and tokens stay whole."""
    array = as_array(samples, name)
    if array.ndim == 0 or len(array) == 0:
        raise InputError(f"{name} holds no samples: its shape is {array.shape}.")
    return array


# A percentile of fewer scores than this is mostly noise.
_MIN_PERCENTILE_BATCH = 20


@dataclass(frozen=True, eq=False)
class RejectionSamples(ShowsAsText):
    """What :func:`discriminator_rejection_sample` kept.

    Attributes
    ----------
    samples, logits
        The accepted samples, in the order drawn, and their logits.
    acceptance_rate
        The share of proposals accepted after the burn-in.
    proposals
        How many samples the generator was asked for, burn-in included.
    max_logit
        The largest logit seen.
    notes
        Why the samples may not follow the discriminator's estimate of the real distribution.
    """

    samples: NDArray[Any]
    logits: FloatArray
    acceptance_rate: float
    proposals: int
    max_logit: float
    notes: tuple[str, ...] = ()

    def __str__(self) -> str:
        headline = (
            f"{len(self.samples):,} samples from {self.proposals:,} proposals; "
            f"acceptance rate {self.acceptance_rate:.3g}"
        )
        return "\n".join([headline, *(f"Note: {note}" for note in self.notes)])


def discriminator_rejection_sample(
    sample: SampleFunction,
    logits: LogitFunction,
    n: int,
    *,
    burn_in: int = 10_000,
    gamma: float = 0.0,
    gamma_percentile: float | None = None,
    epsilon: float = 1e-6,
    batch_size: int = 1024,
    max_proposals: int | None = None,
    rng: Seed = 0,
    progress: bool = False,
) -> RejectionSamples:
    """Draw from a generator until ``n`` samples pass the discriminator's rejection test.

    With Δ a logit less the largest seen so far, a proposal is accepted with probability
    sigmoid(F − γ), where F = Δ − ln(1 − exp(Δ − ε)). At γ = 0 that is exp(Δ): exact rejection
    sampling from the density proportional to p_fake × exp(logit). Any other γ samples something
    else. No γ reaches what the generator never proposes.

    Parameters
    ----------
    sample, logits
        ``sample(n, rng)`` returns n independent samples of any shape, drawn with the NumPy
        Generator it is given. ``logits(x)`` scores a batch of them; calibrate it first.
    n
        How many samples to return.
    burn_in
        How many samples are spent on finding the largest logit. It is raised if later exceeded.
    gamma
        A fixed shift γ. Below zero, more is accepted and less is corrected.
    gamma_percentile
        Instead, set γ to this percentile of each batch's F, as Azadi et al. do; 95 is usual. That
        keeps the acceptance rate up when a few logits tower over the rest.
    epsilon
        Keeps F finite at Δ = 0.
    batch_size
        The most samples asked of either callable at once. Memory is one batch and the result.
    max_proposals
        Give up after this many proposals past the burn-in; by default 10,000 × ``n``.
    rng, progress
        The seed or Generator, and whether to show a progress bar.
    """
    n, burn_in = as_count(n, "n"), as_count(burn_in, "burn_in")
    gamma, epsilon = as_number(gamma, "gamma"), as_positive(epsilon, "epsilon")
    batch_size = as_count(batch_size, "batch_size")
    limit = 10_000 * n if max_proposals is None else as_count(max_proposals, "max_proposals")
    if gamma_percentile is not None:
        gamma_percentile = as_number(gamma_percentile, "gamma_percentile", minimum=0, maximum=100)
        as_count(batch_size, "With gamma_percentile, batch_size", minimum=_MIN_PERCENTILE_BATCH)
        if gamma != 0:
            raise InputError("gamma and gamma_percentile both set the shift. Pass one of them.")
    generator = as_rng(rng)
    source = Proposals(sample, logits, generator)

    max_logit = burn_in_max = max(
        float(source.draw(min(batch_size, burn_in - done))[1].max())
        for done in range(0, burn_in, batch_size)
    )
    if max_logit == -np.inf:
        raise InputError(f"All {burn_in:,} logits of the burn-in are −inf, so nothing can be kept.")
    kept_rows, kept_logits = [], []
    accepted = proposed = 0
    with progress_bar(label="Rejection sampling", enabled=progress, total=n) as bar:
        while accepted < n:
            if proposed >= limit:
                raise InputError(
                    f"Only {accepted:,} of the {n:,} samples were accepted in {proposed:,} "
                    f"proposals, with a largest logit of {max_logit:.3g}. Calibrate the logits, "
                    "set gamma_percentile, raise max_proposals, or use mh_gan_sample."
                )
            rows, batch_logits = source.draw(min(batch_size, limit - proposed))
            scores, max_logit = rejection_scores(batch_logits, max_logit, epsilon)
            shift = gamma
            if gamma_percentile is not None and np.isfinite(scores).any():
                shift = float(np.percentile(scores[np.isfinite(scores)], gamma_percentile))
            passed = np.flatnonzero(generator.random(len(rows)) < expit(scores - shift))
            if len(passed):
                kept_rows.append(rows[passed[: n - accepted]])
                kept_logits.append(batch_logits[passed[: n - accepted]])
                bar.update(len(kept_logits[-1]))
            accepted, proposed = accepted + len(passed), proposed + len(rows)

    notes = []
    if gamma != 0 or gamma_percentile is not None:
        notes.append(
            "With a shift γ, the samples do not follow the discriminator's estimate of the real "
            "distribution exactly."
        )
    if max_logit > burn_in_max + 0.1:
        notes.append(
            f"The largest logit rose from {burn_in_max:.3g} to {max_logit:.3g} after the burn-in, "
            "so the highest-scoring regions are under-sampled. Raise burn_in."
        )
    return RejectionSamples(
        np.concatenate(kept_rows),
        np.concatenate(kept_logits),
        accepted / proposed,
        source.drawn,
        max_logit,
        tuple(notes),
    )


_RESTART_SHARE_WORTH_A_NOTE = 0.01


@dataclass(frozen=True, eq=False)
class ChainSamples(ShowsAsText):
    """The last state of each chain of :func:`mh_gan_sample`.

    Attributes
    ----------
    samples, logits
        One generated sample per chain, and its logit. None is a real sample.
    restarted
        Which chains never left their real start, and were run again from a generated one.
    acceptance_rate
        The share of all moves that were accepted.
    proposals
        How many samples the generator was asked for.
    notes
        Why the samples may not follow the real distribution.
    """

    samples: NDArray[Any]
    logits: FloatArray
    restarted: BoolArray
    acceptance_rate: float
    proposals: int
    notes: tuple[str, ...] = ()

    def __str__(self) -> str:
        headline = (
            f"{len(self.samples):,} samples from {self.proposals:,} proposals; acceptance rate "
            f"{self.acceptance_rate:.3g}; {self.restarted.sum():,} chains restarted"
        )
        return "\n".join([headline, *(f"Note: {note}" for note in self.notes)])


def mh_gan_sample(
    sample: SampleFunction,
    logits: LogitFunction,
    real: Any,
    n: int,
    *,
    steps: int = 640,
    batch_size: int = 1024,
    rng: Seed = 0,
    progress: bool = False,
) -> ChainSamples:
    """Run ``n`` Metropolis-Hastings chains on a generator's proposals and keep their last states.

    A chain starts at a real sample, which spares it a burn-in, and moves from logit l to a proposal
    with logit l′ with probability min(1, exp(l′ − l)). A chain that never moves is run again, on
    new proposals, from a generated sample. With exact logits, those restarts are the only source
    of bias. Unlike the states of one long chain, the results hold no repeats.

    Parameters
    ----------
    sample, logits
        ``sample(n, rng)`` returns n independent samples of any shape, drawn with the NumPy
        Generator it is given. ``logits(x)`` scores a batch of them; calibrate it first.
    real
        Real samples, in the form that ``logits`` takes. They are used in random order, and again
        if there are fewer than ``n``.
    n
        How many chains, and so samples.
    steps
        Proposals per chain, the paper's K. The cost is ``n × steps`` samples.
    batch_size
        The most samples asked of either callable at once. Memory is one batch and the result,
        whatever ``steps`` is.
    rng, progress
        The seed or Generator, and whether to show a progress bar.
    """
    n, steps = as_count(n, "n"), as_count(steps, "steps")
    batch_size = as_count(batch_size, "batch_size")
    generator = as_rng(rng)
    source = Proposals(sample, logits, generator)
    real = real if is_tensor(real) and real.ndim else as_batch(real, "real")
    first_real = as_batch(real[:1], "real")
    starts = np.resize(generator.permutation(len(real)), n)

    states, state_logits, restarted = [], [], []
    accepted = 0
    with progress_bar(label="MH-GAN", enabled=progress, total=n) as bar:
        for first in range(0, n, batch_size):
            block = starts[first : first + batch_size]
            # Each chain holds a generated sample from the outset: its start, should it restart.
            rows, spare_logits = source.draw(len(block))
            source.check_shape(first_real, "real")
            chains = _Chains(rows.copy(), spare_logits.copy(), source, generator)
            everyone = np.arange(len(block))
            stuck = ~chains.run(everyone, source.score(real[block]).copy(), steps, batch_size)
            if stuck.any():
                chains.run(everyone[stuck], chains.logits[stuck], steps, batch_size)
            if np.isneginf(chains.logits).any():
                raise InputError(
                    f"A chain met no sample with a logit above −inf in {steps:,} steps. Raise "
                    "steps."
                )
            states.append(chains.rows)
            state_logits.append(chains.logits)
            restarted.append(stuck)
            accepted += chains.accepted
            bar.update(len(block))

    was_restarted = np.concatenate(restarted)
    notes = []
    if was_restarted.mean() > _RESTART_SHARE_WORTH_A_NOTE:
        notes.append(
            f"{was_restarted.mean():.0%} of the chains never left their real start, so regions "
            "that the generator seldom or never proposes are under-sampled. More steps help only "
            "where it proposes them at all."
        )
    return ChainSamples(
        np.concatenate(states),
        np.concatenate(state_logits),
        was_restarted,
        accepted / (source.drawn - n),
        source.drawn,
        tuple(notes),
    )


@dataclass
class _Chains:
    """The latest generated sample of each chain in a block."""

    rows: NDArray[Any]
    logits: FloatArray
    source: Proposals
    rng: np.random.Generator
    accepted: int = 0

    def run(
        self, chains: IntArray, state_logits: FloatArray, steps: int, batch_size: int
    ) -> BoolArray:
        """Advance some chains from ``state_logits``, which is overwritten; return which moved."""
        has_moved = np.zeros(len(chains), dtype=bool)
        steps_per_batch = batch_size // len(chains)
        for done in range(0, steps, steps_per_batch):
            shape = (len(chains), min(steps_per_batch, steps - done))
            rows, logits = self.source.draw(shape[0] * shape[1])
            slack = self.rng.standard_exponential(shape)
            last, accepted = advance_chains(state_logits, logits.reshape(shape), slack)
            moved = np.flatnonzero(last >= 0)
            # A later batch may need a wider type, such as longer strings.
            self.rows = self.rows.astype(np.result_type(self.rows, rows), copy=False)
            self.rows[chains[moved]] = rows[moved * shape[1] + last[moved]]
            has_moved[moved] = True
            self.accepted += accepted
        self.logits[chains[has_moved]] = state_logits[has_moved]
        return has_moved
