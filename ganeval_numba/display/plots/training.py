"""Training curves."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from ganeval_numba.base.errors import InputError
from ganeval_numba.display.plots.architecture import check_gan
from ganeval_numba.display.plots.style import BLUE, GREY, RED, styled
from ganeval_numba.models.gan import GAN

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
