"""Choosing among scored proposals, by rejection or by Metropolis-Hastings.

Both sample ``p_fake × min(ratio, cap)``. Without a cap, the one highest ratio would decide how many
rows are kept, and a discriminator knows its highest ratios least well.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import logsumexp

from ganeval_numba.base.checks import FloatArray, IntArray
from ganeval_numba.kernels.resampling import run_chain

METHODS = ("balanced", "rejection", "mh")
LOWEST_ACCEPTANCE = 0.02
# Keeping e times fewer rows must remove this share of the divergence, within these bounds in nats.
_PRICE_SHARE, _PRICE_BOUNDS = 0.03, (0.002, 0.03)
# Nor is it worth chasing less than the ratios' own error: about this over the real rows, in nats.
_ERROR_OF_FIT = 5
_CAPS_TRIED = 100


@dataclass(frozen=True)
class Selection:
    """Which proposals were chosen.

    Attributes
    ----------
    indices
        The output, as positions among the proposals, in order.
    independent
        Positions of independent draws from the law of the output, on which to measure it.
    log_cap
        The log ratio from which every proposal is accepted.
    acceptance_rate
        The share of the proposals that the sampler accepted.
    """

    indices: IntArray
    independent: IntArray
    log_cap: float
    acceptance_rate: float

    def effective_rows(self, identities: IntArray) -> float:
        """Return Kish's ``(Σ m)² / Σ m²``, where a row, or its copies, is put out m times."""
        repeats = np.unique(identities[self.indices], return_counts=True)[1]
        return len(self.indices) ** 2 / float(np.sum(repeats**2))


def log_chances(log_ratios: FloatArray, log_cap: float) -> FloatArray:
    """Return the log of each row's chance of being kept by rejection sampling."""
    return np.minimum(log_ratios - log_cap, 0)


def cap_for(log_ratios: FloatArray, n: float) -> float:
    """Return the log cap under which ``n`` rows are kept on average."""
    ordered = np.sort(log_ratios[np.isfinite(log_ratios)])
    if n >= len(ordered):
        return float(ordered[0])
    # Were the cap at each row in turn, those above it would be kept surely, and the rest in part.
    sums = np.logaddexp.accumulate(ordered)
    above = np.arange(len(ordered))[::-1]
    last = np.count_nonzero(np.exp(sums - ordered) + above > n) - 1
    return float(sums[last] - math.log(n - above[last]))


def choose_cap(log_ratios: FloatArray, real_rows: int) -> float:
    """Return the log cap past which further accuracy costs more rows than it is worth."""
    log_ratios = log_ratios[np.isfinite(log_ratios)]
    log_mean_ratio = logsumexp(log_ratios) - math.log(len(log_ratios))
    price = np.clip(_PRICE_SHARE * (log_mean_ratio - log_ratios.mean()), *_PRICE_BOUNDS)
    price = max(price, _ERROR_OF_FIT / real_rows)
    costs = {}
    for cap in np.linspace(log_ratios.min(), log_ratios.max(), _CAPS_TRIED):
        logs = log_chances(log_ratios, cap)
        chances = np.exp(logs)
        if chances.mean() < LOWEST_ACCEPTANCE:
            break
        # The reverse KL from the capped law to the uncapped one, less a constant.
        left = np.average(logs - log_ratios, weights=chances) - math.log(chances.mean())
        costs[float(cap)] = left - price * math.log(chances.mean())
    return min(costs, key=costs.__getitem__)


def select(
    log_ratios: FloatArray,
    log_cap: float,
    *,
    method: str,
    n: int | None,
    fewest: int,
    rng: np.random.Generator,
) -> Selection:
    """Resample, lowering the cap as far as it takes to accept ``fewest`` rows, or ``n``."""
    # A row is kept with chance min(1, ratio / cap) if its log ratio and its slack reach the cap.
    slack = rng.standard_exponential(len(log_ratios))
    reach = log_ratios + slack
    needed = max(fewest, n if n and method == "rejection" else 0)
    log_cap = min(log_cap, float(np.partition(reach, -needed)[-needed]))
    kept = np.flatnonzero(reach >= log_cap)
    if method == "rejection":
        indices = kept if n is None else np.sort(rng.choice(kept, n, replace=False))
        return Selection(indices, kept, log_cap, len(kept) / len(reach))

    # The chain moves to a kept row from any state, and so forgets its past there: those states
    # are independent draws. It starts at one, and needs no burn-in. Files may be sorted: shuffle.
    order = rng.permutation(np.flatnonzero(np.isfinite(reach)))
    order = np.roll(order, -int(np.argmax(reach[order] >= log_cap)))
    accepted, states = np.empty(len(order), dtype=bool), np.empty(len(order), dtype=np.int64)
    run_chain(np.minimum(log_ratios, log_cap)[order], slack[order], 0, 0, accepted, states)
    thinned = states if n is None else states[np.arange(n) * len(states) // n]
    return Selection(np.sort(order[thinned]), kept, log_cap, float(accepted.mean()))
