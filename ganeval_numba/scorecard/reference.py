"""The real side of an evaluation, prepared once, and the pure function that scores a model."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from ganeval_numba.core.errors import GanevalError, InputError
from ganeval_numba.core.progress import progress_bar
from ganeval_numba.core.results import Estimate, HypothesisTest
from ganeval_numba.inputs.samples import Samples
from ganeval_numba.scorecard import spread as spreads
from ganeval_numba.scorecard.card import Score
from ganeval_numba.scorecard.families import FAMILIES, InfluencedEstimate
from ganeval_numba.scorecard.spread import MIN_PART_ROWS, PARTS, Spread
from ganeval_numba.scorecard.table import METRICS, Metric
from ganeval_numba.scorecard.trial import Plan, Purpose, Side, Trial, unmet_needs

# Each use of randomness has its own stream, so that none changes with the choice of metrics.
_FLOOR_STREAM, _REAL_PARTS_STREAM, _FAKE_PARTS_STREAM = range(3)


class Floor(NamedTuple):
    """What real rows score in the model's place, and the rows on each side when they did."""

    value: float
    rows: tuple[int, int]


@dataclass(frozen=True, eq=False)
class Reference:
    """Everything about the real and training rows that does not depend on the model. Picklable.

    Attributes
    ----------
    parts
        Disjoint parts of the real rows for intervals, shuffle by shuffle.
    floors
        Each metric's floor, or the reason why it has none.
    """

    real: Side
    train: Side | None
    plan: Plan
    intervals: bool
    parts: list[Side]
    floors: dict[str, Floor | str]
    notes: tuple[str, ...]


class Outcome(NamedTuple):
    """One model's scores, the reasons for those it lacks, their errors and the by-products."""

    scores: dict[str, Score]
    skipped: dict[str, str]
    spreads: dict[str, Spread]
    details: dict[str, Any]


def prepare(
    real: Samples,
    train: Samples | None,
    models: Sequence[Samples],
    plan: Plan,
    *,
    intervals: bool,
    floors: bool,
) -> Reference:
    """Do the work on the real rows. Of ``models`` only the size and what they offer is used."""
    side, train_side = Side(real), None if train is None else Side(train)
    usable = plan.only(
        metric
        for metric in plan.metrics
        if not all(unmet_needs(metric, real, fake, has_train=bool(train)) for fake in models)
    )
    parts = []
    if intervals and side.has_rows:
        generator = np.random.default_rng([plan.seed, _REAL_PARTS_STREAM])
        parts = [side.part(rows) for rows in spreads.cut_into_parts(side.rows, generator)]
    _warm(side, usable)
    if train_side is not None and "novelty" in usable.families:
        with suppress(InputError):
            _ = train_side.spacings
    if side.rows >= PARTS * MIN_PART_ROWS:
        for part in parts:
            _warm(part, _plan_for_parts(usable))
    found: dict[str, Floor | str] = {}
    notes: tuple[str, ...] = ()
    if floors and side.has_rows:
        fake_rows = min((model.rows for model in models if model.rows), default=side.rows)
        found, notes = _floors(side, train_side, fake_rows, usable)
    elif floors:
        notes = (f"{real.name} holds only statistics: there is no floor, and they count as exact.",)
    return Reference(side, train_side, plan, intervals, parts, found, notes)


def score_model(reference: Reference, samples: Samples) -> Outcome:
    """Score one model. The result depends on the two arguments alone."""
    purpose: Purpose = "interval" if reference.intervals else "score"
    trial = Trial(reference.real, Side(samples), reference.train, reference.plan, purpose)
    readings, skipped = _run(trial, label="Scoring")
    trial.plan = trial.plan.only(METRICS[name] for name in readings)
    on_parts, problems = _values_on_parts(reference, trial) if reference.intervals else ({}, {})
    scores, errors = {}, {}
    for name, reading in readings.items():
        score = _as_score(reading)
        if not reference.intervals or METRICS[name].uncertainty != "own":
            score = replace(score, interval=None)
        if name in on_parts:
            score, errors[name] = _with_interval(score, METRICS[name], on_parts[name], trial)
        elif name in problems:
            score = _with_note(score, f"No interval: {problems[name]}")
        elif score.interval and isinstance(reading, InfluencedEstimate):
            errors[name] = spreads.spread_of_influences(*reading.influences)
        elif score.interval:
            errors[name] = spreads.spread_of_interval(score.value, score.interval)
        scores[name] = _with_floor(score, reference.floors.get(name))
    if "fid" in scores:
        scores["fid"] = _with_bias_note(scores["fid"], trial)
    return Outcome(scores, skipped, errors, trial.details)


def _run(trial: Trial, label: str = "") -> tuple[dict[str, Any], dict[str, str]]:
    """Return the result of each planned metric that can run, and the reason for each other."""
    planned, has_train = trial.plan.metrics, trial.train is not None
    real, fake = trial.real.samples, trial.fake.samples
    reasons = {row.name: unmet_needs(row, real, fake, has_train=has_train) for row in planned}
    trial.plan = plan = trial.plan.only(row for row in planned if not reasons[row.name])
    found: dict[str, Any] = {}
    for family in progress_bar(plan.families, label=label, enabled=plan.progress and bool(label)):
        try:
            found |= FAMILIES[family](trial)
        except (GanevalError, MemoryError) as error:
            reason = str(error) if isinstance(error, GanevalError) else "It ran out of memory."
            reasons |= {row.name: reason for row in plan.metrics if row.family == family}
    skipped = {name: reason for name, reason in reasons.items() if reason}
    return {name: found[name] for name in reasons if name not in skipped}, skipped


def _warm(side: Side, plan: Plan) -> None:
    """Compute now what every model would ask for. A failure will be reported by its metric."""
    if "fid" in plan.families:
        with suppress(InputError):
            _ = side.moments.factor
    if plan.neighbours or "kid" in plan.families:
        with suppress(InputError):
            side.survey(plan)


def _plan_for_parts(plan: Plan) -> Plan:
    quiet = replace(plan, progress=False)
    return quiet.only(metric for metric in plan.metrics if metric.uncertainty != "own")


def _floors(
    real: Side, train: Side | None, fake_rows: int, plan: Plan
) -> tuple[dict[str, Floor | str], tuple[str, ...]]:
    """Score real rows as if they were a model's: against the other real rows, where needed."""
    order = np.random.default_rng([plan.seed, _FLOOR_STREAM]).permutation(real.rows)
    # Coverage and its kin depend on the ratio of the two sizes, so the split keeps it if it can.
    cut = max(2, round(real.rows * min(fake_rows / (real.rows + fake_rows), 0.75)))
    alone = real.part(np.sort(order[:fake_rows]))
    posing, others = real.part(np.sort(order[:cut])), real.part(np.sort(order[cut:]))
    floors: dict[str, Floor | str] = {}
    notes: tuple[str, ...] = ()
    for stands_alone, fake in ((True, alone), (False, posing)):
        chosen = plan.only(row for row in plan.metrics if row.stands_alone == stands_alone)
        if not stands_alone and others.rows < 2:
            floors |= {row.name: "There are too few real rows to split." for row in chosen.metrics}
            continue
        trial = Trial(others, fake, train, chosen, "floor")
        readings, reasons = _run(trial, label="Floors")
        rows = (0 if stands_alone else others.rows, fake.rows)
        floors |= {name: Floor(_as_score(found).value, rows) for name, found in readings.items()}
        floors |= {
            name: f"With real rows in the model's place: {why}" for name, why in reasons.items()
        }
        closest = trial.details.get("nearest_training_rows")
        if closest and closest.copies:
            notes = (
                f"{closest.copies:,} of {fake.rows:,} real rows are also training rows. The "
                "generalisation metrics need real rows that were held out from training.",
            )
    return floors, notes


def _values_on_parts(reference: Reference, whole: Trial) -> tuple[dict[str, Any], dict[str, str]]:
    """Return each metric's values on the parts, or the reason why it has none."""
    plan = _plan_for_parts(whole.plan)
    if not plan.metrics:
        return {}, {}
    fewest = min(side.rows for side in (whole.real, whole.fake) if side.has_rows)
    if fewest < PARTS * MIN_PART_ROWS:
        reason = f"It needs {PARTS * MIN_PART_ROWS} rows a side."
        return {}, {metric.name: reason for metric in plan.metrics}
    generator = np.random.default_rng([plan.seed, _FAKE_PARTS_STREAM])
    cuts = spreads.cut_into_parts(whole.fake.rows, generator)
    values: dict[str, list[float]] = {metric.name: [] for metric in plan.metrics}
    problems: dict[str, str] = {}
    for index, rows in enumerate(
        progress_bar(cuts, label="Intervals", enabled=whole.plan.progress)
    ):
        is_early = index < PARTS * spreads.UNSCALED_SHUFFLES
        wanted = replace(plan, seed=plan.seed + 1 + index).only(
            metric
            for metric in plan.metrics
            if metric.name not in problems and (is_early or metric.uncertainty != "unscaled")
        )
        real = reference.parts[index] if reference.parts else reference.real
        readings, reasons = _run(Trial(real, whole.fake.part(rows), whole.train, wanted, "part"))
        problems |= {name: f"On a fifth of the rows: {why}" for name, why in reasons.items()}
        for name, reading in readings.items():
            values[name].append(_as_score(reading).value)
    return {
        name: np.array(found) for name, found in values.items() if name not in problems
    }, problems


def _as_score(reading: Estimate | HypothesisTest) -> Score:
    if isinstance(reading, Score):
        return reading
    if isinstance(reading, HypothesisTest):
        return Score(reading.statistic, notes=reading.notes, pvalue=reading.pvalue)
    return Score(reading.value, reading.interval, reading.notes)


def _with_interval(score: Score, metric: Metric, values: Any, trial: Trial) -> tuple[Score, Spread]:
    if metric.uncertainty in ("real share", "fake share"):
        rows = (trial.real if metric.uncertainty == "real share" else trial.fake).rows
        ends, spread = spreads.share_error(score.value, rows, values)
    elif metric.uncertainty == "squares":
        ends, spread = spreads.root_error(score.value, values)
    else:
        spread = spreads.spread_of_parts(values, shrinks=metric.uncertainty == "parts")
        ends = score.value - spread.margin(), score.value + spread.margin()
    low, high = np.clip(ends, *metric.bounds)
    return replace(score, interval=(low, high)), spread


def _with_floor(score: Score, floor: Floor | str | None) -> Score:
    if isinstance(floor, str):
        return _with_note(score, f"No floor. {floor}")
    return score if floor is None else replace(score, floor=floor.value, floor_rows=floor.rows)


def _with_bias_note(score: Score, trial: Trial) -> Score:
    """Scale FID's floor, which is all bias and falls as 1 / rows, to the sizes that were scored."""
    if not score.floor or score.floor_rows is None or not trial.fake.rows:
        return score
    scored, split = (trial.real.rows, trial.fake.rows), score.floor_rows
    bias = score.floor * sum(1 / rows for rows in scored) / sum(1 / rows for rows in split)
    return _with_note(
        score,
        f"At the full sizes a perfect model would score about {bias:.3g}. Less that bias, this one "
        f"scores {max(score.value - bias, 0):.3g}.",
    )


def _with_note(score: Score, note: str) -> Score:
    return replace(score, notes=(*score.notes, note))
