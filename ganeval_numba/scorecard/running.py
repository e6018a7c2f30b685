"""Calling the planned metrics' functions on one trial, as their declarations say."""

import math
import numbers
from contextlib import suppress
from dataclasses import fields
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np

from ganeval_numba.base.errors import GanevalError, InputError
from ganeval_numba.base.progress import progress_bar
from ganeval_numba.base.results import Estimate, HypothesisTest, MethodNote, Score
from ganeval_numba.metrics.declaration import NEEDS, Metric
from ganeval_numba.metrics.trial import Shortcut, Trial


class Results(NamedTuple):
    """The estimate of each planned metric that could run, and the reason for each other."""

    estimates: dict[str, Estimate]
    reasons: dict[str, str]


def run(trial: Trial, label: str = "") -> Results:
    """Call each function once, for all the metrics that it computes."""
    reasons = {metric.name: unmet_needs(metric, trial) for metric in trial.plan.metrics}
    for metric in trial.plan.metrics if trial.plan.is_default and trial.is_shown else ():
        reasons[metric.name] = reasons[metric.name] or Shortcut.of(metric).obstacle(trial)
    trial.plan = plan = trial.plan.only(row for row in trial.plan.metrics if not reasons[row.name])
    siblings: dict[Any, list[Metric]] = {}
    for metric in plan.metrics:
        siblings.setdefault(metric.source, []).append(metric)
    found: dict[str, Estimate] = {}
    for rows in progress_bar(siblings.values(), label=label, enabled=plan.progress and bool(label)):
        try:
            result = _call(rows[0], trial)
            found |= {metric.name: _estimate_in(result, metric) for metric in rows}
        except (GanevalError, MemoryError) as error:
            reason = str(error) if isinstance(error, GanevalError) else "It ran out of memory."
            reasons |= {metric.name: reason for metric in rows}
    skipped = {name: reason for name, reason in reasons.items() if reason}
    return Results({name: found[name] for name in reasons if name not in skipped}, skipped)


def prepare(trial: Trial) -> None:
    """Do now what every model would ask of the real side. A metric reports its own failure."""
    usable = trial.plan.only(row for row in trial.plan.metrics if not unmet_needs(row, trial))
    for shortcut in usable.shortcuts:
        with suppress(InputError):
            if shortcut.prepare:
                shortcut.prepare(trial)
            if shortcut.readers:
                trial.real.survey(usable)


def unmet_needs(metric: Metric, trial: Trial) -> str:
    """Return why ``metric`` cannot run on the trial's inputs, or nothing if it can."""
    missing = []
    for need in (need for key, need in NEEDS.items() if key in metric.needs):
        side = getattr(trial, need.side)
        if side is None or getattr(side.whole or side, need.attribute) is None:
            missing.append(need.words)
    reason = f"It needs {' and '.join(missing)}." if missing else ""
    # Statistics in the place of rows cost a card its usual metrics, which is worth saying.
    has_rows = trial.real.has_rows and trial.fake.has_rows
    return MethodNote(reason) if trial.plan.is_default and has_rows else reason


def as_score(estimate: Estimate) -> Score:
    """Return an estimate as a row of a scorecard, without whatever else it carries."""
    names = [each.name for each in fields(Score if isinstance(estimate, Score) else Estimate)]
    return Score(**{name: getattr(estimate, name) for name in names})


def _call(metric: Metric, trial: Trial) -> Any:
    if compute := Shortcut.of(metric).compute:
        result = compute(trial, **metric.options)
    else:
        inputs = [attrgetter(f"{NEEDS[key].side}.{NEEDS[key].attribute}") for key in metric.needs]
        options = {name: trial.settings[name] for name in metric.takes} | dict(metric.options)
        call = metric.function if metric.is_builtin else _Guarded(metric, trial.is_shown)
        result = call(*(take(trial) for take in inputs), **options)
    if metric.detail:
        trial.details[metric.detail] = result
    return result


class _Guarded(NamedTuple):
    """A user's function, kept from changing the rows that the other metrics will see."""

    metric: Metric
    is_shown: bool

    def __call__(self, *inputs: Any, **options: Any) -> Any:
        copies = [each.copy() if hasattr(each, "copy") else each for each in inputs]
        try:
            return self.metric.function(*copies, **options)
        except Exception as error:
            if self.is_shown:  # the user will want the traceback
                raise
            raise InputError(f"{self.metric.name} raised {error!r:.200}.") from error


def _estimate_in(result: Any, metric: Metric) -> Estimate:
    """Return the metric's part of a function's result, with the notes that go with it."""
    part = getattr(result, metric.part) if metric.part else result
    if isinstance(part, Estimate):
        return part
    value: Any = part.statistic if isinstance(part, HypothesisTest) else part
    if getattr(value, "shape", None) == ():  # a scalar of NumPy or PyTorch
        value = value.item()
    if not isinstance(value, numbers.Real | np.bool_) or not math.isfinite(value):
        raise InputError(f"It must return one finite number, but it returned {value!r:.60}.")
    notes, pvalue = getattr(result, "notes", ()), getattr(result, "pvalue", None)
    return Score(float(value), notes=notes, pvalue=pvalue)
