"""The verdict, the findings, the ranking and the audit on real synthesisers, checked with pandas.

It reads the public outputs of Platzer and Reutterer's benchmark, and the tasks of the MIDST
challenge, from the folder in ``GANEVAL_TEST_DATA``. docs/accuracy.md says where to get them.
"""

import ast
import re
import time
from collections.abc import Iterator
from itertools import combinations

import numpy as np
import pandas as pd
from outside import binned, outputs, outside_folder
from scipy.stats import spearmanr

import ganeval_numba as ge

ROWS, FIRST = 4000, 3
#: The detection AUCs that MOSTLY AI published for its six later models.
PUBLISHED = {
    "adult_mostlyai": 0.579,
    "adult_synthcity-ddpm": 0.640,
    "adult_gretel-NavFT": 0.771,
    "adult_synthcity-arf": 0.860,
    "adult_synthcity-ctgan": 0.954,
    "adult_synthcity-bayesian_network": 0.966,
}
_SHARES = r"in ([\d.]+) % of generated rows and ([\d.]+) % of real ones"
_NUMBER = r"-?[\d,]*\.?\d+"


def claims(finding: ge.Finding, sides: list[pd.DataFrame]) -> Iterator[tuple[str, float]]:
    """Yield each percentage that a finding states of some values, and the share by pandas."""
    text = finding.evidence
    if len(finding.columns) == 1:
        fake, real = (side[finding.columns[0]] for side in sides)
        for value, *stated in re.findall(
            rf"(?:is|and) (?:exactly )?('[^']*'|{_NUMBER}) {_SHARES}", text
        ):
            value = ast.literal_eval(value if value[0] == "'" else value.replace(",", ""))
            yield from zip(stated, [(fake == value).mean(), (real == value).mean()], strict=True)
        for low, high, *stated in re.findall(rf"from ({_NUMBER}) to ({_NUMBER}) {_SHARES}", text):
            ends = [float(end.replace(",", "")) for end in (low, high)]
            yield from zip(
                stated, [side.between(*ends).mean() for side in (fake, real)], strict=True
            )
    pattern = rf"Where '([^']*)' is '([^']*)', '([^']*)' is '([^']*)' {_SHARES}"
    for first, level, second, outcome, *stated in re.findall(pattern, text):
        shares = [(side.loc[side[first] == level, second] == outcome).mean() for side in sides]
        yield from zip(stated, shares, strict=True)
    for key, value, stated in re.findall(r"'([^']*)' settles '([^']*)'.*\(([\d.]+) %\)", text):
        usual = sides[1].groupby(key)[value].first()
        yield stated, (sides[0][key].map(usual).fillna(sides[0][value]) != sides[0][value]).mean()


def worst(real: pd.DataFrame, fake: pd.DataFrame) -> tuple[str, set[str]]:
    """Return the column, and the pair beyond its columns' own faults, that differ most."""
    sides, size = (binned(real, real), binned(real, fake)), 12

    def shares(side: np.ndarray, a: int, b: int) -> np.ndarray:
        return (
            np.bincount(side[a] * size + side[b], minlength=size**2).reshape(size, size)
            / side.shape[1]
        )

    def own(a: int) -> float:
        return np.abs(shares(sides[0], a, a) - shares(sides[1], a, a)).sum()

    def joint(pair: tuple[int, int]) -> float:
        ours, theirs = (shares(side, *pair) for side in sides)
        links = [table - np.outer(table.sum(1), table.sum(0)) for table in (ours, theirs)]
        return np.abs(links[0] - links[1]).sum()

    places = range(real.shape[1])
    pair = max(combinations(places, 2), key=joint)
    return real.columns[max(places, key=own)], set(real.columns[list(pair)])


def findings() -> None:
    """Check each model's findings, and rank the later models."""
    checked = wrong = faulty = columns = pairs = 0
    later, real, train = {}, None, None
    for name, (learnt, held_out, generated) in outputs(outside_folder("synthesisers")):
        ours, theirs = (side.sample(ROWS, random_state=0) for side in (held_out, generated))
        card = ge.evaluate(ours, theirs, train=learnt)
        print(f"{name}: {card.verdict}", flush=True)
        for finding in card.diagnosis:
            for stated, share in claims(finding, [theirs, ours]):
                slack = 0.51 * 10.0 ** -len(stated.partition(".")[2])
                checked += 1
                if abs(float(stated) - 100 * share) > slack:
                    wrong += 1
                    print(f"  WRONG: {stated} for {100 * share:.3g} in {finding}")
        if card["detection"].value > 0.6:
            column, pair = worst(ours, theirs)
            alone = [f.columns for f in card.diagnosis if len(f.columns) == 1][:FIRST]
            of_pairs = [f for f in card.diagnosis if len(f.columns) > 1][:FIRST]
            linked = [{name for name in ours if repr(name) in str(f)} for f in of_pairs]
            faulty, columns = faulty + 1, columns + ((column,) in alone)
            pairs += any(pair <= each for each in linked)
            if (column,) not in alone or not any(pair <= each for each in linked):
                print(f"  By pandas the worst are {column!r} and {pair}, beside {alone}, {linked}")
        if name in PUBLISHED:
            later[name], real, train = theirs, ours, learnt
    print(f"{checked - wrong} of {checked} stated shares agree with pandas.")
    print(f"Of {faulty} faulty models, the first {FIRST} findings of their kind have the worst")
    print(f"column for {columns}, and the worst pair for {pairs}.")
    result = ge.compare(real, later, train=train)
    areas = [result.cards[name]["detection"].value for name in PUBLISHED]
    print(result.verdict, result.order, sep="\n")
    print(
        "Rank correlation with the published AUCs: "
        f"{spearmanr(areas, [*PUBLISHED.values()])[0]:.2f}"
    )


def audits() -> None:
    """Attack the MIDST tasks and each Adult model."""
    folder, kinds = (
        outside_folder("membership"),
        dict.fromkeys(["trans_type", "operation", "k_symbol", "bank"], "category"),
    )
    for task in range(1, 5):
        train, fake, held_out = (
            pd.read_csv(folder / f"{task}_{part}.csv.gz") for part in ("train", "fake", "held_out")
        )
        started = time.perf_counter()
        found = ge.audit(train, fake, held_out=held_out, types=kinds)
        seconds = time.perf_counter() - started
        print(
            f"Task {task}: {found.at_one_percent:.1%}; {found.at_ten_percent:.1%}; {seconds:.1f} s"
        )
    for name, (train, held_out, fake) in outputs(
        outside_folder("synthesisers"), ["adult_synthpop", "adult_mostly", "adult_gretel"]
    ):
        found = ge.audit(train, fake, held_out=held_out)
        pools = fake.sample(10_000, random_state=0), ge.refine(train, fake, n=10_000).to_frame()
        before, after = (ge.audit(train, rows, held_out=held_out).value for rows in pools)
        print(
            f"{name}: {found.value:.1%}, leaks: {found.leaks}. A fifth: {before:.1%}. Refined: "
            f"{after:.1%}."
        )


if __name__ == "__main__":
    findings()
    audits()
