"""Discriminator Rejection Sampling (Azadi et al., 2018), streamed in batches."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from ganeval_numba.base.checks import FloatArray, Seed, as_count, as_number, as_positive, as_rng
from ganeval_numba.base.errors import InputError
from ganeval_numba.base.progress import progress_bar
from ganeval_numba.base.results import ShowsAsText
from ganeval_numba.kernels.streamed_samplers import rejection_scores
from ganeval_numba.sampling.proposals import LogitFunction, Proposals, SampleFunction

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
            shift = gamma if gamma_percentile is None else np.percentile(scores, gamma_percentile)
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
