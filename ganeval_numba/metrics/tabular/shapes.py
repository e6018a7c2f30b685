"""Whether each column, taken alone, is distributed as the real one is."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from ganeval_numba.base.checks import FloatArray, IntArray, Seed, as_rng
from ganeval_numba.base.counts import chance_variation
from ganeval_numba.base.results import Score
from ganeval_numba.data.geometry import bin_column
from ganeval_numba.data.sets import read_tables
from ganeval_numba.data.table import Column, Table

# The floor of a column of numbers is simulated, on so many steps of its distribution function.
_FLOOR_DRAWS, _FLOOR_STEPS = 100, 500
# Many columns average their noise away, so they share this many draws, down to so few each.
_ALL_DRAWS, _FEWEST_DRAWS = 10_000, 10


@dataclass(frozen=True)
class ColumnShapes(Score):
    """The mean score and floor of the columns, and each column's own.

    Attributes
    ----------
    columns
        A row for each column, furthest below its floor first: its ``kind``; its ``shape`` score;
        ``shape_floor``, the mean score when the rows of both tables are dealt out at random;
        the shares ``real_gaps`` and ``fake_gaps``; and ``unseen``, the share of generated cells
        outside the real range or the real categories.
    """

    columns: pd.DataFrame = field(kw_only=True, compare=False, repr=False)

    def __str__(self) -> str:
        worst = self.columns.head().to_string(float_format="%.3f")
        return f"{super().__str__()}\nFloor: {self.floor:.4g}\n{worst}"


def column_shapes(real: pd.DataFrame, fake: pd.DataFrame, *, rng: Seed = 0) -> ColumnShapes:
    """Score how well each generated column matches the real one, from 0 to 1; 1 is ideal.

    Categories and booleans score 1 − total variation, with a gap as one more level. Levels seen
    only once count as one. Numbers and dates score 1 − |g − g′| − (1 − max(g, g′)) D, where g and
    g′ are the shares of gaps and D is the Kolmogorov-Smirnov distance of the other cells. Without
    gaps these are SDMetrics' TVComplement and KSComplement. No score depends on units, and none
    sees a relation between columns.

    Parameters
    ----------
    real, fake
        Tables with the same columns. A column's kind follows from its dtype.
    rng
        Seeds the floors; the scores do not depend on it.
    """
    first, second = read_tables(real=real, fake=fake)
    return shapes_of(first, second, as_rng(rng))


def shapes_of(real: Table, fake: Table, generator: np.random.Generator) -> ColumnShapes:
    """Return the score of coded tables, with the details of each column."""
    sides = list(zip(real.columns, real.cells, fake.cells, strict=True))
    draws = int(np.clip(_ALL_DRAWS // len(sides), _FEWEST_DRAWS, _FLOOR_DRAWS))
    frame = pd.DataFrame(
        {
            "kind": ["category" if each.is_category else each.kind for each in real.columns],
            "shape": shape_scores(real, fake),
            "shape_floor": [1 - _chance_distance(*side, draws, generator) for side in sides],
            "real_gaps": np.isnan(real.cells).mean(axis=1),
            "fake_gaps": np.isnan(fake.cells).mean(axis=1),
            "unseen": [_unseen_share(*side) for side in sides],
        },
        index=real.index,
    )
    worst_first = np.argsort((frame["shape"] - frame["shape_floor"]).to_numpy(), kind="stable")
    value, floor = frame[["shape", "shape_floor"]].mean()
    sizes = len(real), len(fake)
    return ColumnShapes(value, floor=floor, floor_rows=sizes, columns=frame.iloc[worst_first])


def shape_scores(real: Table, fake: Table) -> FloatArray:
    """Return the score of each column."""
    sides = zip(real.columns, real.cells, fake.cells, strict=True)
    return np.clip([1 - _distance(*side) for side in sides], 0, 1)


def _distance(column: Column, real: FloatArray, fake: FloatArray) -> float:
    if column.is_category:
        first, second = _level_counts(column, real, fake)
        return float(np.abs(first / len(real) - second / len(fake)).sum() / 2)
    values = [np.sort(side[~np.isnan(side)]) for side in (real, fake)]
    steps = np.concatenate(values)
    below = [np.searchsorted(side, steps, "right") for side in values]
    return float(_ordered_distance(below[0], below[1], len(real), len(fake)))


def _ordered_distance(real_below: IntArray, fake_below: IntArray, n: int, m: int) -> FloatArray:
    """Return the distance, given along the last axis how many values reach up to each step."""
    present = [below.max(axis=-1, initial=0, keepdims=True) for below in (real_below, fake_below)]
    apart = real_below / np.maximum(present[0], 1) - fake_below / np.maximum(present[1], 1)
    first, second = present[0][..., 0] / n, present[1][..., 0] / m
    widest = np.abs(apart).max(axis=-1, initial=0)
    return np.abs(first - second) + np.minimum(first, second) * widest


def _level_counts(column: Column, real: FloatArray, fake: FloatArray) -> list[IntArray]:
    codes = bin_column(column, np.concatenate([real, fake]), bins=1, levels=len(column.levels))
    return [np.bincount(side, minlength=codes.max() + 1) for side in np.split(codes, [len(real)])]


def _chance_distance(
    column: Column, real: FloatArray, fake: FloatArray, draws: int, generator: np.random.Generator
) -> float:
    n, m = len(real), len(fake)
    if column.is_category:
        return float(chance_variation(np.add(*_level_counts(column, real, fake)), n, m).sum())
    pooled = np.concatenate([real, fake])
    values = pooled[~np.isnan(pooled)]
    steps = np.bincount(bin_column(column, values, bins=_FLOOR_STEPS, levels=0))
    counts = np.append(steps, n + m - len(values))
    dealt = generator.multivariate_hypergeometric(counts, n, draws)[:, :-1]
    return float(_ordered_distance(dealt.cumsum(1), (steps - dealt).cumsum(1), n, m).mean())


def _unseen_share(column: Column, real: FloatArray, fake: FloatArray) -> float:
    known, values = real[~np.isnan(real)], fake[~np.isnan(fake)]
    if column.is_category or not len(known):
        return np.count_nonzero(~np.isin(values, known)) / len(fake)
    return np.count_nonzero((values < known.min()) | (values > known.max())) / len(fake)
