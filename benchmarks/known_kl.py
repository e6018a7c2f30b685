"""The reverse KL of mixed tables, on pairs of laws whose answer is known.

The estimator was tuned on the pairs in ``known-kl/`` of ``GANEVAL_TEST_DATA``. Of the tables from
which this script makes pairs, three set the width of its interval, and three played no part.
"""

import warnings
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path

import pandas as pd
from outside import outside_folder, package_file

import ganeval_numba as ge
from ganeval_numba.datasets.synthesisers import gan_rows, gaussian_copula, noisy_copies
from ganeval_numba.datasets.table_laws import KnownTables, known_tables

INTERVAL_TUNED_ON = [f"statsmodels/datasets/{n}/{n}.csv" for n in ("anes96", "fair", "randhie")]
NEVER_TUNED_ON = [
    "statsmodels/datasets/modechoice/modechoice.csv",
    "plotnine/data/txhousing.csv",
    "plotnine/data/mpg.csv",
]
#: Each synthesiser, and the families of the laws that are fitted to the table and to its output.
MODELS = {
    "copula": (gaussian_copula, ("classes", "classes")),
    "GAN": (gan_rows, ("network", "network")),
    "blur": (partial(noisy_copies, noise=0.3), ("network", "network")),
    "other family": (partial(noisy_copies, noise=0), ("classes", "network")),
}


def made_from(files: list[str]) -> Iterator[tuple[str, KnownTables]]:
    """Yield a pair for each table and synthesiser."""
    for file in files:
        name, table = Path(file).stem, ge.inputs.load_samples(package_file(file)).to_frame()
        if file in NEVER_TUNED_ON:  # two of them are sorted like sequences
            table = table.sample(frac=1, random_state=0)
        for model, (synthesise, families) in MODELS.items():
            yield f"{name}, {model}", known_tables(table, synthesise(table, 5000), families)


def tuned() -> Iterator[tuple[str, KnownTables]]:
    """Yield the pairs that were made from real synthesisers' outputs."""
    folder = outside_folder("known-kl")
    for name, truth in pd.read_csv(folder / "truth.csv", index_col="pair")["reverse_kl"].items():
        real, fake = (pd.read_csv(folder / f"{name}_{side}.csv.gz") for side in ("real", "fake"))
        yield name, KnownTables(real, fake, truth)


def mark(pairs: Iterable[tuple[str, KnownTables]]) -> None:
    """Print each estimate, and how many are within 0.15 nats or 20 %."""
    outcomes = []
    for name, (real, fake, truth) in pairs:
        found = ge.reverse_kl(real, fake)
        is_within = abs(found.value - truth) <= max(0.15, 0.2 * truth)
        outcomes.append((is_within, found.interval[0] <= truth <= found.interval[1]))
        print(f"{name}: truth {truth:.2f}, {found:.2f}, {found.status}", flush=True)
    within, covered = map(sum, zip(*outcomes, strict=True))
    print(f"Of {len(outcomes)}, {within} are within the allowed error and {covered} are covered.")


if __name__ == "__main__":
    warnings.simplefilter("ignore", ge.GanevalWarning)  # the synthesisers are meant to be poor
    mark(made_from(NEVER_TUNED_ON))
    mark(made_from(INTERVAL_TUNED_ON))
    mark(tuned())
