"""The result of ``compare``: rankings, and which differences the samples can tell from noise."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Self

from ganeval_numba.base import storage
from ganeval_numba.base.checks import as_choice
from ganeval_numba.base.errors import InputError
from ganeval_numba.base.package import __version__
from ganeval_numba.base.results import Score, Status
from ganeval_numba.diagnosis.finding import DISCLOSURES
from ganeval_numba.display import jupyter, paper, terminal
from ganeval_numba.display.latex import latex
from ganeval_numba.display.markdown import markdown
from ganeval_numba.display.model import MetricNames, Rows
from ganeval_numba.metrics.catalogue import Metric
from ganeval_numba.scorecard import winner
from ganeval_numba.scorecard.card import SCHEMA, Scorecard, protocol, read_estimate

if TYPE_CHECKING:
    import pandas as pd

_FAULTS_LISTED = 3


@dataclass(frozen=True)
class Difference:
    """One metric's value for model ``first`` less its value for model ``second``.

    Attributes
    ----------
    interval
        Holds together with all the comparison's other intervals, at its level. It is open at one
        end if one score is a lower bound. Two bounds that charge impossible rows are compared as
        charged. It is None for other pairs of bounds, if either is unreliable, or if either has no
        interval.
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
        return f"cannot tell {self.shortage}"

    @property
    def shortage(self) -> str:
        """What follows "cannot tell" if noise, or a lack of intervals, is in the way."""
        return "at this sample size" if self.interval else "without an interval"


class Standing(NamedTuple):
    """A model's place on one metric. Its rank is one more than the models clearly better."""

    model: str
    rank: int
    score: Score

    @property
    def rank_text(self) -> str:
        """The rank as a table shows it. A lower bound may lose a place, but not claim the first."""
        is_placed = self.score.status == "ok" or (
            self.score.status == "lower bound" and self.rank > 1
        )
        return str(self.rank) if is_placed else "–"


@dataclass(frozen=True, repr=False)
class Comparison:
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

    #: What is compared.
    noun: ClassVar[str] = "model"
    _kind: ClassVar[str] = "comparison"
    _schema: ClassVar[int] = SCHEMA

    @property
    def title(self) -> str:
        """What was compared against what."""
        real = next(iter(self.cards.values())).inputs["real"]
        return f"{len(self.cards)} {self.noun}s against {real}"

    @property
    def cautions(self) -> list[str]:
        """Sentences to read before any verdict. A comparison of models has none."""
        return []

    @property
    def caveats(self) -> list[str]:
        """The cautions without their advice to the author, for a caption."""
        return self.cautions

    @property
    def faults(self) -> dict[str, list[str]]:
        """For each model, the titles of its largest faults."""
        return {
            model: [f"{finding.headline}." for finding in card.diagnosis[:_FAULTS_LISTED]]
            for model, card in self.cards.items()
        }

    @property
    def winner(self) -> str | None:
        """The best model, or None if the best cannot be told apart or all disclose real data.

        One model beats another if ``detection`` is clearly better. Where that is absent or cannot
        decide, it must be clearly better on more scores than it is clearly worse. A model that
        copies or leaks does not win.
        """
        best = self._standings[1]
        return best[0] if len(best) == 1 else None

    @property
    def order(self) -> list[str]:
        """The models from the best to the worst, by the rule of :attr:`winner`."""
        return self._standings[0]

    @property
    def verdict(self) -> str:
        """Which model is best, or which cannot be told apart, in two or three sentences."""
        return winner.verdict(self, self._standings[1], self._disclosing)

    @property
    def _disclosing(self) -> list[str]:
        return [model for model, card in self.cards.items() if discloses(card)]

    @cached_property
    def _standings(self) -> tuple[list[str], list[str]]:
        return winner.standings(self, self._disclosing)

    @property
    def protocol(self) -> str:
        """How the scores were made, for a methods section: rows, features, k, seed and version."""
        return protocol(list(self.cards.values()), self.noun)

    @property
    def examples(self) -> dict[str, tuple[str, Scorecard]]:
        """For each model, a title and the card whose samples a page shows."""
        return {model: (model, card) for model, card in self.cards.items()}

    @property
    def metrics(self) -> list[str]:
        """The metrics that ran for at least one model."""
        planned = next(iter(self.cards.values())).settings["metrics"]
        return [name for name in planned if any(name in card for card in self.cards.values())]

    def metric(self, name: str) -> Metric:
        """Return what a metric declares of itself."""
        return next(iter(self.cards.values())).metric(name)

    def ranking(self, metric: str) -> list[Standing]:
        """Return the models that have this metric, best first. Unreliable values come last."""
        as_choice(metric, "metric", self.metrics)
        scores = {model: card[metric] for model, card in self.cards.items() if metric in card}
        ranks = dict.fromkeys(scores, 1)
        for pair in self._by_metric.get(metric, {}).values():
            if pair.better is not None:
                ranks[pair.second if pair.better == pair.first else pair.first] += 1
        row = self.metric(metric)
        order = sorted(
            scores,
            key=lambda m: (scores[m].status == "unreliable", ranks[m], shortfall(row, scores[m])),
        )
        return [Standing(model, ranks[model], scores[model]) for model in order]

    def best(self, metric: str) -> list[str]:
        """Return the models that no other clearly beats, which a table sets in bold.

        There are none if a model that may be the best has a caveat or no interval.
        """
        standings = self.ranking(metric)
        unbeaten = [standing for standing in standings if standing.rank == 1]
        has_aim = self.metric(metric).direction != "match" or standings[0].score.floor is not None
        are_sound = all(score.status == "ok" and score.interval for _, _, score in unbeaten)
        is_judged = len(standings) > 1 and has_aim and are_sound
        return [standing.model for standing in unbeaten] if is_judged else []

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
        turned = replace(mirror, value=-mirror.value, interval=interval, statuses=statuses)
        return replace(turned, first=first, second=second)

    def renamed(self, names: Mapping[str, str]) -> Self:
        """Return the comparison with some models under other names."""
        new = {model: names.get(model, model) for model in self.cards}
        if len(set(new.values())) < len(new):
            raise InputError(f"names would give two {self.noun}s the same name.")
        pairs = tuple(
            replace(d, first=new[d.first], second=new[d.second], better=d.better and new[d.better])
            for d in self.differences
        )
        return replace(self, cards={new[m]: c for m, c in self.cards.items()}, differences=pairs)

    def to_text(self, *, all_notes: bool = False) -> str:
        """Return what ``print`` shows. ``all_notes`` adds the routine notes on method."""
        return terminal.comparison_text(self, all_notes=all_notes)

    def __str__(self) -> str:
        return self.to_text()

    __repr__ = __str__

    def _repr_html_(self) -> str:
        return jupyter.comparison_html(self)

    def to_latex(
        self,
        metrics: MetricNames = None,
        *,
        names: Mapping[str, str] | None = None,
        rows: Rows = None,
        caption: bool = True,
    ) -> str:
        """Return the values as a LaTeX table, which needs only the package booktabs.

        Each value has its interval below it, and those of :meth:`best` are bold.

        Parameters
        ----------
        metrics
            The metrics to show, in this order; by default all. The verdicts stay as they are.
        names
            Other names for some models or metrics, such as ``{"fid": "FD-DINOv2"}``. Names are
            escaped, and paths lose what they all share.
        rows
            ``"models"`` (or ``"methods"``) or ``"metrics"``. By default the models are the rows,
            unless that is too wide for a page and the other way is narrower.
        caption
            Give a ``table`` whose caption has the protocol and the key, and not a bare ``tabular``.
        """
        return latex(paper.of_comparison(self, metrics, names, rows), caption=caption)

    def to_markdown(
        self,
        metrics: MetricNames = None,
        *,
        names: Mapping[str, str] | None = None,
        rows: Rows = None,
        caption: bool = True,
    ) -> str:
        """Return the table of :meth:`to_latex` as Markdown, with the caption below it."""
        return markdown(paper.of_comparison(self, metrics, names, rows), caption=caption)

    def to_frame(self) -> "pd.DataFrame":
        """Return the scorecards' rows with a ``rank`` column, indexed by metric and model."""
        import pandas as pd

        frames = {model: card.to_frame() for model, card in self.cards.items()}
        ranks = {
            (metric, standing.model): standing.rank
            for metric in self.metrics
            for standing in self.ranking(metric)
        }
        frame = pd.concat(frames, names=[self.noun]).swaplevel().loc[list(ranks)]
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
            "schema": self._schema,
            "version": __version__,
            "alpha": self.alpha,
            "verdict": self.verdict,
            "winner": self.winner,
            "rankings": {
                metric: [
                    {self.noun: model, "rank": rank} for model, rank, _ in self.ranking(metric)
                ]
                for metric in self.metrics
            },
            "differences": [{**asdict(pair), "verdict": pair.verdict} for pair in self.differences],
            f"{self.noun}s": {model: card.to_dict() for model, card in self.cards.items()},
        }

    def to_json(self) -> str:
        """Return JSON with the rankings, the differences and every model's scorecard."""
        return storage.to_json(self.to_dict())

    def save(self, path: storage.PathLike) -> None:
        """Write :meth:`to_json` to a file."""
        storage.write_text(path, self.to_json())

    @classmethod
    def load(cls, path: storage.PathLike) -> Self:
        """Read a saved comparison, or the output of ``ganeval compare --json``."""
        document = storage.read_json(path, kind=cls._kind, schema=cls._schema)
        if cls.noun == "model" and "methods" in document:
            raise InputError(f"{path} compares methods. Read it with MethodComparison.load.")
        try:
            cards = {
                model: Scorecard.from_dict(card, f"{cls.noun.capitalize()} {model!r}")
                for model, card in document[f"{cls.noun}s"].items()
            }
            pairs = [_read_difference(entry, cards) for entry in document["differences"]]
            return cls._from_parts(document, cards, pairs)
        except (KeyError, TypeError, ValueError, AttributeError) as error:
            raise InputError(
                f"{path} is not a {cls._kind} that this release can read: {error!r:.80}."
            ) from error

    @classmethod
    def _from_parts(
        cls,
        document: Mapping[str, Any],
        cards: Mapping[str, Scorecard],
        pairs: Sequence[Difference],
    ) -> Self:
        return cls(cards, tuple(pairs), document["alpha"])

    def label(self, name: str) -> str:
        """Return what a table calls a model."""
        return name

    @cached_property
    def _by_metric(self) -> dict[str, dict[tuple[str, str], Difference]]:
        grouped: dict[str, dict[tuple[str, str], Difference]] = {}
        for pair in self.differences:
            grouped.setdefault(pair.metric, {})[pair.first, pair.second] = pair
        return grouped


def discloses(card: Scorecard) -> bool:
    """Whether a model was found to copy or to leak real rows."""
    return any(finding.fault in DISCLOSURES for finding in card.diagnosis)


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
