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
    count, squares = len(slack), 0
    ratios, moved, held = log_ratios[start:], accepted[start:], states[start:]
    # Most proposals are accepted, so each is first held against the one before it. That loop has
    # no dependence between its steps. Only what follows a rejection is then decided again.
    for offset in range(1, count):
        moved[offset] = ratios[offset] + slack[offset] >= ratios[offset - 1]
    for offset in range(count):
        held[offset] = start + offset
    offset = 0
    while offset < count:
        reference = log_ratios[state]
        while offset < count and not ratios[offset] + slack[offset] >= reference:
            moved[offset], held[offset] = False, state
            squares += 2 * (start + offset - state)  # (m + 1)² − m², less the 1 that all add
            offset += 1
        if offset < count:
            moved[offset] = True
            offset += 1
            while offset < count and moved[offset]:
                offset += 1
            state = start + offset - 1
    squares += count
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
