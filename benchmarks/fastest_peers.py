"""The KDE beside PyTorch and KDEpy, and the neighbour search beside faiss.

Times are processor times on one thread, and each includes the fit.
"""

import faiss
import numpy as np
import torch
from KDEpy import FFTKDE
from timing import on_one_thread, report_overhead, report_speedup

import ganeval_numba as ge
from ganeval_numba.pairwise.neighbours import nearest

ROWS = 10_000
GRID_ROWS, GRID_LINES, GRID_WIDTH = 1_000_000, 256, 0.1
NEIGHBOURS = 5
TARGETS = {2: 12, 8: 4, 64: 1.8}  # times faster than PyTorch, by the number of features


def torch_logpdf(samples: np.ndarray, queries: np.ndarray, width: float) -> np.ndarray:
    """Take a round kernel's log-density in float64, for 64 queries at a time."""
    centres, points = torch.from_numpy(samples / width), torch.from_numpy(queries / width)
    starts = -0.5 * centres.square().sum(1)
    sums = [torch.addmm(starts, block, centres.T).logsumexp(1) for block in points.split(64)]
    log_norm = np.log(len(samples)) + samples.shape[1] * np.log(width * np.sqrt(2 * np.pi))
    return (torch.cat(sums) - 0.5 * points.square().sum(1)).numpy() - log_norm


def beside_torch(features: int, peer: str, target: float = 0) -> None:
    """Time both on standard normal samples and queries, with Scott's factor as the bandwidth."""
    samples, queries = np.random.default_rng(0).normal(size=(2, ROWS, features))
    width = ROWS ** (-1 / (features + 4))
    (ours, logpdf), (theirs, expected) = on_one_thread(
        lambda: ge.GaussianKDE(samples, width).logpdf(queries),
        lambda: torch_logpdf(samples, queries, width),
    )
    np.testing.assert_allclose(logpdf, expected, rtol=0, atol=1e-9)
    report_speedup(f"KDE, {ROWS:,} × {ROWS:,}, d = {features}", peer, ours, theirs, target)


def beside_kdepy() -> None:
    """Time a grid that covers the samples, as KDEpy's must, and say how far binning errs."""
    samples = np.random.default_rng(0).normal(size=(GRID_ROWS, 2))
    edge = np.abs(samples).max() + 3 * GRID_WIDTH
    lines = np.linspace(-edge, edge, GRID_LINES)
    grid = np.stack(np.meshgrid(lines, lines, indexing="ij"), axis=-1).reshape(-1, 2)
    (ours, pdf), (theirs, binned) = on_one_thread(
        lambda: ge.GaussianKDE(samples, GRID_WIDTH).pdf(grid),
        lambda: FFTKDE(bw=GRID_WIDTH).fit(samples).evaluate(grid),
    )
    some = slice(None, None, 1031)
    exact = torch_logpdf(samples, grid[some], GRID_WIDTH)
    np.testing.assert_allclose(np.log(pdf[some]), exact, rtol=0, atol=1e-9)
    gap = np.abs(binned - pdf).max() / pdf.max()
    work = f"KDE, {GRID_ROWS:,} rows onto {GRID_LINES} × {GRID_LINES}"
    report_overhead(work, f"KDEpy (off by up to {gap:.2%} of the peak)", ours, theirs, target=4)


def beside_faiss(features: int) -> None:
    """Time each query's nearest references, beside faiss's exhaustive search in float32."""
    rng = np.random.default_rng(0)
    references, queries = rng.standard_normal((2, ROWS, features), dtype=np.float32)
    (ours, (distances, _)), (theirs, (squares, _)) = on_one_thread(
        lambda: nearest(queries, references, NEIGHBOURS),
        lambda: faiss.knn(queries, references, NEIGHBOURS),
        rounds=3,
    )
    np.testing.assert_allclose(distances**2, squares, rtol=0, atol=1e-5 * features)
    work = f"{NEIGHBOURS} nearest neighbours, {ROWS:,} × {ROWS:,}, d = {features}"
    report_speedup(work, "faiss", ours, theirs, target=1.1)


def main() -> None:
    """Time the three peers in turn."""
    torch.set_num_threads(1)
    for features, target in TARGETS.items():
        beside_torch(features, "PyTorch", target)
    # In a new process PyTorch can spend most of that time on fresh pages of memory, which flatters
    # us. Once glibc has freed a block this large, it keeps smaller ones for reuse.
    np.empty(30_000_000, dtype=np.uint8)
    for features in TARGETS:
        beside_torch(features, "PyTorch, reusing its memory,")
    beside_kdepy()
    for features in (2, 64, 512):
        beside_faiss(features)


if __name__ == "__main__":
    main()
