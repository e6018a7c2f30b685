"""Following an evaluator's metrics over training, and keeping the best checkpoint."""

import json
import math
import warnings
from collections.abc import Mapping
from copy import deepcopy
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
from ganeval_numba.base.errors import GanevalWarning, InputError
from ganeval_numba.base.results import STATUSES
from ganeval_numba.data.loading import Source, load_samples
from ganeval_numba.data.table import Table
from ganeval_numba.metrics.catalogue import select
from ganeval_numba.metrics.diversity import mode_coverage
from ganeval_numba.models.gan import GAN
from ganeval_numba.models.mixture import GaussianMixture
from ganeval_numba.models.training import TrainingStep
from ganeval_numba.ratio.estimates import METHODS, MIN_ROWS
from ganeval_numba.scorecard.card import Scorecard
from ganeval_numba.scorecard.evaluator import Evaluator


@dataclass(frozen=True)
class MonitorRecord:
    """The card of one training step. To save memory, it has no ``samples`` or ``details``."""

    step: int
    card: Scorecard
    #: How many modes the samples cover, if the monitor knows any.
    modes_covered: int | None = None


class Monitor:
    """Keeps the cards of a training run, and a copy of the model as it was at its best.

    Parameters
    ----------
    evaluator
        Holds the real samples and the metrics to follow, which may be functions of your own.
    keep
        The name of the metric that picks the checkpoint, unless the evaluator has only one. Its
        declaration says which values are better. An unreliable value is never the best, and a
        lower bound never displaces a sound value.

    Attributes
    ----------
    records
        One :class:`MonitorRecord` per measurement.
    best_record, best_state
        The best measurement so far, and a copy of the ``state`` that came with it; None until
        there is one. Being the best of several, that measurement flatters its checkpoint a little:
        score the checkpoint afresh to report it.

    Examples
    --------
    >>> import ganeval_numba as ge
    >>> real, fake = (ge.report_mixture().sample(500, rng=seed) for seed in (0, 1))
    >>> monitor = ge.Monitor(ge.Evaluator(real, metrics="fid", intervals=False))
    >>> [monitor.record(step, fake + bias, state=bias) for step, bias in enumerate([3, 1, 2])]
    [True, True, False]
    >>> monitor.best_record.step, monitor.best_state
    (1, 1)
    """

    def __init__(self, evaluator: Evaluator, keep: str | None = None) -> None:
        if not isinstance(evaluator, Evaluator):
            raise InputError(
                "A Monitor takes an Evaluator, as in Monitor(Evaluator(real, metrics='fid')), "
                f"not a {type(evaluator).__name__}."
            )
        self._evaluator = evaluator
        metrics = evaluator.metrics
        keep = next(iter(metrics)) if keep is None and len(metrics) == 1 else keep
        self._keep = metrics[str(as_choice(keep, "keep", tuple(metrics)))]
        if self._keep.direction == "match" and not evaluator.has_floors:
            raise InputError(
                f"{keep} is best near its floor, but the evaluator computes no floors. Pass it "
                "floors=True, or declare a function with @ge.metrics.Metric(direction='lower')."
            )
        self._followed = tuple(metrics)
        self._warned: set[str] = set()
        self.records: list[MonitorRecord] = []
        self.best_record: MonitorRecord | None = None
        self.best_state: Any = None

    def record(
        self, step: int, fake: Source | Scorecard, state: Any = None, **options: Any
    ) -> bool:
        """Measure one step of training, and return whether it is the best so far.

        Parameters
        ----------
        step
            The step or epoch, which must rise from call to call.
        fake
            Generated samples in any form that :meth:`Evaluator.score` takes, or their card, as
            from :meth:`Evaluator.compute`.
        state
            What to copy into ``best_state`` if this step is the best. Of a PyTorch module or
            optimiser, alone or in a dictionary, the ``state_dict()`` is copied.
        **options
            Passed to :meth:`Evaluator.score`, such as ``n`` for a sampling function.
        """
        step = as_count(step, "step", minimum=0)
        if self.records and step <= self.records[-1].step:
            raise InputError(
                f"step is {step}, but this monitor has already recorded step "
                f"{self.records[-1].step}. Give each training run a monitor of its own."
            )
        card = fake if isinstance(fake, Scorecard) else self._evaluator.score(fake, **options)
        self._check_comparable(card)
        latest = self._as_record(step, card)
        if is_best := self._is_best(latest):
            self.best_state, self.best_record = _snapshot(state), latest
        self.records.append(latest)
        return is_best

    def to_frame(self) -> "pd.DataFrame":
        """Return a row per step: each metric with its ``_low``, ``_high`` and ``_status``."""
        columns: dict[str, list[Any]] = {}
        for name in self._followed:
            scores = [record.card.get(name) for record in self.records]
            ends = [(score and score.interval) or (math.nan, math.nan) for score in scores]
            columns[name] = [score.value if score else math.nan for score in scores]
            columns[f"{name}_low"] = [low for low, _ in ends]
            columns[f"{name}_high"] = [high for _, high in ends]
            columns[f"{name}_status"] = [score.status if score else "skipped" for score in scores]
        return pd.DataFrame(columns, pd.Index([each.step for each in self.records], name="step"))

    def state_dict(self) -> dict[str, Any]:
        """Return the records and the best state, to save with a checkpoint.

        Apart from that state it holds only text and numbers, so ``torch.load`` reads it safely.
        """
        records = [(each.step, each.card.to_json(), each.modes_covered) for each in self.records]
        best_step = self.best_record and self.best_record.step
        return {"records": records, "best_step": best_step, "best_state": self.best_state}

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        """Go on from :meth:`state_dict`, with an evaluator like the one that made it."""
        self.records = [
            MonitorRecord(step, Scorecard.from_dict(json.loads(card), f"Step {step}"), modes)
            for step, card, modes in state["records"]
        ]
        self.best_record = next((r for r in self.records if r.step == state["best_step"]), None)
        self.best_state = state["best_state"]

    def _as_record(self, step: int, card: Scorecard) -> MonitorRecord:
        return MonitorRecord(step, replace(card, samples={}, details={}))

    def _check_comparable(self, card: Scorecard) -> None:
        first = self.records[0].card if self.records else card
        ours, theirs = ({**each.settings, "pairwise_rows": 0} for each in (card, first))
        if (card.inputs["real"], ours) != (first.inputs["real"], theirs):
            raise InputError(
                "This card has other real samples or settings than the first, so their values do "
                "not compare. Make every card with the monitor's evaluator."
            )

    def _is_best(self, latest: MonitorRecord) -> bool:
        name, holder = self._keep.name, self.best_record
        if obstacle := self._obstacle(latest.card):
            if holder is None:
                self._warn_once("none", f"No checkpoint is kept yet, because {name} {obstacle}")
            return False
        if holder is None:
            return True
        rows = [record.card.inputs["fake"].rows or 0 for record in (latest, holder)]
        if rows[0] != rows[1]:
            self._warn_once(
                "rows",
                f"Step {latest.step} has {rows[0]:,} generated rows, but step {holder.step} had "
                f"{rows[1]:,}. Most metrics change with that number, so keep it the same.",
            )
        return self._beats(latest.card, holder.card)

    def _obstacle(self, card: Scorecard) -> str:
        """Return why a card cannot be the best, as the end of a sentence about the metric."""
        if (score := card.get(self._keep.name)) is None:
            return f"was not computed. {card.skipped.get(self._keep.name, '')}"
        if score.status == "unreliable" or math.isnan(score.value):
            return f"is unreliable. {' '.join(score.notes)}"
        if self._keep.direction == "match" and score.floor is None:
            return f"has no floor to be near. {' '.join(score.notes)}"
        return ""

    def _beats(self, challenger: Scorecard, holder: Scorecard) -> bool:
        new, old = challenger[self._keep.name], holder[self._keep.name]
        if STATUSES.index(new.status) > STATUSES.index(old.status):
            return False
        if self._keep.direction == "match":
            return abs(new.value - (new.floor or 0)) < abs(old.value - (old.floor or 0))
        return new.value < old.value if self._keep.direction == "lower" else new.value > old.value

    def _warn_once(self, subject: str, message: str) -> None:
        if subject not in self._warned:
            self._warned.add(subject)
            warnings.warn(message.strip(), GanevalWarning, stacklevel=4)


def _snapshot(state: Any) -> Any:
    """Return a copy that further training does not change, as it does a bare ``state_dict()``."""
    if isinstance(state, Mapping) and any(hasattr(part, "state_dict") for part in state.values()):
        return {key: _snapshot(part) for key, part in state.items()}
    return deepcopy(state.state_dict() if hasattr(state, "state_dict") else state)


_DIVERGENCES = ("reverse_kl", "forward_kl", "js_divergence")
# A mode counts once it has a quarter of its due: a few stray rows should not hide a collapse.
_MIN_MODE_SHARE = 0.25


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
        One :class:`~ganeval_numba.MonitorRecord` per measurement.
    best_record, best_gan
        The best measurement so far, and a copy of the GAN as it was then. Being the lowest of
        several, that measurement flatters it a little: score the checkpoint afresh to report it.
    """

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
            replace(loaded, table=Table(loaded.cells.columns, self._real.T)),
            metrics=[replace(metric, options=options) for metric in select(_DIVERGENCES)],
            floors=False,
            scale="none",
            progress=False,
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

    def _as_record(self, step: int, card: Scorecard) -> MonitorRecord:
        record = super()._as_record(step, card)
        if self._modes is None:
            return record
        found = mode_coverage(self._modes, card.samples["fake"], min_share=_MIN_MODE_SHARE)
        return replace(record, modes_covered=found.covered)

    def _is_best(self, latest: Any) -> bool:
        # There is always a best_gan, so the first stands in even if it is unreliable.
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
