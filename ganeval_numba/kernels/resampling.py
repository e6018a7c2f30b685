"""The accept-or-reject pass over log density ratios.

A proposal is accepted with probability ``min(1, exp(log ratio − reference))``. Its slack, −log u,
is a standard exponential, so nothing needs ``exp`` and no logit can overflow.
"""

import math

import numpy as np

from ganeval_numba.base.checks import BoolArray, FloatArray, IntArray
from ganeval_numba.kernels.jit import kernel


@kernel(allocates=False)
def decide(
    log_ratios: FloatArray,
    reference: int,
    is_chain: bool,
    follows_proposals: bool,
    rng: np.random.Generator,
    accepted: BoolArray,
    output: IntArray,
) -> tuple[int, int]:
    """Write the decisions and the output; return its length and its sum of squared repeats.

    A chain repeats its state on rejection, and that state is its reference. Otherwise the reference
    stays the given proposal, unless it ``follows_proposals``. Drawing in here, with no branch on
    the outcome, lets the processor decide one proposal while it draws for the next.
    """
    state = count = squares = 0
    for proposal in range(len(log_ratios)):
        slack, ratio = rng.standard_exponential(), log_ratios[proposal]
        moves = ratio + slack >= log_ratios[np.uint64(reference)]
        if follows_proposals:  # only then can the reference be −∞ too
            moves &= ratio > -math.inf
        state += (proposal - state) & -int(moves)
        reference = state if is_chain else proposal if follows_proposals else reference
        accepted[proposal] = moves
        output[np.uint64(count)] = state  # overwritten unless it is put out, which spares a branch
        count += moves | is_chain
        squares += 2 * (proposal - state) + 1  # (m + 1)² − m²
    return count, squares if is_chain else count
