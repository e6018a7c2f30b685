"""Tables as matrices: one for the discriminator to learn from, one for the KL estimator."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ganeval_numba.base.checks import BoolArray, FloatArray, IntArray

#: A column's rarer categories are pooled, so that it has at most this many.
MOST_LEVELS = 60
# A column of numbers with no more values than this has no density for a mixture to fit.
_FEW_VALUES = 10
_FARTHEST = 1e6  # spreads from the centre


@dataclass(frozen=True)
class Coded:
    """Rows of a table as finite numbers.

    Attributes
    ----------
    numbers
        The columns of numbers and dates, without units. Gaps are filled with noise.
    codes
        The category, counted from 0, in each other column, and whether each gap is there.
    levels
        How many categories each column of ``codes`` has.
    smooth
        Which of the ``numbers`` take many values.
    """

    numbers: FloatArray
    codes: IntArray
    levels: tuple[int, ...]
    smooth: BoolArray

    def __len__(self) -> int:
        return len(self.numbers)

    def __getitem__(self, rows: IntArray | BoolArray | slice) -> "Coded":
        return Coded(self.numbers[rows], self.codes[rows], self.levels, self.smooth)

    def join(self, other: "Coded") -> "Coded":
        """Return these rows followed by the other's."""
        numbers, codes = [self.numbers, other.numbers], [self.codes, other.codes]
        return Coded(np.vstack(numbers), np.vstack(codes), self.levels, self.smooth)

    def indicators(self) -> FloatArray:
        """Return a column of 0 and 1 for each category; one does for a pair of categories."""
        blocks = [
            column[:, np.newaxis] == np.arange(levels == 2, levels)
            for column, levels in zip(self.codes.T, self.levels, strict=True)
        ]
        return np.hstack([np.empty((len(self), 0)), *blocks])

    def compact(self) -> FloatArray:
        """Return the numbers beside the codes, whose ties the KL estimator breaks by itself."""
        return np.hstack([self.numbers, self.codes])


class Coding:
    """One map from rows to numbers, for real and generated rows alike.

    It is one to one, except that rare categories are pooled, and so changes no divergence. Noise
    in the gaps has one law whatever the row, and changes none either. ``gaps`` says which
    columns have any among the real rows, held out or not.
    """

    def __init__(self, real: pd.DataFrame, fake: pd.DataFrame, gaps: BoolArray) -> None:
        self._scales: dict[int, tuple[float, float]] = {}
        self._fillers: dict[int, FloatArray] = {}
        self._categories: dict[int, pd.Series] = {}
        smooth = []
        #: The columns in which rare categories are pooled.
        self.pooled: list[str] = []
        for position, name in enumerate(real.columns):
            sides = [table.iloc[:, position] for table in (real, fake)]
            if is_category(sides[0]):
                self._categories[position], is_pooled = _rank_categories(*sides)
                self.pooled += [name] * is_pooled
                continue
            values = [as_floats(side) for side in sides]
            known = [side[~np.isnan(side)] for side in values]
            usual = next((side for side in known if len(side)), np.zeros(1))
            low, centre, high = np.quantile(usual, [0.05, 0.5, 0.95])
            spread = ((high - low) or np.ptp(usual) or 1) / 3.29  # a Gaussian's σ
            self._scales[position] = centre, spread
            smooth.append(len(np.unique(usual)) > _FEW_VALUES)
            if gaps[position] or np.isnan(values[1]).any():
                self._fillers[position] = usual
        self._smooth = np.array(smooth, dtype=bool)

    def __call__(self, table: pd.DataFrame, rng: np.random.Generator) -> Coded:
        """Code a table with the same columns."""
        numbers, codes, levels = [], [], []
        for position, (centre, spread) in self._scales.items():
            values = as_floats(table.iloc[:, position])
            gaps = np.isnan(values)
            if position in self._fillers:
                values[gaps] = rng.choice(self._fillers[position], gaps.sum())
                codes.append(gaps)
                levels.append(2)
            # A gap that neither table had led us to expect is as strange as a value can be.
            scaled = np.nan_to_num((values - centre) / spread, nan=_FARTHEST)
            numbers.append(np.clip(scaled, -_FARTHEST, _FARTHEST))
        for position, ranks in self._categories.items():
            found = as_words(table.iloc[:, position]).map(ranks)
            codes.append(found.fillna(ranks.iloc[-1]).to_numpy())
            levels.append(int(ranks.max()) + 1)
        shape = (-1, len(table))
        return Coded(
            np.array(numbers, dtype=float).reshape(shape).T,
            np.array(codes, dtype=np.int64).reshape(shape).T,
            tuple(levels),
            self._smooth,
        )


def is_category(column: pd.Series) -> bool:
    """Tell categories and booleans from numbers and dates."""
    return column.dtype.kind not in "fM"


def as_floats(column: pd.Series) -> FloatArray:
    """Return numbers, or dates as seconds, in a new array with NaN for gaps."""
    if column.dtype.kind == "M":
        column = (column - pd.Timestamp(0)).dt.total_seconds()
    return column.to_numpy(dtype=float, copy=True)


def as_words(column: pd.Series) -> pd.Series:
    """Return categories as text; a gap is the empty text, and so a category like any other."""
    return column.astype("string").fillna("").astype(object)


def _rank_categories(real: pd.Series, fake: pd.Series) -> tuple[pd.Series, bool]:
    """Return a code for each category, commonest first, and whether the rarest share one.

    The codes rise with the density ratio, so that a smooth fit can follow it.
    """
    counts = pd.concat([as_words(side).value_counts() for side in (real, fake)], axis=1)
    counts = counts.fillna(0).sort_index()
    shares = (counts / counts.sum()).sum(axis=1).sort_values(ascending=False, kind="stable")
    groups = pd.Series(np.minimum(np.arange(len(shares)), MOST_LEVELS - 1), shares.index)
    grouped = counts.groupby(groups).sum().to_numpy() + 0.5
    order = np.argsort(np.argsort(grouped[:, 0] / grouped[:, 1], kind="stable"))
    return pd.Series(order[groups], shares.index), len(shares) > MOST_LEVELS
