"""Conditional models, sequences and samplers: exact KLs, faults in real series, and false alarms.

    python benchmarks/structure.py [exact] [perfect] [faults] [--repeats N]

The real series come with aeon (``pip install --no-deps aeon``).
"""

import argparse
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pandas as pd
from outside import package_file
from scipy import ndimage, signal, special

import ganeval_numba as ge

Generator = np.random.Generator
ROWS, SERIES, STEPS = 5000, 250, 24
LONG = ("id", "t")


def gaussian_kl(shift: Any, ratio: Any) -> float:
    """Return the mean KL to a standard normal, from one with that mean and deviation."""
    return float(np.mean((np.square(ratio) + np.square(shift) - 1) / 2 - np.log(ratio)))


def regression(rng: Generator, x: np.ndarray, shift: Any = 0, ratio: Any = 1) -> pd.DataFrame:
    """Draw y about a curve, with a spread that depends on x. Faults are in units of that."""
    noise = shift + ratio * rng.normal(size=len(x))
    return pd.DataFrame({"x": x, "y": 2 * np.sin(2 * x) + (0.3 + 0.3 * np.abs(x)) * noise})


def autoregression(rng: Generator, matrix: Any, count: int = SERIES) -> np.ndarray:
    """Draw (count, STEPS, channels) of a stationary process with standard normal innovations."""
    matrix = np.atleast_2d(matrix)
    values = rng.normal(size=(STEPS + 60, count, len(matrix)))
    for step in range(1, len(values)):
        values[step] += values[step - 1] @ matrix.T
    return values[60:].swapaxes(0, 1)


def markov(rng: Generator, chances: np.ndarray, count: int = SERIES) -> pd.DataFrame:
    """Draw a long table of chains of letters, whose stationary law must be uniform."""
    states = [rng.integers(len(chances), size=count)]
    for _ in range(STEPS - 1):
        states.append((chances[states[-1]].cumsum(1) < rng.random((count, 1))).sum(1))
    ids, times = np.indices((count, STEPS)).reshape(2, -1)
    letters = np.array(list("abcdef"))[np.transpose(states).ravel()]
    return pd.DataFrame({"id": ids, "t": times, "state": letters})


def sticky(stay: float, states: int = 4) -> np.ndarray:
    """Return the chances of a chain that stays put so often, and else moves anywhere."""
    return stay * np.eye(states) + (1 - stay) / states


def known_laws(rng: Generator) -> Iterator[tuple[str, float, ge.Estimate]]:
    """Yield each pair's exact KL, given the conditions or the steps before, and our estimate."""
    x = rng.normal(size=ROWS)
    faults = {
        "half the spread": (0, 0.5),
        "a wrong curve": (0.7 * np.cos(3 * x), 1),
        "an even spread": (0, 0.55 / (0.3 + 0.3 * np.abs(x))),
        "no fault": (0, 1),
    }
    for name, fault in faults.items():
        found = ge.reverse_kl(regression(rng, x), regression(rng, x, *fault), given=["x"])
        yield f"Regression, {name}", gaussian_kl(*fault), found
    linked = np.array([[0.6, 0.3, 0], [-0.3, 0.6, 0], [0, 0.4, 0.5]])
    for name, real, fake in (
        ("one channel", [[0.8]], [[0.2]]),
        ("unlinked channels", linked, np.diag(np.diag(linked))),
        ("reversed links", linked, linked.T),
    ):
        sides = autoregression(rng, real), autoregression(rng, fake)
        errors = autoregression(rng, fake, 20_000) @ np.subtract(fake, real).T
        found = ge.reverse_kl(*sides, sequence=True)
        yield f"Autoregression, {name}", len(real) * gaussian_kl(errors, 1), found
    for name, fake in (("no memory", sticky(0)), ("a cycle", np.roll(sticky(0.3), 1, axis=1))):
        found = ge.reverse_kl(markov(rng, sticky(0.6)), markov(rng, fake), sequence=LONG)
        yield f"Markov chain, {name}", special.rel_entr(fake, sticky(0.6)).sum(1).mean(), found


def exact(_: int) -> None:
    """Print each estimate, and how many are within 0.05 nats or 20 %."""
    outcomes = []
    for name, truth, found in known_laws(np.random.default_rng(0)):
        is_within = abs(found.value - truth) <= max(0.05, 0.2 * truth)
        outcomes.append((is_within, found.interval[0] <= truth <= found.interval[1]))
        print(f"{name}: truth {truth:.3f}, {found:.3f}", flush=True)
    within, covered = map(sum, zip(*outcomes, strict=True))
    print(f"Of {len(outcomes)}, {within} are within the allowed error and {covered} are covered.")


def perfect_cards(rng: Generator) -> Iterator[tuple[str, ge.Scorecard]]:
    """Yield the default card of a perfect model of each kind."""
    x, real, seed = rng.normal(size=500), rng.normal(size=(500, 2)), int(rng.integers(2**31))
    yield "conditional", ge.evaluate(regression(rng, x), regression(rng, x), given="x", rng=seed)
    sides = (autoregression(rng, [[0.8, 0.1], [0, 0.7]], 100) for _ in range(2))
    yield "sequences", ge.evaluate(*sides, sequence=True, rng=seed)
    draws = signal.lfilter([0.6], [1, -0.8], rng.normal(size=(4, 1600, 2)), axis=1)[:, 100:]
    yield "chains", ge.evaluate(real, draws, chain=True, rng=seed)
    proposals = 2 * rng.normal(size=(2000, 2))
    weights = special.softmax(-3 / 8 * np.square(proposals).sum(axis=1))
    yield "weighted", ge.evaluate(real, proposals, weights=weights, rng=seed)
    yield "resampled", ge.evaluate(real, rng.choice(proposals, 2000, p=weights), rng=seed)


def perfect(repeats: int) -> None:
    """Print how many perfect models of each kind are accused."""
    accused: dict[str, int] = {}
    for repeat in range(repeats):
        for kind, card in perfect_cards(np.random.default_rng([1, repeat])):
            accused[kind] = accused.get(kind, 0) + bool(card.diagnosis)
    print(f"Accused, of {repeats} each: {accused}", flush=True)


def real_series(name: str) -> list[np.ndarray]:
    """Read one of aeon's sets as a list of (steps, channels)."""
    texts = (
        package_file(f"aeon/datasets/data/{name}/{name}_{part}.ts").read_text("utf-8")
        for part in ("TRAIN", "TEST")
    )
    lines = [line for text in texts for line in text.partition("@data")[2].split()]
    return [np.array([c.split(",") for c in line.split(":")[:-1]], float).T for line in lines]


def shuffled(series: list[np.ndarray], rng: Generator) -> list[np.ndarray]:
    """Put each series' steps in random order."""
    return [rng.permutation(each) for each in series]


def smoothed(series: list[np.ndarray], _: Generator) -> list[np.ndarray]:
    """Average each step with its neighbours."""
    return [ndimage.uniform_filter1d(each, 3, axis=0) for each in series]


def without_season(series: list[np.ndarray], rng: Generator) -> list[np.ndarray]:
    """Take away the mean course of the day."""
    return list(series - np.mean(series, axis=0) + np.mean(series))


def unlinked(series: list[np.ndarray], rng: Generator) -> list[np.ndarray]:
    """Take each channel from another series of the same length."""
    mixed = []
    for length in sorted({len(each) for each in series}):
        group = np.array([each for each in series if len(each) == length])
        mixed += list(np.dstack([rng.permutation(own) for own in np.moveaxis(group, 2, 0)]))
    return mixed


#: Each fault, the series that it is planted in, and the findings that name it.
FAULTS: list[tuple[Callable[..., Any], str, set[str]]] = [
    (shuffled, "ItalyPowerDemand", {"lost dependence"}),
    (shuffled, "JapaneseVowels", {"lost dependence"}),
    (smoothed, "ItalyPowerDemand", {"smooth"}),
    (smoothed, "JapaneseVowels", {"smooth"}),
    (without_season, "ItalyPowerDemand", {"lost season"}),
    (unlinked, "JapaneseVowels", {"lost relation", "changed relation"}),
    (lambda series, _: series, "ItalyPowerDemand", set()),
    (lambda series, _: series, "JapaneseVowels", set()),
]


def faults(repeats: int) -> None:
    """Split real series in two, spoil one half, and print how often the fault is named."""
    for spoil, name, expected in FAULTS:
        series, right = real_series(name), 0
        for repeat in range(repeats):
            rng = np.random.default_rng([2, repeat])
            real, fake = ([series[n] for n in own] for own in rng.permutation(640).reshape(2, -1))
            card = ge.evaluate(real, spoil(fake, rng), sequence=True, metrics="kid", rng=repeat)
            found = {each.fault for each in card.diagnosis}
            right += bool(found & expected) or found == expected
        fault = spoil.__name__ if expected else "no fault"
        print(f"{name}, {fault}: right in {right} of {repeats}", flush=True)


if __name__ == "__main__":
    parts = {"exact": exact, "perfect": perfect, "faults": faults}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--repeats", type=int, default=10)
    arguments = parser.parse_known_args()[0]
    for part in arguments.parts:
        parts[part](arguments.repeats)
