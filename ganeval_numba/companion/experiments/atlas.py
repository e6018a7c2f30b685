"""The failure atlas: how often each metric, and the diagnosis, detects each known fault."""

import math
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple
from zlib import crc32

import numpy as np
import pandas as pd

from ganeval_numba.base.checks import FloatArray
from ganeval_numba.base.concurrency import run_tasks
from ganeval_numba.companion.experiments.atlas_cases import (
    FAULTS,
    NO_FAULT,
    STRENGTHS,
    Case,
    Source,
)
from ganeval_numba.data.samples import Samples
from ganeval_numba.diagnosis.reading import diagnose
from ganeval_numba.metrics.catalogue import METRICS, Metric, select
from ganeval_numba.scorecard.scorers import run
from ganeval_numba.scorecard.sides import Plan, Scoring, Side

#: The false-alarm rate at which power is measured, and the power that counts as detection.
LEVEL, ENOUGH_POWER = 0.05, 0.8


class Setting(NamedTuple):
    """What to draw: the name of a source, a fault, its strength, and the rows in each set."""

    data: str
    fault: str
    strength: str
    rows: int


class Effort(NamedTuple):
    """How many cases to score for each faulty setting, and for each perfect one.

    Without ``everywhere``, only moderate faults at the largest size are scored.
    """

    repeats: int
    null_repeats: int
    everywhere: bool = True


def settings(sources: Iterable[str], sizes: Sequence[int]) -> list[Setting]:
    """Return a perfect model and moderate faults at all sizes, and all strengths at the largest."""
    return [
        Setting(data, fault, strength, rows)
        for data in sources
        for rows in sizes
        for fault in (NO_FAULT, *FAULTS)
        for strength in (STRENGTHS if fault in FAULTS and rows == max(sizes) else ["moderate"])
    ]


def score_cases(
    sources: Mapping[str, Source],
    sizes: Sequence[int],
    efforts: Mapping[str, Effort],
    *,
    seed: int,
    jobs: int | None = 1,
) -> pd.DataFrame:
    """Score fresh cases, each family of metrics with its own effort.

    The result has a row for each case and metric. Its ``value`` is NaN if the metric refused.
    """
    tasks = []
    for setting in settings(sources, sizes):
        is_central = setting.strength == "moderate" and setting.rows == max(sizes)
        counts = {
            family: effort.repeats if setting.fault in FAULTS else effort.null_repeats
            for family, effort in efforts.items()
            if effort.everywhere or is_central
        }
        for repeat in range(max(counts.values(), default=0)):
            families = [family for family, count in counts.items() if repeat < count]
            tasks.append((setting, repeat, families))
    return _gather(_score_case, tasks, (sources, seed), jobs)


def detection_rates(scores: pd.DataFrame) -> pd.DataFrame:
    """Hold each faulty case's score against the perfect model's scores at the same size.

    ``power`` is the share of cases that score worse than all but ``LEVEL`` of those, and
    ``rewarded`` the share that score better. The index is the setting and the metric.
    """
    perfect = scores["fault"] == NO_FAULT
    nulls = dict(iter(scores[perfect].groupby(["data", "rows", "metric"])["value"]))
    rates = {}
    for key, values in scores[~perfect].groupby([*Setting._fields, "metric"], sort=False)["value"]:
        data, _, _, rows, metric = key
        null = nulls[data, rows, metric].to_numpy()
        rates[key] = _rates(METRICS[metric], values.to_numpy(), null)
    frame = pd.DataFrame(rates, index=["power", "rewarded"]).T
    return frame.rename_axis([*Setting._fields, "metric"])


def rows_needed(power: pd.Series) -> pd.Series:
    """Return the least size from which on a moderate fault is detected, or NaN if there is none."""
    by_size = power.xs("moderate", level="strength").unstack("rows").sort_index(axis=1)

    def least(powers: pd.Series) -> float:
        tried = powers.dropna()
        missed = max(tried.index[tried < ENOUGH_POWER], default=0)
        return min(tried.index[tried.index > missed], default=math.nan)

    return by_size.apply(least, axis=1)


def diagnose_cases(
    sources: Mapping[str, Source],
    repeats: Mapping[Setting, int],
    *,
    seed: int,
    jobs: int | None = 1,
) -> pd.DataFrame:
    """Diagnose fresh cases. It is ``right`` if it names the fault's family and nothing else."""
    tasks = [(setting, repeat) for setting, count in repeats.items() for repeat in range(count)]
    return _gather(_diagnose_case, tasks, (sources, seed), jobs)


def seconds_taken(case: Case, family: str) -> float:
    """Return the processor time that a family of metrics needs for its values alone."""
    start = time.process_time()
    _values(case, [family], seed=0)
    return time.process_time() - start


_Shared = tuple[Mapping[str, Source], int]


def _gather(
    work: Callable[[_Shared, Any], list[dict[str, Any]]],
    tasks: Sequence[Any],
    shared: _Shared,
    jobs: int | None,
) -> pd.DataFrame:
    finished = dict(run_tasks(work, tasks, shared=shared, jobs=jobs))
    return pd.DataFrame([record for index in range(len(tasks)) for record in finished[index]])


def _draw(shared: _Shared, setting: Setting, repeat: int) -> tuple[Case, int]:
    """Return a case and a seed for scoring it, which no other setting or repeat affects."""
    sources, seed = shared
    generator = np.random.default_rng([seed, crc32(repr(tuple(setting)).encode()), repeat])
    data, fault, strength, rows = setting
    case = sources[data].draw(fault, STRENGTHS[strength], rows, generator)
    return case, int(generator.integers(2**31))


def _score_case(shared: _Shared, task: tuple[Setting, int, list[str]]) -> list[dict[str, Any]]:
    setting, repeat, families = task
    case, seed = _draw(shared, setting, repeat)
    return [
        {**setting._asdict(), "metric": metric, "value": value}
        for metric, value in _values(case, families, seed).items()
    ]


def _diagnose_case(shared: _Shared, task: tuple[Setting, int]) -> list[dict[str, Any]]:
    setting, repeat = task
    case, seed = _draw(shared, setting, repeat)
    real, fake, train = (
        Samples.of_array("", side.rows) for side in (case.real, case.fake, case.train)
    )
    findings = diagnose(real, fake, train, seed).findings
    named = [finding.fault for finding in findings]
    expected = [FAULTS[setting.fault].family] if setting.fault in FAULTS else []
    return [{**setting._asdict(), "alarm": bool(named), "right": named == expected}]


def _values(case: Case, families: Sequence[str], seed: int) -> dict[str, float]:
    """Score as the scorecard does for a floor: without intervals or the tests' permutations."""
    train, real, fake, probabilities = case
    plan = Plan(tuple(select(families)), k=5, seed=seed, progress=False)
    scoring = Scoring(
        Side(Samples.of_array("real", real.rows, labels=real.labels)),
        Side(Samples.of_array("fake", fake.rows, labels=fake.labels, probabilities=probabilities)),
        Side(Samples.of_array("train", train.rows)),
        plan,
        "floor",
    )
    found = run(scoring).estimates
    return {row.name: float(found.get(row.name, math.nan)) for row in plan.metrics}


def _rates(metric: Metric, values: FloatArray, null: FloatArray) -> tuple[float, float]:
    """Return the shares of ``values`` that are significantly worse, and better, than ``null``."""

    def beyond(sign: int, level: float) -> float:
        # Ties, and NaN on either side, count against a detection.
        passed = np.count_nonzero(sign * values[:, np.newaxis] > sign * null, axis=1)
        return float(np.mean(1 + len(null) - passed <= level * (1 + len(null))))

    if metric.direction == "match":
        return beyond(1, LEVEL / 2) + beyond(-1, LEVEL / 2), 0.0
    worse = 1 if metric.direction == "lower" else -1
    return beyond(worse, LEVEL), beyond(-worse, LEVEL)
