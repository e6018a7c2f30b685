"""By simulation: how often the scorecard's intervals cover, and how often ``compare`` errs.

Prints two tables of docs/accuracy.md with --large (20 CPU-minutes), and
otherwise the same for a few metrics and a quarter of the repeats.
"""

import sys
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import softmax

import ganeval_numba as ge
from ganeval_numba.data.samples import Samples
from ganeval_numba.metrics.catalogue import METRICS

ROWS, CLASSES, LATENTS, REPEATS = 400, 4, 16, 100

#: The most used families get more repeats, and those that fit something get fewer.
REPEATS_OF = {
    **dict.fromkeys(["fid", "kid", "prdc"], 200),
    "novelty": 400,
    **dict.fromkeys(["mmd_test", "energy_test", "gan_train", "gan_test"], 50),
    **dict.fromkeys(["classifier_test", "prd"], 30),
    **dict.fromkeys(["geometry_score", "neural_net_divergence"], 12),
}
#: These take seconds a run, so they meet only one case.
COSTLY = ["geometry_score", "neural_net_divergence"]
#: These intervals are for unlimited rows, where a perfect model scores 0.
AIM_AT_THE_LIMIT = ["fid_infinity", "js_divergence", "reverse_kl", "forward_kl"]
#: These are also run on wide features.
QUICK = ["fid", "kid", "prdc", "cover", "sliced_wasserstein", "novelty"]


@dataclass(frozen=True)
class Law:
    """Overlapping classes of unequal spread. Wide features are rectified, as a network's are.

    A ``fault`` of 1 adds a quarter to the spread, shifts it, and makes one class rarer.
    """

    features: int
    fault: float = 0

    def sample(self, rng: np.random.Generator, rows: int = ROWS) -> Samples:
        """Draw rows, with their classes and a fixed classifier's probabilities."""
        fixed, latents = np.random.default_rng(0), min(self.features, LATENTS)
        means = 2.5 * fixed.normal(size=(CLASSES, latents)) / latents**0.5
        shares = softmax(-self.fault * np.eye(CLASSES)[0])
        labels = rng.choice(CLASSES, rows, p=shares)
        spreads = (1 + self.fault / 4) * rng.lognormal(0, 0.2, size=(rows, 1))
        points = means[labels] + spreads * rng.normal(size=(rows, latents)) + self.fault / 10
        probabilities = softmax(points @ means.T - np.sum(means**2, axis=1) / 2, axis=1)
        if self.features > latents:
            mixed = points @ fixed.normal(size=(latents, self.features)) / latents**0.5
            points = np.maximum(mixed + 0.3 * rng.normal(size=mixed.shape), 0)
        return Samples.of_array("simulated", points, labels=labels, probabilities=probabilities)


def coverage(model: Law, metrics: Iterable[str], repeats: int, rows: int = ROWS) -> pd.DataFrame:
    """Return how often each interval holds the mean value, and its width over the ideal one."""
    truth = Law(model.features)
    train = truth.sample(np.random.default_rng(1), rows)
    frames = []
    for repeat in range(repeats):
        rng = np.random.default_rng([2, repeat])
        sides = truth.sample(rng, rows), model.sample(rng, rows)
        card = ge.evaluate(*sides, metrics=metrics, train=train, floors=False, rng=rng)
        frames.append(card.to_frame()[["value", "low", "high"]])
    runs = pd.concat(frames)
    values = runs["value"].groupby("metric")
    is_known = runs.index.isin(AIM_AT_THE_LIMIT) & (model == truth)
    targets = values.transform("mean").mask(is_known, 0)
    runs["covers"] = targets.between(runs["low"], runs["high"])
    runs["width"] = (runs["high"] - runs["low"]) / (3.92 * values.transform("std"))
    return runs.groupby("metric", sort=False).agg({"covers": "mean", "width": "median"})


def verdicts(model: Law, metrics: Iterable[str], repeats: int, rows: int = ROWS) -> pd.DataFrame:
    """Compare ``model`` with one at fault 1, and return which differences were called clear."""
    laws = Law(model.features), Law(model.features, fault=1), model
    found = []
    for repeat in range(repeats):
        rng = np.random.default_rng([3, repeat])
        real, *models = (law.sample(rng, rows) for law in laws)
        comparison = ge.compare(real, models, metrics=metrics, rng=rng)
        found.append({pair.metric: pair.is_clear for pair in comparison.differences})
    return pd.DataFrame(found)


def print_coverage(family: str, repeats: int) -> None:
    """Print a row for each of a family's metrics: coverage in per cent, and relative width."""
    cases = [Law(features, fault) for features in (2, 16, 256) for fault in (0, 1)]
    chosen = [Law(2, 1)] if family in COSTLY else cases if family in QUICK else cases[:4]
    found = {case: coverage(case, [family], repeats) for case in chosen}
    for name in found[chosen[0]].index:
        cells = [
            "{:.0f} ({:.1f})".format(*found[case].loc[name] * [100, 1]) if case in found else ""
            for case in cases
        ]
        print(f"| `{name}` | {repeats} | {' | '.join(cells)} |", flush=True)


def print_verdicts(repeats: int) -> None:
    """Print how often two samples of one model are called different, and two different models."""
    for features in (2, 16, 256):
        for other, fault in (("The same", 1), ("Half the fault", 0.5), ("Perfect", 0)):
            runs = repeats if fault == 1 else repeats // 4
            clear = verdicts(Law(features, fault), ["fid", "kid", "prdc"], runs)
            clear.insert(0, "any", clear.any(axis=1))
            rates = " | ".join(f"{100 * rate:g}" for rate in clear.mean())
            print(f"| {features} | {other} | {rates} |", flush=True)


def main() -> None:
    """Print both tables."""
    is_large = "--large" in sys.argv
    thinning = 1 if is_large else 4
    families = dict.fromkeys(row.family for row in METRICS.values() if row.group != "table")
    for family in families if is_large else QUICK:
        print_coverage(family, REPEATS_OF.get(family, REPEATS) // thinning)
    print_verdicts(REPEATS_OF["prdc"] // thinning)


if __name__ == "__main__":
    main()
