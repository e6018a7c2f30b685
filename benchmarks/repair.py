"""How much of a real synthesiser's error ``refine`` removes, judged on rows that no fit saw.

It reads the public outputs of Platzer and Reutterer's benchmark from the folder in
``GANEVAL_TEST_DATA``. By default it takes the six on which ``refine`` was tuned, and with
``--large`` the other twelve.
"""

import sys
import time
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
from outside import binned, outputs, outside_folder
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.model_selection import cross_val_score

import ganeval_numba as ge

KEPT_SHARE = 0.2
TUNED_ON = {
    *(f"adult_{model}" for model in ("ctgan", "tvae", "gretel", "mostly")),
    *(f"bank-marketing_{model}" for model in ("ctgan", "gretel")),
}


def triple_error(real: pd.DataFrame, rows: pd.DataFrame) -> float:
    """Return the mean total variation over all tables of three columns."""
    sides = binned(real, real), binned(real, rows)

    def distance(triple: tuple[int, ...]) -> float:
        first, second = (
            np.bincount([144, 12, 1] @ side[list(triple)], minlength=12**3) / side.shape[1]
            for side in sides
        )
        return np.abs(first - second).sum() / 2

    return float(np.mean([distance(each) for each in combinations(range(real.shape[1]), 3)]))


def area(real: pd.DataFrame, rows: pd.DataFrame) -> float:
    """Return the cross-validated AUC of scikit-learn's boosted trees."""
    count = min(len(real), len(rows))
    both = pd.concat([side.sample(count, random_state=0) for side in (real, rows)])
    both = both.astype({name: "category" for name in both if both[name].dtype.kind not in "if"})
    trees = HistGradientBoostingClassifier(random_state=0)
    return cross_val_score(trees, both, np.repeat([0, 1], count), cv=3, scoring="roc_auc").mean()


def main(folder: Path, only: set[str]) -> None:
    """Print a row for each model."""
    print("| Model | A random fifth | Refined | Excess error removed | Seconds |")
    removed = []
    for name, (train, held_out, fake) in outputs(folder, only):
        n, started = round(KEPT_SHARE * len(fake)), time.perf_counter()
        refined = ge.refine(train, fake, n=n).to_frame()
        seconds = time.perf_counter() - started
        sets = fake.sample(n, random_state=0), refined
        errors = [triple_error(held_out, rows) for rows in sets]
        floor = triple_error(held_out, train.sample(min(n, len(train)), random_state=0))
        removed.append((errors[0] - errors[1]) / (errors[0] - floor))
        cells = [f"{e:.3f}, {area(held_out, s):.2f}" for e, s in zip(errors, sets, strict=True)]
        print(f"| {name} | {' | '.join(cells)} | {removed[-1]:.0%} | {seconds:.1f} |", flush=True)
    print(f"Median excess error removed: {np.median(removed):.0%}")


if __name__ == "__main__":
    folder = outside_folder("synthesisers")
    names = {path.name.removesuffix(".csv.gz") for path in folder.iterdir()}
    main(folder, names - TUNED_ON if "--large" in sys.argv else TUNED_ON)
