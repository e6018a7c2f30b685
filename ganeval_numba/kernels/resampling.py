"""Accept-or-reject passes over log density ratios.

A proposal is accepted with probability ``min(1, exp(log ratio − reference))``. The caller draws
``slack = −log u``, a standard exponential, so no kernel needs ``exp`` and no logit can overflow.
"""

import math

from ganeval_numba.base.checks import BoolArray, FloatArray, IntArray
from ganeval_numba.kernels.jit import kernel


@kernel(allocates=False)
def run_chain(
    log_ratios: FloatArray,
    slack: FloatArray,
    start: int,
    state: int,
    accepted: BoolArray,
    states: IntArray,
) -> tuple[int, int]:
    """Advance an independence chain over proposals ``start`` onward, recording its states.

    Returns the last state and the growth of the sum of squared holding times.
    """
    reference, squares = log_ratios[state], 0
    for proposal in range(start, start + len(slack)):
        moves = log_ratios[proposal] + slack[proposal - start] >= reference
        state = proposal if moves else state
        reference = log_ratios[proposal] if moves else reference
        accepted[proposal], states[proposal] = moves, state
        squares += 2 * (proposal - state) + 1  # (m + 1)² − m²
    return state, squares


@kernel(allocates=False)
def filter_proposals(
    log_ratios: FloatArray,
    references: FloatArray,
    slack: FloatArray,
    start: int,
    count: int,
    accepted: BoolArray,
    kept: IntArray,
) -> int:
    """Test proposals ``start`` onward against ``references``, which lines up with ``slack``.

    Accepted ones are appended to the first ``count`` of ``kept``; returns the new count.
    """
    for offset in range(len(slack)):
        proposal = start + offset
        ratio = log_ratios[proposal]
        accepted[proposal] = (ratio + slack[offset] >= references[offset]) & (ratio > -math.inf)
        kept[count] = proposal  # overwritten unless accepted, which spares a branch
        count += accepted[proposal]
    return count
