"""The report's method in one call."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from ganeval_numba.base.checks import FloatArray, IntArray, Seed, as_choice, as_count, as_rng
from ganeval_numba.base.concurrency import ignoring, one_thread
from ganeval_numba.base.errors import GanevalWarning
from ganeval_numba.base.results import Estimate
from ganeval_numba.metrics.divergence.divergences import reverse_kl
from ganeval_numba.metrics.divergence.report_metric import ReportDivergences, report_divergences
from ganeval_numba.ratio.rows import MAX_ROWS
from ganeval_numba.refinement.candidates import Lesson
from ganeval_numba.refinement.coding import Coded
from ganeval_numba.refinement.discriminator import (
    CalibratedCritic,
    Discriminator,
    FittedDiscriminator,
    Scored,
)
from ganeval_numba.refinement.evidence import likelihood_gain, starved_rows
from ganeval_numba.refinement.preparation import MOST_DRAWN, Prepared, prepare
from ganeval_numba.refinement.result import Refinement
from ganeval_numba.refinement.selection import METHODS, choose_cap, log_chances, select
from ganeval_numba.refinement.sources import Model, load_table

_DEFAULT_DRAWN = 5000
_MOST_CHECKED = 5000  # rows of a set, for the checks whose cost is quadratic
_CATEGORY_WIDTH = 0.25
_WEAKENED = 1.1  # times the rows that a full correction keeps
_CONVINCING = 1.2  # half-widths of a 95 % interval: chance gets there one time in a hundred


def refine(
    real: Any,
    fake: Any,
    *,
    logits: Any = None,
    n: int | None = None,
    held_out: Any = None,
    method: str = "rejection",
    ignore: Iterable[str] | None = (),
    types: Mapping[Any, str] | None = None,
    batch_size: int = 1024,
    rng: Seed = 0,
    **reading: Any,
) -> Refinement:
    """Keep the generated rows that bring a model closest to the real data, and measure the gain.

    Some real rows are held out. On the others a discriminator is fitted, or your critic is
    calibrated, and its density ratio resamples the generated rows. The reverse KL before and after
    is measured on the held-out rows. If there is nothing to repair, no row is rejected.

    Parameters
    ----------
    real
        At least 100 rows of at most 64 columns: an array, a tensor, a DataFrame or a file. A table
        may hold numbers, categories, booleans, dates and gaps.
    fake
        At least 100 generated rows, and better four times as many as you want back. Or a
        generator: a function or PyTorch module ``fake(n, rng)`` that returns n rows, or an object
        with such a method ``sample``, as a :class:`GAN` has.
    logits
        A critic: a function or PyTorch module that gives each row of a batch one number, higher
        for more real. It gets the scored columns, in the form in which the generated rows came.
        Without it a discriminator is fitted, which usually sees more. So it is for a GAN too: pass
        ``gan.logits`` to use its own.
    n
        How many rows to return. The default is 5,000 from a generator, and from rows as many as
        are accepted. Asking rows for more than that weakens the correction.
    held_out
        Real rows that neither the model nor the critic was trained on. They then serve the
        measurement, and all of ``real`` serves the discriminator.
    method
        ``"rejection"`` returns no row twice. ``"mh"`` is exact Metropolis-Hastings, which repeats
        rows and so returns as many as it was given. Both sample the same law.
    ignore, types
        Columns that are not scored, which stay in the output, and the kinds of columns that would
        be read otherwise, such as ``{"zip": "category"}``.
    batch_size
        The most rows asked of the generator or the critic at once.
    **reading
        Options of :func:`~ganeval_numba.inputs.load_samples`, such as ``decimal``.

    Examples
    --------
    >>> from ganeval_numba import GaussianMixture
    >>> real = GaussianMixture([1], [0], 1.0).sample(2000, rng=0)
    >>> too_wide = GaussianMixture([1], [0], 4.0).sample(4000, rng=1)
    >>> result = refine(real, too_wide)
    >>> result.verdict, round(float(result.samples.std()), 1)
    ('helped', 1.0)
    """
    as_choice(method, "method", METHODS)
    n = None if n is None else as_count(n, "n")
    batch_size = as_count(batch_size, "batch_size")
    # Samples are often drawn from the same seed, and our choices must not repeat theirs.
    generator = as_rng(int(as_rng(rng).integers(2**63)))
    ignored = ignore if ignore is None or isinstance(ignore, str | int) else tuple(ignore)
    options = {"ignore": ignored, "types": types, **reading}
    real = load_table(real, "real", options)
    options["like"] = real
    held_out = None if held_out is None else load_table(held_out, "held_out", options)
    model = Model(fake, logits, real, options, batch_size)
    if model.generates:
        n = as_count(n or _DEFAULT_DRAWN, "n", maximum=MOST_DRAWN // 2)
    data = prepare(real, held_out, model, n, generator)

    # A fit can magnify a sum's last bits, which depend on the thread count.
    with one_thread():
        plan = _make_plan(data, generator)
    if model.generates and n is not None:
        acceptance = np.exp(log_chances(plan.at_fake, plan.log_cap)).mean()
        wanted = min(math.ceil((n + 4 * math.sqrt(n)) / acceptance), MOST_DRAWN)
        data = data.with_proposals(wanted, model, generator)
    with one_thread():
        if (count := len(data.fake.rows)) > len(plan.at_fake):
            at_fake = plan.discriminator(data.fake) if plan.resamples else np.zeros(count)
            plan = replace(plan, at_fake=at_fake)
        return _carry_out(plan, data, method, n, generator)


@dataclass(frozen=True)
class _Plan:
    """How to resample, as decided without the held-out rows."""

    discriminator: Discriminator
    resamples: bool
    #: The log ratios by which to resample the proposals: all 0 to leave them be.
    at_fake: FloatArray
    log_cap: float


def _make_plan(data: Prepared, rng: np.random.Generator) -> _Plan:
    real, fake = (_at_most(side, MAX_ROWS, rng) for side in (data.fitted, data.fake))
    both = real.join(fake)
    lesson = Lesson(both.rows, np.arange(len(both.rows)) < len(real.rows), both.folds)
    discriminator: Discriminator
    if both.logits is None:
        discriminator = FittedDiscriminator(lesson, rng)
    else:
        discriminator = CalibratedCritic(lesson, both.logits)

    real = _at_most(real, _MOST_CHECKED, rng)
    at_real, at_fake = discriminator(real), discriminator(data.fake)
    log_cap = choose_cap(at_fake, len(real.rows))
    logs = log_chances(at_fake, log_cap)
    starved, _ = starved_rows(real.rows, data.fake.rows, (at_real, at_fake), np.exp(logs), rng)
    # Resampling by noise would spoil a good model, and a lost mode is no reason to resample.
    gain = likelihood_gain(log_chances(at_real[~starved], log_cap), logs, unseen=0)
    if gain.interval and gain.value > max(_CONVINCING * (gain.value - gain.interval[0]), 1e-9):
        return _Plan(discriminator, True, at_fake, log_cap)
    return _Plan(discriminator, False, np.zeros(len(at_fake)), 0.0)


def _carry_out(
    plan: _Plan, data: Prepared, method: str, n: int | None, rng: np.random.Generator
) -> Refinement:
    chosen = select(plan.at_fake, plan.log_cap, method=method, n=n, fewest=data.fewest, rng=rng)
    logs = log_chances(plan.at_fake, chosen.log_cap)

    held_out, proposals = data.held_out.rows.compact(), data.fake.rows.compact()
    seed = int(rng.integers(2**63))
    before = after = reverse_kl(held_out, proposals, rng=seed)

    checked = _at_most(data.held_out, _MOST_CHECKED, rng)
    real = checked.join(_at_most(data.fitted, _MOST_CHECKED - len(checked.rows), rng))
    at_real, pool = plan.discriminator(real), rng.permutation(len(proposals))[:MAX_ROWS]
    starved, lost = starved_rows(
        real.rows,
        data.fake.rows[pool],
        (at_real, plan.discriminator(data.fake[pool])),
        np.exp(log_chances(plan.at_fake[pool], plan.log_cap)),
        rng,
    )
    gain = Estimate(0, (0, 0))
    if plan.resamples:
        after = reverse_kl(held_out, proposals[chosen.independent], rng=seed)
        reached = at_real[: len(checked.rows)][~starved[: len(checked.rows)]]
        gain = likelihood_gain(log_chances(reached, chosen.log_cap), logs)

    notes = [*data.notes, *plan.discriminator.notes]
    if not plan.resamples and data.fake.logits is not None:
        notes.append(
            "A discriminator that refine fits itself may see more than the one whose logits you "
            "gave. To try one, leave out logits."
        )
    natural = np.exp(log_chances(plan.at_fake, plan.log_cap)).sum()
    if chosen.log_cap < plan.log_cap and len(chosen.independent) > _WEAKENED * natural:
        notes.append(
            f"A full correction would keep only about {natural:,.0f} rows, so it was weakened to "
            f"keep {len(chosen.independent):,}. More generated rows would allow a fuller one."
        )
    shown = (data.real_frame, data.frame, data.frame.iloc[chosen.indices])
    real_shown, fake_shown, refined_shown = (_some_rows(frame, rng) for frame in shown)
    return Refinement(
        before=before,
        after=after,
        gain=gain,
        lost_share=float(np.mean(lost & starved)),
        resampled=plan.resamples,
        acceptance_rate=chosen.acceptance_rate,
        effective_rows=chosen.effective_rows,
        report_metric=_report_metric(data.fake.rows, chosen.independent, rng),
        indices=chosen.indices,
        weights=np.exp(logs) / np.exp(logs).sum(),
        method=method,
        discriminator=plan.discriminator.description,
        fitted_rows=min(len(data.fitted.rows), MAX_ROWS),
        held_out_rows=min(len(held_out), MAX_ROWS),
        notes=tuple(dict.fromkeys(notes)),
        _output=data.originals.take(chosen.indices),
        _shown=(real_shown, fake_shown, refined_shown),
    )


def _report_metric(proposals: Coded, kept: IntArray, rng: np.random.Generator) -> ReportDivergences:
    """Run the report's comparison on as many proposals as it used, and those kept of them."""
    batch = rng.permutation(len(proposals))[:_DEFAULT_DRAWN]
    retrieved = kept[np.isin(kept, batch)]
    # Scott's rule suits only columns with a density. Without any, the kernel spans one category.
    smooth = proposals.numbers[:, proposals.smooth]
    rows = smooth if smooth.size else proposals.compact()
    with ignoring(GanevalWarning):  # a collapse has its own note
        return report_divergences(
            rows[retrieved], rows[batch], bandwidth="scott" if smooth.size else _CATEGORY_WIDTH
        )


def _at_most(scored: Scored, count: int, rng: np.random.Generator) -> Scored:
    return scored[np.sort(rng.permutation(len(scored.rows))[:count])]


def _some_rows(frame: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    return frame.iloc[rng.permutation(len(frame))[:_MOST_CHECKED]]
