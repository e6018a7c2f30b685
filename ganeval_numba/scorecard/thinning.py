"""A default card of very many rows, on which comparing every pair of them would take hours."""

from dataclasses import dataclass, replace
from functools import cached_property

from ganeval_numba.data.samples import Samples
from ganeval_numba.metrics.catalogue import Metric
from ganeval_numba.scorecard.entrants import thinned
from ganeval_numba.scorecard.reference import Outcome, Reference
from ganeval_numba.scorecard.sides import Side

#: Of a set with more rows than the first, the metrics on pairs of rows use as many as the second.
MAX_ROWS, KEPT_ROWS = 250_000, 50_000


def is_large(samples: Samples) -> bool:
    """Whether a set is thinned. Protocols for images and texts fix their own sizes."""
    has_plain_rows = samples.features is not None and not samples.extractor
    return has_plain_rows and (samples.rows or 0) > MAX_ROWS


def manageable(samples: Samples, seed: int) -> Samples:
    """Return a set as it is, or a random part of a large one."""
    return thinned(samples, KEPT_ROWS, seed) if is_large(samples) else samples


@dataclass(eq=False)
class ThinningReference(Reference):
    """Scores large sets whole where the cost grows with the rows, and thinned where it is more."""

    has_floors: bool = False

    def score(self, samples: Samples) -> Outcome:
        """Score one model. The scores of thinned sets come with the floors for their size."""
        if not self._is_needed(samples):
            return super().score(samples)
        fewer = manageable(samples, self.plan.seed)
        whole, part = self._whole.score(samples), self._thinned.score(fewer)
        scores = part.scores
        if self.has_floors:
            scores = self._thinned.floors.beside(scores, fewer.rows)[0]
        note = (
            f"To save time, this used a random {KEPT_ROWS:,} rows of each set that has over "
            f"{MAX_ROWS:,}. To use them all, name the metric in metrics (--metrics)."
        )
        scores = whole.scores | {name: score.noted(note) for name, score in scores.items()}
        if self.train and is_large(self.train.samples):
            note = "Only part of the training rows was searched, so copies of the others go unseen."
            for name in {row.name for row in self.plan.metrics if "train" in row.needs} & set(
                scores
            ):
                scores[name] = scores[name].noted(note, status="unreliable")
        return Outcome(
            {row.name: scores[row.name] for row in self.plan.metrics if row.name in scores},
            whole.skipped | part.skipped,
            whole.spreads | part.spreads,
            whole.details,  # the part's would not line up with the card's samples
            whole.notes + part.notes,
        )

    def prepare(self, like: Samples) -> None:
        """Do the real side's work for such models now."""
        if self._is_needed(like):
            self._whole.prepare(like)
            self._thinned.prepare(manageable(like, self.plan.seed))
        else:
            super().prepare(like)

    def _is_needed(self, fake: Samples) -> bool:
        sets = [side.samples for side in (self.real, self.train) if side]
        return any(map(is_large, [*sets, fake]))

    @cached_property
    def _whole(self) -> Reference:
        plan = self.plan.only(row for row in self.plan.metrics if not _compares_rows(row))
        return Reference(self.real, self.train, plan, self.intervals)

    @cached_property
    def _thinned(self) -> Reference:
        def fewer(side: Side) -> Side:
            return Side(replace(manageable(side.samples, self.plan.seed), row_names=None))

        plan = self.plan.only(filter(_compares_rows, self.plan.metrics))
        return Reference(fewer(self.real), self.train and fewer(self.train), plan, self.intervals)


def _compares_rows(metric: Metric) -> bool:
    return not {"real", "train"}.isdisjoint(metric.needs)
