"""By simulation: how often ``compare_methods`` tells equal methods apart, and unequal ones.

Prints the tables of docs/accuracy.md, "Comparisons of methods". Give ``scores`` or ``samples`` for
one part only. Welch's t-test on the runs' values, at the same level, stands beside ours.
"""

import sys
from collections.abc import Callable, Sequence
from itertools import combinations
from typing import Any, TypeAlias

import numpy as np
from scipy.special import stdtr

import ganeval_numba as ge
from ganeval_numba.base.checks import FloatArray
from ganeval_numba.metrics import Metric
from ganeval_numba.scorecard.comparison import Entry, differences, mean_of_runs
from ganeval_numba.scorecard.spread import Spread

ALPHA, ROWS, FEATURES = 0.05, 200, 4
LOSS = Metric("loss", direction="lower")

#: Draws the losses of so many runs.
Law: TypeAlias = Callable[[np.random.Generator, int], FloatArray]


def normal(rng: np.random.Generator, runs: int) -> FloatArray:
    """Draw with mean 0 and standard deviation 1."""
    return rng.normal(size=runs)


def skewed(rng: np.random.Generator, runs: int) -> FloatArray:
    """Draw exponential losses, with mean 0 and standard deviation 1."""
    return rng.exponential(size=runs) - 1


def failing(rng: np.random.Generator, runs: int) -> FloatArray:
    """Draw with mean 0, where one run in ten is worse by ten times the others' spread."""
    return rng.normal(size=runs) + 10 * (rng.random(runs) < 0.1) - 1


def changed(law: Law, *, scale: float = 1, shift: float = 0) -> Law:
    """Return a law with another spread or mean."""
    return lambda rng, runs: scale * law(rng, runs) + shift


def welch_differs(methods: Sequence[FloatArray], alpha: float) -> bool:
    """Whether Welch's test tells any two methods apart, with Bonferroni's correction."""
    pairs = list(combinations(methods, 2))
    for pair in pairs:
        errors = np.array([runs.var(ddof=1) / len(runs) for runs in pair])
        freedom = errors.sum() ** 2 / np.sum(errors**2 / [len(runs) - 1 for runs in pair])
        statistic = abs(pair[0].mean() - pair[1].mean()) / np.sqrt(errors.sum())
        if 2 * stdtr(freedom, -statistic) < alpha / len(pairs):
            return True
    return False


def on_scores(first: Law, others: Law, counts: Sequence[int], repeats: int) -> FloatArray:
    """Return how often we, and Welch, find a difference in one metric without sampling error.

    That is the hardest case, since more metrics and sampling error both widen our intervals.
    """
    rng, found = np.random.default_rng([1, *counts]), []
    for _ in range(repeats):
        methods = [(others if place else first)(rng, runs) for place, runs in enumerate(counts)]
        means = [
            mean_of_runs(str(place), LOSS, [Entry("", ge.Score(x), Spread(0.0)) for x in losses])
            for place, losses in enumerate(methods)
        ]
        pairs = differences([(LOSS, means)], ROWS, ALPHA)
        found.append([any(pair.better for pair in pairs), welch_differs(methods, ALPHA)])
    return np.mean(found, axis=0)


def on_samples(
    shifts: Sequence[float], counts: Sequence[int], spread: float, metrics: str, repeats: int
) -> FloatArray:
    """Return the same for ``compare_methods`` itself, with new real rows each time.

    Real rows are standard normal. A run's rows have its method's shift, and are too wide by an
    exponential amount whose mean is ``spread``.
    """
    rng, found = np.random.default_rng([2, *counts]), []

    def run(shift: float) -> FloatArray:
        return rng.normal(shift, 1 + spread * rng.exponential(), size=(ROWS, FEATURES))

    for _ in range(repeats):
        real = rng.normal(size=(ROWS, FEATURES))
        methods = {p: [run(shifts[p]) for _ in range(runs)] for p, runs in enumerate(counts)}
        result = ge.compare_methods(real, methods, metrics=metrics, floors=False, rng=rng)
        values = (
            [np.array([card[name].value for card in cards]) for cards in result.runs.values()]
            for name in result.metrics
        )
        welch = any(welch_differs(each, ALPHA / len(result.metrics)) for each in values)
        found.append([any(pair.is_clear for pair in result.differences), welch])
    return np.mean(found, axis=0)


def print_row(*cells: Any) -> None:
    """Print a row of a Markdown table. Two rates become per cents, with Welch's in brackets."""
    texts = [c if isinstance(c, str) else "{:.1f} ({:.1f})".format(*100 * c) for c in cells]
    print(f"| {' | '.join(texts)} |", flush=True)


def print_scores(repeats: int = 2000) -> None:
    """Print false alarms and then power, for several numbers of runs."""
    counts = [(2, 2), (3, 3), (5, 5), (10, 10), (3, 10), (2, 20), (5, 50), (3, 5, 10)]
    print_row("Runs", *(", ".join(map(str, each)) for each in counts))
    for title, first, others in (
        ("Normal", normal, normal),
        ("Skewed", skewed, skewed),
        ("One run in ten fails", failing, failing),
        ("Normal, the first 4 times as wide", changed(normal, scale=4), normal),
        ("Skewed, the first 4 times as wide", changed(skewed, scale=4), skewed),
        ("Only the first has failures", failing, normal),
    ):
        print_row(title, *(on_scores(first, others, each, repeats) for each in counts))
    for gap in (1, 2, 4, 8):
        rates = (on_scores(changed(normal, shift=gap), normal, c, repeats // 4) for c in counts)
        print_row(f"The first worse by {gap}", *rates)


def print_samples(repeats: int = 100) -> None:
    """Print the same from samples. Opposite shifts are equally bad, but not on one real sample."""
    for title, shifts, counts, spread in (
        ("Equal", (0.2, 0.2), (3, 8), 0.2),
        ("Equal", (0.2, 0.2, 0.2), (3, 5, 5), 0.2),
        ("Opposite shifts, identical training", (0.3, -0.3), (8, 8), 0),
        ("Shifts of 0 and 0.6", (0, 0.6), (5, 5), 0.1),
    ):
        rates = on_samples(shifts, counts, spread, "fid,kid,recall", repeats)
        print_row(title, ", ".join(map(str, counts)), rates)


if __name__ == "__main__":
    for name, part in {"scores": print_scores, "samples": print_samples}.items():
        if name in (sys.argv[1:] or [name]):
            part()
