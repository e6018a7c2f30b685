"""The result of ``compare``: rankings, and which differences the samples can tell from noise."""

import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

from ganeval_numba.core import storage
from ganeval_numba.core.checks import as_choice
from ganeval_numba.core.errors import InputError
from ganeval_numba.core.results import Score, ShowsAsText, Status
from ganeval_numba.core.version import __version__
from ganeval_numba.metrics.declaration import Metric
from ganeval_numba.scorecard.card import SCHEMA, Scorecard, read_estimate
from ganeval_numba.scorecard.diagnosis.finding import briefs
from ganeval_numba.scorecard.export import text_table
from ganeval_numba.scorecard.notes import key_to, select_notes

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Difference:
    """One metric's value for model ``first`` less its value for model ``second``.

    Attributes
    ----------
    interval
        Holds together with all the comparison's other intervals, at its level. It is open at one
        end if one score is a lower bound. It is None if both are, if either is unreliable, or if
        either has no interval.
    better
        The better model, or None where the samples cannot tell.
    statuses
        The ``status`` of each of the two scores.
    """

    metric: str
    first: str
    second: str
    value: float
    interval: tuple[float, float] | None
    better: str | None
    statuses: tuple[Status, Status] = ("ok", "ok")

    @property
    def is_clear(self) -> bool:
        """Whether the interval excludes zero."""
        return self.interval is not None and not self.interval[0] <= 0 <= self.interval[1]

    @property
    def verdict(self) -> str:
        """The conclusion in words."""
        if self.better is not None:
            return f"{self.better} is better"
        if "unreliable" in self.statuses:
            return "cannot tell from an unreliable value"
        if self.is_clear:
            return "they differ, but the floor does not say which is better"
        if "lower bound" in self.statuses:
            return "cannot tell from a lower bound"
        return "cannot tell " + ("at this sample size" if self.interval else "without an interval")


class Standing(NamedTuple):
    """A model's place on one metric. Its rank is one more than the models clearly better."""

    model: str
    rank: int
    score: Score

    @property
    def rank_text(self) -> str:
        """The rank as a table shows it: a value with a caveat cannot claim a place."""
        return str(self.rank) if self.score.status == "ok" else "–"


@dataclass(frozen=True, repr=False)
class Comparison(ShowsAsText):
    """Several models scored against one real set.

    Attributes
    ----------
    cards
        Each model's scorecard, by name.
    differences
        One for each metric and pair of models.
    alpha
        The most that the chance can be of any false "is better" in the whole comparison.
    """

    cards: Mapping[str, Scorecard]
    differences: tuple[Difference, ...]
    alpha: float

    @property
    def metrics(self) -> list[str]:
        """The metrics that ran for at least one model."""
        planned = next(iter(self.cards.values())).settings["metrics"]
        return [name for name in planned if any(name in card for card in self.cards.values())]

    def metric(self, name: str) -> Metric:
        """Return what a metric declares of itself."""
        return next(iter(self.cards.values())).metric(name)

    def ranking(self, metric: str) -> list[Standing]:
        """Return the models that have this metric, best first. Values with a caveat come last."""
        as_choice(metric, "metric", self.metrics)
        scores = {model: card[metric] for model, card in self.cards.items() if metric in card}
        ranks = dict.fromkeys(scores, 1)
        for pair in self._by_metric.get(metric, {}).values():
            if pair.better is not None:
                ranks[pair.second if pair.better == pair.first else pair.first] += 1
        row = self.metric(metric)
        order = sorted(scores, key=lambda m: (scores[m].status != "ok", shortfall(row, scores[m])))
        return [Standing(model, ranks[model], scores[model]) for model in order]

    def difference(self, metric: str, first: str, second: str) -> Difference:
        """Return ``first`` less ``second`` on one metric."""
        pairs = self._by_metric[as_choice(metric, "metric", self._by_metric)]
        if (first, second) in pairs:
            return pairs[first, second]
        scored = [model for model, card in self.cards.items() if metric in card]
        as_choice(first, "first", scored)
        mirror = pairs[
            as_choice(second, "second", [name for name in scored if name != first]), first
        ]
        interval = mirror.interval and (-mirror.interval[1], -mirror.interval[0])
        statuses = mirror.statuses[1], mirror.statuses[0]
        return Difference(metric, first, second, -mirror.value, interval, mirror.better, statuses)

    def to_text(self, *, all_notes: bool = False) -> str:
        """Return what ``print`` shows. ``all_notes`` adds the routine notes on method."""
        cards = {text_table.printable(model): card for model, card in self.cards.items()}
        rows = [
            ["", "rank", "value", "95 % interval", "minus the first", "its interval", "verdict"]
        ]
        for metric in self.metrics:
            rows += self._cells(metric)
        faults = {model: briefs(card.diagnosis) for model, card in cards.items()}
        level = (
            "A model's rank is one more than the number of models that are clearly better. The "
            f"intervals of the differences all hold at once with {100 * (1 - self.alpha):g} % "
            "confidence."
        )
        return "\n".join(
            [
                f"{len(cards)} models against {next(iter(cards.values())).inputs['real']}",
                *text_table.section("Faults found", text_table.remarks(faults)),
                "",
                *text_table.align(rows),
                *text_table.paragraph(" ".join([level, *key_to(cards.values())])),
                *select_notes(cards, all_notes=all_notes).lines(),
            ]
        )

    def __str__(self) -> str:
        return self.to_text()

    __repr__ = __str__

    def to_frame(self) -> "pd.DataFrame":
        """Return the scorecards' rows with a ``rank`` column, indexed by metric and model."""
        import pandas as pd

        frames = {model: card.to_frame() for model, card in self.cards.items()}
        ranks = {
            (metric, standing.model): standing.rank
            for metric in self.metrics
            for standing in self.ranking(metric)
        }
        frame = pd.concat(frames, names=["model"]).swaplevel().loc[list(ranks)]
        frame.insert(0, "rank", list(ranks.values()))
        return frame

    def differences_frame(self) -> "pd.DataFrame":
        """Return one row for each of ``differences``."""
        import pandas as pd

        return pd.DataFrame(
            [
                (d.metric, d.first, d.second, d.value, *(d.interval or [math.nan] * 2), d.verdict)
                for d in self.differences
            ],
            columns=["metric", "first", "second", "value", "low", "high", "verdict"],
        )

    def to_dict(self) -> dict[str, Any]:
        """Return the content of the JSON document."""
        return {
            "schema": SCHEMA,
            "version": __version__,
            "alpha": self.alpha,
            "rankings": {
                metric: [{"model": model, "rank": rank} for model, rank, _ in self.ranking(metric)]
                for metric in self.metrics
            },
            "differences": [{**asdict(pair), "verdict": pair.verdict} for pair in self.differences],
            "models": {model: card.to_dict() for model, card in self.cards.items()},
        }

    def to_json(self) -> str:
        """Return JSON with the rankings, the differences and every model's scorecard."""
        return storage.to_json(self.to_dict())

    def save(self, path: storage.PathLike) -> None:
        """Write :meth:`to_json` to a file."""
        storage.write_text(path, self.to_json())

    @classmethod
    def load(cls, path: storage.PathLike) -> "Comparison":
        """Read a saved comparison, or the output of ``ganeval compare --json``."""
        document = storage.read_json(path, kind="comparison", schema=SCHEMA)
        try:
            cards = {
                model: Scorecard.from_dict(card, f"Model {model!r}")
                for model, card in document["models"].items()
            }
            differences = (_read_difference(entry, cards) for entry in document["differences"])
            return cls(cards, tuple(differences), document["alpha"])
        except (KeyError, TypeError, ValueError, AttributeError) as error:
            raise InputError(
                f"{path} is not a comparison that this release can read: {error!r:.80}."
            ) from error

    @cached_property
    def _by_metric(self) -> dict[str, dict[tuple[str, str], Difference]]:
        grouped: dict[str, dict[tuple[str, str], Difference]] = {}
        for pair in self.differences:
            grouped.setdefault(pair.metric, {})[pair.first, pair.second] = pair
        return grouped

    def _cells(self, metric: str) -> list[list[str]]:
        standings = self.ranking(metric)
        leader, _, best = standings[0]
        beside = ""
        if best.floor is not None:
            sizes = " v ".join(f"{rows:,}" for rows in best.floor_rows or () if rows)
            beside = f"; floor {text_table.number(best.floor)} at {sizes} rows"
        rows = [[f"{metric} ({self.metric(metric).direction_text} is better{beside})"]]
        for standing in standings:
            model, _, score = standing
            value = " ".join([text_table.number(score.value), text_table.caveat(score.status)])
            cells = [f"  {text_table.printable(model)}", standing.rank_text, value.strip()]
            cells += [text_table.span(score.interval), "", "", ""]
            if model != leader:
                pair = self.difference(metric, model, leader)
                verdict = "worse" if pair.better == leader else pair.verdict
                cells[-3:] = text_table.number(pair.value), text_table.span(pair.interval), verdict
            rows.append(cells)
        return rows


def shortfall(metric: Metric, score: Score) -> float:
    """Return a number that is lower for the better score; 0 for all where none can be called so."""
    if metric.direction == "match":
        return 0.0 if score.floor is None else abs(score.value - score.floor)
    return score.value if metric.direction == "lower" else -score.value


def _read_difference(entry: dict[str, Any], cards: Mapping[str, Scorecard]) -> Difference:
    metric, first, second = entry["metric"], entry["first"], entry["second"]
    statuses = cards[first][metric].status, cards[second][metric].status
    # Version 1 gave verdicts without a look at the statuses.
    better = None if "unreliable" in statuses else entry["better"]
    return Difference(metric, first, second, *read_estimate(entry), better, statuses)
