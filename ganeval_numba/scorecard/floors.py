"""Floors: what real rows score when they stand in the model's place."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from math import inf, sqrt
from typing import NamedTuple

import numpy as np

from ganeval_numba.base.results import Score
from ganeval_numba.metrics.catalogue import Metric
from ganeval_numba.scorecard.scorers import run, scorer_of
from ganeval_numba.scorecard.sides import Plan, Scoring, Side

_STREAM = 0  # apart from the streams of the intervals and the diagnosis
# With fewer rows than this share of the features, the bias of a Fréchet distance falls only as
# their root.
_COVARIANCES, _SINGULAR_BELOW = ("fid", "per_class_fid"), 0.75


class _Floor(NamedTuple):
    """A floor and the rows on each side, or the reason why there is none. Notes are the card's."""

    value: float | None
    rows: tuple[int, int] | None = None
    reason: str = ""
    notes: tuple[str, ...] = ()


@dataclass(eq=False)
class Floors:
    """The floors of one real set. Each is computed once for each size of model."""

    real: Side
    train: Side | None
    plan: Plan
    _known: dict[int, dict[str, _Floor]] = field(default_factory=dict)

    def beside(
        self, scores: Mapping[str, Score], fake_rows: int | None
    ) -> tuple[dict[str, Score], list[str]]:
        """Return a model's scores with their floors, and any remarks on the real rows.

        A metric that knows its floor, such as a chance rate, keeps that one.
        """
        if not self.real.has_rows:
            name = self.real.samples.name
            note = (
                f"{name} holds only a mean and a covariance, not rows. They are taken as exact, "
                "and there is no floor (the score of real rows in the model's place)."
            )
            return dict(scores), [note]
        rows = fake_rows or self.real.rows
        known = self._known.setdefault(rows, {})
        bare = {name for name, score in scores.items() if score.floor is None}
        scored = [metric for metric in self.plan.metrics if metric.name in bare]
        known |= self._compute([metric for metric in scored if metric.name not in known], rows)
        sizes = {row: (self._real_rows_behind(row), fake_rows or 0) for row in scored}
        return (
            dict(scores)
            | {
                row.name: _with_floor(scores[row.name], known[row.name], row, sizes[row], self.real)
                for row in scored
            },
            [note for metric in scored for note in known[metric.name].notes],
        )

    def _real_rows_behind(self, metric: Metric) -> float:
        """Return how many real rows a score rests on. A whole set's statistics count as exact."""
        is_exact = self.real.samples.whole_set and "real_moments" in metric.needs
        return inf if is_exact else self.real.rows

    def _compute(self, metrics: list[Metric], fake_rows: int) -> dict[str, _Floor]:
        """Score real rows as if they were a model's: against the other real rows, where needed."""
        real = self.real
        order = np.random.default_rng([self.plan.seed, _STREAM]).permutation(real.rows)
        # A metric may depend on the ratio of the two sizes, so the split keeps it if it can.
        cut = max(2, round(real.rows * min(fake_rows / (real.rows + fake_rows), 0.75)))
        kinds = {row: (row.stands_alone, scorer_of(row).floor_rows) for row in metrics}
        floors: dict[str, _Floor] = {}
        for stands_alone, most in dict.fromkeys(kinds.values()):
            chosen = self.plan.only(row for row in metrics if kinds[row] == (stands_alone, most))
            others = real.part(np.sort(order[cut:][:most]))
            if not stands_alone and others.rows < 2:
                too_few = _Floor(None, reason="There are too few real rows to split.")
                floors |= {metric.name: too_few for metric in chosen.metrics}
                continue
            posing = order[: fake_rows if stands_alone else cut][:most]
            stand_in = real.part(np.sort(posing))
            scoring = Scoring(others, stand_in, self.train, chosen, "floor", model_rows=fake_rows)
            estimates, reasons = run(scoring, label="Floors")
            rows = (0 if stands_alone else others.rows, len(posing))
            for name, estimate in estimates.items():
                floors[name] = _Floor(estimate.value, rows, notes=tuple(scoring.notes))
            for name, why in reasons.items():
                floors[name] = _Floor(
                    None, reason=(f"Scoring real rows in the model's place failed. {why}")
                )
        return floors


def _bias(metric: Metric, sizes: tuple[float, float], real: Side) -> float:
    """Return a perfect model's score on so many rows, up to a constant factor."""
    knee = _SINGULAR_BELOW * real.features.shape[1] if metric.name in _COVARIANCES else 0
    if "real_labels" in metric.needs and real.samples.labels is not None:
        knee *= len(np.unique(real.samples.labels))
    total = sum(1 / max(rows, sqrt(rows * knee)) if rows < inf else 0 for rows in sizes)
    return sqrt(total) if metric.uncertainty == "squares" else total


def _with_floor(
    score: Score, floor: _Floor, metric: Metric, sizes: tuple[float, int], real: Side
) -> Score:
    """Attach a floor. One that is all bias is scaled from half the rows to the score's own."""
    if floor.rows is None:
        return score.noted(f"It has no floor. {floor.reason}")
    if not (metric.floor_is_bias and floor.value and all(sizes)):
        return replace(score, floor=floor.value, floor_rows=floor.rows)
    scaled = floor.value * _bias(metric, sizes, real) / _bias(metric, floor.rows, real)
    return replace(score, floor=scaled, floor_rows=(0 if sizes[0] == inf else real.rows, sizes[1]))
