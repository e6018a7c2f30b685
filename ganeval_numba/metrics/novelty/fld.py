"""Feature Likelihood Divergence: how likely held-out rows are under Gaussians on generated ones."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import stdtrit

from ganeval_numba.base.checks import FloatArray, IntArray, Seed, as_rng, as_samples, check_squares
from ganeval_numba.base.errors import InputError
from ganeval_numba.base.intervals import InfluencedEstimate
from ganeval_numba.base.progress import progress_bar
from ganeval_numba.base.results import Estimate, MethodNote
from ganeval_numba.data.samples import Samples
from ganeval_numba.data.sets import read_sets
from ganeval_numba.metrics.novelty.fld_mixture import Mixture, row_spans
from ganeval_numba.metrics.protocols import protocol_notes

#: The authors' number of generated rows, on which the value depends.
MAX_CENTRES = 10_000
_MEMORISED = 1000
# A row this many standard deviations out would overflow float32 beside the narrowest Gaussian.
_FARTHEST = 1e8


@dataclass(frozen=True)
class FLDEstimate(InfluencedEstimate):
    """FLD, with the generalisation ``gap``, which falls as a model copies its training rows."""

    gap: Estimate = field(kw_only=True, repr=False)

    def __str__(self) -> str:
        headline = f"FLD {self:.4g}; generalisation gap {self.gap:.4g}"
        return "\n".join([headline, *(f"Note: {note}" for note in self.notes)])


def fld(
    train: ArrayLike, held_out: ArrayLike, fake: ArrayLike, *, rng: Seed = 0, progress: bool = False
) -> FLDEstimate:
    """Feature Likelihood Divergence and its generalisation gap, each with an interval.

    The features are standardised by ``held_out``. A round Gaussian is put on each generated row,
    and its variance is fitted to ``train``, so that one on a copied row shrinks to a point. With
    NLL the mixture's mean negative log-likelihood for each feature, FLD = 100 × (NLL of
    ``held_out`` − the same for a baseline mixture centred on training rows). Lower is better, and
    a perfect model scores about 0. The gap is 100 × (NLL of ``train`` − NLL of ``held_out``). It
    is somewhat below 0 for a perfect model, and far below for one that copies.

    A few copies or poor rows among many good ones change FLD little, and noise has a gap of 0.
    With few features the fit is erratic. Values compare with published ones only for features of
    the extractor ``"fld-dinov2"``, 10,000 generated rows, and the same real sets.

    Parameters
    ----------
    train, held_out, fake
        The rows that the model learnt from, real rows that it never saw, and its samples. Of more
        than 10,000 samples, a random 10,000 are used. The fit holds at most 2 GiB of distances.

    References
    ----------
    Jiralerspong et al. (2023), Feature Likelihood Divergence: evaluating the generalization of
    generative models using samples.

    Examples
    --------
    >>> train, held_out, fresh = np.random.default_rng(0).normal(size=(3, 400, 32))
    >>> copying = np.vstack([train[:100], fresh[:100]])
    >>> fld(train, held_out, copying).gap.value < -100 < fld(train, held_out, fresh[:200]).gap.value
    True
    """
    sets = read_sets(train=train, held_out=held_out, fake=fake)
    known, unseen, generated = (
        as_samples(side, side.name, min_rows=0, keep_float32=True) for side in sets
    )
    return FLDJudge(known, unseen, rng, progress).score(generated, sets)


class _Losses(NamedTuple):
    """100 × the NLL for each feature: of each row, and its mean without each group of centres."""

    rows: FloatArray
    without_group: FloatArray


class FLDJudge:
    """The real rows, which fit and then judge a mixture on any centres."""

    def __init__(self, train: FloatArray, held_out: FloatArray, rng: Seed, progress: bool) -> None:
        _check_rows(train, "train", 4)
        _check_rows(held_out, "held_out", 2)
        self._train, self._held_out, self._progress = train, held_out, progress
        self._generator = as_rng(rng)
        self._order = self._generator.permutation(len(train))
        self._mean = held_out.mean(axis=0, dtype=np.float64)
        self._is_constant = np.ptp(held_out, axis=0) == 0
        self._spread = np.where(self._is_constant, 1, held_out.std(axis=0, ddof=1, dtype=float))
        #: The held-out losses under the baseline, for each number of centres.
        self.baselines: dict[int, _Losses] = {}

    def score(self, fake: FloatArray, sets: Sequence[Samples]) -> FLDEstimate:
        """Return the FLD of the generated rows, and its gap between training and held-out rows."""
        _check_rows(fake, "fake", 2)
        centres = self._standardised(fake[self._generator.permutation(len(fake))[:MAX_CENTRES]])
        mixture = self._fitted(centres, self._order)
        seen, unseen = (self._losses(mixture, side) for side in (self._train, self._held_out))
        size = min(len(centres), len(self._train) // 2)
        if size not in self.baselines:
            real_centres = self._standardised(self._train[self._order[:size]])
            fitted = self._fitted(real_centres, self._order[size:])
            self.baselines[size] = self._losses(fitted, self._held_out)
        baseline = self.baselines[size]
        # The baseline's centres and the training rows are the same for every model, so their noise
        # widens an interval but cancels in a comparison.
        excess = _with_interval(
            float(unseen.rows.mean() - baseline.rows.mean()),
            [unseen.rows - baseline.rows, _pseudo_values(unseen.without_group)],
            _pseudo_values(baseline.without_group),
        )
        gap = _with_interval(
            float(seen.rows.mean() - unseen.rows.mean()),
            [-unseen.rows, _pseudo_values(seen.without_group - unseen.without_group)],
            seen.rows,
        )
        notes = protocol_notes("FLD", "fld-dinov2", *sets) + self._notes(len(fake), size, gap.value)
        return FLDEstimate(**vars(excess.noted(*notes)), gap=gap.noted(*notes))

    def _notes(self, fake_rows: int, baseline_centres: int, gap: float) -> tuple[str, ...]:
        notes: list[str] = []
        if fake_rows > MAX_CENTRES:
            used = f"FLD used a random {MAX_CENTRES:,} of the {fake_rows:,} generated rows."
            notes.append(MethodNote(used))
        elif fake_rows < MAX_CENTRES:
            notes.append(
                f"FLD depends on the number of generated rows. Published values use "
                f"{MAX_CENTRES:,}, so this one, from {fake_rows:,}, is not comparable."
            )
        if baseline_centres < min(fake_rows, MAX_CENTRES):
            notes.append(
                "FLD sets its zero by letting half of the training rows stand in for the model. "
                "Those are fewer than the generated rows, so a perfect model need not score 0. "
                "Pass at least twice as many training rows as generated ones."
            )
        if constant := np.count_nonzero(self._is_constant):
            unscaled = f"FLD leaves {constant:,} of the features unscaled, as they never vary."
            notes.append(MethodNote(unscaled))
        if gap < -_MEMORISED:
            notes.append(
                "The generalisation gap is so low that many generated rows must be copies of "
                "training rows. The exact values of FLD and of the gap then depend on rounding "
                "errors."
            )
        return tuple(notes)

    def _standardised(self, rows: FloatArray) -> FloatArray:
        with np.errstate(over="ignore", divide="ignore", invalid="ignore"):
            values = (rows - self._mean) / self._spread
        if not np.abs(values).max() <= _FARTHEST:
            raise InputError(
                f"A value lies over {_FARTHEST:,.0f} standard deviations from the held-out rows, "
                "which is too far for FLD. Rescale the features, or drop such rows."
            )
        return values

    def _fitted(self, centres: FloatArray, rows: IntArray) -> Mixture:
        mixture = Mixture(centres)
        mixture.fit(
            lambda span: self._standardised(self._train[rows[span]]),
            len(rows),
            self._train.dtype,
            self._progress,
        )
        return mixture

    def _losses(self, mixture: Mixture, rows: FloatArray) -> _Losses:
        blocks = progress_bar(row_spans(0, len(rows)), label="FLD", enabled=self._progress)
        found = [mixture.log_densities(self._standardised(rows[span])) for span in blocks]
        losses = -100 / rows.shape[1] * np.concatenate(found)
        return _Losses(losses[:, 0], losses[:, 1:].mean(axis=0))


def _pseudo_values(without_group: FloatArray) -> FloatArray:
    """Return the jackknife's values, which vary as if the estimate were their mean."""
    return (1 - len(without_group)) * without_group


def _with_interval(
    value: float, influences: list[FloatArray], common: FloatArray
) -> InfluencedEstimate:
    """Add up the noise of held-out rows, of generated ones, and of what all models share."""
    influences = [each - each.mean() for each in influences]
    sources = [*influences, common]
    variances = np.array([each.var(ddof=1) / len(each) for each in sources])
    if not variances.any():
        return InfluencedEstimate(value, (value, value), influences=influences)
    # Welch's degrees of freedom.
    freedom = 1 / np.sum((variances / variances.sum()) ** 2 / [len(each) - 1 for each in sources])
    margin = stdtrit(freedom, 0.975) * math.sqrt(variances.sum())
    return InfluencedEstimate(value, (value - margin, value + margin), influences=influences)


def _check_rows(rows: FloatArray, name: str, fewest: int) -> None:
    if len(rows) < fewest:
        raise InputError(f"{name} has too few rows: {len(rows)}, where FLD needs {fewest}.")
    check_squares(rows)
