"""The report's experiment over many seeds and settings, and a verdict on each of its claims."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import fisher_exact

from ganeval_numba.base.checks import as_count
from ganeval_numba.base.concurrency import run_tasks
from ganeval_numba.base.errors import DivergenceError, InputError
from ganeval_numba.base.intervals import mean_estimate
from ganeval_numba.base.progress import progress_bar
from ganeval_numba.companion.experiments.report_checks import (
    rejected_near_modes,
    streak_width,
    two_state_share,
)
from ganeval_numba.companion.experiments.trained import converged_gan, convergence, trained_gan
from ganeval_numba.datasets.report_data import report_dataset, report_mixture
from ganeval_numba.density.kde import GaussianKDE
from ganeval_numba.metrics.divergence.report_metric import report_divergences
from ganeval_numba.models.gan import GAN, GANConfig
from ganeval_numba.sampling.resampling import metropolis_hastings, rejection_sample

PROPOSALS = 5000
#: Rejections out of 5,000, as the report prints them.
REPORTED = {"metropolis": 501, "rejection": 947}

_REPORTS_INITIALISATION = GANConfig().initialisation
_LEVEL = 0.05


def replicate(
    config: GANConfig, initialisations: Sequence[str], seeds: Sequence[int], jobs: int | None = None
) -> pd.DataFrame:
    """Train every seed under every initialisation, with and without pre-training: a row a run."""
    if _REPORTS_INITIALISATION not in initialisations or not config.pretrain_steps:
        raise InputError(
            f"The replication needs the report's own setting: keep {_REPORTS_INITIALISATION!r} "
            "among the initialisations, and pretrain_steps above 0."
        )
    as_count(len(seeds), "The number of seeds")
    tasks = [
        (replace(config, initialisation=name, pretrain_steps=steps), seed)
        for name, steps, seed in product(initialisations, (config.pretrain_steps, 0), seeds)
    ]
    finished = run_tasks(_train_and_measure, tasks, shared=report_dataset(), jobs=jobs)
    rows = dict(progress_bar(finished, label="Runs", enabled=True, total=len(tasks)))
    return pd.DataFrame([rows[index] for index in range(len(tasks))])


def usable_runs(runs: pd.DataFrame, config: GANConfig) -> pd.DataFrame:
    """Return the converged runs under the report's own settings, which ``config`` holds.

    Error bars need two. If fewer converged, later seeds are trained until there are.
    """
    usable = _under(runs, _REPORTS_INITIALISATION, pretrained=True).query("converged")
    seed = int(runs["seed"].max())
    while len(usable) < 2:
        seed = converged_gan(config, seed=seed + 1).seed
        row = _train_and_measure(report_dataset(), (config, seed))
        usable = pd.DataFrame([*usable.to_dict("records"), row])
    return usable


def claims_table(runs: pd.DataFrame, usable: pd.DataFrame) -> pd.DataFrame:
    """Set each of the report's claims beside its measurement and a verdict."""
    claims = [
        _modes_claim(runs),
        _streak_claim(usable),
        *_setting_claims(runs),
        _count_claim(usable, "metropolis", "Metropolis-Hastings"),
        _count_claim(usable, "rejection", "Rejection sampling"),
        _difference_claim(
            "Metropolis-Hastings accepts more than rejection sampling (about 10 points)",
            100 * (usable["rejection"] - usable["metropolis"]) / PROPOSALS,
            "points more",
        ),
        _difference_claim(
            "Metropolis-Hastings rejects fewer samples near the modes",
            usable["rejection_near_modes"] - usable["metropolis_near_modes"],
            "fewer",
        ),
        _algorithm_claim(),
        _metric_claim(usable),
    ]
    return pd.DataFrame(claims, columns=["claim", "measurement", "verdict"])


def _train_and_measure(data: np.ndarray, task: tuple[GANConfig, int]) -> dict[str, Any]:
    config, seed = task
    row = {
        "initialisation": config.initialisation,
        "pretrained": config.pretrain_steps > 0,
        "seed": seed,
        "converged": False,
    }
    try:
        gan = trained_gan(data, config, seed, progress=False)
    except DivergenceError:
        return row
    check = convergence(gan, report_mixture())
    row |= {"converged": check.converged, "mean_discriminator": check.mean_discriminator}
    return row | _measure(gan, np.random.default_rng(seed)) if check.converged else row


def _measure(gan: GAN, rng: np.random.Generator) -> dict[str, float]:
    truth, fake = report_mixture(), gan.sample(PROPOSALS, rng)
    logits = gan.logits(fake)
    rejection = rejection_sample(logits, rng)
    metropolis = metropolis_hastings(logits, "released", rng)
    try:
        exact_kl = float((gan.log_density(fake) - truth.log_density(fake)).mean())
    except InputError:  # part of p_g lies on a line
        exact_kl = np.inf
    return {
        "metropolis": metropolis.rejections,
        "rejection": rejection.rejections,
        "metropolis_near_modes": rejected_near_modes(truth, fake, metropolis),
        "rejection_near_modes": rejected_near_modes(truth, fake, rejection),
        "streak_width": streak_width(truth, fake) / streak_width(truth, report_dataset()),
        "tallest_peak": float(GaussianKDE(fake).pdf(fake).max()),
        "report_kl": report_divergences(fake[metropolis.indices], fake).reverse_kl,
        "exact_kl": exact_kl,
    }


def _under(runs: pd.DataFrame, initialisation: str, *, pretrained: bool) -> pd.DataFrame:
    return runs[(runs["initialisation"] == initialisation) & (runs["pretrained"] == pretrained)]


def _span(values: pd.Series, spec: str) -> str:
    return f"median {values.median():{spec}}, range {values.min():{spec}} to {values.max():{spec}}"


def _modes_claim(runs: pd.DataFrame) -> tuple[str, str, str]:
    converged = _under(runs, _REPORTS_INITIALISATION, pretrained=True)["converged"]
    return (
        "The GAN captures both modes, with D at 0.5",
        f"{converged.sum()} of {len(converged)} seeds converge",
        "holds" if converged.all() else "holds for some seeds",
    )


def _streak_claim(usable: pd.DataFrame) -> tuple[str, str, str]:
    return (
        "G's samples lie near a low-dimensional manifold",
        f"width across a mode, as a share of the data's: {_span(usable['streak_width'], '.2f')}",
        "holds" if usable["streak_width"].median() < 0.5 else "does not hold",
    )


def _setting_claims(runs: pd.DataFrame) -> list[tuple[str, str, str]]:
    chosen = _under(runs, _REPORTS_INITIALISATION, pretrained=True)
    others = runs[runs["pretrained"] & (runs["initialisation"] != _REPORTS_INITIALISATION)]
    plain = _under(runs, _REPORTS_INITIALISATION, pretrained=False)
    claims = [_rate_claim("Pre-training D helps (implied)", chosen, plain, "without it")]
    if len(others):
        counts = others.groupby("initialisation")["converged"].sum()
        best = _under(runs, counts.idxmax(), pretrained=True)
        claim = "Truncated normal initialisation works best"
        claims.insert(0, _rate_claim(claim, chosen, best, f"for {counts.idxmax()}", len(counts)))
    return claims


def _rate_claim(
    claim: str, chosen: pd.DataFrame, rival: pd.DataFrame, rival_name: str, rivals: int = 1
) -> tuple[str, str, str]:
    ours, theirs, seeds = chosen["converged"].sum(), rival["converged"].sum(), len(chosen)
    pvalue = fisher_exact([[ours, seeds - ours], [theirs, seeds - theirs]]).pvalue
    # The rival was picked as the best of several, which flatters it.
    settled = pvalue < (_LEVEL if ours > theirs else _LEVEL / rivals)
    return (
        claim,
        f"{ours} of {seeds} converge, against {theirs} {rival_name} (Fisher's p = {pvalue:.2g})",
        ("holds" if ours > theirs else "does not hold") if settled else "cannot tell",
    )


def _count_claim(usable: pd.DataFrame, column: str, sampler: str) -> tuple[str, str, str]:
    counts, reported = usable[column], REPORTED[column]
    return (
        f"{sampler} rejects {reported} of {PROPOSALS:,}",
        _span(counts, ".0f"),
        "within our range" if counts.min() <= reported <= counts.max() else "outside our range",
    )


def _difference_claim(claim: str, differences: pd.Series, unit: str) -> tuple[str, str, str]:
    mean = mean_estimate(differences.to_numpy(float))
    low, high = mean.interval or (-np.inf, np.inf)
    return (
        claim,
        f"{mean:.1f} {unit}; true in {(differences > 0).sum()} of {len(differences)} runs",
        "holds" if low > 0 else "does not hold" if high < 0 else "cannot tell",
    )


def _algorithm_claim() -> tuple[str, str, str]:
    shares = {
        rule: two_state_share(rule, 1_000_000, start_in_a=True) for rule in ("printed", "released")
    }
    return (
        "Algorithm 1 samples p_r",
        "a state with p_r = 0.5 gets {printed:.3f} as printed, {released:.3f} as released".format(
            **shares
        ),
        "holds" if all(abs(share - 0.5) < 0.01 for share in shares.values()) else "does not hold",
    )


def _metric_claim(usable: pd.DataFrame) -> tuple[str, str, str]:
    close = (usable["report_kl"] / usable["exact_kl"]).between(0.5, 2)
    return (
        "The pipeline evaluates the reverse KL",
        f"it reads {_span(usable['report_kl'], '.2f')} nats; "
        f"exact: {_span(usable['exact_kl'], '.2f')}",
        "holds" if close.mean() > 0.5 else "does not hold",
    )
