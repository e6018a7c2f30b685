"""The real side of an evaluation, which keeps what it computes, and how a model is scored on it."""

import math
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ganeval_numba.base.intervals import InfluencedEstimate
from ganeval_numba.base.progress import progress_bar
from ganeval_numba.base.results import MethodNote, Score
from ganeval_numba.data.conditions import identical_columns
from ganeval_numba.data.samples import Samples
from ganeval_numba.metrics.catalogue import Metric
from ganeval_numba.scorecard import spread as spreads
from ganeval_numba.scorecard.floors import Floors
from ganeval_numba.scorecard.scorers import as_score, prepare, run
from ganeval_numba.scorecard.sides import Plan, Purpose, Scoring, Side
from ganeval_numba.scorecard.spread import MIN_PART_ROWS, PARTS, Spread

# Each use of randomness has its own stream, so that none changes with the choice of metrics.
_REAL_PARTS_STREAM, _FAKE_PARTS_STREAM = 1, 2


class Outcome(NamedTuple):
    """One model's scores, the reasons for those it lacks, their errors and the by-products."""

    scores: dict[str, Score]
    skipped: dict[str, str]
    spreads: dict[str, Spread]
    details: dict[str, Any]
    notes: list[str]
    identical: tuple[int, ...] = ()


@dataclass(eq=False)
class Reference:
    """Everything about the real and training rows that does not depend on the model. Picklable.

    Work is done when a model first asks for it, and kept for the later ones. Of large sets, the
    default metrics that compare rows one by one use a part, and come with the floors for its size.
    """

    real: Side
    train: Side | None
    plan: Plan
    intervals: bool
    has_floors: bool = False
    floors: Floors = field(init=False)

    def __post_init__(self) -> None:
        self.floors = Floors(self.real, self.train, self.plan)

    def score(self, samples: Samples) -> Outcome:
        """Score one model, without floors. No earlier call changes the result."""
        is_plain = self.plan.layout is None
        identical = tuple(identical_columns(self.real.samples, samples)) if is_plain else ()
        plan = replace(self.plan, given=tuple(sorted({*self.plan.given, *identical})))
        if not self._is_large(samples):
            return self._score(samples, plan)._replace(identical=identical)
        whole = self._score(
            samples, plan.only(row for row in plan.metrics if not _compares_rows(row))
        )
        fewer, thinned = samples.thinned(samples.pairwise_rows, plan.seed), self._thinned
        part = thinned._score(fewer, plan.only(thinned.plan.metrics))
        scores = thinned.floors.beside(part.scores, fewer)[0] if self.has_floors else part.scores
        note = MethodNote(
            f"To save time, this used at most {samples.pairwise_rows:,} random rows of each set, "
            "and its interval is for so many. To use them all, name the metric in metrics "
            "(--metrics).",
            "some_rows",
        )
        scores = whole.scores | {name: score.noted(note) for name, score in scores.items()}
        return Outcome(
            {row.name: scores[row.name] for row in plan.metrics if row.name in scores},
            whole.skipped | part.skipped,
            whole.spreads | part.spreads,
            whole.details,  # the part's would not line up with the card's samples
            whole.notes + part.notes,
            identical,
        )

    def prepare(self, like: Samples) -> None:
        """Do the real side's work for such models now, before it goes to other processes."""
        if self._is_large(like):
            self._thinned._prepare(
                like.thinned(like.pairwise_rows, self.plan.seed), self._thinned.plan
            )
            self._prepare(
                like, self.plan.only(r for r in self.plan.metrics if not _compares_rows(r))
            )
        else:
            self._prepare(like, self.plan)

    def _is_large(self, fake: Samples) -> bool:
        return self.plan.is_default and any(map(is_thinned, (self.real.samples, fake)))

    @cached_property
    def _thinned(self) -> "Reference":
        real, plan = self.real.samples, self.plan.only(filter(_compares_rows, self.plan.metrics))
        fewer = replace(real.thinned(real.pairwise_rows, plan.seed), row_names=None)
        return Reference(Side(fewer), self.train, plan, self.intervals)

    def _score(self, samples: Samples, plan: Plan) -> Outcome:
        purpose: Purpose = "interval" if self.intervals else "score"
        scoring = Scoring(self.real, Side(samples), self.train, plan, purpose)
        estimates, skipped = run(scoring, label="Scoring")
        scoring.plan = scoring.plan.only(
            row for row in scoring.plan.metrics if row.name in estimates
        )
        on_parts, problems = self._values_on_parts(scoring) if self.intervals else ({}, {})
        scores, errors = {}, {}
        for metric in scoring.plan.metrics:
            name, estimate = metric.name, estimates[metric.name]
            score = as_score(estimate)
            if not self.intervals or metric.uncertainty != "own":
                score = replace(score, interval=None)
            if name in on_parts:
                rows = scoring.real.rows, scoring.fake.rows
                ends, errors[name] = spreads.from_parts(metric, score.value, on_parts[name], rows)
                score = replace(score, interval=ends)
            elif name in problems:
                score = score.noted(f"It has no interval. {problems[name]}")
            elif score.interval and isinstance(estimate, InfluencedEstimate):
                errors[name] = spreads.spread_of_influences(*estimate.influences)
            elif score.interval:
                charged = (
                    score.interval[0],
                    min(score.interval[1], getattr(estimate, "ceiling", math.inf)),
                )
                errors[name] = spreads.spread_of_estimate(replace(score, interval=charged))
            scores[name] = score
        return Outcome(scores, skipped, errors, scoring.details, scoring.notes)

    def _prepare(self, like: Samples, plan: Plan) -> None:
        prepare(Scoring(self.real, Side(like), self.train, plan, "score"))
        if self.intervals and self.real.rows >= PARTS * MIN_PART_ROWS:
            for part in self._parts:
                prepare(Scoring(part, Side(like), self.train, _for_parts(plan), "part"))

    @cached_property
    def _parts(self) -> list[Side]:
        """Disjoint parts of the real rows for intervals, shuffle by shuffle."""
        generator = np.random.default_rng([self.plan.seed, _REAL_PARTS_STREAM])
        cuts = spreads.cut_into_parts(self.real.rows, generator) if self.real.has_rows else []
        return [self.real.part(rows) for rows in cuts]

    def _values_on_parts(self, whole: Scoring) -> tuple[dict[str, Any], dict[str, str]]:
        """Return each metric's values on the parts, or the reason why it has none."""
        plan = _for_parts(whole.plan)
        if not plan.metrics:
            return {}, {}
        fewest = min(side.rows for side in (whole.real, whole.fake) if side.has_rows)
        if fewest < PARTS * MIN_PART_ROWS:
            reason = f"That needs at least {PARTS * MIN_PART_ROWS} rows in each set."
            return {}, {metric.name: reason for metric in plan.metrics}
        generator = np.random.default_rng([plan.seed, _FAKE_PARTS_STREAM])
        cuts = spreads.cut_into_parts(whole.fake.rows, generator)
        values: dict[str, list[float]] = {metric.name: [] for metric in plan.metrics}
        problems: dict[str, str] = {}
        bar = progress_bar(cuts, label="Intervals", enabled=whole.plan.progress)
        for index, rows in enumerate(bar):
            is_early = index < PARTS * spreads.UNSCALED_SHUFFLES
            wanted = replace(plan, seed=plan.seed + 1 + index).only(
                metric
                for metric in plan.metrics
                if metric.name not in problems and (is_early or metric.uncertainty != "unscaled")
            )
            real = self._parts[index] if self._parts else self.real
            estimates, reasons = run(
                Scoring(real, whole.fake.part(rows), self.train, wanted, "part")
            )
            problems |= {
                name: (f"That needs the score on fifths of the rows, which failed. {why}")
                for name, why in reasons.items()
            }
            for name, estimate in estimates.items():
                values[name].append(estimate.value)
        complete = {name: np.array(found) for name, found in values.items() if name not in problems}
        return complete, problems


def _for_parts(plan: Plan) -> Plan:
    quiet = replace(plan, progress=False)
    return quiet.only(metric for metric in plan.metrics if metric.uncertainty != "own")


def is_thinned(samples: Samples) -> bool:
    """Whether the default metrics that compare rows one by one use only a part of a set."""
    return samples.table is not None and len(samples.table) > (samples.pairwise_rows or math.inf)


def _compares_rows(metric: Metric) -> bool:
    return metric.family != "divergences" and not {"real", "train"}.isdisjoint(metric.needs)
