"""From one model's scores to its card, with floors, a reading and a record of the run."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from ganeval_numba.base.errors import InputError
from ganeval_numba.base.results import MethodNote, Score
from ganeval_numba.data.samples import Samples
from ganeval_numba.diagnosis.reading import diagnose, not_diagnosed
from ganeval_numba.display import text_table
from ganeval_numba.scorecard import thinning
from ganeval_numba.scorecard.card import InputRecord, Scorecard
from ganeval_numba.scorecard.intake import Intake
from ganeval_numba.scorecard.reference import Outcome, Reference
from ganeval_numba.scorecard.sides import Plan


def assemble_card(
    fake: Samples, outcome: Outcome, intake: Intake, reference: Reference, has_floors: bool
) -> Scorecard:
    """Return the card of the encoded set ``fake``, on which ``reference`` gave ``outcome``."""
    if not outcome.scores:
        reasons = text_table.remarks({name: [why] for name, why in outcome.skipped.items()})
        raise InputError(f"No metric can run on {fake.name}. {' '.join(reasons)}")
    plan = reference.plan
    sets = {"real": intake.real, "fake": fake} | intake.sets
    scores = _doubting_swamped(outcome.scores, intake.swamping, plan)
    if has_floors:
        scores, floor_notes = reference.floors.beside(scores, fake.rows)
        diagnosis = diagnose(
            intake.real, fake, sets.get("train"), plan.seed, scores, plan.metrics, outcome.details
        )
    else:
        scores = {name: replace(s, floor=None, floor_rows=None) for name, s in scores.items()}
        floor_notes = []
        diagnosis = not_diagnosed("It is made together with the floors, which were switched off.")
    return Scorecard(
        scores,
        outcome.skipped,
        {role: InputRecord.of(samples) for role, samples in sets.items()},
        _settings(intake, reference, has_floors) | _departures(sets, reference),
        tuple(dict.fromkeys([*_input_notes(sets, intake), *outcome.notes, *floor_notes])),
        diagnosis=diagnosis.findings,
        reading=diagnosis.reading,
        details=outcome.details,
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


def _settings(intake: Intake, reference: Reference, has_floors: bool) -> dict[str, Any]:
    plan = reference.plan
    return {
        "metrics": [metric.name for metric in plan.metrics],
        "k": plan.k,
        "intervals": reference.intervals,
        "floors": has_floors,
        "rng": plan.seed,
        **({"scale": "standard"} if intake.encoding.scales else {}),
        **({"chain": True} if intake.chain else {}),
        **({} if plan.target is None else {"target": str(plan.target)}),
    }


def _departures(sets: Mapping[str, Samples], reference: Reference) -> dict[str, Any]:
    """Record where a metric used other rows than the inputs' sizes suggest."""
    may_thin = isinstance(reference, thinning.ThinningReference)
    is_thinned = may_thin and any(map(thinning.is_large, sets.values()))
    stored = [role for role in ("real", "fake") if sets[role].whole_set]
    return {
        **({"pairwise_rows": thinning.KEPT_ROWS} if is_thinned else {}),
        **({"stored_moments": stored} if stored else {}),
    }
