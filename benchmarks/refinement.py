"""How much of the reverse KL ``refine`` removes, by the true densities and not by our estimator.

It exits with 1 if a run misses its target. ``--large`` takes ten seeds, and the other pairs too.
"""

import argparse
import sys
import time

import numpy as np
from scipy.special import xlogy

import ganeval_numba as ge
from ganeval_numba.datasets.known_pairs import KnownPair, known_pairs

REAL_ROWS, FAKE_ROWS, FIRST_SEED = 5000, 20_000, 100
TARGETS = dict.fromkeys(("reweighted", "widened", "invented mode", "four clusters"), 0.8)
OTHERS = ("dropped mode", "shifted", "narrowed", "heavy tails")


def run(pair: KnownPair, seed: int) -> dict[str, float]:
    """Refine one draw, and mark it by the exact log ratio at the generated rows."""
    rng = np.random.default_rng(seed)
    real, fake = pair.real.sample(REAL_ROWS, rng), pair.fake.sample(FAKE_ROWS, rng)
    started = time.process_time()
    result = ge.refine(pair.warp(real), pair.warp(fake), rng=seed)
    seconds = time.process_time() - started
    # The output's density is the model's times the weight, scaled to a mean of 1.
    log_ratios = pair.fake.log_density(fake) - pair.real.log_density(fake)
    after = result.weights @ log_ratios + xlogy(result.weights, result.weights * FAKE_ROWS).sum()
    low, high = result.after.interval
    return {
        "before": log_ratios.mean(),
        "after": after,
        "read": result.after.value,
        "covered": low <= max(after, 0) <= high,
        "rows": len(result.samples),
        "resampled": result.resampled,
        "helped": result.helped,
        "lost": result.mode_lost,
        "seconds": seconds,
    }


def main(seeds: int, names: list[str]) -> bool:
    """Print a row for each pair; return whether every run met its target."""
    pairs, all_met = {pair.name: pair for pair in known_pairs()}, True
    print(
        "| Pair | True before | True after | Removed: mean, worst | `after` reads | Its interval "
        "holds the truth | Rows kept | `helped` | `mode_lost` | CPU seconds |"
    )
    for name in names:
        runs = [run(pairs[name], FIRST_SEED + seed) for seed in range(seeds)]
        found = {key: np.array([each[key] for each in runs]) for key in runs[0]}
        mean = {key: values.mean() for key, values in found.items()}
        removed = "-"
        if mean["before"] > 1e-9:
            shares = 1 - found["after"] / found["before"]
            removed = f"{shares.mean():.0%}, {shares.min():.0%}"
            all_met &= bool(shares.min() >= TARGETS.get(name, -np.inf))
        else:
            all_met &= bool(found["after"].max() < 0.005)
        counts = [f"{found[key].sum()} of {seeds}" for key in ("covered", "helped", "lost")]
        print(
            f"| {name} | {mean['before']:.3f} | {mean['after']:.3f} | {removed} | "
            f"{mean['read']:.3f} | {counts[0]} | {mean['rows']:,.0f} | {counts[1]} | {counts[2]} | "
            f"{mean['seconds']:.1f} |",
            flush=True,
        )
    return all_met


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--large", action="store_true")
    large = parser.parse_args().large
    sys.exit(not main(10 if large else 2, [*TARGETS, "equal", *(OTHERS if large else ())]))
