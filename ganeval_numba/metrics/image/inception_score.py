"""The Inception Score of a classifier's outputs."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import entr, softmax

from ganeval_numba.base.checks import FloatArray, Seed, as_count, as_rng, as_samples
from ganeval_numba.base.errors import InputError
from ganeval_numba.base.intervals import mean_estimate
from ganeval_numba.base.results import Estimate, MethodNote

# Wide enough for probabilities saved in half precision, or printed to three decimals.
_SUM_TOLERANCE = 0.02
_ROWS_PER_CLASS = 10


def inception_score(
    probabilities: ArrayLike | None = None,
    *,
    logits: ArrayLike | None = None,
    splits: int = 1,
    rng: Seed = 0,
) -> Estimate:
    """How confidently, and how variously, a classifier labels the generated samples.

    IS = exp mean KL(p(y|x) ‖ p(y)), where p(y) is the mean of p(y|x). From 1 to the number of
    classes; higher is better. It never looks at real data, so it is blind to copying and to lost
    variety within a class, and it reads low when there are few rows for the classes.

    Parameters
    ----------
    probabilities, logits
        One of the two, of shape (rows, classes).
    splits
        With 1, the score of all rows, whatever their order. Papers use 10: the mean score of that
        many random parts, which is lower, with their standard deviation in a note.

    Returns
    -------
    Estimate
        The interval is for the mean score at this number of rows.

    References
    ----------
    Salimans et al. (2016), Improved techniques for training GANs.

    Examples
    --------
    Sure labels, spread evenly over four classes, score four.

    >>> round(inception_score(np.tile(np.eye(4), (25, 1))).value, 6)
    4.0
    """
    if probabilities is not None and logits is None:
        conditionals = as_probabilities(probabilities, "probabilities")
    elif logits is not None and probabilities is None:
        conditionals = softmax(_as_class_scores(logits, "logits"), axis=1)
    else:
        raise InputError("Pass either probabilities or logits=..., and not both.")
    rows, classes = conditionals.shape
    splits, generator = as_count(splits, "splits", maximum=rows), as_rng(rng)
    notes = []
    if rows // splits < _ROWS_PER_CLASS * classes:
        notes.append(
            f"{rows // splits:,} rows at a time are few for {classes:,} classes, so the score "
            "reads low. Compare only at equal sizes."
        )
    if splits == 1:
        # The marginal minimises the mean divergence, so its own noise has no first-order effect.
        log_score = mean_estimate(_divergences(conditionals))
        ends = np.exp(log_score.interval).clip(1, classes) if log_score.interval else None
        score = np.exp(log_score.value).clip(1, classes)
        return Estimate(score, None if ends is None else tuple(ends), tuple(notes))
    parts = np.split(generator.permutation(rows), np.arange(1, splits) * rows // splits)
    scores = np.exp([_divergences(conditionals[part]).mean() for part in parts]).clip(1, classes)
    notes.append(
        MethodNote(f"The standard deviation over the {splits} splits is {scores.std():.3g}.")
    )
    return mean_estimate(scores, bounds=(1, classes), notes=notes)


def as_probabilities(values: ArrayLike, name: str) -> FloatArray:
    """Return class probabilities of shape (rows, classes), each row summing to exactly one."""
    array = _as_class_scores(values, name)
    totals = array.sum(axis=1)
    wrong = np.flatnonzero((array.min(axis=1) < 0) | (np.abs(totals - 1) > _SUM_TOLERANCE))
    if len(wrong):
        row = wrong[0]
        raise InputError(
            f"Each row of {name} must be non-negative and sum to 1, but row {row} (counted from 0) "
            f"has minimum {array[row].min():.3g} and sum {totals[row]:.3g}. If these are logits, "
            "apply a softmax, or pass them to inception_score as logits=..."
        )
    return array / totals[:, np.newaxis]


def _as_class_scores(values: ArrayLike, name: str) -> FloatArray:
    array = as_samples(values, name)
    if array.shape[1] < 2:
        raise InputError(f"{name} must have one column for each of at least two classes.")
    return array


def _divergences(conditionals: FloatArray) -> FloatArray:
    """Return KL(p(y|x) ‖ p(y)) for each row."""
    marginal = conditionals.mean(axis=0)
    log_marginal = np.log(np.where(marginal > 0, marginal, 1.0))
    return -entr(conditionals).sum(axis=1) - conditionals @ log_marginal
