"""The Metropolis-Hastings GAN (Turner et al., 2019), streamed in batches."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ganeval_numba.base.checks import BoolArray, FloatArray, IntArray, Seed, as_count, as_rng
from ganeval_numba.base.progress import progress_bar
from ganeval_numba.base.results import ShowsAsText
from ganeval_numba.kernels.streamed_samplers import advance_chains
from ganeval_numba.sampling.proposals import (
    LogitFunction,
    Proposals,
    SampleFunction,
    as_batch,
    is_tensor,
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
