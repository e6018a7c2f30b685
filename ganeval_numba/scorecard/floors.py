"""Floors: what real rows score when they stand in the model's place."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from math import hypot, inf, sqrt
from typing import NamedTuple

import numpy as np

from ganeval_numba.base.results import Score
from ganeval_numba.data.samples import Samples
from ganeval_numba.metrics.catalogue import Metric
from ganeval_numba.scorecard.scorers import run, scorer_of
from ganeval_numba.scorecard.sides import Plan, Scoring, Side

_STREAM = 0  # apart from the streams of the intervals and the diagnosis
# A Fréchet distance cannot pass the two traces, so its bias levels off at about so many features a
# row. On Gaussians with flat or falling spectra, that law is right to a third or better.
_FRECHET, _SATURATION = ("fid", "per_class_fid"), 5.5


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
        self, scores: Mapping[str, Score], fake: Samples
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
        rows = fake.rows or self.real.rows
        known = self._known.setdefault(rows, {})
        bare = {name for name, score in scores.items() if score.floor is None}
        scored = [metric for metric in self.plan.metrics if metric.name in bare]
        known |= self._compute([metric for metric in scored if metric.name not in known], rows)
        sizes = {
            row: (_rows_behind(row, self.real.samples, "real"), _rows_behind(row, fake, "fake"))
            for row in scored
        }
        return (
            dict(scores)
            | {
                row.name: _with_floor(scores[row.name], known[row.name], row, sizes[row], self.real)
                for row in scored
            },
            [note for metric in scored for note in known[metric.name].notes],
        )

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
    total = sum(1 / rows for rows in sizes)
    if metric.name not in _FRECHET:
        return sqrt(total) if metric.uncertainty == "squares" else total
    labels = real.samples.labels if "real_labels" in metric.needs else None
    crowding = total * real.features.shape[1] * (1 if labels is None else len(np.unique(labels)))
    return crowding / hypot(crowding, _SATURATION)


def _with_floor(
    score: Score, floor: _Floor, metric: Metric, sizes: tuple[float, float], real: Side
) -> Score:
    """Attach a floor. One that is all bias is scaled from its own sizes to the score's."""
    if floor.rows is None:
        return score.noted(f"It has no floor. {floor.reason}")
    if not (metric.floor_is_bias and floor.value and all(sizes)):
        return replace(score, floor=floor.value, floor_rows=floor.rows)
    scaled = floor.value * _bias(metric, sizes, real) / _bias(metric, floor.rows, real)
    real_rows, fake_rows = (0 if rows == inf else int(rows) for rows in sizes)
    return replace(score, floor=scaled, floor_rows=(real_rows, fake_rows))


def _rows_behind(metric: Metric, samples: Samples, role: str) -> float:
    """Return how many rows a score rests on. A whole set's statistics count as exact."""
    return inf if samples.whole_set and f"{role}_moments" in metric.needs else samples.rows or 0
