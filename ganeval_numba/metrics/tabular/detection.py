"""Whether a classifier can tell generated rows from real ones, and by which columns."""

import math
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import ndtri
from scipy.stats import rankdata
from sklearn.base import clone
from sklearn.ensemble import HistGradientBoostingClassifier

from ganeval_numba.base.checks import BoolArray, FloatArray, Seed, as_rng
from ganeval_numba.base.concurrency import no_openmp
from ganeval_numba.base.errors import InputError
from ganeval_numba.base.results import MethodNote, Score
from ganeval_numba.data.geometry import tree_inputs
from ganeval_numba.data.sets import read_tables
from ganeval_numba.data.table import Table, some_rows
from ganeval_numba.kernels.threads import in_threads

MIN_ROWS, MAX_ROWS = 20, 20_000

_FOLDS, _LEVELS = 3, 100
_MOST_CELLS = 500_000  # a side, which bounds the cost of a wide table
_ROWS_FOR_CLUES, _COLUMNS_FOR_CLUES = 2000, 200
# Each fold's rows train the other folds' classifiers. That ties the folds' errors together, and
# at most doubles the variance of their mean.
_FOLD_DEPENDENCE = 2


@dataclass(frozen=True)
class Detection(Score):
    """The area under the ROC curve of a classifier of real and generated rows.

    Attributes
    ----------
    clues
        For each column, how far the area falls when its cells are shuffled, largest first. These
        are the columns that give generated rows away. It is empty for more than 200 columns.
    """

    clues: pd.Series = field(kw_only=True, compare=False, repr=False)

    def __str__(self) -> str:
        return f"{super().__str__()}\n{self.clues.head().to_string(float_format='%.3f')}"


class _Area(NamedTuple):
    value: float
    variance: float


def detection(real: pd.DataFrame, fake: pd.DataFrame, *, rng: Seed = 0) -> Detection:
    """Return how often a classifier picks the generated row out of one real and one generated.

    This is the area under the ROC curve of boosted trees, on rows that they did not learn from, in
    three folds. ½ is ideal and 1 means that every row is given away. Well under ½ means that one
    table repeats rows of the other. The trees see ranks, so a long tail and its logarithm give the
    same result, and they see gaps and categories as such. They learn from equally many rows of
    each table, up to 20,000.

    Parameters
    ----------
    real, fake
        Tables with the same columns and at least 20 rows. A column's kind follows from its dtype.
    """
    first, second = read_tables(real=real, fake=fake)
    return detection_of(first, second, as_rng(rng))


def detection_of(
    real: Table,
    fake: Table,
    generator: np.random.Generator,
    *,
    with_clues: bool = True,
    most_rows: int = MAX_ROWS,
    are_paired: bool = False,
) -> Detection:
    """Return the area and the clues for aligned tables. Paired rows share a fold."""
    if (fewest := min(len(real), len(fake))) < MIN_ROWS:
        raise InputError(f"Detection needs {MIN_ROWS} rows a side, and one has {fewest}.")
    rows = min(fewest, most_rows, max(_MOST_CELLS // len(real.columns), MIN_ROWS))
    notes: list[str] = []
    if rows < max(len(real), len(fake)):
        notes.append(
            MethodNote(f"To save time, the classifier used a random {rows:,} rows of each table.")
        )
    used = [some_rows(len(side), rows, generator) for side in (real, fake)]
    real, fake = real.take_rows(used[0]), fake.take_rows(used[0 if are_paired else 1])
    inputs, is_fake = tree_inputs(real.joined(fake), levels=_LEVELS), np.arange(2 * rows) >= rows
    folds = np.concatenate([generator.permutation(rows) % _FOLDS for _ in range(2)])
    folds[rows:] = folds[:rows] if are_paired else folds[rows:]
    trees = HistGradientBoostingClassifier(
        learning_rate=0.25,
        max_iter=int(np.clip(rows // 25, 20, 100)),
        max_leaf_nodes=12,
        min_samples_leaf=int(np.clip(rows // 10, 3, 20)),
        l2_regularization=1.0,
        categorical_features=[column.is_category for column in real.columns],
        early_stopping=False,
        random_state=0,
    )
    by_fold, falls = dict[int, _Area](), list[FloatArray]()

    def judge(some: slice) -> None:
        with no_openmp():  # sums over threads would change the last bits
            for fold in range(_FOLDS)[some]:
                tested = folds == fold
                fitted = clone(trees).fit(inputs[~tested], is_fake[~tested])
                by_fold[fold] = _area(fitted.decision_function(inputs[tested]), is_fake[tested])
                if fold == 0 and with_clues and len(real.columns) <= _COLUMNS_FOR_CLUES:
                    chosen = generator.permutation(np.flatnonzero(tested))[:_ROWS_FOR_CLUES]
                    falls.append(
                        np.array(_falls(fitted, inputs[chosen], is_fake[chosen], generator))
                    )

    in_threads(judge, _FOLDS, steps_each=inputs.size * 10)
    areas, clues = [by_fold[fold] for fold in range(_FOLDS)], pd.Series(dtype=float)
    if falls:
        clues = pd.Series(falls[0], real.index).sort_values(ascending=False, kind="stable")
    value = float(np.mean([area.value for area in areas]))
    low, high = _interval(value, sum(area.variance for area in areas) / _FOLDS**2, rows)
    if high < 0.45:
        notes.append(
            "The classifier does clearly worse than guessing (0.5), which happens when the "
            "tables share rows, or nearly do."
        )
    # Rows of one law are interchangeable, so their mean area is exactly ½ for any classifier.
    return Detection(value, (low, high), tuple(notes), 0.5, (rows, rows), clues=clues)


def _area(logits: FloatArray, is_fake: BoolArray) -> _Area:
    """Return the area under the ROC curve, with DeLong's variance."""
    ranks = rankdata(logits)
    beaten = [
        (ranks[side] - rankdata(logits[side])) / np.sum(~side) for side in (is_fake, ~is_fake)
    ]
    return _Area(beaten[0].mean(), sum(shares.var(ddof=1) / len(shares) for shares in beaten))


def _interval(area: float, variance: float, rows: int) -> tuple[float, float]:
    """Return Wilson's interval for the number of trials that the area is worth."""
    trials = area * (1 - area) / variance if variance and 0 < area < 1 else 2 * rows
    width = _FOLD_DEPENDENCE * ndtri(0.975) ** 2 / trials
    centre = (area + width / 2) / (1 + width)
    margin = math.sqrt(width * area * (1 - area) + width**2 / 4) / (1 + width)
    return max(min(centre - margin, area), 0), min(max(centre + margin, area), 1)


def _falls(
    trees: HistGradientBoostingClassifier,
    inputs: FloatArray,
    is_fake: BoolArray,
    generator: np.random.Generator,
) -> FloatArray:
    areas = np.empty(inputs.shape[1])
    for place in range(len(areas)):
        shuffled = inputs.copy()
        generator.shuffle(shuffled[:, place])
        areas[place] = _area(trees.decision_function(shuffled), is_fake).value
    return _area(trees.decision_function(inputs), is_fake).value - areas
