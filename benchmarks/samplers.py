"""The report's samplers beside plain Python loops that make the same decisions.

Also beside the bare cost of drawing one uniform number for each proposal.
"""

from functools import partial

import numpy as np
from timing import best_time, on_one_thread, report_overhead, report_speedup

import ganeval_numba as ge

PROPOSALS = 10_000_000


def python_loop(log_ratios: np.ndarray, rule: str) -> np.ndarray:
    """Decide one proposal at a time, over lists and with the random numbers drawn in bulk."""
    ratios = log_ratios.tolist()
    slacks = np.random.default_rng(0).standard_exponential(len(ratios)).tolist()
    reference = max(ratios) if rule == "rejection" else ratios[0]
    exact, released = rule == "exact", rule == "released"
    state, output = 0, []
    for proposal, (ratio, slack) in enumerate(zip(ratios, slacks, strict=True)):
        accepted = ratio + slack >= reference
        if accepted:
            state = proposal
        if accepted or exact:
            output.append(state)
        if released or (exact and accepted):
            reference = ratio
    return np.array(output)


def bare_uniforms() -> np.ndarray:
    """Draw one uniform number a proposal, and decide nothing."""
    return np.random.default_rng(0).random(PROPOSALS)


def main() -> None:
    """Time the three rules and rejection sampling, random numbers and checks included."""
    log_ratios = np.random.default_rng(1).normal(0, 0.1, PROPOSALS)
    for rule in ("printed", "released", "exact", "rejection"):
        sampler = partial(ge.metropolis_hastings, rule=rule)
        sample = partial(ge.rejection_sample if rule == "rejection" else sampler, log_ratios)
        work = f"Sampler, {rule}, {PROPOSALS:,} proposals"
        ours, draws = best_time(sample, 5)
        theirs, expected = best_time(partial(python_loop, log_ratios, rule), repeats=1)
        np.testing.assert_array_equal(draws.indices, expected)
        report_speedup(work, "Python loop", ours, theirs, 20)

        (ours, _), (bare, _) = on_one_thread(sample, bare_uniforms)
        report_overhead(f"{work}, one thread", "bare uniforms", ours, bare, 1.8)


if __name__ == "__main__":
    main()
