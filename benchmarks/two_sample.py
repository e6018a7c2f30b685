"""The power of two_sample_test beside the best published, and its time beside mmd_test's.

An argument sets the runs of each setting. The default of 200 takes about six minutes of one core.
"""

import sys
import time
from functools import partial

import numpy as np
from timing import report_overhead

import ganeval_numba as ge
from ganeval_numba.companion.experiments.repetition import rejection_rates
from ganeval_numba.datasets.known_answers import LEVEL, POWER_SETTINGS, RUNS, four_modes

SEED, PERMUTATIONS = 2023, 199


def report_time(rows: int, features: int) -> None:
    """Time both tests on modes so far apart that the ladder has all its kernels."""
    generator = np.random.default_rng(SEED)
    modes = 100 * generator.normal(size=(4, features))
    pair = modes[generator.integers(4, size=(2, rows))] + generator.normal(size=(2, rows, features))
    seconds = {ge.two_sample_test: [], ge.mmd_test: []}
    for test in 3 * list(seconds):
        start = time.process_time()
        test(*pair)
        seconds[test].append(time.process_time() - start)
    work = f"two_sample_test, {rows:,} rows a side of {features} features"
    report_overhead(work, "mmd_test", *map(min, seconds.values()), target=10)


def main() -> None:
    """Print the times, the rate of false alarms, and the power in each setting."""
    runs = int(sys.argv[1]) if sys.argv[1:2] and sys.argv[1].isdigit() else RUNS
    for rows, features in ((100, 2), (500, 2), (2000, 64)):
        report_time(rows, features)
    tests = {"ours": partial(ge.two_sample_test, permutations=PERMUTATIONS)}
    measure = partial(rejection_rates, tests=tests, level=LEVEL, rng=SEED)
    false_alarms = measure(partial(four_modes, rows=100, width=1), repeats=5 * runs)["ours"]
    print(f"Equal laws, 100 rows a side: {false_alarms:.3f}", flush=True)
    for name, (draw, published) in POWER_SETTINGS.items():
        power = measure(draw, repeats=runs)["ours"].value
        error = np.sqrt(power * (1 - power) / runs + published * (1 - published) / RUNS)
        verdict = "met" if power >= published - 2 * error else "MISSED"
        print(f"{name}: {power:.3f}; published {published}, ± {error:.3f} ({verdict})", flush=True)


if __name__ == "__main__":
    main()
