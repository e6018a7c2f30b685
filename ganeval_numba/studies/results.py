"""The result of scoring a human study."""

from dataclasses import dataclass

import pandas as pd

from ganeval_numba.base.errors import InputError
from ganeval_numba.base.results import Estimate, ShowsAsText


@dataclass(frozen=True)
class ModelScore(Estimate):
    """One model's score in a study: an `Estimate` that also knows how it was obtained.

    Attributes
    ----------
    standard_error
        The standard error of ``value``, or None where there is no interval.
    participants
        How many participants judged the model.
    """

    standard_error: float | None = None
    participants: int = 0


@dataclass(frozen=True)
class StudyScores(ShowsAsText):
    """One score for each model of a study; ``scores["name"]`` gives one of them.

    Attributes
    ----------
    measure
        What was measured, with its unit.
    models
        Each model's score, highest first.
    simulated
        Whether the answers came from simulated observers rather than people.
    notes
        Sentences that apply to every model. Each model's own notes repeat them.
    """

    measure: str
    models: dict[str, ModelScore]
    simulated: bool
    notes: tuple[str, ...] = ()

    def __getitem__(self, model: str) -> ModelScore:
        if model not in self.models:
            raise InputError(f"The study has no model {model!r}; it has {list(self.models)}.")
        return self.models[model]

    @property
    def title(self) -> str:
        """The measure, marked if the observers were simulated."""
        return self.measure + (", simulated observers" if self.simulated else "")

    def to_frame(self) -> pd.DataFrame:
        """Return one row a model, highest score first."""
        rows = [
            (score.value, score.standard_error, *(score.interval or (None, None)))
            for score in self.models.values()
        ]
        frame = pd.DataFrame(
            rows,
            index=pd.Index(list(self.models), name="model"),
            columns=["value", "standard_error", "low", "high"],
            dtype=float,
        )
        return frame.assign(
            participants=[score.participants for score in self.models.values()],
            observer="simulated" if self.simulated else "person",
        )

    def __str__(self) -> str:
        table = self.to_frame().drop(columns="observer").reset_index()
        own_notes = [
            f"{model}: {note}"
            for model, score in self.models.items()
            for note in score.notes
            if note not in self.notes
        ]
        return "\n".join(
            [
                self.title,
                table.to_string(index=False, float_format="{:.4g}".format, na_rep="-"),
                *(f"Note: {note}" for note in [*self.notes, *own_notes]),
            ]
        )
