"""Whether generated rows teach a predictor what real rows would."""

from collections.abc import Hashable
from math import exp, hypot, sqrt

import numpy as np
import pandas as pd
from scipy.special import stdtrit
from sklearn.ensemble import ExtraTreesRegressor

from ganeval_numba.base.checks import FloatArray, Seed, as_rng
from ganeval_numba.base.errors import InputError
from ganeval_numba.base.results import MethodNote, Score
from ganeval_numba.data.geometry import common_levels, tree_inputs
from ganeval_numba.data.sets import read_tables
from ganeval_numba.data.table import Column, Table, place_of

MIN_ROWS, MAX_ROWS = 20, 10_000

_FOLDS, _TREES_PER_FOLD = 5, 12
# On the log scale: what a tail as long as a lognormal's needs, and where an interval says nothing.
_UNSEEN_TAIL, _WIDEST = 2.0, 5.0
_INPUT_LEVELS, _TARGET_LEVELS, _NUMBERED_CLASSES = 20, 50, 20


def usefulness(real: pd.DataFrame, fake: pd.DataFrame, target: Hashable, *, rng: Seed = 0) -> Score:
    """Learn to predict a column from the generated rows, and score that on the real rows.

    The score is R², the share of the real target's variance that is explained. For a category it
    is that of the levels' indicators, which is the Brier skill score. 1 is a perfect prediction, 0
    is no better than the real mean or the real shares, and less is misleading. The figure to reach
    is the result's ``floor``: the same after learning from other real rows, by cross-validation.
    The predictor is a forest of randomised trees, on up to 10,000 rows.

    Parameters
    ----------
    real
        Rows that the model never saw. On its own training rows, a copier would score best.
    fake
        Generated rows with the same columns. A column's kind follows from its dtype.
    target
        The column to predict. Rows in which it is a gap are left out. Up to 20 different whole
        numbers count as classes, unless ``types`` says that they are numbers.
    """
    first, second = read_tables(real=real, fake=fake)
    return usefulness_of(first, second, target, as_rng(rng))


def place_of_target(target: Hashable, real: Table) -> int:
    """Return the target's place among the columns, or refuse it."""
    place = place_of(target, real.names, "target")
    if len(real.columns) < 2:
        raise InputError(f"target {target!r} is the only column, so nothing can predict it.")
    return place


def usefulness_of(
    real: Table, fake: Table, target: Hashable, generator: np.random.Generator
) -> Score:
    """Return the score of coded tables."""
    place = place_of_target(target, real)
    notes: list[str] = []
    sides = []
    for name, side in (("real", real), ("generated", fake)):
        known = np.flatnonzero(~np.isnan(side.cells[place]))
        if len(known) < MIN_ROWS:
            raise InputError(
                f"Usefulness needs {MIN_ROWS} {name} rows with a value of {target!r}, and there "
                f"are {len(known)}."
            )
        if len(known) > MAX_ROWS:
            notes.append(
                MethodNote(f"To save time, the predictor used a random {MAX_ROWS:,} {name} rows.")
            )
        sides.append(side.take_rows(generator.permutation(known)[:MAX_ROWS]))
    inputs, answers = (np.split(both, [len(sides[0])]) for both in _task(sides[0], sides[1], place))
    spreads = np.sum((answers[0] - answers[0].mean(axis=0)) ** 2, axis=1)
    if not np.ptp(answers[0], axis=0).any():
        raise InputError(
            f"The real column {target!r} never varies, so there is nothing to predict."
        )

    def errors(predictions: FloatArray) -> FloatArray:
        return np.sum((predictions.reshape(answers[0].shape) - answers[0]) ** 2, axis=1)

    forests = _forests(inputs[1], answers[1], generator)
    by_fold = np.array([forest.predict(inputs[0]) for forest in forests])
    losses = errors(by_fold.mean(axis=0))
    loss = losses.mean() / spreads.mean()
    by_forests = np.array([errors(fold).mean() / spreads.mean() for fold in by_fold])
    margin = _log_margin(losses, spreads, by_forests, loss) if loss else 0.0
    factor, is_sound = exp(min(margin, _WIDEST)), margin < _WIDEST
    if not is_sound:
        notes.append(f"Unreliable: a few extreme values of {target!r} decide this score.")

    crossed = np.empty_like(by_fold[0])
    for fold, forest in enumerate(_forests(inputs[0], answers[0], generator, scale=3)):
        crossed[fold::_FOLDS] = forest.predict(inputs[0][fold::_FOLDS])
    return Score(
        1 - loss,
        (1 - loss * factor, 1 - loss / factor),
        tuple(notes),
        status="ok" if is_sound else "unreliable",
        floor=float(1 - errors(crossed).mean() / spreads.mean()),
        floor_rows=(len(losses), len(losses) * (_FOLDS - 1) // _FOLDS),
    )


def _log_margin(
    losses: FloatArray, spreads: FloatArray, by_forests: FloatArray, loss: float
) -> float:
    """Return half the interval of the unexplained share's logarithm, by two jackknives.

    A mean of squared errors is skewed, and its logarithm less so. In a long tail a few rows hold
    most of the variance, and the sample may lack still larger ones.
    """
    by_rows = (losses.sum() - losses) / (spreads.sum() - spreads)
    variance = sum((len(each) - 1) * each.var() for each in (by_rows, by_forests)) / loss**2
    telling_rows = spreads.sum() ** 2 / np.sum(spreads**2)
    margin = stdtrit(np.clip(telling_rows, 2, MIN_ROWS), 0.975) * sqrt(variance)
    return hypot(margin, _UNSEEN_TAIL / telling_rows)


def _task(real: Table, fake: Table, place: int) -> tuple[FloatArray, FloatArray]:
    """Return the inputs and the answers of the real and then the generated rows."""
    others = [other for other in range(len(real.columns)) if other != place]
    coded = tree_inputs(real.joined(fake).take_columns(others), levels=_INPUT_LEVELS)
    inputs = [
        _indicators(cells) if real.columns[other].is_category else cells
        for other, cells in zip(others, coded.T, strict=True)
    ]
    target = np.concatenate([real.cells[place], fake.cells[place]])
    if _holds_classes(real.columns[place], real.cells[place]):
        # Any other number, such as a model's 1.4, is one more class.
        classes = np.unique(real.cells[place])
        codes = np.where(np.isin(target, classes), np.searchsorted(classes, target), len(classes))
        answers = _indicators(common_levels(codes, _TARGET_LEVELS))
    else:
        answers = (target - target[0])[:, np.newaxis] / (np.ptp(real.cells[place]) or 1)
    return np.column_stack(inputs).astype(np.float32), answers


def _holds_classes(column: Column, cells: FloatArray) -> bool:
    """Whether a target is a category, or a few whole numbers whose order may mean nothing."""
    values = np.unique(cells)
    are_codes = 2 < len(values) <= _NUMBERED_CLASSES and not np.any(values % 1)
    return column.is_category or (are_codes and not column.is_declared)


def _indicators(codes: np.ndarray) -> FloatArray:
    return np.equal.outer(codes, np.unique(codes)).astype(np.float64)


def _forests(
    inputs: FloatArray, answers: FloatArray, generator: np.random.Generator, scale: int = 1
) -> list[ExtraTreesRegressor]:
    """Fit a forest without each fold of the rows in turn, with ``scale`` times the trees."""
    folds = np.arange(len(inputs)) % _FOLDS
    answers = answers[:, 0] if answers.shape[1] == 1 else answers
    return [
        ExtraTreesRegressor(
            scale * _TREES_PER_FOLD, min_samples_leaf=5, random_state=generator.integers(2**31)
        ).fit(inputs[folds != fold], answers[folds != fold])
        for fold in range(_FOLDS)
    ]
