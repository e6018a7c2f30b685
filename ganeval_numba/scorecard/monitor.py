"""Following an evaluator's metrics over training, and keeping the best checkpoint."""

import math
import warnings
from collections.abc import Mapping
from copy import deepcopy
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from ganeval_numba.base.checks import as_choice, as_count
from ganeval_numba.base.errors import GanevalWarning, InputError
from ganeval_numba.base.results import STATUSES
from ganeval_numba.data.loading import Source
from ganeval_numba.scorecard.card import Scorecard
from ganeval_numba.scorecard.evaluator import Evaluator

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class MonitorRecord:
    """The card of one training step. To save memory, it has no ``samples`` or ``details``."""

    step: int
    card: Scorecard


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
        import pandas as pd  # slow to import

        columns: dict[str, list[Any]] = {}
        for name in self._followed:
            scores = [record.card.get(name) for record in self.records]
            ends = [(score and score.interval) or (math.nan, math.nan) for score in scores]
            columns[name] = [score.value if score else math.nan for score in scores]
            columns[f"{name}_low"] = [low for low, _ in ends]
            columns[f"{name}_high"] = [high for _, high in ends]
            columns[f"{name}_status"] = [score.status if score else "skipped" for score in scores]
        return pd.DataFrame(columns, pd.Index([each.step for each in self.records], name="step"))

    def _as_record(self, step: int, card: Scorecard) -> MonitorRecord:
        return MonitorRecord(step, replace(card, samples={}, details={}))

    def _check_comparable(self, card: Scorecard) -> None:
        first = self.records[0].card if self.records else card
        if (card.inputs["real"], card.settings) != (first.inputs["real"], first.settings):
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
