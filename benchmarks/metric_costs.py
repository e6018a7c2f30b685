"""What each family of the scorecard's metrics costs, and the diagnosis, for the failure atlas.

Times are processor times, so run it on one thread: ``OMP_NUM_THREADS=1 NUMBA_NUM_THREADS=1``.
"""

import time

import numpy as np

from ganeval_numba.companion.experiments.atlas import seconds_taken
from ganeval_numba.companion.experiments.atlas_cases import MAX_ROWS, NO_FAULT, load_source
from ganeval_numba.data.samples import Samples
from ganeval_numba.diagnosis.reading import diagnose
from ganeval_numba.metrics.catalogue import METRICS

REPEATS = 3


def main() -> None:
    """Print the best of a few runs on the atlas's digits."""
    case = load_source("digits").draw(NO_FAULT, 1, MAX_ROWS, np.random.default_rng(0))

    def diagnosis_seconds() -> float:
        start = time.process_time()
        diagnose(
            *(Samples.of_array("", side.rows) for side in (case.real, case.fake, case.train)),
            seed=0,
        )
        return time.process_time() - start

    families = {metric.family for metric in METRICS.values() if metric.group != "table"}
    costs = {name: min(seconds_taken(case, name) for _ in range(REPEATS)) for name in families}
    costs["the diagnosis"] = min(diagnosis_seconds() for _ in range(REPEATS))
    print(f"{MAX_ROWS} rows a side, {case.real.rows.shape[1]} features")
    for name, seconds in sorted(costs.items(), key=lambda item: item[1]):
        print(f"{name}: {1000 * seconds:.1f} ms")


if __name__ == "__main__":
    main()
