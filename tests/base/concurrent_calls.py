"""Calls the library in this process, and again in threads or in a forked worker.

A script, so that OpenMP and BLAS start with several threads and a hang costs only a timeout.
"""

import multiprocessing
import sys
import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingClassifier
from threadpoolctl import threadpool_info

import ganeval_numba as ge

REAL, FAKE = np.random.default_rng(0).normal(size=(2, 400, 16))
POINTS = np.random.default_rng(1).normal(size=(4000, 2))
CLASSES = (REAL[:, 0] > 0).astype(int)
IMAGES = np.random.default_rng(2).integers(256, size=(8, 64, 64, 3), dtype=np.uint8)
TABLE = pd.DataFrame({"size": REAL[:300, 1], "kind": np.where(CLASSES[:300], "a", "b")})
TREES = HistGradientBoostingClassifier(max_iter=3, random_state=0)


def network(batch):
    import torch

    filters = torch.linspace(-1, 1, 1200).reshape(16, 3, 5, 5)
    return torch.conv2d(torch.tensor(batch).permute(0, 3, 1, 2) / 255, filters).amax((2, 3)).numpy()


def figure():
    from ganeval_numba.display.plots.style import figure_bytes

    return figure_bytes(ge.plots.prd_plot(ge.metrics.prd(REAL, FAKE)), "svg")


CALLS = {
    "kde": lambda: ge.GaussianKDE(POINTS).logpdf(POINTS),
    "evaluate": lambda: ge.evaluate(REAL, FAKE).to_frame().to_csv(),
    "table": lambda: ge.evaluate(TABLE[:150], TABLE[150:]).to_frame().to_csv(),
    "refine": lambda: ge.refine(POINTS[:300], 1.3 * POINTS[300:600]).samples,
    "k-means": lambda: ge.metrics.ndb_test(REAL, FAKE, bins=5).statistic,
    "neighbours": lambda: ge.metrics.reverse_kl(REAL, FAKE, method="knn").value,
    "network": lambda: ge.metrics.classifier_test(REAL, FAKE).statistic,
    "boosted test": lambda: ge.metrics.classifier_test(REAL, FAKE, classifier=TREES).statistic,
    "boosted classes": lambda: (
        ge.metrics.gan_train(REAL, FAKE, CLASSES, CLASSES, classifier=TREES).value
    ),
    "figure": figure,
    "torch": lambda: ge.inputs.load_extractor(network)(IMAGES).round(2),
}


def call(name):
    return CALLS[name]()


def blas_threads():
    return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}


def main(names):
    warnings.simplefilter("error", UserWarning)
    before = blas_threads()
    with ThreadPoolExecutor(4) as threads:
        in_threads = list(threads.map(call, [name for name in names for _ in range(3)]))
    assert blas_threads() == before, "a limit on BLAS was left in place"
    for position, name in enumerate(names):
        expected = call(name)
        for result in in_threads[3 * position : 3 * position + 3]:
            np.testing.assert_array_equal(result, expected, err_msg=f"{name} in a thread")
        with multiprocessing.get_context("fork").Pool(1) as pool:
            print(name, flush=True)
            forked = pool.apply_async(call, [name]).get(timeout=60)
        np.testing.assert_array_equal(forked, expected, err_msg=f"{name} after a fork")


if __name__ == "__main__":
    main(sys.argv[1:] or [name for name in CALLS if name != "torch"])
