"""By simulation: how often the table scores' intervals cover, and how often copying is alleged.

Prints two tables of docs/accuracy.md with --large (5 CPU-minutes), and otherwise the same for a
quarter of the repeats. It needs plotnine, for its tables.
"""

import sys
from collections.abc import Callable

import numpy as np
import pandas as pd
from plotnine.data import diamonds, faithful, txhousing

import ganeval_numba as ge
from ganeval_numba.datasets.penguins import load_penguins
from ganeval_numba.datasets.synthesisers import gaussian_copula, independent_columns, noisy_copies

COVERAGE_REPEATS, COPYING_REPEATS, ROWS, LEVEL = 40, 100, 400, 0.01


def print_coverage(name: str, table: pd.DataFrame, target: str, repeats: int) -> None:
    """Print how often each interval holds the mean value, and its width over the ideal one."""
    train = table.sample(ROWS, random_state=0)
    models = {"perfect": table, "copula": gaussian_copula(table, 50_000)}
    for model, pool in models.items():
        frames = []
        for repeat in range(repeats):
            rng = np.random.default_rng([1, repeat])
            real, fake = (
                side.sample(ROWS, replace=True, random_state=rng) for side in (table, pool)
            )
            options = {"metrics": "table", "target": target, "floors": False, "rng": rng}
            frames.append(ge.evaluate(real, fake, train=train, **options).to_frame())
        runs = pd.concat(frames)
        values = runs["value"].groupby("metric")
        runs["covers"] = 100 * values.transform("mean").between(runs["low"], runs["high"])
        runs["width"] = (runs["high"] - runs["low"]) / (3.92 * values.transform("std"))
        found = runs.groupby("metric", sort=False).agg({"covers": "mean", "width": "median"})
        cells = (f"{covers:.0f} ({width:.1f})" for covers, width in found.to_numpy()[:5])
        print(f"| {name}, {model} | {' | '.join(cells)} |", flush=True)


def print_accusations(name: str, table: pd.DataFrame, repeats: int) -> None:
    """Print how often each model is found to copy, with no held-out rows to help."""
    rows = min(len(table) // 2, 1000)
    models: list[Callable[[pd.DataFrame, pd.DataFrame, int], pd.DataFrame]] = [
        lambda train, fresh, seed: fresh,
        lambda train, fresh, seed: independent_columns(train, rows, rng=seed),
        lambda train, fresh, seed: gaussian_copula(train, rows, rng=seed),
        lambda train, fresh, seed: pd.concat([train[: rows // 10], fresh[rows // 10 :]]),
        lambda train, fresh, seed: noisy_copies(train, rows, noise=0.02, rng=seed),
        lambda train, fresh, seed: noisy_copies(train, rows, noise=0.1, rng=seed),
    ]
    pvalues = []
    for seed in range(repeats):
        chosen = table.sample(2 * rows, random_state=seed)
        train, fresh = chosen[:rows], chosen[rows:]
        fakes = (model(train, fresh, seed) for model in models)
        pvalues.append([ge.metrics.copied_rows(train, fake).pvalue for fake in fakes])
    rates = 100 * np.mean(np.array(pvalues) <= LEVEL, axis=0)
    print(f"| {name} | {rows:,} | {' | '.join(f'{rate:.0f}' for rate in rates)} |", flush=True)


def main() -> None:
    """Print both tables."""
    thinning = 1 if "--large" in sys.argv else 4
    repeats = COVERAGE_REPEATS // thinning
    print_coverage("Diamonds", diamonds, "price", repeats)
    print_coverage("Texas housing", txhousing.drop(columns="date"), "city", repeats)
    tables = {"Diamonds": diamonds, "Texas housing": txhousing, "Penguins": load_penguins()}
    for name, table in (tables | {"Old Faithful": faithful}).items():
        print_accusations(name, table, COPYING_REPEATS // thinning)


if __name__ == "__main__":
    main()
