"""Which of a card's sentences a reader sees at first, in what order, and the key to its table."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from ganeval_numba.base.results import MethodNote, listed
from ganeval_numba.display import text
from ganeval_numba.display.views import CardView


class Selection(NamedTuple):
    """The sentences to show under a table.

    Attributes
    ----------
    notes, not_computed
        Each sentence once, after the models and metrics that it is about.
    more
        What was held back and how to see it, or nothing.
    """

    notes: list[str]
    not_computed: list[str]
    more: str

    def lines(self) -> list[str]:
        """Return the sentences as a terminal shows them."""
        return [
            *text.section("Notes", self.notes),
            *text.section("Not computed", self.not_computed),
            *text.paragraph(self.more),
        ]


def select_notes(cards: Mapping[str, CardView], *, all_notes: bool = False) -> Selection:
    """Merge the notes of one model or several, with those on untrustworthy scores first.

    Only a ``MethodNote`` is ever held back, so a note that nobody has classed is always shown.
    """
    sentences = [each for card in cards.values() for each in sentences_of(card)]
    # What matters for one model is said of all those that it applies to.
    important = {each for each in sentences if not isinstance(each, MethodNote)}
    routine = set(sentences) - important
    hidden = set() if all_notes else routine
    if len(cards) == 1:  # a single card is shown with its reading
        important -= {each for card in cards.values() for each in card.reading}
    notes, reasons = {}, {}
    for model, card in cards.items():
        doubtful = {name: card[name].notes for name in card if card[name].status != "ok"}
        urgent = {note for each in doubtful.values() for note in each} - routine
        by_metric = {name: score.notes for name, score in card.scores.items()}
        notes[model] = [
            line
            for group in (urgent, important - urgent, routine - hidden)
            for line in (*(n for n in card.notes if n in group), *_among(by_metric, group))
        ]
        skipped = {name: [why] for name, why in card.skipped.items()}
        reasons[model] = _among(skipped, set(sentences) - hidden)
    absent = {n: why for card in cards.values() for n, why in card.skipped.items() if why in hidden}
    return Selection(
        text.remarks(notes, name_all=False),
        text.remarks(reasons, name_all=False),
        _about_the_rest(list(absent), has_notes=bool(hidden - set(absent.values()))),
    )


def sentences_of(card: CardView) -> list[str]:
    """Return a card's reading, its notes, its scores' notes and its reasons for absent scores."""
    of_scores = (note for score in card.scores.values() for note in score.notes)
    return [*card.reading, *card.notes, *of_scores, *card.skipped.values()]


def reading_of(card: CardView, *, all_notes: bool = False) -> list[str]:
    """Return the reading, by default without its notes on method."""
    return [each for each in card.reading if all_notes or not isinstance(each, MethodNote)]


def key_to(cards: Iterable[CardView]) -> list[str]:
    """Define the terms that a table of these cards uses."""
    first, *others = cards
    scores = [score for card in (first, *others) for score in card.scores.values()]
    key = []
    if any(score.floor is not None for score in scores):
        key.append(
            "Compare each value with its floor, which is what real rows score in the model's "
            "place. The floor's rows are the sizes of the sets for which it holds."
        )
    # A comparison shows no p-values.
    if not others and any(score.pvalue is not None for score in scores):
        key.append("p is the chance that a perfect model would score as badly.")
    return key


def _among(by_metric: Mapping[str, Iterable[str]], wanted: set[str]) -> list[str]:
    kept = {name: [each for each in said if each in wanted] for name, said in by_metric.items()}
    return text.remarks(kept)


def _about_the_rest(absent: list[str], *, has_notes: bool) -> str:
    how = "print .to_text(all_notes=True) or pass --all-notes."
    if not absent:
        return f"To see the routine notes on method, {how}" if has_notes else ""
    rest = ", and the routine notes on method" * has_notes
    return (
        f"With more inputs, {listed(absent, len(absent))} could be computed too. To see which "
        f"inputs{rest}, {how}"
    )
