"""From one model's scores to its card, with floors, a reading and a record of the run."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from ganeval_numba.base.errors import InputError
from ganeval_numba.base.results import MethodNote, Score
from ganeval_numba.data.samples import Samples
from ganeval_numba.diagnosis.reading import Setting, diagnose, not_diagnosed
from ganeval_numba.display.text import remarks
from ganeval_numba.metrics.novelty.copying import nearest_training_rows
from ganeval_numba.metrics.precision_recall import prdc, realism
from ganeval_numba.scorecard.card import InputRecord, Scorecard
from ganeval_numba.scorecard.intake import Intake
from ganeval_numba.scorecard.reference import Outcome, Reference, is_thinned
from ganeval_numba.scorecard.sides import Plan


class Details(dict[str, Any]):
    """A card's results for single rows. Those that used a part of the rows are made on request."""

    def __init__(self, found: Mapping[str, Any], sets: Mapping[str, Samples], k: int) -> None:
        super().__init__(found)
        self._sets, self._k = sets, k

    def __missing__(self, key: str) -> Any:
        real, fake, train = (self._sets.get(role) for role in ("real", "fake", "train"))
        if key in ("prdc", "realism") and real and fake and (is_thinned(real) or is_thinned(fake)):
            self[key] = (prdc if key == "prdc" else realism)(
                np.asarray(real), np.asarray(fake), k=self._k
            )
        elif key == "nearest_training_rows" and train and fake:
            self[key] = nearest_training_rows(np.asarray(train), np.asarray(fake))
        else:
            raise KeyError(key)
        return self[key]

    def __reduce__(self) -> Any:
        return Details, (dict(self), self._sets, self._k)


def assemble_card(
    fake: Samples, outcome: Outcome, intake: Intake, reference: Reference
) -> Scorecard:
    """Return the card of the encoded set ``fake``, on which ``reference`` gave ``outcome``."""
    if not outcome.scores:
        reasons = remarks({name: [why] for name, why in outcome.skipped.items()})
        raise InputError(f"No metric can run on {fake.name}. {' '.join(reasons)}")
    plan = reference.plan
    sets = {"real": intake.real, "fake": fake} | intake.sets
    scores = _doubting_swamped(outcome.scores, intake.swamping, plan)
    given = sorted({*plan.given, *outcome.identical})
    if reference.has_floors:
        scores, floor_notes = reference.floors.beside(scores, fake)
        setting = Setting(
            scores, plan.metrics, outcome.details, given, outcome.identical, plan.layout
        )
        diagnosis = diagnose(intake.real, fake, sets.get("train"), plan.seed, setting)
    else:
        scores = {name: replace(s, floor=None, floor_rows=None) for name, s in scores.items()}
        floor_notes = []
        reason = "It is made together with the floors, which were switched off."
        diagnosis = not_diagnosed(reason, scores)
    return Scorecard(
        scores,
        outcome.skipped,
        {role: InputRecord.of(samples) for role, samples in sets.items()},
        _settings(intake, reference) | _departures(sets, reference),
        tuple(dict.fromkeys([*_input_notes(sets, intake), *outcome.notes, *floor_notes])),
        diagnosis=diagnosis.findings,
        reading=diagnosis.reading,
        verdict=diagnosis.verdict,
        details=Details(outcome.details, sets, plan.k),
        samples=sets,
        # Without its function, so that the card can be pickled and saved.
        own_metrics={
            row.name: replace(row, source="") for row in plan.metrics if not row.is_builtin
        },
    )


def _doubting_swamped(scores: Mapping[str, Score], note: str, plan: Plan) -> dict[str, Score]:
    swamped = [row.name for row in plan.metrics if note and row.has_units]
    return {
        name: score.noted(note, status="unreliable") if name in swamped else score
        for name, score in scores.items()
    }


def _input_notes(sets: Mapping[str, Samples], intake: Intake) -> list[str]:
    notes = [note for samples in sets.values() for note in samples.notes]
    if extractor := sets["real"].extractor or sets["fake"].extractor:
        notes.append(
            f"The features come from {extractor}. Scores made with another extractor cannot be "
            "compared with these."
        )
    if intake.encoding.scales:
        notes.append(
            MethodNote(
                "Before distances between rows were measured, each column was scaled by its "
                "spread in the real rows, so that units do not matter."
            )
        )
    return notes


def _settings(intake: Intake, reference: Reference) -> dict[str, Any]:
    plan, reading = reference.plan, intake.reader.options
    return {
        "metrics": [metric.name for metric in plan.metrics],
        "k": plan.k,
        "intervals": reference.intervals,
        "floors": reference.has_floors,
        "rng": plan.seed,
        **({"scale": "standard"} if intake.encoding.scales else {}),
        **({"chain": True} if reading.chain else {}),
        **({"sequence": True} if reading.sequence else {}),
        **(
            {"given": [intake.reader.kept["real"].headings[n] for n in plan.given]}
            if plan.given
            else {}
        ),
        **({} if plan.target is None else {"target": str(plan.target)}),
    }


def _departures(sets: Mapping[str, Samples], reference: Reference) -> dict[str, Any]:
    """Record where a metric used other rows than the inputs' sizes suggest."""
    are_thinned = reference.plan.is_default and (
        is_thinned(sets["real"]) or is_thinned(sets["fake"])
    )
    stored = [role for role in ("real", "fake") if sets[role].whole_set]
    return {
        **({"pairwise_rows": sets["real"].pairwise_rows} if are_thinned else {}),
        **({"stored_moments": stored} if stored else {}),
    }
