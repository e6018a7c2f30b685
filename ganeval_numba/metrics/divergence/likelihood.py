"""The log-likelihood of held-out rows: exact, from samples alone, or bounded with an encoder."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from typing import Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import minimize_scalar
from scipy.special import log_expit, logsumexp

from ganeval_numba.base.checks import (
    FloatArray,
    Seed,
    as_choice,
    as_count,
    as_logits,
    as_numbers,
    as_positive,
    as_rng,
    as_samples,
    as_vector,
    check_squares,
)
from ganeval_numba.base.errors import InputError
from ganeval_numba.base.intervals import mean_estimate
from ganeval_numba.base.progress import progress_bar
from ganeval_numba.base.results import Estimate
from ganeval_numba.data.drawing import call_on_rows
from ganeval_numba.data.sets import as_sample_pair, read_source
from ganeval_numba.density.ais import gaussian_log_likelihood
from ganeval_numba.density.kde import GaussianKDE

Encoder: TypeAlias = Callable[[FloatArray], tuple[ArrayLike, ArrayLike]]

_MAX_VALIDATION_ROWS = 1000
# Multiples of the widest bandwidth that can be best, and one step more so that it is bracketed.
_SEARCH_GRID = np.logspace(-6, 0.5, 14)


@dataclass(frozen=True)
class ParzenEstimate(Estimate):
    """An :class:`Estimate` with the ``bandwidth``, a standard deviation, that gave it."""

    bandwidth: float = field(kw_only=True)


def average_log_likelihood(
    real: ArrayLike, log_density: Callable[[FloatArray], ArrayLike]
) -> Estimate:
    """Return the mean of ln p(x) over held-out rows, in nats, for a model with a density.

    Higher is better. It equals the real distribution's negative entropy less the forward KL, so it
    has no natural zero, and changes with the units of the data. It punishes a missed mode without
    limit, and spurious samples hardly at all: a model that is 99 % noise loses ln 100 = 4.6 nats
    (Theis et al., 2015).

    Parameters
    ----------
    real : (rows, features)
        Rows that the model was not fitted to.
    log_density
        Maps rows to ln p(x), as ``gan.log_density`` does. −∞ is allowed, and makes the mean −∞.
    """
    rows = as_samples(read_source(real, "real"), "real")
    name = "The result of log_density(real)"
    values = as_logits(
        call_on_rows(log_density, rows, "log_density", like=real), name, size=len(rows)
    )
    impossible = np.isneginf(values)
    if not impossible.any():
        return mean_estimate(values)
    note = f"The model gives no density to {impossible.sum():,} of the {len(rows):,} rows."
    if not impossible.all():
        note += f" The mean over the others is {values[~impossible].mean():.4g}."
    return Estimate(-math.inf, notes=(note,))


def parzen_log_likelihood(
    real: ArrayLike,
    fake: ArrayLike,
    *,
    bandwidth: float | ArrayLike | None = None,
    validation: ArrayLike | None = None,
    rng: Seed = 0,
) -> ParzenEstimate:
    """Return the mean log-likelihood of real rows under Gaussian windows on generated rows.

    ln p(x) = ln mean_j N(x; y_j, σ² I), in nats; higher is better. This is the protocol of
    Goodfellow et al. (2014). It needs only samples, but beyond a few dimensions it falls far below
    the model's true likelihood, and can rank a model above the real distribution itself.

    Parameters
    ----------
    real, fake : (rows, features)
        Held-out real rows, and generated rows. One σ serves all features, so their scales matter.
    bandwidth
        By default σ is searched for, to maximise the likelihood of the validation rows. A list
        gives the candidates (the protocol's, for pixels in [0, 1], is ``np.logspace(-1, 0, 10)``),
        and a number fixes σ.
    validation : (rows, features)
        Real rows on which to choose σ. By default a fifth of ``real``, at most 1,000 rows, is
        drawn with ``rng`` and left out of the result.
    """
    if validation is not None:
        validation = as_sample_pair(real, validation, min_rows=1, names=("real", "validation"))[1]
    test, centres = as_sample_pair(real, fake, min_rows=1)
    candidates = None
    if bandwidth is not None:
        candidates = np.unique(
            as_vector(np.atleast_1d(as_numbers(bandwidth, "bandwidth")), "bandwidth")
        )
        as_positive(float(candidates[0]), "bandwidth")

    notes: list[str] = []
    if candidates is not None and len(candidates) == 1:
        width = float(candidates[0])
    else:
        if validation is None:
            test = as_rng(rng).permutation(as_samples(test, "real", min_rows=10))
            validation, test = np.split(test, [min(len(test) // 5, _MAX_VALIDATION_ROWS)])
        held_out = as_samples(validation, "validation", width=centres.shape[1])
        width, notes = _validated_bandwidth(held_out, centres, candidates)

    mean = mean_estimate(GaussianKDE(centres, width).log_density(test))
    found = ParzenEstimate(mean.value, mean.interval, tuple(notes), bandwidth=width)
    if centres.shape[1] <= math.log(len(centres)):
        return found
    return found.noted(
        f"Unreliable: this smooths {len(centres):,} samples into a density, and so few cannot fill "
        f"{centres.shape[1]} dimensions. The model's own log-likelihood may be far higher.",
        status="unreliable",
    )


def _validated_bandwidth(
    held_out: FloatArray, centres: FloatArray, candidates: FloatArray | None
) -> tuple[float, list[str]]:
    @cache
    def loss(log_width: float) -> float:
        return -float(GaussianKDE(centres, math.exp(log_width)).log_density(held_out).mean())

    if candidates is not None:
        best = int(np.argmin([loss(log_width) for log_width in np.log(candidates)]))
        at_edge = best in (0, len(candidates) - 1)
        notes = ["The best bandwidth is at an end of the list, so a better one may lie beyond."]
        return float(candidates[best]), notes if at_edge else []

    # At the optimum σ² is a weighted mean of squared differences, which favours the small ones.
    check_squares(held_out, centres)
    offsets = held_out.mean(axis=0) - centres.mean(axis=0)
    widest = math.sqrt(np.mean(held_out.var(axis=0) + centres.var(axis=0) + offsets**2))
    grid = np.log((widest or 1.0) * _SEARCH_GRID)
    best = int(np.argmin([loss(log_width) for log_width in grid[:-1]]))
    if best == 0:
        return math.exp(grid[0]), [
            "The likelihood grows as the bandwidth shrinks, so this value is arbitrary. Generated "
            "rows repeat real ones, or the data are discrete: add noise, or fix the bandwidth."
        ]
    bounds = grid[best - 1], grid[best + 1]
    found = minimize_scalar(loss, bounds=bounds, method="bounded", options={"xatol": 0.005})
    return math.exp(found.x), []


def elbo(
    real: ArrayLike,
    encoder: Encoder,
    decoder: Callable[[FloatArray], ArrayLike],
    *,
    likelihood: Literal["gaussian", "bernoulli"] = "gaussian",
    noise_variance: float | None = None,
    importance_samples: int = 1,
    batch_size: int = 1024,
    rng: Seed = 0,
    progress: bool = False,
) -> Estimate:
    """Return the evidence lower bound on the mean ln p(x) of a VAE with a standard normal prior.

    With K draws z from the encoder's q(z | x), it is E ln mean_k p(z) p(x | z) / q(z | x), in nats;
    higher is better. K = 1 is the ELBO (Kingma and Welling, 2013), which falls short of ln p(x) by
    KL(q ‖ posterior), and so judges the encoder as well as the model. Larger K is the
    importance-weighted bound (Burda et al., 2015), which rises towards ln p(x).

    Parameters
    ----------
    real : (rows, features)
        Rows that the model was not fitted to.
    encoder
        Maps a float64 array of rows to a pair: the mean and the *log variance* of a diagonal
        Gaussian q, each of shape (rows, latent dimensions).
    decoder
        Maps latents to the means of Gaussian features, or the *logits* of Bernoulli ones.
    likelihood, noise_variance
        The form of p(x | z). A Gaussian needs its variance.
    importance_samples
        K. Memory does not grow with it.
    batch_size
        The most rows given to either callable at once.
    rng, progress
        The seed or Generator, and whether to show a progress bar.
    """
    rows = as_samples(real, "real")
    log_likelihood, notes = _observation_model(rows, likelihood, noise_variance)
    draws = as_count(importance_samples, "importance_samples")
    batch_size, generator = as_count(batch_size, "batch_size"), as_rng(rng)

    log_sums = np.full(len(rows), -np.inf)
    with progress_bar(label="ELBO", enabled=progress, total=len(rows) * draws) as bar:
        for start in range(0, len(rows), batch_size):
            batch, sums = rows[start : start + batch_size], log_sums[start : start + batch_size]
            means, log_variances = _encode(encoder, batch)
            draws_per_batch = batch_size // len(batch)
            for done in range(0, draws, draws_per_batch):
                count = min(draws_per_batch, draws - done)
                noise = generator.standard_normal((count, *means.shape))
                latents = means + np.exp(log_variances / 2) * noise
                log_prior_over_q = np.sum(noise**2 + log_variances - latents**2, axis=2) / 2
                targets = np.tile(batch, (count, 1))
                decoded = _decode(decoder, latents.reshape(len(targets), -1), targets.shape)
                log_weights = log_likelihood(targets, decoded).reshape(count, -1) + log_prior_over_q
                np.logaddexp(sums, logsumexp(log_weights, axis=0), out=sums)
                bar.update(len(targets))
    return mean_estimate(log_sums - math.log(draws)).noted(*notes, status="lower bound")


def _observation_model(
    rows: FloatArray, likelihood: str, noise_variance: float | None
) -> tuple[Callable[[FloatArray, FloatArray], FloatArray], tuple[str, ...]]:
    """Return ln p(x | z) as a function of x and the decoder's output, and any caveat."""
    if as_choice(likelihood, "likelihood", ("gaussian", "bernoulli")) == "gaussian":
        if noise_variance is None:
            raise InputError('Pass noise_variance, or likelihood="bernoulli" for binary features.')
        variance = as_positive(noise_variance, "noise_variance")
        return lambda x, means: gaussian_log_likelihood(x - means, variance), ()
    if noise_variance is not None:
        raise InputError("A Bernoulli likelihood has no noise_variance. Leave it out.")
    if rows.min() < 0 or rows.max() > 1:
        raise InputError(
            f"A Bernoulli likelihood needs real between 0 and 1, but it spans {rows.min():g} to "
            f"{rows.max():g}. Binarise it."
        )
    grey = ((rows > 0) & (rows < 1)).any()
    notes = ("real is not binary, so this is a cross-entropy score and bounds no likelihood.",)
    return lambda x, logits: np.sum(log_expit(-logits) + x * logits, axis=1), notes if grey else ()


def _encode(encoder: Encoder, batch: FloatArray) -> tuple[FloatArray, FloatArray]:
    encoded = call_on_rows(encoder, batch, "encoder")
    if not isinstance(encoded, tuple | list) or len(encoded) != 2:
        raise InputError("encoder must return a pair: the means and the log variances of q(z | x).")
    means = as_samples(encoded[0], "The encoder's mean")
    log_variances = as_samples(encoded[1], "The encoder's log variance")
    if means.shape != log_variances.shape or len(means) != len(batch):
        raise InputError(
            f"encoder returned shapes {means.shape} and {log_variances.shape} for {len(batch)} "
            "rows. Both must be (rows, latent dimensions)."
        )
    return means, log_variances


def _decode(
    decoder: Callable[[FloatArray], ArrayLike], latents: FloatArray, shape: tuple[int, ...]
) -> FloatArray:
    decoded = as_samples(call_on_rows(decoder, latents, "decoder"), "The decoder's output")
    if decoded.shape != shape:
        raise InputError(
            f"decoder returned shape {decoded.shape} where {shape} is expected: one row for each "
            "latent, with the features of real."
        )
    return decoded
