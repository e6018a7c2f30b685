"""Following a generator's divergences and modes while it trains."""

from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
import pandas as pd
import sklearn.mixture
from numpy.typing import ArrayLike

from ganeval_numba.base.checks import (
    FloatArray,
    Seed,
    as_choice,
    as_count,
    as_labels,
    as_rng,
    as_samples,
)
from ganeval_numba.base.concurrency import one_thread
from ganeval_numba.base.results import Estimate
from ganeval_numba.data.loading import load_samples
from ganeval_numba.metrics.catalogue import select
from ganeval_numba.metrics.diversity import mode_coverage
from ganeval_numba.models.gan import GAN
from ganeval_numba.models.mixture import GaussianMixture
from ganeval_numba.models.training import TrainingStep
from ganeval_numba.ratio.estimates import METHODS, MIN_ROWS
from ganeval_numba.scorecard.card import Scorecard
from ganeval_numba.scorecard.evaluator import Evaluator
from ganeval_numba.scorecard.monitor import Monitor, MonitorRecord

_DIVERGENCES = ("reverse_kl", "forward_kl", "js_divergence")
# A mode counts once it has a quarter of its due: a few stray rows should not hide a collapse.
_MIN_MODE_SHARE = 0.25


@dataclass(frozen=True)
class DivergenceRecord(MonitorRecord):
    """What was measured at one step. ``modes_covered`` is None if the monitor knows no modes."""

    reverse_kl: Estimate
    forward_kl: Estimate
    js_divergence: Estimate
    modes_covered: int | None


class DivergenceMonitor(Monitor):
    """A ``Monitor`` of the divergences and modes, which is also a training callback.

    Pass it as ``callback`` to :func:`~ganeval_numba.train_gan`, or call :meth:`record` from any
    other training loop. It has its own random numbers, so training goes exactly as it would
    without it, and it uses the same ones each time, so a curve moves only when the generator does.

    Parameters
    ----------
    real : (rows, features)
        Preferably rows that training does not see.
    every
        Steps between measurements. The last step is always measured.
    rows
        Generated rows per measurement.
    modes
        The real modes as a ``GaussianMixture``, or their number, to fit one to ``real``. A mode is
        covered when it holds at least a quarter of the rows that its weight calls for.
    keep
        The best checkpoint has the lowest of this divergence, among those that cover most modes.
        Reverse KL alone is often lowest for a generator that has collapsed. A value never displaces
        one with a better ``status``, and an unreliable one is kept only for want of any other.
    method
        As for :func:`~ganeval_numba.reverse_kl`. The real rows are fitted only once. ``"knn"`` is
        quicker, but can read a nat or more too low.
    labels : (rows,)
        The classes of ``real``, for a conditional GAN, which is then sampled in their proportions.

    Attributes
    ----------
    records
        One :class:`DivergenceRecord` per measurement.
    best_record, best_gan
        The best measurement so far, and a copy of the GAN as it was then. Being the lowest of
        several, that measurement flatters it a little: score the checkpoint afresh to report it.
    """

    records: list[DivergenceRecord]  # type: ignore[assignment]
    best_record: DivergenceRecord | None

    def __init__(
        self,
        real: ArrayLike,
        *,
        every: int = 500,
        rows: int = 2000,
        modes: GaussianMixture | int | None = None,
        keep: Literal["reverse_kl", "forward_kl", "js_divergence"] = "js_divergence",
        method: str = "auto",
        labels: ArrayLike | None = None,
        rng: Seed = 0,
    ) -> None:
        loaded = load_samples(real, name="real")
        self._real = as_samples(loaded, "real", min_rows=MIN_ROWS).copy()
        self._every = as_count(every, "every")
        self._rows = as_count(rows, "rows", minimum=MIN_ROWS)
        as_choice(keep, "keep", _DIVERGENCES)
        options = {"method": as_choice(method, "method", METHODS)}
        generator = as_rng(rng)
        self._seed = int(generator.integers(2**32))
        evaluator = Evaluator(
            replace(loaded, features=self._real),
            metrics=[replace(metric, options=options) for metric in select(_DIVERGENCES)],
            floors=False,
            rng=self._seed,
        )
        super().__init__(evaluator, keep)
        self._followed = _DIVERGENCES  # in this order
        self._modes = None if modes is None else _as_modes(modes, self._real, self._seed)
        self._labels = None
        if labels is not None:
            classes = as_labels(labels, "labels", size=len(self._real))
            self._labels = generator.choice(classes, self._rows)

    @property
    def best_gan(self) -> GAN | None:
        """A copy of the GAN as it was at ``best_record``."""
        return self.best_state

    @best_gan.setter
    def best_gan(self, gan: GAN | None) -> None:
        self.best_state = gan

    def __call__(self, state: TrainingStep) -> None:
        """Measure the GAN if a measurement is due, and copy it if it is the best so far."""
        if state.step % self._every and state.step != state.gan.config.steps:
            return
        if self.record(state.step, state.gan.sample(self._rows, self._seed, labels=self._labels)):
            self.best_state = state.gan.copy()

    def to_frame(self) -> pd.DataFrame:
        """Return a row per step: the modes, each divergence, its interval and its status."""
        frame = super().to_frame()
        if self._modes is not None:
            frame["modes_covered"] = [record.modes_covered for record in self.records]
        return frame

    def _as_record(self, step: int, card: Scorecard) -> DivergenceRecord:
        covered = None
        if self._modes is not None:
            rows = card.samples["fake"]
            covered = mode_coverage(self._modes, rows, min_share=_MIN_MODE_SHARE).covered
        reverse, forward, js = (
            Estimate(score.value, score.interval, score.notes, status=score.status)
            for score in map(card.__getitem__, _DIVERGENCES)
        )
        light = super()._as_record(step, card).card
        return DivergenceRecord(step, light, reverse, forward, js, covered)

    def _is_best(self, latest: Any) -> bool:
        # Programs rely on there being a best_gan, so the first stands in even if it is unreliable.
        if (holder := self.best_record) is None:
            return True
        if latest.modes_covered != holder.modes_covered:
            return latest.modes_covered > holder.modes_covered
        if self._obstacle(holder.card) and not self._obstacle(latest.card):
            return True
        return self._beats(latest.card, holder.card)


def _as_modes(modes: GaussianMixture | int, real: FloatArray, seed: int) -> GaussianMixture:
    if isinstance(modes, GaussianMixture):
        as_samples(modes.means, "modes", width=real.shape[1])
        return modes
    count = as_count(modes, "modes, unless a GaussianMixture,", maximum=len(real) // 10)
    # Fitted in standard units, where scikit-learn's floor on the variances is harmless.
    centre, scales = real.mean(axis=0), np.where(np.ptp(real, axis=0) > 0, real.std(axis=0), 1.0)
    fit = sklearn.mixture.GaussianMixture(count, n_init=3, random_state=seed)
    with one_thread():
        fit.fit((real - centre) / scales)
    covariances = fit.covariances_ * np.outer(scales, scales)
    return GaussianMixture(fit.weights_, centre + scales * fit.means_, covariances)
