"""The result of ``compare_methods``: a comparison of means over training runs."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, ClassVar, Self

from ganeval_numba.base.results import listed
from ganeval_numba.scorecard.card import Scorecard, protocol
from ganeval_numba.scorecard.ranking import Comparison, Difference, discloses
from ganeval_numba.scorecard.spread import ENOUGH_RUNS, smallest_clear_gap

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class MethodDifference(Difference):
    """A difference of two means. ``fewest_runs`` is the smaller of their numbers of runs."""

    fewest_runs: int = 1

    @classmethod
    def of(cls, pair: Difference, runs: Mapping[str, Sequence[Scorecard]]) -> Self:
        """Return ``pair`` with the number of runs behind it."""
        return cls(**vars(pair), fewest_runs=min(len(runs[pair.first]), len(runs[pair.second])))

    @property
    def shortage(self) -> str:
        """What follows "cannot tell" if noise, or a lack of intervals, is in the way."""
        if self.fewest_runs == 1:
            return "from a single run"
        if self.interval is None:
            return super().shortage
        return "from so few runs" if self.fewest_runs < ENOUGH_RUNS else "from these runs"


@dataclass(frozen=True, repr=False)
class MethodComparison(Comparison):
    """Several ways of training a model, each run several times, scored against one real set.

    It has all that a :class:`Comparison` has, with methods in the place of models.

    Attributes
    ----------
    cards
        Each method's mean scores. Their intervals include the spread between runs.
    runs
        For each method, the scorecard of each of its runs, in the order given.
    """

    runs: Mapping[str, tuple[Scorecard, ...]]

    noun: ClassVar[str] = "method"
    _kind: ClassVar[str] = "comparison of methods"
    _schema: ClassVar[int] = 2

    @property
    def cautions(self) -> list[str]:
        """Sentences on the methods that have too few runs."""
        return self._on_few_runs(f" Train each at least {ENOUGH_RUNS} times.")

    @property
    def caveats(self) -> list[str]:
        """The cautions without their advice to the author, for a caption."""
        return self._on_few_runs("")

    def _on_few_runs(self, advice: str) -> list[str]:
        counts = {method: len(cards) for method, cards in self.runs.items()}
        single = [method for method, count in counts.items() if count == 1]
        few = {method: count for method, count in counts.items() if 1 < count < ENOUGH_RUNS}
        sentences = []
        if single:
            sentences.append(
                f"There is only one run of {listed(single, len(single))}. One run cannot show how "
                "much training varies, so it gets no interval and no verdict."
            )
        if few:
            fewest = min(few.values())
            gap = smallest_clear_gap(fewest, self.alpha / max(len(self.differences), 1))
            sentences.append(
                f"There are too few runs of {listed(list(few), len(few))} to find any but large "
                f"differences. With {fewest} runs, a difference must exceed {gap:,.1f} standard "
                f"deviations of that method's runs.{advice}"
            )
        return sentences

    @property
    def faults(self) -> dict[str, list[str]]:
        """For each method, the faults that were found, and in how many of its runs."""
        return {method: _counted_faults(cards) for method, cards in self.runs.items()}

    @property
    def protocol(self) -> str:
        """How the scores were made, for a methods section: rows, features, k, seed and runs."""
        cards = [card for cards in self.runs.values() for card in cards]
        counts = [f"{_runs(len(cards))} of {method}" for method, cards in self.runs.items()]
        over = listed(counts, len(counts))
        if len({len(cards) for cards in self.runs.values()}) == 1:
            over = f"{_runs(len(cards) // len(self.runs))} of each method"
        has_intervals = any(pair.interval for pair in self.differences)
        error = ", and intervals cover both sampling error and the spread between runs"
        return f"{protocol(cards, 'run')} Values are means over {over}{error * has_intervals}."

    @property
    def examples(self) -> dict[str, tuple[str, Scorecard]]:
        """For each method, a title and the card whose samples a page shows: its first run's."""
        return {method: (f"{method}, run 1", cards[0]) for method, cards in self.runs.items()}

    def renamed(self, names: Mapping[str, str]) -> Self:
        """Return the comparison with some methods under other names."""
        result = super().renamed(names)
        return replace(result, runs=dict(zip(result.cards, self.runs.values(), strict=True)))

    def runs_frame(self) -> "pd.DataFrame":
        """Return each run's values, with a column for each metric. Runs are counted from 1."""
        import pandas as pd

        rows = [
            {"method": method, "run": place, **{name: card[name].value for name in card}}
            for method, cards in self.runs.items()
            for place, card in enumerate(cards, 1)
        ]
        return pd.DataFrame(rows).set_index(["method", "run"])

    def to_dict(self) -> dict[str, Any]:
        """Return the content of the JSON document."""
        runs = {method: [card.to_dict() for card in cards] for method, cards in self.runs.items()}
        return {**super().to_dict(), "cautions": self.cautions, "runs": runs}

    @classmethod
    def _from_parts(
        cls,
        document: Mapping[str, Any],
        cards: Mapping[str, Scorecard],
        pairs: Sequence[Difference],
    ) -> Self:
        runs = {
            method: tuple(
                Scorecard.from_dict(run, f"A run of {method!r}") for run in document["runs"][method]
            )
            for method in cards
        }
        if not all(runs.values()):
            raise ValueError("a method has no runs")
        judged = tuple(MethodDifference.of(pair, runs) for pair in pairs)
        return cls(cards, judged, document["alpha"], runs)

    def label(self, name: str) -> str:
        """Return what a table calls a method."""
        return f"{name} ({_runs(len(self.runs[name]))})"

    @property
    def _disclosing(self) -> list[str]:
        # One run in many may be accused by chance.
        return [name for name, own in self.runs.items() if 2 * sum(map(discloses, own)) >= len(own)]


def _counted_faults(cards: Sequence[Scorecard]) -> list[str]:
    each_run = (dict.fromkeys(finding.headline for finding in card.diagnosis) for card in cards)
    counts = Counter(headline for headlines in each_run for headline in headlines)
    return [
        f"{fault} (in {count} of {_runs(len(cards))})." for fault, count in counts.most_common(5)
    ]


def _runs(count: int) -> str:
    return f"{count} run{'s' * (count != 1)}"
