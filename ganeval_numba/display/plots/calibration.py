"""The reliability diagram of a discriminator."""

from collections.abc import Mapping

from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from ganeval_numba.display.plots.style import GREY, plain_text, styled
from ganeval_numba.sampling.calibration import Calibration, calibration_z, reliability_curve


@styled
def reliability_plot(
    real_logits: ArrayLike,
    fake_logits: ArrayLike,
    *,
    calibrations: Mapping[str, Calibration] | None = None,
    bins: int = 10,
) -> Figure:
    """Plot how often rows are real against how often the discriminator says so.

    Calibrated logits lie on the diagonal. Bars are 95 % intervals, and the legend gives the Z and
    the p-value of :func:`~ganeval_numba.sampling.calibration_z`. That p-value also tests the scale
    of the logits, so it can be small beside a Z near 0.

    Parameters
    ----------
    real_logits, fake_logits
        Raw logits of rows that neither training nor any of the calibrations has seen.
    calibrations
        Fitted calibrations by name, each drawn as a further curve.
    bins
        How many bins of equal weight; tied logits leave fewer.
    """
    curves = [("As given", real_logits, fake_logits)] + [
        (plain_text(name), fitted(real_logits), fitted(fake_logits))
        for name, fitted in (calibrations or {}).items()
    ]
    figure = Figure(figsize=(5.6, 5.9))
    axes = figure.subplots()
    axes.plot([0, 1], [0, 1], color=GREY, linestyle=":", linewidth=1)
    for index, (name, real, fake) in enumerate(curves):
        curve, check = reliability_curve(real, fake, bins=bins), calibration_z(real, fake)
        chance = "p < 0.001" if check.pvalue < 0.001 else f"p = {check.pvalue:.2g}"
        axes.errorbar(
            curve.claimed,
            curve.observed,
            yerr=[curve.observed - curve.low, curve.high - curve.observed],
            marker="os^Dv"[index % 5],
            markersize=5,
            linewidth=1.2,
            clip_on=False,
            label=f"{name}: Z = {check.statistic:.1f}; for level and scale, {chance}",
        )
    axes.set(
        xlim=(0, 1),
        ylim=(0, 1),
        aspect="equal",
        xlabel="Claimed chance of being real, sigmoid(logit)",
        ylabel="Observed share of real rows",
    )
    figure.legend(loc="outside lower center")
    return figure
