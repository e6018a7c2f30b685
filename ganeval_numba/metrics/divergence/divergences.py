"""Reverse KL, forward KL and Jensen-Shannon divergence from two sets of samples."""

from dataclasses import dataclass
from math import log

from numpy.typing import ArrayLike

from ganeval_numba.core.checks import Seed, as_choice, as_rng, as_sample_pair
from ganeval_numba.core.concurrency import one_thread
from ganeval_numba.core.errors import InputError
from ganeval_numba.core.results import Estimate, ShowsAsText, Status
from ganeval_numba.metrics.declaration import Metric
from ganeval_numba.metrics.divergence.estimator.auto import read_with_checked_mixtures
from ganeval_numba.metrics.divergence.estimator.classifier import read_with_classifier
from ganeval_numba.metrics.divergence.estimator.collapse import bounds_if_collapsed
from ganeval_numba.metrics.divergence.estimator.densities import (
    read_with_kernels,
    read_with_mixtures,
)
from ganeval_numba.metrics.divergence.estimator.edges import missed_edge_notes
from ganeval_numba.metrics.divergence.estimator.neighbours import read_with_neighbours
from ganeval_numba.metrics.divergence.estimator.readings import js_estimate, kl_estimate
from ganeval_numba.metrics.divergence.estimator.rows import MAX_ROWS, Side, prepare

METHODS = {
    "auto": read_with_checked_mixtures,
    "mixture": read_with_mixtures,
    "knn": read_with_neighbours,
    "kde": read_with_kernels,
    "classifier": read_with_classifier,
}
MIN_ROWS = 50
MAX_FEATURES = 64
_ROWS_PER_FEATURE = 3
# Local methods need rows that grow exponentially with the features, and fitted ones quadratically.
_LOCAL_METHODS, _LOCAL_ROWS_PER_AXIS = ("knn", "kde"), 8
_ROWS_PER_PARAMETER = 4
_TRUSTED_ROWS = 200


@dataclass(frozen=True)
class Divergences(ShowsAsText):
    """The three divergences between one pair of samples, in nats."""

    reverse_kl: Estimate
    forward_kl: Estimate
    js_divergence: Estimate

    def __str__(self) -> str:
        return (
            f"Reverse KL: {self.reverse_kl}\nForward KL: {self.forward_kl}\n"
            f"Jensen-Shannon: {self.js_divergence}"
        )


def reverse_kl(
    real: ArrayLike, fake: ArrayLike, *, method: str = "auto", rng: Seed = 0
) -> Estimate:
    """Estimate ``KL(p_g ‖ p_r) = E_fake log(p_g / p_r)``, in nats.

    It runs from 0 to infinity, and lower is better. It punishes samples that the real
    distribution would not produce, and forgives dropped modes: losing one of two costs log 2.

    Parameters
    ----------
    real, fake : (rows, features)
        At most 64 features, and at least 50 rows and 3 per feature; past 20,000 rows, a random
        20,000 are used. Distinct rows must be independent draws. Repeats count as weights.
    method
        ``"auto"`` fits Gaussian or Student mixtures to both samples, then checks them against
        nearest neighbours (up to 3 features) or a classifier (more). Its parts are
        ``"mixture"``, ``"knn"`` (Wang, Kulkarni and Verdú, 2009; the quickest) and
        ``"classifier"``. ``"kde"`` compares kernel estimates with cross-validated bandwidths.
    rng
        Chooses folds, simulated rows and the classifier's training.

    Returns
    -------
    Estimate
        With a 95 % interval. Its ``status`` is ``"lower bound"`` if fake rows lie where real rows
        are too scarce to measure, and the interval then ends at infinity. It is ``"unreliable"``
        if neither value nor interval should be trusted. No estimator can see structure finer
        than the spacing of the rows.

    Examples
    --------
    Unit Gaussians one unit apart differ by half a nat.

    >>> import numpy as np
    >>> real, fake = np.random.default_rng(0).normal(size=(2, 5000))
    >>> low, high = reverse_kl(real, fake + 1).interval
    >>> low < 0.5 < high
    True
    """
    return estimate_divergences(real, fake, method=method, rng=rng).reverse_kl


def forward_kl(
    real: ArrayLike, fake: ArrayLike, *, method: str = "auto", rng: Seed = 0
) -> Estimate:
    """Estimate ``KL(p_r ‖ p_g) = E_real log(p_r / p_g)``, in nats.

    It runs from 0 to infinity, and lower is better. It punishes real rows that the generator
    would not produce, and forgives invented ones. For a thin or mode-dropping generator it is
    huge or infinite, and samples give only a lower bound. Arguments and notes are as for
    :func:`reverse_kl`.
    """
    return estimate_divergences(real, fake, method=method, rng=rng).forward_kl


def js_divergence(
    real: ArrayLike, fake: ArrayLike, *, method: str = "auto", rng: Seed = 0
) -> Estimate:
    """Estimate ``½ KL(p_r ‖ m) + ½ KL(p_g ‖ m)``, where ``m = (p_r + p_g) / 2``, in nats.

    It runs from 0 to log 2, and lower is better. Once the samples stop overlapping it stays at
    log 2, however far apart they move. Arguments and notes are as for :func:`reverse_kl`.
    """
    return estimate_divergences(real, fake, method=method, rng=rng).js_divergence


@Metric(
    "js_divergence",
    "Jensen-Shannon divergence, in nats",
    group="overall",
    direction="lower",
    bounds=(0, log(2)),
    uncertainty="own",
    takes=("rng",),
    part="js_divergence",
    family="divergences",
    place=40,
    unit_free=True,
)
@Metric(
    "reverse_kl",
    "KL(generated ‖ real) in nats, which punishes unrealistic samples",
    group="quality",
    direction="lower",
    uncertainty="own",
    takes=("rng",),
    part="reverse_kl",
    family="divergences",
    place=50,
    unit_free=True,
)
@Metric(
    "forward_kl",
    "KL(real ‖ generated) in nats, which punishes missing modes",
    group="diversity",
    direction="lower",
    uncertainty="own",
    takes=("rng",),
    part="forward_kl",
    family="divergences",
    place=50,
    unit_free=True,
)
def estimate_divergences(
    real: ArrayLike, fake: ArrayLike, *, method: str = "auto", rng: Seed = 0
) -> Divergences:
    """Estimate all three divergences for the price of one; see :func:`reverse_kl`."""
    as_choice(method, "method", METHODS)
    # Samples are often drawn from the same seed, and our noise must not repeat theirs.
    generator = as_rng(int(as_rng(rng).integers(2**63)))
    real, fake = as_sample_pair(real, fake, min_rows=MIN_ROWS, keep_float32=True)
    _check_size(min(len(real), len(fake)), real.shape[1])
    # A fit can magnify a product's last bits, which depend on the thread count.
    with one_thread(openmp=False):
        real_side, fake_side, notes = prepare(real, fake, generator)
        drawn = (min(len(real), MAX_ROWS), min(len(fake), MAX_ROWS))
        doubts: list[str] = []
        if bounds := bounds_if_collapsed(real_side, fake_side, drawn):
            result = Divergences(*bounds)
        else:
            at_real, at_fake = METHODS[method](real_side, fake_side, generator)
            result = Divergences(
                kl_estimate(at_fake, fake_side, real_side, ("fake", "real")),
                kl_estimate(at_real, real_side, fake_side, ("real", "fake")),
                js_estimate((at_real, at_fake), (real_side, fake_side)),
            )
            if method == "auto":  # the one method that checks its fits
                kls = result.reverse_kl, result.forward_kl
                doubts = missed_edge_notes(real_side, fake_side, *kls)
            doubts = _too_few_rows(real_side, fake_side, method) + doubts
    status: Status = "unreliable" if doubts else "ok"
    return Divergences(
        *(each.noted(*doubts, *notes, status=status) for each in vars(result).values())
    )


def _check_size(rows: int, features: int) -> None:
    remedy = "Project both samples onto the same few directions (PCA, say), or use kid or prdc."
    if features > MAX_FEATURES:
        raise InputError(
            f"real and fake have {features:,} features, and densities cannot be estimated from "
            f"samples in more than {MAX_FEATURES}. {remedy}"
        )
    if rows < _ROWS_PER_FEATURE * features:
        raise InputError(
            f"real and fake each need at least {_ROWS_PER_FEATURE * features} rows for "
            f"{features} features, and one has {rows}. {remedy}"
        )


def _too_few_rows(real: Side, fake: Side, method: str) -> list[str]:
    features, rows = real.rows.shape[1], min(real.size, fake.size)
    needed = max(_TRUSTED_ROWS, _ROWS_PER_PARAMETER * features * (features + 3) // 2)
    if method in _LOCAL_METHODS:
        needed = max(needed, _LOCAL_ROWS_PER_AXIS**features)
    if rows >= needed:
        return []
    return [
        f"Unreliable: {rows:,.0f} independent rows are too few in dimension {features}. "
        f"Method {method!r} needs about {needed:,.5g} a side."
    ]
