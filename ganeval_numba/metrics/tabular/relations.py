"""Whether pairs of columns go together as the real ones do."""

import math
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from scipy.special import chdtri

from ganeval_numba.base.checks import FloatArray, IntArray, as_count
from ganeval_numba.base.counts import chance_variation
from ganeval_numba.base.errors import InputError
from ganeval_numba.base.results import Score
from ganeval_numba.data.geometry import bin_column
from ganeval_numba.data.sets import read_tables
from ganeval_numba.data.table import Table

BINS, LEVELS = 5, 20
#: Pairs grow with the square of the columns, so of a wider table only so many columns are paired.
MAX_COLUMNS = 200

# A pair counts as related where independent columns would look as dependent this rarely, and any
# of all the pairs that rarely. One that is related by chance on one side would spoil the mean.
_RELATED_LEVEL, _ANY_RELATED_LEVEL = 1e-3, 0.02
# With this weight in all, unrelated pairs decide the mean only where no pair is related.
_UNRELATED_WEIGHT = 0.01
_CELLS_PER_BLOCK = 1 << 22


@dataclass(frozen=True)
class PairRelations(Score):
    """The weighted mean score and floor of the pairs of columns, and each pair's own.

    Attributes
    ----------
    pairs
        A row for each pair, furthest below its floor first: the names ``first`` and ``second``;
        its ``score``; its ``floor``, the mean score when the rows of both tables are dealt out at
        random; ``real_strength`` and ``fake_strength``, which are Cramér's V less what chance
        gives; and its ``weight`` in the mean.
    """

    pairs: pd.DataFrame = field(kw_only=True, compare=False, repr=False)

    def __str__(self) -> str:
        worst = self.pairs.head().to_string(float_format="%.3f", index=False)
        return f"{super().__str__()}\nFloor: {self.floor:.4g}\n{worst}"


def pair_relations(real: pd.DataFrame, fake: pd.DataFrame, *, bins: int = BINS) -> PairRelations:
    """Score how well pairs of generated columns match the real pairs, from 0 to 1; 1 is ideal.

    A pair scores 1 − total variation between its two-way tables, which for two categories is
    SDMetrics' ContingencySimilarity. Both sides share their bins, and gaps have one, so any two
    kinds of column are scored, and curves and shifts count. The mean weighs a pair by its strength
    in whichever table has more: unrelated pairs cannot pad the score, and an invented relation
    lowers it. It does not see what is finer than a bin or takes three columns.

    Parameters
    ----------
    real, fake
        Tables with the same columns, at least two. A column's kind follows from its dtype.
    bins
        The number of equally full bins for numbers and dates. Of a category, the 20 most common
        levels have a bin each and the others share one.
    """
    bins = as_count(bins, "bins", minimum=2, maximum=LEVELS)
    first, second = read_tables(real=real, fake=fake)
    return relations_of(first, second, bins)


def relations_of(real: Table, fake: Table, bins: int = BINS) -> PairRelations:
    """Return the score of coded tables, with the details of each pair."""
    width, n, m, notes = len(real.columns), len(real), len(fake), []
    if width < 2:
        raise InputError("Pair relations need at least two columns.")
    if width > MAX_COLUMNS:
        places = (np.arange(MAX_COLUMNS) * width // MAX_COLUMNS).tolist()
        real, fake = real.take_columns(places), fake.take_columns(places)
        notes.append(
            f"Relations were scored among only {MAX_COLUMNS} of the {width:,} columns, evenly "
            "spaced."
        )
    codes = np.array(
        [
            bin_column(column, np.concatenate(sides), bins=bins, levels=LEVELS).astype(np.int8)
            for column, *sides in zip(real.columns, real.cells, fake.cells, strict=True)
        ]
    )
    ends = np.cumsum(codes.max(axis=1).astype(np.intp) + 1)
    starts = np.append(0, ends[:-1])
    counts = [_two_way_counts(side, starts, ends[-1]) for side in np.split(codes, [n], axis=1)]

    pairs = np.triu_indices(len(starts), 1)
    scores = 1 - _block_sums(np.abs(counts[0] / n - counts[1] / m) / 2, starts)[pairs]
    floors = 1 - _block_sums(chance_variation(counts[0] + counts[1], n, m), starts)[pairs]
    strengths = [_strengths(side, starts)[pairs] for side in counts]
    weights = np.maximum(*strengths) + _UNRELATED_WEIGHT / len(scores)
    frame = pd.DataFrame(
        {
            "first": real.index[pairs[0]],
            "second": real.index[pairs[1]],
            "score": np.clip(scores, 0, 1),
            "floor": floors,
            "real_strength": strengths[0],
            "fake_strength": strengths[1],
            "weight": weights / weights.sum(),
        }
    )
    worst_first = frame.iloc[np.argsort(scores - floors, kind="stable")].reset_index(drop=True)
    value, floor = (
        np.average(frame[["score", "floor"]], axis=0, weights=weights).clip(0, 1).tolist()
    )
    return PairRelations(value, None, tuple(notes), floor, (n, m), pairs=worst_first)


def _two_way_counts(codes: IntArray, starts: IntArray, size: int) -> FloatArray:
    """Return every pair's two-way table, as the blocks of one matrix."""
    counts, step = np.zeros((size, size)), max(_CELLS_PER_BLOCK // size, 1)
    for start in range(0, codes.shape[1], step):
        places = codes[:, start : start + step].T + starts
        indicators = np.zeros((len(places), size), np.float32)  # exact for counts of this size
        np.put_along_axis(indicators, places, 1, axis=1)
        counts += indicators.T @ indicators
    return counts


def _block_sums(matrix: FloatArray, starts: IntArray) -> FloatArray:
    return np.add.reduceat(np.add.reduceat(matrix, starts, axis=0), starts, axis=1)


def _strengths(counts: FloatArray, starts: IntArray) -> FloatArray:
    """Return Cramér's V of each pair, after taking from χ² as much as chance could give."""
    margins = np.diag(counts)
    rows = np.add.reduceat(margins, starts)[0]
    freedom = np.add.reduceat(margins > 0, starts, dtype=np.intp) - 1
    chi_squares = rows * (_block_sums(counts**2 / np.outer(*2 * [margins.clip(1)]), starts) - 1)
    cells = np.outer(freedom, freedom).clip(1)
    level = min(_RELATED_LEVEL, _ANY_RELATED_LEVEL / math.comb(len(starts), 2))
    by_chance = chdtri(np.arange(1, cells.max() + 1), level)[cells - 1]
    greatest = rows * np.minimum.outer(freedom, freedom)
    return np.sqrt(((chi_squares - by_chance).clip(0) / (greatest - by_chance).clip(1)).clip(0, 1))
