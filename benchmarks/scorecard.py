"""The neighbour metrics and ``evaluate``, beside prdc, torchmetrics and the bare matrix products.

With --large, also time and memory at five and ten times the rows (minutes).
"""

import contextlib
import io
import sys

import numpy as np
import torch
from frechet import FEATURES, ROWS, ReadyFeatures, network_like_features, torchmetrics_fid
from prdc import compute_prdc
from scipy.linalg import blas
from timing import (
    best_time,
    report_memory,
    report_overhead,
    report_speedup,
    seconds_and_megabytes,
)
from torchmetrics.image.kid import KernelInceptionDistance

import ganeval_numba as ge

SIZE = f"{ROWS:,} × {FEATURES:,} a side"
KID_SUBSETS = 100
ROUNDS = 4
ON_PAIRS = "fid,kid,prdc"

LARGE_SETUP = """
import numpy as np, ganeval_numba as ge
real, fake = np.random.default_rng(0).standard_normal((2, {rows}, {features}), dtype=np.float32)
ge.evaluate(real[:600], fake[:600], intervals=False)  # loads the kernels
"""


def peer_prdc(real: np.ndarray, fake: np.ndarray) -> dict[str, float]:
    """Run the prdc package, without the line that it prints."""
    with contextlib.redirect_stdout(io.StringIO()):
        return compute_prdc(real, fake, nearest_k=5)


def torchmetrics_kid(real: np.ndarray, fake: np.ndarray) -> tuple[float, float]:
    """Return the mean over torchmetrics' default subsets, and its standard error."""
    torch.manual_seed(0)
    metric = KernelInceptionDistance(feature=ReadyFeatures(), subsets=KID_SUBSETS)
    metric.update(torch.from_numpy(real), real=True)
    metric.update(torch.from_numpy(fake), real=False)
    mean, deviation = metric.compute()
    return float(mean), float(deviation) / KID_SUBSETS**0.5


def bare_pair_products(real: np.ndarray, fake: np.ndarray) -> float:
    """Time every inner product once: a triangle within each set, and a square between them."""
    into = {"c": np.ones((ROWS, ROWS), dtype=np.float32, order="F"), "overwrite_c": True}

    def multiply() -> None:
        blas.ssyrk(1, real.T, trans=True, **into)
        blas.ssyrk(1, fake.T, trans=True, **into)
        blas.sgemm(1, real.T, fake.T, trans_a=True, **into)

    return best_time(multiply, repeats=1)[0]


def bare_fid_products(real: np.ndarray, fake: np.ndarray) -> float:
    """Time two covariances and their product in float64, but no root or eigenvalues."""
    sides = [side.astype(np.float64).T for side in (real, fake)]
    return best_time(lambda: blas.dgemm(1, *(blas.dsyrk(1, side) for side in sides)), repeats=1)[0]


def assert_same_prdc(result: object, expected: dict[str, float]) -> None:
    """Allow for three rows, since prdc rounds its distances to float32."""
    for name, value in expected.items():
        np.testing.assert_allclose(getattr(result, name), value, rtol=0, atol=3 / ROWS)


def narrow() -> None:
    """Time precision, recall, density and coverage in two dimensions."""
    real, fake = np.random.default_rng(0).standard_normal((2, ROWS, 2), dtype=np.float32)
    ours, result = best_time(lambda: ge.prdc(real, fake, ties="open"), repeats=5)
    theirs, expected = best_time(lambda: peer_prdc(real, fake), repeats=1)
    assert_same_prdc(result, expected)
    report_speedup(f"prdc, {ROWS:,} × 2 a side", "the prdc package", ours, theirs, target=50)


def wide() -> None:
    """Time the same four on network-sized features: alone, and with FID and KID."""
    real, fake = network_like_features()
    # In turns, so that a slow spell of the machine falls on the work and on its bare cost alike.
    rounds = []
    for _ in range(ROUNDS):
        alone, result = best_time(lambda: ge.prdc(real, fake, ties="open"), repeats=1)
        products = bare_pair_products(real, fake)
        together, card = best_time(
            lambda: ge.evaluate(real, fake, metrics=ON_PAIRS, intervals=False), repeats=1
        )
        rounds.append((alone, products, together, bare_fid_products(real, fake)))
    ours, products, together, fid_products = np.min(rounds, axis=0)

    prdc_time, expected = best_time(lambda: peer_prdc(real, fake), repeats=1)
    assert_same_prdc(result, expected)
    report_speedup(f"prdc, {SIZE}", "the prdc package", ours, prdc_time, target=3.5)
    report_overhead(f"prdc, {SIZE}", "bare products", ours, products, target=1.3)

    assert set(card) == {"fid", "kid", *expected}
    fid_time, fid = best_time(lambda: torchmetrics_fid(real, fake), repeats=1)
    kid_time, (kid, kid_error) = best_time(lambda: torchmetrics_kid(real, fake), repeats=1)
    np.testing.assert_allclose(card["fid"].value, fid, rtol=1e-6)
    np.testing.assert_allclose(card["kid"].value, kid, rtol=0, atol=4 * kid_error)
    assert_same_prdc(result, {name: card[name].value for name in expected})
    peers = prdc_time + fid_time + kid_time
    work = f"FID, KID and prdc, {SIZE}"
    report_speedup(work, "prdc and torchmetrics", together, peers, target=4)
    report_overhead(work, "bare products", together, products + fid_products, target=1.25)


def large() -> None:
    """Measure how time and memory grow with the rows."""
    for features in (2, 64):
        for rows in (ROWS, 10 * ROWS):
            setup = LARGE_SETUP.format(rows=rows, features=features)
            cost = seconds_and_megabytes(
                setup, f"ge.evaluate(real, fake, metrics={ON_PAIRS!r}, intervals=False)"
            )
            print(f"FID, KID and prdc, {rows:,} × {features}: {cost[0]:.3g} s, {cost[1]:.0f} MB")
    setup = LARGE_SETUP.format(rows=5 * ROWS, features=FEATURES)
    seconds, megabytes = seconds_and_megabytes(setup, "ge.prdc(real, fake)")
    report_memory(f"prdc, {5 * ROWS:,} × {FEATURES:,} in {seconds:.3g} s", megabytes, target=1000)


if __name__ == "__main__":
    narrow()
    wide()
    if "--large" in sys.argv:
        large()
