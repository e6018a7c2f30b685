"""Mixtures of Student t distributions, of which Gaussian mixtures are the limit.

They are fitted by splitting components for as long as held-out rows reward it.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import chdtri, digamma

from ganeval_numba.base.checks import BoolArray, FloatArray, IntArray
from ganeval_numba.kernels.student_mixture import squared_mahalanobis, weighted_moments

# Above this, a squared distance would overflow single precision.
_FARTHEST = 1e30


@dataclass(frozen=True)
class StudentMixture:
    """The density ``Σ_k w_k t_ν(x; μ_k, Σ_k)``; with infinite ``freedom`` ν it is Gaussian.

    Nothing is checked. Points are given as ``columns``, C-ordered (features, rows).
    """

    weights: FloatArray
    means: FloatArray
    scatters: FloatArray
    freedom: float = math.inf

    @cached_property
    def _factors(self) -> FloatArray:
        return np.linalg.cholesky(self.scatters)

    def log_density(self, columns: FloatArray) -> FloatArray:
        """Return ``log p(x)`` for each point."""
        return self.explain(columns)[0]

    def explain(self, columns: FloatArray) -> tuple[FloatArray, FloatArray, FloatArray]:
        """Return ``log p(x)``, each component's share of each point, and the squared distances.

        The last two are (components, rows). Single precision makes the logarithms and
        exponentials several times faster, and its error of 1e-5 nats is far below that of a fit.
        """
        features, freedom = len(columns), self.freedom
        squares = squared_mahalanobis(columns, self.means, np.linalg.inv(self._factors))
        squares = np.minimum(squares, _FARTHEST, out=squares).astype(np.float32)
        if math.isinf(freedom):
            log_norm = -features / 2 * math.log(2 * math.pi)
            terms = squares * -0.5
        else:
            power = (freedom + features) / 2
            log_norm = math.lgamma(power) - math.lgamma(freedom / 2)
            log_norm -= features / 2 * math.log(freedom * math.pi)
            terms = np.log(1 + squares / freedom) * -power
        log_volumes = np.log(np.diagonal(self._factors, axis1=1, axis2=2)).sum(axis=1)
        terms += (np.log(self.weights) - log_volumes).astype(np.float32)[:, np.newaxis]
        largest = terms.max(axis=0)
        terms -= largest
        # Denormal numbers are slow, and add nothing.
        shares = np.exp(np.maximum(terms, -60, out=terms), out=terms)
        totals = shares.sum(axis=0)
        shares /= totals
        return (largest + np.log(totals)).astype(np.float64) + log_norm, shares, squares

    def sample(self, n: int, rng: np.random.Generator) -> FloatArray:
        """Draw ``n`` rows, grouped by component."""
        noise = rng.standard_normal((n, self.means.shape[1]))
        if not math.isinf(self.freedom):
            noise *= np.sqrt(self.freedom / rng.chisquare(self.freedom, (n, 1)))
        groups = np.split(noise, np.cumsum(rng.multinomial(n, self.weights))[:-1])
        parts = zip(self.means, self._factors, groups, strict=True)
        return np.concatenate([mean + group @ factor.T for mean, factor, group in parts])

    def of_first(self, count: int) -> "StudentMixture":
        """Return the law of the first ``count`` features."""
        return replace(self, means=self.means[:, :count], scatters=self.scatters[:, :count, :count])

    def with_freedom(self, freedom: float) -> "StudentMixture":
        """Change the tails, rescaling so that a typical point keeps its distance."""
        scale = math.exp(_mean_log_stretch(self.freedom) - _mean_log_stretch(freedom))
        return replace(self, scatters=self.scatters * scale, freedom=freedom)


def _mean_log_stretch(freedom: float) -> float:
    """Return E log(ν/χ²_ν): how much farther out than a Gaussian's a t's squared distances lie."""
    return 0.0 if math.isinf(freedom) else math.log(freedom / 2) - float(digamma(freedom / 2))


_SIZES = (1, 2, 3, 4, 6, 9, 13, 19, 28, 40)
LARGEST = _SIZES[-1]
_FREEDOMS = (1.0, 1.5, 2.0, 3.0, 4.0, 5.5, 8.0, 12.0, 20.0, 40.0, math.inf)
# In nats over all rows. Tails decide every extrapolation, so chance alone must not bend them.
_EVIDENCE_FOR_TAILS = 3.0
_EVIDENCE_FOR_SIZE = 2.5
_ROUNDS, _ROUNDS_ON_THE_WAY, _STEPS_PER_ROUND = 4, 2, 5
_SETTLED = 2e-3  # nats a row gained in a round
_STUCK = 0.02  # nats a row behind the first fold's fit
_PATIENCE = 2
_THINNEST = 1e-12  # variance, in units of the standardised columns
_NEGLIGIBLE = 1e-3
_STRAY = 1e-20  # the chance that a Gaussian row lies so far out
_FLAT = -4.0  # standard errors of kurtosis, below which a direction holds several clusters


class Scouted(NamedTuple):
    """The mixture that best predicts held-out rows, the sizes up to it, and their log-density."""

    mixture: StudentMixture
    sizes: tuple[int, ...]
    score: float


def grow_mixtures(
    rows: FloatArray, weights: FloatArray, folds: IntArray, scouted: Scouted | None = None
) -> list[StudentMixture]:
    """Return one mixture per fold, each fitted without that fold. The first chooses the size.

    Columns must be standardised, and ``weights`` must sum to the effective number of rows.
    """
    first, sizes, _ = scouted or scout(rows, weights, folds == 0)
    mixtures = [first]
    for fold in range(1, folds.max() + 1):
        # Starting from the first fit would be quicker, but that fit has seen this fold.
        fitter = _Fitter(rows[folds != fold], weights[folds != fold])
        for size in sizes[:-1]:
            fitter.grow(size, _ROUNDS_ON_THE_WAY)
        mixture, level = fitter.grow(sizes[-1], _ROUNDS), fitter.score(first) - _STUCK
        for _ in range(_PATIENCE):
            if fitter.score(mixture) < level:  # a poor local optimum, which more splits escape
                mixture = fitter.grow(len(mixture.weights) * 5 // 4 + 1, _ROUNDS)
        mixtures.append(mixture)
    return mixtures


def scout(
    rows: FloatArray, weights: FloatArray, held_out: BoolArray, largest: int = LARGEST
) -> Scouted:
    """Grow a mixture without the held-out rows, for as long as it predicts them better."""
    fitter = _Fitter(rows[~held_out], weights[~held_out])
    columns, test_weights = np.ascontiguousarray(rows[held_out].T), weights[held_out]
    mixtures, best, best_score = [], 0, -math.inf
    for rung, size in enumerate(_SIZES):
        if size > largest or rung > best + _PATIENCE:
            break
        mixtures.append(fitter.grow(size, _ROUNDS))
        score = float(test_weights @ np.maximum(mixtures[-1].log_density(columns), fitter.floor))
        if score > best_score + _EVIDENCE_FOR_SIZE:
            best, best_score = rung, score
    return Scouted(mixtures[best], _SIZES[: best + 1], best_score / test_weights.sum())


class _Fitter:
    """Expectation-maximisation on one training set, from one component upward."""

    def __init__(self, rows: FloatArray, weights: FloatArray) -> None:
        self._rows, self._columns = rows, np.ascontiguousarray(rows.T)
        self._weights = (weights / weights.mean()).astype(np.float32)
        self._evidence_per_row = weights.mean()
        self._fewest = 2 * rows.shape[1] + 4  # rows that a component must keep
        # Start from the middle half, or one wild row would set the shape.
        low, centre, high = np.quantile(rows, [0.25, 0.5, 0.75], axis=0)
        scatter = np.diag(((high - low) / 1.35) ** 2 + _THINNEST)
        self._mixture = StudentMixture(np.ones(1), centre[np.newaxis], scatter[np.newaxis], 12.0)
        #: A log-density just below any training row's: it keeps one stray row from ruling a score.
        self.floor = -math.inf

    def grow(self, size: int, rounds: int) -> StudentMixture:
        """Split components until there are ``size``, then refit."""
        mixture, previous = self._split(self._mixture, size), -math.inf
        for _ in range(rounds):
            # One component settles almost at once.
            for _ in range(_STEPS_PER_ROUND if size > 1 else 2):
                mixture = self._step(mixture)
            mixture, log_densities = self._adjust_tails(mixture)
            score = self._weights @ log_densities / len(log_densities)
            if score - previous < _SETTLED:
                break
            previous = score
        self._mixture, self.floor = mixture, log_densities.min() - 3
        return mixture

    def score(self, mixture: StudentMixture) -> float:
        """Return the mean log-density of the training rows."""
        return float(np.mean(self._weights * mixture.log_density(self._columns)))

    def _step(self, mixture: StudentMixture) -> StudentMixture:
        _, shares, squares = mixture.explain(self._columns)
        shares *= self._weights
        counts = shares.sum(axis=1).astype(np.float64)
        if not math.isinf(mixture.freedom):
            # Far rows count for less. Normalising by these weights, not by the counts, has the
            # same fixed point and reaches it sooner.
            shares *= (mixture.freedom + len(self._columns)) / (mixture.freedom + squares)
        kept = counts >= min(self._fewest, counts.max())
        shares = shares if kept.all() else shares[kept]
        negligible = _NEGLIGIBLE * float(shares.max(axis=1).min()) / len(self._rows) ** 0.5
        means, scatters = weighted_moments(self._rows, shares, mixture.means[kept], negligible)
        variances = np.einsum("kii->ki", scatters)
        variances += _THINNEST * (1 + variances.max(axis=1, keepdims=True))
        return StudentMixture(counts[kept] / counts[kept].sum(), means, scatters, mixture.freedom)

    def _adjust_tails(self, mixture: StudentMixture) -> tuple[StudentMixture, FloatArray]:
        """Try the neighbouring degrees of freedom, and Gaussian tails."""
        place = _FREEDOMS.index(mixture.freedom)
        options = sorted({*_FREEDOMS[max(place - 1, 0) : place + 2], math.inf})
        mixtures = [mixture.with_freedom(freedom) for freedom in options]
        fits = [option.log_density(self._columns) for option in mixtures]
        scores = [self._evidence_per_row * (self._weights @ fit) for fit in fits]
        scores[-1] += _EVIDENCE_FOR_TAILS
        best = int(np.argmax(scores))
        return mixtures[best], fits[best]

    def _split(self, mixture: StudentMixture, size: int) -> StudentMixture:
        """Split the components whose rows look least Gaussian, keeping means and scatters."""
        wanted = size - len(mixture.weights)
        if wanted == 0:
            return mixture
        _, shares, squares = mixture.explain(self._columns)
        owners = shares.argmax(axis=0)
        cuts = {}
        for k, scatter in enumerate(mixture.scatters):
            members = self._rows[owners == k]
            if len(members) >= 2 * self._fewest:
                cuts[k] = _best_cut(members, scatter)
        weights, means, scatters = (
            list(part) for part in (mixture.weights, mixture.means, mixture.scatters)
        )
        # No split reaches rows that are far from every component, so they get one of their own.
        strays = self._rows[squares.min(axis=0) > chdtri(len(self._columns), _STRAY)]
        if wanted > 1 and len(strays) >= self._fewest:
            weights.append(len(strays) / len(self._rows))
            means.append(strays.mean(axis=0))
            scatters.append(np.diag(strays.var(axis=0) + _THINNEST))
            wanted -= 1
        for k in sorted(cuts, key=lambda k: -cuts[k][0])[:wanted]:
            _, step, share = cuts[k]
            odds = math.sqrt(share / (1 - share))
            weights.append(weights[k] * share)
            means.append(means[k] + step / odds)
            scatters.append(scatters[k] - np.outer(step, step))
            weights[k], means[k] = weights[k] * (1 - share), means[k] - step * odds
            scatters[k] = scatters[-1]
        return StudentMixture(
            np.array(weights), np.array(means), np.array(scatters), mixture.freedom
        )


def _best_cut(members: FloatArray, scatter: FloatArray) -> tuple[float, FloatArray, float]:
    """Return how badly a component needs splitting, the step, and the share that takes it.

    The cut goes across the longest axis, which also follows a curve, unless some principal axis
    or column is clearly flatter than a Gaussian: that is what two clusters look like.
    """
    directions = np.vstack([np.linalg.eigh(scatter)[1].T[::-1], np.eye(len(scatter))])
    along = directions @ (members - members.mean(axis=0)).T
    variances = along.var(axis=1)
    along /= np.sqrt(np.maximum(variances, _THINNEST))[:, np.newaxis]
    squares = along * along
    skew = (squares * along).mean(axis=1) * math.sqrt(len(members) / 6)
    kurtosis = ((squares * squares).mean(axis=1) - 3) * math.sqrt(len(members) / 24)
    kurtosis[variances < _THINNEST] = 0  # clipped rows have a direction with no shape at all
    chosen = kurtosis.argmin() if kurtosis.min() < _FLAT else 0
    direction = directions[chosen]
    # Each half of a Gaussian has its mean √(2/π) standard deviations out.
    step = scatter @ direction * math.sqrt(2 / math.pi / (direction @ scatter @ direction))
    # The shares that would give the two parts together the skew that was found.
    lean = skew[chosen] * math.sqrt(6 / len(members)) * (math.pi / 2) ** 1.5
    share = np.clip((1 - lean / math.hypot(2, lean)) / 2, 0.1, 0.9)
    return float((skew**2 + kurtosis**2).max()), step, float(share)
