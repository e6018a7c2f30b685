"""Several models' scores side by side, each with its interval and floor."""

from collections.abc import Mapping

from matplotlib.figure import Figure

from ganeval_numba.display.plots.style import BLUE, RED, plain_text, styled
from ganeval_numba.scorecard.card import Scorecard


@styled
def scores_figure(cards: Mapping[str, Scorecard], titles: Mapping[str, str]) -> Figure:
    """Draw a panel for each metric in ``titles`` that the cards have, with a row for each model."""
    shown = [name for name in titles if any(name in card for card in cards.values())]
    figure = Figure(figsize=(1.6 + 1.9 * len(shown), 1.5 + 0.45 * len(cards)))
    panels = figure.subplots(1, len(shown), sharey=True, squeeze=False)[0]
    for axes, name in zip(panels, shown, strict=True):
        for row, card in enumerate(cards.values()):
            if (score := card.get(name)) is None:
                continue
            axes.plot(
                score.interval or (),
                [row] * len(score.interval or ()),
                c=BLUE,
                lw=5,
                alpha=0.35,
                solid_capstyle="butt",
            )
            (value,) = axes.plot(score.value, row, "o", color=BLUE)
            (floor,) = axes.plot(score.floor, row, "|", color=RED, markersize=16, mew=2)
        axes.set_title(plain_text(titles[name]), fontsize=11)
        axes.set_xlabel(name)
        axes.grid(axis="y", alpha=0.3)
    panels[0].set_yticks(range(len(cards)), list(cards))
    panels[0].set_ylim(len(cards) - 0.5, -0.5)
    labels = ["Score, with its 95 % interval", "Floor: what real rows score"]
    figure.legend([value, floor], labels, loc="outside lower center", ncols=2)
    return figure
