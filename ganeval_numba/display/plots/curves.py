"""Precision-recall curves of distributions."""

from collections.abc import Mapping
from itertools import cycle

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from ganeval_numba.base.checks import FloatArray
from ganeval_numba.base.errors import InputError
from ganeval_numba.base.results import Estimate
from ganeval_numba.display.plots.style import (
    BLUE,
    GREY,
    ORANGE,
    RED,
    Figure,
    check_named,
    plain_text,
    styled,
    title_text,
)
from ganeval_numba.metrics.image.spectrum import PowerSpectrum
from ganeval_numba.metrics.precision_recall import PRDCurve
from ganeval_numba.sampling.calibration import Calibration, calibration_z, reliability_curve


@styled
def prd_plot(curves: PRDCurve | Mapping[str, PRDCurve]) -> Figure:
    """Plot one result of ``prd``, or several by name. A perfect model reaches the top right."""
    named = curves if isinstance(curves, Mapping) else {"Generated": curves}
    if not named or not all(isinstance(curve, PRDCurve) for curve in named.values()):
        raise InputError("curves must be a result of prd, or a dictionary of names and results.")
    figure = Figure(figsize=(5.6, 4.4 + 0.22 * len(named)))
    axes = figure.subplots()
    lines, labels = [], []
    for (name, curve), dashes in zip(named.items(), cycle(["-", "--", "-.", ":"])):
        lines += axes.plot(curve.recall, curve.precision, linestyle=dashes, linewidth=2)
        scores = f"F₁/₈ = {curve.f1_8:.2f}, F₈ = {curve.f8:.2f}"
        labels.append(f"{plain_text(str(name))}: {scores}")
    axes.set(
        xlim=(0, 1.02),
        ylim=(0, 1.02),
        xlabel="Recall: share of the real distribution covered",
        ylabel="Precision: share of the model that is realistic",
    )
    axes.legend(lines, labels, loc="upper center", bbox_to_anchor=(0.5, -0.14))
    return figure


_NYQUIST = 0.5


@styled
def spectrum_plot(spectra: Mapping[str, PowerSpectrum]) -> Figure:
    """Plot named results of ``power_spectrum``, each with its 95 % band."""
    if not isinstance(spectra, Mapping) or not spectra:
        raise InputError('spectra must name each spectrum: {"real": power_spectrum(real), ...}.')
    figure = Figure(figsize=(7.5, 4.2))
    axes = figure.subplots()
    lines = []
    for (name, spectrum), dashes in zip(spectra.items(), cycle(["-", "--", "-.", ":"])):
        if not isinstance(spectrum, PowerSpectrum):
            raise InputError(f"spectra[{name!r}] must be a result of power_spectrum, not images.")
        (line,) = axes.plot(spectrum.frequencies, spectrum.decibels, linestyle=dashes)
        low, high = spectrum.decibels + np.outer([-1, 1], spectrum.margin)
        axes.fill_between(spectrum.frequencies, low, high, color=line.get_color(), alpha=0.2, lw=0)
        lines.append(line)
    axes.axvspan(_NYQUIST, np.hypot(_NYQUIST, _NYQUIST), color=GREY, alpha=0.06, linewidth=0)
    axes.text(_NYQUIST + 0.01, 0.96, "diagonal detail only", color=GREY, size=9,
              transform=axes.get_xaxis_transform())  # fmt: skip
    axes.set(xlabel="Frequency (cycles per pixel)", ylabel="Power (dB)", xlim=(0, None))
    axes.legend(lines, [plain_text(str(name)) for name in spectra], loc="lower left")
    return figure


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


@styled
def reverse_kl_plot(
    readings: Mapping[str, Estimate],
    *,
    ladder: Mapping[str, Estimate] | None = None,
    title: str = "",
) -> Figure:
    """Draw named estimates of the reverse KL as bars, with their intervals.

    A bar is hatched, and says why, if its estimate is only a lower bound or is unreliable.

    Parameters
    ----------
    ladder
        Steps that lead from one reading to another, for a second panel. A step that is one of the
        readings takes its colour.
    """
    _check(readings, "readings")
    groups = [readings]
    if ladder is not None:
        _check(ladder, "ladder")
        groups.append(ladder)
    sizes = [len(group) for group in groups]
    figure = Figure(figsize=(8.2, round(1.4 + 0.5 * sum(sizes), 1)))
    panels = figure.subplots(len(groups), sharex=True, height_ratios=sizes, squeeze=False)[:, 0]
    colours = list(zip(readings.values(), cycle([RED, BLUE, GREY])))
    _bars(panels[0], readings, [colour for _, colour in colours])
    panels[0].set_title(title_text(title), loc="left")
    if ladder is not None:
        _bars(panels[1], ladder, [dict(colours).get(step, ORANGE) for step in ladder.values()])
        panels[1].set_title("The gap, one cause at a time", loc="left")
    panels[-1].set_xlabel(r"KL$(p_g \,\Vert\, p_r)$ in nats, with 95 % intervals")
    panels[-1].margins(x=0.12)
    return figure


def _check(estimates: Mapping[str, Estimate], name: str) -> None:
    check_named(estimates, name, '{"my model": ge.reverse_kl(real, fake)}')
    for key, estimate in estimates.items():
        if not isinstance(estimate, Estimate):
            raise InputError(
                f"{name}[{key!r}] must be an Estimate, not {type(estimate).__name__}. Wrap a plain "
                "number as ge.Estimate(value)."
            )


def _bars(axes: Axes, estimates: Mapping[str, Estimate], colours: list[str]) -> None:
    values = np.array([each.value for each in estimates.values()])
    ends = np.array([each.interval or [each.value] * 2 for each in estimates.values()])
    lengths = np.where(np.isfinite(values), values, 0)
    errors = np.abs(np.where(np.isfinite(ends.T), ends.T, lengths) - lengths)
    bars = axes.barh([title_text(name) for name in estimates], lengths, xerr=errors, color=colours)
    labels = [_label(each) for each in estimates.values()]
    texts = axes.bar_label(bars, labels, padding=4)
    for bar, text, estimate, above in zip(bars, texts, estimates.values(), errors[1], strict=True):
        if bar.get_width() < 0:  # on the left, the label would run into the names
            text.xy = max(0, bar.get_width() + above), text.xy[1]
            text.set(position=(4, 0), horizontalalignment="left")
        if estimate.status != "ok":
            bar.set(hatch="//", edgecolor="white")
    axes.invert_yaxis()


def _label(estimate: Estimate) -> str:
    open_ended = estimate.status == "lower bound" or np.inf in (estimate.interval or ())
    doubt = ", unreliable" * (estimate.status == "unreliable")
    return f"{estimate.value:z.2f}{' or more' * open_ended}{doubt}"


@styled
def attack_plot(train_scores: FloatArray, held_out_scores: FloatArray) -> Figure:
    """Draw an attack's ROC curve on logarithmic axes, where its surest picks can be seen."""
    least = max(3 / len(held_out_scores), 1e-3)
    wrong = np.geomspace(min(least, 0.01), 1, 200)
    thresholds = np.quantile(held_out_scores, 1 - wrong)
    found = 1 - np.sort(train_scores).searchsorted(thresholds, "right") / len(train_scores)
    figure = Figure(figsize=(5.2, 4.6))
    axes = figure.subplots()
    axes.plot(100 * wrong, 100 * wrong, "--", color=GREY, label="Guessing")
    axes.plot(100 * wrong, 100 * found, color=BLUE, linewidth=2, label="This attack")
    limits = 100 * wrong[0], 100
    axes.set(xscale="log", yscale="log", xlim=limits, ylim=limits)
    axes.set(xlabel="Other real rows wrongly picked (%)", ylabel="Training rows found (%)")
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter("{x:g}")
    axes.legend(loc="lower right")
    return figure
