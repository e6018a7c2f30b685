"""The report's method in one call."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from inspect import signature
from typing import Any

import numpy as np

from ganeval_numba.base.checks import (
    BoolArray,
    FloatArray,
    IntArray,
    Seed,
    as_choice,
    as_count,
    as_rng,
    check_functions,
)
from ganeval_numba.base.concurrency import ignoring, one_thread
from ganeval_numba.base.errors import GanevalWarning, InputError
from ganeval_numba.base.results import Estimate, MethodNote, Note
from ganeval_numba.data.geometry import embed, identities, row_hashes
from ganeval_numba.data.options import ReadOptions
from ganeval_numba.data.samples import Samples
from ganeval_numba.data.sets import Reader, check_rows
from ganeval_numba.data.table import Table, aligned, numbers_the_rows, some_rows
from ganeval_numba.metrics.divergence.divergences import KLEstimate, divergences_of
from ganeval_numba.metrics.divergence.report_metric import ReportDivergences, report_divergences
from ganeval_numba.ratio.cells import is_smooth
from ganeval_numba.ratio.estimates import MAX_FEATURES, MIN_ROWS
from ganeval_numba.ratio.rows import MAX_ROWS
from ganeval_numba.ratio.tables import SUREST
from ganeval_numba.refinement.balancing import Tables
from ganeval_numba.refinement.discriminator import Judged, by_the_critic, by_the_ratio
from ganeval_numba.refinement.evidence import likelihood_gain, starved_rows
from ganeval_numba.refinement.pool import MOST_DRAWN, Pool, held
from ganeval_numba.refinement.result import MORE_ROWS, Refinement
from ganeval_numba.refinement.screening import copies_in, on_main_axes, on_the_real_grid
from ganeval_numba.refinement.selection import (
    METHODS,
    Selection,
    cap_for,
    choose_cap,
    log_chances,
    select,
)

_DEFAULT_DRAWN = 5000
# Half the real rows are held out until that is the first of these, then a third, up to the second.
_ENOUGH_HELD_OUT, _MOST_HELD_OUT = 1000, 4000
_ROWS_PER_COLUMN = 3
_WELL_MEASURED = 300  # output rows
_MOST_CHECKED = 2000  # real rows, for the checks whose cost is quadratic
_MOST_MEASURED = 8000  # rows of a set, for the reverse KL
_CATEGORY_WIDTH = 0.25
_WEAKENED = 1.1  # times the rows that a full correction keeps
_CONVINCING = 1.2  # half-widths of a 95 % interval: chance gets there one time in a hundred
# Impossible rows are dropped outright if the others number so many times the output.
_TO_SPARE = 1.5
# A learnt ratio leaves up to this share of the KL, in detail that neither reading of it can see.
_ALWAYS_LEFT = 0.03
# Copies look real, so some that were too few to see in the pool may show in the output.
_COPY_SEARCHES = 3


def refine(
    real: Any,
    fake: Any,
    *,
    logits: Any = None,
    n: int | None = None,
    held_out: Any = None,
    method: str = "balanced",
    rng: Seed = 0,
    **reading: Any,
) -> Refinement:
    """Keep the generated rows that bring a model closest to the real data, and measure the gain.

    Copies of real rows are dropped, and some real rows are held out. On the others the density
    ratio is learnt, or your critic is calibrated, and it resamples the generated rows. The reverse
    KL before and after is measured on the held-out rows. The output depends on the real rows, so
    it loses any differential-privacy guarantee that the model had.

    Parameters
    ----------
    real
        At least 100 samples, in any form that :func:`~ganeval_numba.inputs.load_samples` takes: a
        table, an array, images or texts.
    fake
        At least 100 generated samples, and better four times as many as you want back. Or a
        generator: a function ``fake(n)`` or ``fake(n, rng)``, a model with such a method
        ``sample``, or a distribution.
    logits
        A critic: a function or PyTorch module that gives each row of a batch one number, higher
        for more real. It gets the scored columns, or the images or texts, in the form in which the
        generated ones came. Without it the ratio is learnt, which usually sees more. So it is for
        a GAN too: pass ``gan.logits`` to use its own.
    n
        How many rows to return. The default is 5,000 from a generator, and from rows as many as
        are accepted. Asking rows for more than that weakens the correction.
    held_out
        Real rows that neither the model nor the critic was trained on. They then serve the
        measurement, and all of ``real`` serves the discriminator.
    method
        ``"balanced"`` adjusts each row's chance until every table of two columns matches the real
        one, and draws the rows so that little noise is added. ``"rejection"`` is the report's
        sampler. ``"mh"`` is exact Metropolis-Hastings, which alone repeats rows.
    **reading
        Options of :func:`~ganeval_numba.inputs.load_samples`, such as ``types``, ``extractor`` or
        ``batch_size``. Columns named in ``ignore`` are not scored, and stay in the output.

    Examples
    --------
    >>> from ganeval_numba import GaussianMixture
    >>> real = GaussianMixture([1], [0], 1.0).sample(2000, rng=0)
    >>> too_wide = GaussianMixture([1], [0], 4.0).sample(4000, rng=1)
    >>> result = refine(real, too_wide)
    >>> result.verdict, bool(0.9 < result.samples.std() < 1.1)
    ('helped', True)
    """
    as_choice(method, "method", METHODS)
    n = None if n is None else as_count(n, "n")
    if logits is not None:
        check_functions(logits=logits)
    # Samples are often drawn from the same seed, and our choices must not repeat theirs.
    seed = int(as_rng(rng).integers(2**63))
    options = ReadOptions.of({"batch_size": 1024, **reading}, signature(refine).parameters)
    if options.sequence or options.chain:
        raise InputError("refine chooses among independent rows, not steps of a sequence or chain.")
    reader, generator = Reader(options, seed), as_rng(seed)
    given = {"real": real} | ({} if held_out is None else {"held_out": held_out})
    sources = {role: held(source, role, options) for role, source in given.items()}
    sets = [reader.keep(role, source) for role, source in sources.items()]
    needed = _rows_needed(sets[0])
    check_rows(sets, needed if held_out is not None else 2 * needed)
    pool = Pool(fake, logits, reader, generator)
    at_real = (
        None if logits is None else np.concatenate(list(map(pool.logits, sets, sources.values())))
    )
    if pool.generates:
        n = as_count(n or _DEFAULT_DRAWN, "n", maximum=MOST_DRAWN // 2)
        pool.grow(min(4 * n, MAX_ROWS) if sets[0].medium else MAX_ROWS, generator)
    _check_pool(sets[0], pool.samples, needed, None if pool.generates else n)

    plan = _make_plan(sets, pool, at_real, seed)
    if n is not None and pool.generates:
        wanted = math.ceil((n + 4 * math.sqrt(n)) * len(pool) / plan.natural)
        if pool.grow(wanted, generator):
            plan = _make_plan(sets, pool, at_real, seed)
    if held_out is None:
        plan.notes.append(_SEEN_BY_THE_MODEL)
    with one_thread():
        return _carry_out(plan, pool, method, n, generator)


_SEEN_BY_THE_MODEL = Note(
    "The result was measured on part of the real rows. If the model or its discriminator was "
    "trained on those, it may look better than it is. Pass rows that they never saw as held_out.",
    "seen_by_the_model",
)


@dataclass
class _Plan:
    """How to resample, as decided without the held-out rows.

    Attributes
    ----------
    rows, whole
        The real rows to learn from, the held-out ones and the generated ones, which the slices
        mark: as the fits see them, and with every feature, for the search for copies.
    resamples
        Whether the discriminator found anything to repair.
    is_copy
        Marks the generated rows that must not be kept.
    fewest
        How many rows must be accepted for the output to be measured.
    """

    rows: Table
    whole: Table
    real: slice
    held_out: slice
    fake: slice
    judged: Judged
    has_critic: bool
    resamples: bool
    is_copy: BoolArray
    fewest: int
    notes: list[str]

    def part(self, rows: slice | IntArray) -> Table:
        """Return some of the rows."""
        return self.rows.take_rows(np.arange(len(self.rows))[rows])

    def at_fake(self, log_ratios: FloatArray) -> FloatArray:
        """Return those of the generated rows, with no chance for a copy."""
        return np.where(self.is_copy, -np.inf, log_ratios[self.fake])

    @property
    def natural(self) -> float:
        """How many rows a full correction keeps."""
        at_fake = self.at_fake(self.judged.log_ratios * self.resamples)
        return float(np.exp(log_chances(at_fake, choose_cap(at_fake, self.real.stop))).sum())


def _make_plan(sets: Sequence[Samples], pool: Pool, at_real: FloatArray | None, seed: int) -> _Plan:
    rng = np.random.default_rng([seed, 1])
    *known, generated = aligned(*(side.cells for side in (*sets, pool.samples)))
    notes = [note for side in (*sets, pool.samples) for note in side.notes] + _overlap_notes(known)
    is_wide = _is_wide(sets[0]) and generated.is_plain
    if not is_wide:
        generated, on_rounding = on_the_real_grid(known[0], generated)
        notes += on_rounding
    order, fitted = _held_out_last(known, rng)
    rows = whole = known[0].joined(*known[1:]).take_rows(order).joined(generated)
    real, held_out, fake = slice(0, fitted), slice(fitted, len(order)), slice(len(order), len(rows))
    is_copy = np.zeros(len(generated), bool)
    is_copy[copies_in(known[0], generated, rng)] = True
    needed = _rows_needed(sets[0])
    _check_not_all_copies(is_copy, needed)
    taught = (
        some_rows(fitted, MAX_ROWS, rng),
        fake.start + rng.permutation(np.flatnonzero(~is_copy))[:MAX_ROWS],
    )
    logits = None if at_real is None else np.append(at_real[order], pool.logits())
    # A fit can magnify a sum's last bits, which depend on the thread count.
    with one_thread(openmp=False):
        if is_wide:
            rows, on_axes = on_main_axes(rows, fitted, rng)
            notes.append(on_axes)
        judged = (
            by_the_ratio(rows, *taught, rng)
            if logits is None
            else by_the_critic(logits, rows, *taught, rng)
        )
        resamples = _is_repairable(rows, judged.log_ratios, *taught, rng)
    fewest = max(needed, min(_WELL_MEASURED, int(np.sum(~is_copy)) // 2))
    sides = real, held_out, fake
    return _Plan(rows, whole, *sides, judged, logits is not None, resamples, is_copy, fewest, notes)


def _is_repairable(
    rows: Table, log_ratios: FloatArray, real: IntArray, fake: IntArray, rng: np.random.Generator
) -> bool:
    """Resampling by noise would spoil a good model, and a lost mode is no reason to resample."""
    logs = log_chances(log_ratios, choose_cap(log_ratios[fake], len(real)))
    checked = real[some_rows(len(real), _MOST_CHECKED, rng)]
    sides, ratios = (
        (rows.take_rows(checked), rows.take_rows(fake)),
        (log_ratios[checked], log_ratios[fake]),
    )
    starved, _ = starved_rows(*sides, ratios, np.exp(logs[fake]), rng)
    reached = checked[_reached(starved)] if starved.any() else real
    gain = likelihood_gain(logs[reached], logs[fake], unseen=0)
    return bool(
        gain.interval and gain.value > max(_CONVINCING * (gain.value - gain.interval[0]), 1e-9)
    )


def _reached(starved: BoolArray) -> BoolArray:
    """Mark the real rows that judge resampling. If most are starved, no mode is lost: all are."""
    return ~starved | (starved.mean() > 0.5)


def _choose(
    plan: _Plan, method: str, n: int | None, rng: np.random.Generator
) -> tuple[Selection, FloatArray]:
    """Return the rows to keep, and every row's log ratio as it was used for that."""
    log_ratios, usable = plan.judged.log_ratios * plan.resamples, int(np.sum(~plan.is_copy))
    count = min(n or max(round(plan.natural), plan.fewest), usable)
    is_possible = ~plan.judged.impossible[plan.fake] & ~plan.is_copy
    if plan.resamples and is_possible.sum() >= _TO_SPARE * count:
        log_ratios = log_ratios - SUREST * plan.judged.impossible
    at_fake = plan.at_fake(log_ratios)
    if method != "balanced":
        log_cap = choose_cap(at_fake, plan.real.stop)
        wanted = n and (n if method == "mh" else count)
        chosen = select(
            at_fake, log_cap, method=method, n=wanted, fewest=min(plan.fewest, usable), rng=rng
        )
        return chosen, log_ratios
    # Fewer rows than a full correction keeps are a random part of those, and so follow its law.
    measured = min(max(count, plan.fewest), usable)
    tables = Tables.of(plan.rows, log_ratios, plan.real, plan.fake)
    if plan.resamples and not plan.has_critic:
        log_ratios[plan.fake] = at_fake
        log_ratios = tables.raked(log_ratios, plan.real, plan.fake, measured)
        at_fake = plan.at_fake(log_ratios)
    kept = tables.choose(at_fake, plan.fake, measured, rng)
    indices = kept[some_rows(len(kept), count, rng)]
    return Selection(indices, kept, cap_for(at_fake, measured), count / len(at_fake)), log_ratios


def _carry_out(
    plan: _Plan, pool: Pool, method: str, n: int | None, rng: np.random.Generator
) -> Refinement:
    chosen, log_ratios = _choose(plan, method, n, rng)
    known = plan.whole.take_rows(np.arange(plan.fake.start))
    for _ in range(_COPY_SEARCHES * plan.resamples):
        kept = chosen.independent
        found = copies_in(known, plan.whole.take_rows(plan.fake.start + kept), rng)
        if not len(found):
            break
        plan.is_copy[kept[found]] = True
        _check_not_all_copies(plan.is_copy, MIN_ROWS)
        chosen, log_ratios = _choose(plan, method, n, rng)
    at_fake = plan.at_fake(log_ratios)
    logs = log_chances(at_fake, chosen.log_cap)
    weights = np.exp(logs) / np.exp(logs).sum()

    # Copies would flatter the value before, and so make their removal look like harm.
    proposals, usable = plan.part(plan.fake), np.flatnonzero(~plan.is_copy)
    held_out, seed = plan.part(plan.held_out), int(rng.integers(2**63))
    before = after = _reverse_kl(held_out, proposals.take_rows(usable), seed)
    checked = np.r_[plan.held_out, plan.real][:_MOST_CHECKED]
    ratios = plan.judged.log_ratios[checked], plan.judged.log_ratios[plan.fake][usable]
    full = np.exp(log_chances(ratios[1], choose_cap(ratios[1], plan.real.stop)) * plan.resamples)
    starved, lost = starved_rows(plan.part(checked), proposals.take_rows(usable), ratios, full, rng)
    gain, further = Estimate(0, (0, 0)), 0.0
    if plan.resamples:
        after = _reverse_kl(held_out, proposals.take_rows(chosen.independent), seed)
        after = _with_the_weights(after, before, weights[usable])
        reached = checked[_reached(starved) & (checked >= plan.held_out.start)]
        gain = likelihood_gain(log_chances(log_ratios[reached], chosen.log_cap), logs[usable])
        further = _further_gain(plan.judged.log_ratios[reached], ratios[1], len(chosen.independent))
    shown = (plan.part(slice(plan.fake.start)), proposals, proposals.take_rows(chosen.indices))
    real_shown, fake_shown, refined_shown = (
        table.take_rows(rng.permutation(len(table))[:_DEFAULT_DRAWN]).to_frame() for table in shown
    )
    return Refinement(
        before=before,
        after=after,
        gain=gain,
        further_gain=further,
        lost_share=float(np.mean(lost & starved)),
        copies_dropped=int(plan.is_copy.sum()),
        resampled=plan.resamples,
        acceptance_rate=chosen.acceptance_rate,
        effective_rows=chosen.effective_rows(identities(plan.whole.take_rows(np.r_[plan.fake]))),
        report_metric=_report_metric(proposals, chosen.independent, rng),
        indices=chosen.indices,
        weights=weights,
        method=method,
        discriminator=plan.judged.description,
        fitted_rows=min(plan.real.stop, MAX_ROWS),
        held_out_rows=min(len(held_out), _MOST_MEASURED),
        notes=tuple(dict.fromkeys([*plan.notes, *_about_the_choice(plan, chosen, n)])),
        _output=pool.originals.take(chosen.indices),
        _shown=(real_shown, fake_shown, refined_shown),
    )


def _reverse_kl(real: Table, fake: Table, seed: int) -> KLEstimate:
    sets = Samples("held_out", real), Samples("fake", fake)
    found = divergences_of(*sets, "auto", seed, {}, most_rows=_MOST_MEASURED).reverse_kl
    return replace(found, notes=tuple(n for n in found.notes if not isinstance(n, MethodNote)))


def _with_the_weights(after: KLEstimate, before: KLEstimate, weights: FloatArray) -> KLEstimate:
    """Widen the interval to a second reading, which misses none of the detail that resampling adds.

    The output's log ratio at a row is the model's, which ``before`` has, plus the log of its
    weight.
    """
    used = np.flatnonzero(~np.isnan(before.row_shares) & (weights > 0))
    if not after.interval or not before.interval or before.status == "unreliable":
        return after
    shares = weights[used] / weights[used].sum()
    terms = before.row_shares[used] * len(used) + np.log(shares * len(used))
    value = float(shares @ terms)
    margin = 1.96 * float(np.linalg.norm(shares * (terms - value)))
    low, high = after.interval
    high = max(high, min(value + margin, before.interval[1]), _ALWAYS_LEFT * before.value)
    return replace(after, interval=(low, high))


def _further_gain(at_real: FloatArray, at_fake: FloatArray, kept: int) -> float:
    """Return what the gain would rise by if as many rows were kept of a larger pool."""
    caps = (cap_for(at_fake, kept / times) for times in (1, MORE_ROWS))
    now, then = (
        likelihood_gain(log_chances(at_real, cap), log_chances(at_fake, cap)) for cap in caps
    )
    return max(then.value - now.value, 0.0)


def _about_the_choice(plan: _Plan, chosen: Selection, n: int | None) -> list[str]:
    notes, kept = list(plan.judged.notes), len(chosen.independent)
    if not plan.resamples and plan.has_critic:
        notes.append(
            "A discriminator that refine fits itself may see more than the one whose logits you "
            "gave. To try one, leave out logits."
        )
    if plan.resamples and kept > _WEAKENED * plan.natural:
        text = (
            f"A full correction would keep only about {plan.natural:,.0f} rows, so it was weakened "
            f"to keep {kept:,}."
        )
        notes.append(Note(text, "weakened"))
    if n and len(chosen.indices) < n:
        text = f"Only {len(chosen.indices):,} rows came back, since the others are copies."
        notes.append(Note(text, "fewer_than_asked"))
    return notes


def _report_metric(proposals: Table, kept: IntArray, rng: np.random.Generator) -> ReportDivergences:
    """Run the report's comparison on as many proposals as it used, and those kept of them."""
    batch = rng.permutation(len(proposals))[:_DEFAULT_DRAWN]
    retrieved = np.flatnonzero(np.isin(batch, kept))
    if len(retrieved) < MIN_ROWS:  # of a large pool, too few may have been kept
        batch = np.union1d(batch, kept[:MIN_ROWS])
        retrieved = np.flatnonzero(np.isin(batch, kept))
    table = proposals.take_rows(batch)
    # Scott's rule suits only columns with a density. Without any, the kernel spans one category.
    smooth = [place for place, each in enumerate(table.items()) if is_smooth(*each)]
    rows = table.cells[smooth].T if smooth else 2.0 * embed(table)
    with ignoring(GanevalWarning):  # a collapse has its own note
        return report_divergences(
            rows[retrieved], rows, bandwidth="scott" if smooth else _CATEGORY_WIDTH
        )


def _is_wide(real: Samples) -> bool:
    return real.width > MAX_FEATURES and not real.is_mixed


def _rows_needed(real: Samples) -> int:
    """Return how many rows of each set one estimate of the KL needs."""
    return MIN_ROWS if real.width > MAX_FEATURES else max(MIN_ROWS, _ROWS_PER_COLUMN * real.width)


def _held_out_last(known: Sequence[Table], rng: np.random.Generator) -> tuple[IntArray, int]:
    """Return an order of the real rows, and how many come before those that only measure."""
    rows = len(known[0])
    if len(known) > 1:
        return np.r_[rng.permutation(rows), rows + as_rng(0).permutation(len(known[1]))], rows
    places = rng.permutation(rows)[identities(known[0])]  # copies of a row stay together
    count = min(max(min(rows // 2, _ENOUGH_HELD_OUT), rows // 3), _MOST_HELD_OUT)
    return np.argsort(places, kind="stable"), int(np.sum(places < np.sort(places)[-count]))


def _check_pool(real: Samples, fake: Samples, needed: int, n: int | None) -> None:
    rows = len(fake.cells)
    if rows < 2 * needed:
        raise InputError(
            f"fake has too few rows: {rows}, where at least {2 * needed} are needed. Generate "
            "several times as many as you want back."
        )
    if n is not None and n > rows:
        raise InputError(
            f"n is {n:,}, but fake has only {rows:,} rows to choose from. Lower n, or generate "
            "several times as many rows as you want back."
        )
    # Fresh identifiers would set every row apart, and pass for a lost mode.
    for (column, ours), theirs in zip(real.cells.items(), fake.cells.cells, strict=True):
        is_new = (theirs < ours.min()) | (theirs > ours.max())
        if (
            column.kind == "number"
            and is_new.mean() > 0.5
            and numbers_the_rows(ours, may_count=True)
        ):
            raise InputError(
                f"Column {column.name!r} seems to number the rows, and most generated rows have "
                "new numbers, which no resampling can change. Name it in ignore (--ignore), and it "
                "stays in the output unscored; from an array, drop it."
            )


def _check_not_all_copies(is_copy: BoolArray, needed: int) -> None:
    if np.count_nonzero(~is_copy) < needed:
        raise InputError(
            f"{is_copy.sum():,} of the {len(is_copy):,} generated rows are copies or near copies "
            "of real ones, which leaves too few to choose from. This pool cannot be repaired: "
            "retrain the model so that it copies less."
        )


def _overlap_notes(known: Sequence[Table]) -> list[str]:
    """Point out held-out rows that are also learnt from, more often than real rows repeat."""
    if len(known) < 2:
        return []
    ours, theirs = map(row_hashes, known)
    share, repeated = np.isin(theirs, ours).mean(), 1 - len(np.unique(ours)) / len(ours)
    text = (
        f"{share:.0%} of the held-out rows equal a row of real. If they are the same records, the "
        "discriminator has seen them, and the result looks better than it is."
    )
    return [Note(text, "not_held_out")] if share > 2 * repeated + 0.05 else []
