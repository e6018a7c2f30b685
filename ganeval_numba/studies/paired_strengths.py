"""The Bradley-Terry fit: strengths from pairwise wins, with errors clustered by judge."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.sparse.csgraph import connected_components
from scipy.special import expit, log_expit

from ganeval_numba.base.checks import FloatArray, IntArray
from ganeval_numba.base.errors import InputError

MAX_SOURCES = 1000


@dataclass(frozen=True)
class Strengths:
    """Log-strengths that sum to zero, their standard errors, and whether wins had to be added."""

    values: FloatArray
    standard_errors: FloatArray
    padded: bool


def fit_strengths(
    winners: IntArray, losers: IntArray, judges: IntArray, names: list[str]
) -> Strengths:
    """Fit P(i beats j) = sigmoid(s_i − s_j) by maximum likelihood; each array has a row a trial."""
    count = len(names)
    if count > MAX_SOURCES:
        raise InputError(f"answers compares {count:,} sources; the limit is {MAX_SOURCES:,}.")
    wins = np.zeros((count, count))
    np.add.at(wins, (winners, losers), 1)
    groups, group = connected_components(wins, connection="weak")
    if groups > 1:
        raise InputError(
            f"No chain of comparisons links {names[0]!r} with {names[np.argmax(group)]!r}, so "
            "they cannot be ranked together. Compare them, or score the groups separately."
        )
    # If some group never loses to the rest, the likelihood has no maximum.
    padded = connected_components(wins, connection="strong")[0] > 1
    if padded:
        wins += 0.5 * (wins + wins.T > 0)
    values = _maximise_likelihood(wins)

    covariance = np.linalg.inv(_information(values, wins) + 1 / count) - 1 / count
    variances = np.diag(covariance)
    judge_count = judges.max() + 1
    if judge_count > 1:
        surprise = expit(values[losers] - values[winners])
        scores = np.zeros((judge_count, count))
        np.add.at(scores, (judges, winners), surprise)
        np.add.at(scores, (judges, losers), -surprise)
        clustered = judge_count * np.var(scores @ covariance, axis=0, ddof=1)
        # A few judges can agree by luck, which must not look more precise than independent trials.
        variances = np.maximum(variances, clustered)
    return Strengths(values, np.sqrt(variances), padded)


def _maximise_likelihood(wins: FloatArray) -> FloatArray:
    shares = wins / wins.sum()

    # The likelihood ignores a common shift; the squared sum pins it at zero.
    def loss(values: FloatArray) -> tuple[float, FloatArray]:
        gaps = values[:, np.newaxis] - values
        surprise = shares * expit(-gaps)
        gradient = surprise.sum(axis=0) - surprise.sum(axis=1) + values.sum()
        return float(values.sum() ** 2 / 2 - np.sum(shares * log_expit(gaps))), gradient

    return minimize(
        loss,
        np.zeros(len(wins)),
        jac=True,
        hess=lambda values: _information(values, shares) + 1,
        method="trust-exact",
        options={"gtol": 1e-12},
    ).x


def _information(values: FloatArray, wins: FloatArray) -> FloatArray:
    chances = expit(values[:, np.newaxis] - values)
    weights = (wins + wins.T) * chances * chances.T
    return np.diag(weights.sum(axis=1)) - weights
