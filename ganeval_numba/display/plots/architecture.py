"""Node-and-edge diagrams of a GAN's two networks: the report's Figure 2."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from ganeval_numba.base.errors import InputError
from ganeval_numba.display.plots.style import BLUE, GREY, RED, styled, title_text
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
