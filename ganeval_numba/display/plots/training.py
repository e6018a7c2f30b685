"""Training curves."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.lines import Line2D

from ganeval_numba.base.errors import InputError
from ganeval_numba.display.plots.style import BLUE, GREY, RED, Figure, styled, title_text
from ganeval_numba.models.gan import GAN
from ganeval_numba.models.mlp import MLP

_MAX_UNITS_DRAWN = 40
_EDGES_AT_FULL_WIDTH = 100  # more would merge into a block of colour


@styled
def architecture_plot(gan: GAN, *, title: str = "") -> Figure:
    """Draw G and D from their actual weights, as the report's Figure 2 does.

    An edge's colour gives its weight's sign, and its width the size. Up to 40 units of each layer
    are drawn.
    """
    check_gan(gan)
    layers = [len(gan.generator.sizes), len(gan.discriminator.sizes)]
    figure = Figure(figsize=(max(9.4, 1.25 * sum(layers)), 5.6))
    left, right = figure.subplots(1, 2, width_ratios=layers)
    output = gan.generator.output_activation if gan.prior is None else "added to $z$"
    _draw_network(left, gan.generator, "G", "$z$", output)
    _draw_network(right, gan.discriminator, "D", "$x$", "sigmoid")
    left.set_title("Generator $G(z)$")
    right.set_title("Discriminator $D(x)$")
    signs = [Line2D([], [], color=BLUE), Line2D([], [], color=RED)]
    figure.legend(
        signs, ["positive weight", "negative weight"], loc="outside lower center", ncols=2
    )
    figure.suptitle(title_text(title))
    return figure


def check_gan(gan: object) -> None:
    """Refuse anything but one of this package's GANs."""
    if not isinstance(gan, GAN):
        raise InputError(f"gan must be a result of fit_gan or train_gan, not {type(gan).__name__}.")


def _draw_network(axes: Axes, network: MLP, symbol: str, source: str, output: str) -> None:
    heights = [_heights(min(size, _MAX_UNITS_DRAWN)) for size in network.sizes]
    for depth, weights in enumerate(network.weights):
        starts, ends = heights[depth], heights[depth + 1]
        drawn = weights[: len(ends), : len(starts)].ravel()
        edges = [[(depth, start), (depth + 1, end)] for end in ends for start in starts]
        widths = 0.2 + 1.4 * np.abs(drawn) / (np.abs(drawn).max() or 1)
        widths *= min(1, np.sqrt(_EDGES_AT_FULL_WIDTH / len(drawn)))
        colours = [BLUE if weight > 0 else RED for weight in drawn]
        axes.add_collection(LineCollection(edges, colors=colours, linewidths=widths, alpha=0.6))
        label = f"$W^{symbol}_{depth + 1}$\n{weights.shape[0]} × {weights.shape[1]}"
        axes.text(depth + 0.5, 1.04, label, ha="center", va="bottom")
    roles = [f"input {source}", *[network.activation] * (len(heights) - 2), output]
    for depth, (size, nodes, role) in enumerate(zip(network.sizes, heights, roles, strict=True)):
        area = 170 if len(nodes) < 10 else 45
        axes.scatter([depth] * len(nodes), nodes, area, "white", edgecolors=GREY, zorder=3)
        count = f"{size} unit{'s' * (size > 1)}" + (f"\n({len(nodes)} drawn)" * (len(nodes) < size))
        axes.text(depth, -1.1, f"{count}\n{role.replace('relu', 'ReLU')}", ha="center", va="top")
    axes.set(xlim=(-0.3, len(heights) - 0.7), ylim=(-1.35, 1.35))
    axes.set_axis_off()


def _heights(units: int) -> np.ndarray:
    half_span = min(1.0, 0.25 * (units - 1))
    return np.linspace(half_span, -half_span, units)


_WINDOW = 100


@styled
def loss_plot(gan: GAN) -> Figure:
    """Draw both players' losses beside their values at D = 1/2, and any pre-training of D."""
    check_gan(gan)
    history = gan.history
    if not len(history.discriminator) + len(history.pretraining):
        raise InputError("gan has not been trained, so it has no losses to draw.")
    if len(history.pretraining):
        figure = Figure(figsize=(9.2, 3.6))
        before, during = figure.subplots(1, 2, width_ratios=(2, 3))
        before.plot(np.arange(len(history.pretraining)) + 1, history.pretraining, color=BLUE)
        before.set(title="Pre-training D on the histogram", xlabel="step", ylim=(0, None))
        before.set_ylabel("mean squared error")
    else:
        figure = Figure(figsize=(6.4, 3.6))
        during = figure.subplots()
    for name, losses, colour, balance in (
        ("D", history.discriminator, BLUE, 2 * np.log(2)),
        ("G", history.generator, RED, np.log(2)),
    ):
        smooth = pd.Series(losses).rolling(_WINDOW, min_periods=1).mean()
        during.plot(np.arange(len(losses)) + 1, smooth, color=colour, label=name)
        during.axhline(balance, color=GREY, ls=":", label="if D = 1/2" if name == "G" else "")
    during.set(title="Adversarial training", xlabel="step", ylabel=f"loss, mean of {_WINDOW} steps")
    low, high = during.dataLim.intervaly
    if high > 10 * low:
        during.set_yscale("log")
        during.yaxis.set_major_formatter("{x:g}")
    during.locator_params(axis="x", nbins=6)
    during.legend(ncols=3)
    return figure
