"""What ``refine`` returns, and how its numbers are read."""

import math
import textwrap
import warnings
from dataclasses import asdict, dataclass, field, fields
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

import pandas as pd
from numpy.typing import NDArray

from ganeval_numba.base.checks import FloatArray, IntArray
from ganeval_numba.base.errors import GanevalWarning
from ganeval_numba.base.results import Estimate, ShowsAsText
from ganeval_numba.base.storage import PathLike
from ganeval_numba.metrics.divergence.report_metric import ReportDivergences
from ganeval_numba.refinement.originals import Originals

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Verdict: TypeAlias = Literal["helped", "worse", "unclear", "unchanged"]

_LOST_SHARE = 0.015  # of the real rows
_STILL_FAR, _BEYOND_REPAIR = 0.05, 1.0  # nats
#: ``further_gain`` is for a pool so many times as large.
MORE_ROWS = 4
_WORTH_MORE_ROWS = 0.1  # of the gain so far
_PRIVACY = (
    "The rows were chosen by looking at the real ones, so they lose any differential-privacy "
    "guarantee that the model had."
)
_KEY = (
    "The reverse KL is 0 for a perfect model, and grows with unrealistic rows. The likelihood gain "
    "is how much likelier resampling made the real rows. Both are in nats (natural-log units)."
)
_WIDTH = 96
_SAMPLERS = {
    "balanced": "Balanced selection",
    "rejection": "Rejection sampling",
    "mh": "Exact Metropolis-Hastings",
}


@dataclass(frozen=True, eq=False)
class Refinement(ShowsAsText):
    """Resampled rows, and what resampling did to them, as :func:`refine` returns it.

    Attributes
    ----------
    before, after
        The reverse KL, in nats, of the generated and of the refined rows, against real rows that
        the discriminator and its calibration never saw. Mind their ``status``.
    gain
        How many nats resampling adds to the mean log-likelihood of those real rows, where the
        model reaches them. It needs no density estimate, so it holds where the KL is unreliable.
    further_gain
        About how much higher that would be with four times as many generated rows to choose from.
    lost_share
        The share of the real rows around which even the refined rows are all but absent.
    copies_dropped
        How many generated rows were dropped as copies or near copies of real ones. ``before`` is
        measured without them.
    resampled
        False if the discriminator showed nothing to repair, so that only copies were dropped.
    acceptance_rate, effective_rows
        The share of proposals accepted, and how many independent rows the output is worth.
    report_metric
        The report's own metric, between the refined and the generated rows. It has seen no real
        sample, and measures only how much resampling changed.
    indices
        The position of each output row among the generated rows, or a generator's proposals.
    weights
        The law that the output follows: each of those rows' share of it.
    method, discriminator
        The sampler, and a description of what scored the rows.
    fitted_rows, held_out_rows
        How many real rows served the discriminator, and how many the measurement.
    notes
        Caveats, and what was skipped or assumed while reading.
    """

    before: Estimate
    after: Estimate
    gain: Estimate
    further_gain: float
    lost_share: float
    copies_dropped: int
    resampled: bool
    acceptance_rate: float
    effective_rows: float
    report_metric: ReportDivergences
    indices: IntArray = field(repr=False)
    weights: FloatArray = field(repr=False)
    method: str
    discriminator: str
    fitted_rows: int
    held_out_rows: int
    notes: tuple[str, ...]
    _output: Originals = field(repr=False)
    #: Real, generated and refined rows to draw.
    _shown: tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame] = field(repr=False)

    @cached_property
    def samples(self) -> NDArray[Any]:
        """The refined rows, images or texts, as an array. Of image files, it has the names."""
        return self._output.to_array()

    @property
    def verdict(self) -> Verdict:
        """``"helped"``, ``"worse"``, ``"unclear"``, or ``"unchanged"`` if nothing was rejected.

        It follows the reverse KL where a change in it is reliable and clear, and else ``gain``.
        It is never ``"helped"`` if the reverse KL reads higher than before.
        """
        if not self.resampled:
            return "unchanged"
        if _clearly_above(self.after, self.before):
            return "worse"
        low, high = self.gain.interval or (-math.inf, math.inf)
        has_risen = self.after.value > self.before.value
        if _clearly_above(self.before, self.after) or (low > 0 and not has_risen):
            return "helped"
        return "worse" if high < 0 else "unclear"

    @property
    def helped(self) -> bool:
        """Whether the held-out real rows show an improvement."""
        return self.verdict == "helped"

    @property
    def mode_lost(self) -> bool:
        """Whether the model misses part of the real data, which no resampling brings back."""
        return self.lost_share >= _LOST_SHARE

    def to_frame(self) -> pd.DataFrame:
        """Return the refined rows as a DataFrame, with the generated rows' columns and types."""
        return self._output.to_frame()

    def save(self, path: PathLike) -> None:
        """Write the refined rows to a csv, tsv, parquet or npy file, whole or not at all.

        Texts can also go to a txt file, and images that came as files to a zip file.
        """
        if marked := self._output.write(path):
            warnings.warn(
                f"Cells of {path} that a spreadsheet would run as formulas start with an added "
                f"apostrophe: {marked:,}. ganeval reads them back without it, and other programs "
                "may not. A .parquet file keeps them as they are.",
                GanevalWarning,
                stacklevel=2,
            )

    def figure(self) -> "Figure":
        """Draw the columns that the model got most wrong, before and after, and the reverse KL."""
        from ganeval_numba.refinement.figure import refinement_figure  # Matplotlib loads slowly

        return refinement_figure(*self._shown, self.before, self.after)

    def to_dict(self) -> dict[str, Any]:
        """Return the verdict and the numbers, without the rows."""
        plain = (
            *("verdict", "helped", "mode_lost", "lost_share", "resampled", "acceptance_rate"),
            *("copies_dropped", "further_gain"),
            *("effective_rows", "method", "discriminator", "fitted_rows", "held_out_rows", "notes"),
        )
        estimates = {"before": self.before, "after": self.after, "gain": self.gain}
        return {
            **{name: getattr(self, name) for name in plain},
            "privacy": _PRIVACY,
            "rows": len(self.indices),
            "proposals": len(self.weights),
            **{
                name: {part.name: getattr(estimate, part.name) for part in fields(Estimate)}
                for name, estimate in estimates.items()
            },
            "report_metric": asdict(self.report_metric),
        }

    def __str__(self) -> str:
        facts = {
            "Reverse KL before": _with_status(self.before),
            "Reverse KL after": _with_status(self.after),
            "Likelihood gain": _with_status(self.gain),
            "Measured on": f"{self.held_out_rows:,} real rows; the discriminator saw "
            f"{self.fitted_rows:,} others",
            "Discriminator": self.discriminator,
            "Sampler": f"{_SAMPLERS[self.method]}; {self.acceptance_rate:.1%} of "
            f"{len(self.weights):,} proposals accepted",
            "Output": f"{len(self.indices):,} rows, worth {self.effective_rows:,.0f} "
            "independent ones",
            "The report's metric": f"{self.report_metric.reverse_kl:z.3f}: how much resampling "
            "changed the rows, not how good they are",
        }
        notes = [_PRIVACY, *self._estimate_notes(), *self.notes]
        return "\n".join(
            [
                textwrap.fill(" ".join(self._reading()), _WIDTH),
                "",
                *(f"{name:<21}{value}" for name, value in facts.items()),
                "",
                textwrap.fill(_KEY, _WIDTH),
                *(textwrap.fill(f"Note: {note}", _WIDTH, subsequent_indent="  ") for note in notes),
            ]
        )

    def _reading(self) -> list[str]:
        change = f"from {self.before.value:.3f} to {self.after.value:.3f} nats"
        if self.after.interval and self.after.status == "ok":  # what is left is easily under-read
            change += f" (at most {self.after.interval[1]:.3f})"
        if self.verdict == "unchanged":
            sentences = [
                f"Resampling did not help: from {self.fitted_rows:,} real rows, the discriminator "
                "found nothing that it could repair, so it rejected no row."
            ]
        elif self.verdict == "unclear":
            sentences = [
                f"Resampling cannot be shown to have helped: the reverse KL went {change}, and "
                "that is too uncertain to judge by."
            ]
        elif _clearly_above(self.before, self.after):
            sentences = [f"Resampling helped: the reverse KL fell {change}."]
        elif _clearly_above(self.after, self.before):
            sentences = [f"Resampling did not help: the reverse KL rose {change}."]
        else:
            opening, way = ("helped", "more") if self.helped else ("did not help", "less")
            sentences = [
                f"Resampling {opening}: it made held-out real rows {way} likely, by "
                f"{abs(self.gain.value):.3f} nats each. The reverse KL is too uncertain to confirm "
                "that."
            ]
        if self.copies_dropped:
            sentences.append(
                f"{self.copies_dropped:,} generated rows were dropped as copies or near copies of "
                "real ones."
            )
        left = _interval(self.after)[0] if self.after.status != "unreliable" else 0
        if self.lost_share > 0.5:
            sentences.append(
                "This pool cannot be repaired in full: it has almost no rows like "
                f"{self.lost_share:.0%} of the real ones. Its scorecard says why."
            )
        elif self.mode_lost:
            sentences.append(
                f"A mode or a tail is lost: {self.lost_share:.0%} of the real rows lie where the "
                "model generates almost nothing. Resampling cannot repair that; retrain the model."
            )
        elif left > _BEYOND_REPAIR:
            sentences.append(
                "This pool cannot be repaired in full: even its best rows are far from real ones."
            )
        elif left > _STILL_FAR:
            sentences.append("The output still differs from the real data; its scorecard says how.")
        if self.further_gain > _WORTH_MORE_ROWS * max(self.gain.value, _STILL_FAR):
            sentences.append(
                f"With {MORE_ROWS * len(self.weights):,} generated rows to choose as many from, "
                f"the likelihood gain would rise from {self.gain.value:.2f} to about "
                f"{self.gain.value + self.further_gain:.2f} nats."
            )
        elif self.resampled:
            sentences.append("More generated rows would add little.")
        return sentences

    def _estimate_notes(self) -> list[str]:
        before, after = self.before.notes, self.after.notes
        return [
            *(note if note in after else f"On the KL before: {note}" for note in before),
            *(f"On the KL after: {note}" for note in after if note not in before),
            *(f"On the gain: {note}" for note in self.gain.notes),
        ]


def _clearly_above(higher: Estimate, lower: Estimate) -> bool:
    """Whether one KL exceeds another by more than both errors. Only the higher may be a bound."""
    if higher.status == "unreliable" or lower.status != "ok":
        return False
    margin = math.hypot(higher.value - _interval(higher)[0], _interval(lower)[1] - lower.value)
    return higher.value - lower.value > margin


def _interval(estimate: Estimate) -> tuple[float, float]:
    return estimate.interval or (-math.inf, math.inf)


def _with_status(estimate: Estimate) -> str:
    return f"{estimate:.3f}" + ("" if estimate.status == "ok" else f", {estimate.status}")
