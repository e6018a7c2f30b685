"""Judging a sampler whose density is known, against a target whose density is known too."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import logsumexp, softmax

from ganeval_numba.base.checks import FloatArray, as_logits, as_vector
from ganeval_numba.base.errors import InputError
from ganeval_numba.base.intervals import mean_estimate
from ganeval_numba.base.results import Estimate, Note

_FEWEST_ROWS = 25
# Vehtari et al. (2024): above this, or 1 - 1 / log10(rows), importance sampling cannot be trusted.
_HIGHEST_K = 0.7
# Their prior for k is worth so many rows, at this value.
_PRIOR_ROWS, _PRIOR_K = 10, 0.5
_ONLY_WHERE_VISITED = Note(
    "This is the KL from the part of the target that the model visits. A mode that it never visits "
    "would raise both the KL and log Z, and no draw can show one.",
    "only_where_visited",
)


@dataclass(frozen=True, kw_only=True)
class DensityKL(Estimate):
    """The reverse KL from two log-densities, as :func:`density_kl` returns it.

    Attributes
    ----------
    elbo
        The mean of ``log_real − log_fake``, which is log Z less the reverse KL.
    log_z
        The log of the target's total mass by importance sampling, or 0 if it is normalised.
    pareto_k
        The tail index of the importance weights. Above 0.7, a few rows decide their mean.
    """

    elbo: Estimate
    log_z: Estimate
    pareto_k: float

    def __str__(self) -> str:
        return (
            f"Reverse KL: {super().__str__()}\nELBO: {self.elbo:.4g}\nlog Z: {self.log_z:.4g}\n"
            f"Pareto's k: {self.pareto_k:.2f}"
        )


def density_kl(log_real: ArrayLike, log_fake: ArrayLike, *, normalised: bool = False) -> DensityKL:
    """Return ``KL(p_g ‖ p_r)`` in nats, from both log-densities at the generated rows.

    For a normalised target it is a plain mean, however large. Otherwise it is log Z less the ELBO,
    where Z is estimated by importance sampling. That reads low if the model misses part of the
    target, so the status is ``"lower bound"`` when Pareto's k is high. No generated row can show
    a mode that the model never visits.

    Parameters
    ----------
    log_real, log_fake : (rows,)
        The target's and the model's log-density at independent draws from the model. The model's
        must be normalised. The target's may be −∞.
    normalised
        Whether the target's density integrates to 1.

    Examples
    --------
    >>> from scipy.stats import norm
    >>> x = norm(0, 2).rvs(20_000, random_state=0)
    >>> found = density_kl(norm.logpdf(x) + 7, norm(0, 2).logpdf(x))
    >>> round(found.value, 1), round(found.log_z.value, 1), found.status
    (0.8, 7.0, 'ok')
    """
    target = as_logits(log_real, "log_real")
    logs = target - as_vector(log_fake, "log_fake", size=len(target))
    if (possible := np.count_nonzero(np.isfinite(logs))) < _FEWEST_ROWS:
        raise InputError(
            f"density_kl needs {_FEWEST_ROWS} rows at which the target has a density, and has "
            f"{possible}."
        )
    k, weights = _pareto_k(logs), softmax(logs) * len(logs)
    log_z, influences = Estimate(0, (0, 0)), -logs
    log_mean = float(logsumexp(logs)) - math.log(len(logs))
    margin = 1.96 * float(weights.std(ddof=1)) / math.sqrt(len(logs))
    if not normalised:
        log_z, influences = (
            Estimate(log_mean, (log_mean - margin, log_mean + margin)),
            weights - logs,
        )
    elif log_mean > 3 * margin + 0.05:
        raise InputError(
            f"log_real does not look normalised: its mass is about exp({log_mean:.3g}) where the "
            "model has rows. Pass normalised=False."
        )
    if possible < len(logs):
        text = f"The target has no density at {len(logs) - possible:,} of the {len(logs):,} rows."
        notes: tuple[Note, ...] = (Note(text, "impossible_rows"),)
        return DensityKL(math.inf, None, notes, elbo=Estimate(-math.inf), log_z=log_z, pareto_k=k)
    elbo, spread = mean_estimate(logs), mean_estimate(influences)
    assert spread.interval is not None
    assert log_z.interval is not None
    value, arm = max(log_z.value - elbo.value, 0), spread.interval[1] - spread.value
    interval = max(value - arm, 0), value + arm
    if normalised or k <= min(_HIGHEST_K, 1 - 1 / math.log10(len(logs))):
        notes = () if normalised else (_ONLY_WHERE_VISITED,)
        return DensityKL(value, interval, notes, elbo=elbo, log_z=log_z, pareto_k=k)
    note = Note(
        f"Lower bound: Pareto's k is {k:.2f}, so the model misses part of the target, and log Z "
        "and the KL may be far higher. The ELBO is still sound, and ranks models of one target.",
        "heavy_weights",
    )
    log_z = Estimate(log_z.value, (log_z.interval[0], math.inf), status="lower bound")
    return DensityKL(
        value,
        (interval[0], math.inf),
        (note,),
        status="lower bound",
        elbo=elbo,
        log_z=log_z,
        pareto_k=k,
    )


def _pareto_k(logs: FloatArray) -> float:
    """Fit a generalised Pareto law to the largest weights, as Zhang and Stephens (2009) do."""
    count = int(min(len(logs) / 5, 3 * math.sqrt(len(logs))))
    top = np.exp(np.sort(logs)[-count - 1 :] - logs.max())
    excess = top[1:] - top[0]
    quartile = excess[int(count / 4 + 0.5) - 1]
    if quartile <= 1e-12 * top[0]:  # the weights are equal, or one of them holds all the mass
        return -math.inf if top[0] > 0 else math.inf
    points = 30 + int(math.sqrt(count))
    rates = 1 / excess[-1] + (1 - np.sqrt(points / (np.arange(points) + 0.5))) / (3 * quartile)
    shapes = np.log1p(-np.outer(rates, excess)).mean(axis=1)
    rate = softmax(count * (np.log(-rates / shapes) - shapes - 1)) @ rates
    shape = float(np.log1p(-rate * excess).mean())
    return (count * shape + _PRIOR_ROWS * _PRIOR_K) / (count + _PRIOR_ROWS)
