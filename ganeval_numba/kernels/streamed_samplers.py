"""The sequential steps of Discriminator Rejection Sampling and of MH-GAN, one batch at a time."""

import math

import numpy as np

from ganeval_numba.base.checks import FloatArray, IntArray
from ganeval_numba.kernels.jit import kernel


def rejection_scores(
    logits: FloatArray, max_logit: float, epsilon: float
) -> tuple[FloatArray, float]:
    """Return each proposal's F = Δ − ln(1 − exp(Δ − ε)), and the new maximum logit.

    Δ is a logit less the largest so far, itself included, so it is never positive.
    """
    scores = np.empty(len(logits))
    return scores, _fill_scores(logits, max_logit, epsilon, scores)


@kernel(allocates=False)
def _fill_scores(logits: FloatArray, max_logit: float, epsilon: float, scores: FloatArray) -> float:
    for index in range(len(logits)):
        logit = logits[index]
        max_logit = logit if logit > max_logit else max_logit
        delta = logit - max_logit
        scores[index] = delta - math.log(-math.expm1(delta - epsilon))
    return max_logit


def advance_chains(
    state_logits: FloatArray, proposal_logits: FloatArray, slack: FloatArray
) -> tuple[IntArray, int]:
    """Offer each chain its row of proposals, updating ``state_logits`` in place.

    ``slack`` holds standard exponential draws, −ln u, so a proposal is accepted with probability
    min(1, exp(proposal − state)). Returns the column of each chain's last accepted proposal, or −1
    for none, and how many were accepted in all.
    """
    last_accepted = np.full(len(proposal_logits), -1)
    return last_accepted, _advance(state_logits, proposal_logits, slack, last_accepted)


@kernel(allocates=False)
def _advance(
    state_logits: FloatArray,
    proposal_logits: FloatArray,
    slack: FloatArray,
    last_accepted: IntArray,
) -> int:
    chains, steps = proposal_logits.shape
    accepted = 0
    for chain in range(chains):
        state = state_logits[chain]
        for step in range(steps):
            if state - proposal_logits[chain, step] <= slack[chain, step]:
                state = proposal_logits[chain, step]
                last_accepted[chain] = step
                accepted += 1
        state_logits[chain] = state
    return accepted
