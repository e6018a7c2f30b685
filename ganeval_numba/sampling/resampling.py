"""The report's two samplers, which pick among proposals whose log density ratios are known."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ganeval_numba.base.checks import (
    BoolArray,
    FloatArray,
    IntArray,
    Seed,
    as_choice,
    as_logits,
    as_rng,
)
from ganeval_numba.base.errors import InputError
from ganeval_numba.base.results import ShowsAsText
from ganeval_numba.kernels.resampling import filter_proposals, run_chain

RULES = ("printed", "released", "exact")

_BATCH = 1 << 15  # random numbers are drawn a cacheful at a time


@dataclass(frozen=True, eq=False)
class Draws(ShowsAsText):
    """Which proposals a sampler put out.

    Attributes
    ----------
    indices
        The output, as positions among the proposals: ``fake[draws.indices]``. Under the exact
        Metropolis-Hastings rule there is one for each proposal, and they repeat.
    accepted : (proposals,)
        Whether each proposal was accepted.
    effective_sample_size
        Kish's ``(Σ m)² / Σ m²``, where a proposal is put out m times. It measures what repeats
        cost, and says nothing of whether the output follows the right distribution.
    """

    indices: IntArray
    accepted: BoolArray
    effective_sample_size: float

    @property
    def rejections(self) -> int:
        """The number of proposals rejected."""
        return len(self.accepted) - int(np.count_nonzero(self.accepted))

    @property
    def acceptance_rate(self) -> float:
        """The share of proposals accepted."""
        return 1 - self.rejections / len(self.accepted)

    def __str__(self) -> str:
        return (
            f"{self.rejections:,} of {len(self.accepted):,} proposals rejected "
            f"({100 * self.acceptance_rate:.1f} % accepted); {len(self.indices):,} draws, "
            f"worth {self.effective_sample_size:,.0f} independent ones"
        )


def metropolis_hastings(log_ratios: ArrayLike, rule: str = "exact", rng: Seed = 0) -> Draws:
    """Resample independent proposals from p_g by Metropolis-Hastings.

    A proposal is accepted with probability ``min(1, exp(l − l_reference))``. The first one starts
    the chain and counts as accepted. One whose ``l`` is −∞ is always rejected, and starts nothing.

    Parameters
    ----------
    log_ratios : (proposals,)
        ``l = log p_r − log p_g`` up to a constant, such as a discriminator's logits.
    rule
        ``"exact"``: the reference is the chain's current state, which repeats on rejection
        (the report's Eq. 3 and 4). Only this rule samples p_r.

        ``"released"``: the reference is the previous proposal, accepted or not, and a rejection
        puts out nothing (the authors' code, behind Fig. 5).

        ``"printed"``: the reference is the first proposal for ever, and a rejection puts out
        nothing (the report's Algorithm 1).

    Examples
    --------
    Proposals from N(0, 1) become draws from N(1, 1), whose log density ratio is x − ½.

    >>> fake = np.random.default_rng(0).normal(size=100_000)
    >>> draws = metropolis_hastings(fake - 0.5)
    >>> print(fake[draws.indices].mean().round(1))
    1.0
    """
    ratios, generator = _checked(log_ratios), as_rng(rng)
    as_choice(rule, "rule", RULES)
    if ratios[0] == -np.inf:
        first = int(np.argmax(ratios > -np.inf))
        rest = metropolis_hastings(ratios[first:], rule, generator)
        accepted = np.append(np.zeros(first, bool), rest.accepted)
        return Draws(rest.indices + first, accepted, rest.effective_sample_size)
    if rule == "printed":
        return _filter(ratios, _constant(ratios[0]), generator)
    if rule == "released":
        return _filter(ratios, lambda start: _previous(ratios, start), generator)
    accepted, states = np.empty(len(ratios), dtype=bool), np.empty(len(ratios), dtype=np.int64)
    state = squared_holding_times = 0
    for start, slack in _slack_batches(len(ratios), generator):
        state, growth = run_chain(ratios, slack, start, state, accepted, states)
        squared_holding_times += growth
    return Draws(states, accepted, len(ratios) ** 2 / squared_holding_times)


def rejection_sample(log_ratios: ArrayLike, rng: Seed = 0) -> Draws:
    """Accept each proposal with probability ``exp(l − max l)``, as the report does.

    The output follows p_r as far as the largest ratio among the proposals is the true maximum.

    Parameters
    ----------
    log_ratios : (proposals,)
        ``l = log p_r − log p_g`` up to a constant, such as a discriminator's logits.

    Examples
    --------
    >>> print(rejection_sample([0, -1000, 0]).indices)
    [0 2]
    """
    ratios = _checked(log_ratios)
    return _filter(ratios, _constant(ratios.max()), as_rng(rng))


def _checked(log_ratios: ArrayLike) -> FloatArray:
    ratios = as_logits(log_ratios, "log_ratios")
    if ratios[0] == -np.inf and ratios.max() == -np.inf:
        raise InputError("Every one of log_ratios is −inf, so no proposal can be accepted.")
    return ratios


def _filter(
    ratios: FloatArray, references_from: Callable[[int], FloatArray], rng: np.random.Generator
) -> Draws:
    accepted, kept = np.empty(len(ratios), dtype=bool), np.empty(len(ratios), dtype=np.int64)
    count = 0
    for start, slack in _slack_batches(len(ratios), rng):
        count = filter_proposals(
            ratios, references_from(start), slack, start, count, accepted, kept
        )
    return Draws(kept[:count], accepted, float(count))


def _constant(reference: float) -> Callable[[int], FloatArray]:
    references = np.full(_BATCH, reference)
    return lambda _: references


def _previous(ratios: FloatArray, start: int) -> FloatArray:
    return ratios[start - 1 :] if start else np.concatenate([ratios[:1], ratios[:_BATCH]])


def _slack_batches(size: int, rng: np.random.Generator) -> Iterator[tuple[int, FloatArray]]:
    buffer = np.empty(_BATCH)
    for start in range(0, size, _BATCH):
        yield start, rng.standard_exponential(out=buffer[: size - start])
