"""What is wrong with a model, in plain words.

Whether anything is reported is one permutation test, on the strongest of the signs in
``signs.py``. So a perfect model is accused with chance ``LEVEL`` at most, on any data. Which fault
is named follows the failure atlas, which shows the signs that each fault raises besides its own.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ganeval_numba.core.checks import FloatArray
from ganeval_numba.core.errors import InputError
from ganeval_numba.pairwise.permutation import repeat_notes
from ganeval_numba.pairwise.tiles import PointSet
from ganeval_numba.scorecard.diagnosis.finding import HEADLINES, Finding
from ganeval_numba.scorecard.diagnosis.signs import Sign, sign_of_copying, signs_of_mismatch

#: The chance of any finding when the model is perfect.
LEVEL = 0.02
#: Rows a side. A random subset stands for a larger set, which bounds the cost.
MIN_ROWS, MAX_ROWS = 20, 2000

_SHUFFLES = 499
_STREAM = 100  # apart from the streams of the floors and intervals


class Diagnosis(NamedTuple):
    """The faults found, strongest first, and the sentences that a reader should see."""

    findings: tuple[Finding, ...]
    reading: list[str]


class _Rule(NamedTuple):
    """The fault that a sign points to, unless one of ``side_effect_of`` is stronger."""

    fault: str
    side_effect_of: tuple[str, ...] = ()


_EVERY_ROW = ("crowding", "scatter", "displacement", "contraction")
_RULES = {
    "empty regions": _Rule("missing", _EVERY_ROW),
    "foreign regions": _Rule("unrealistic", _EVERY_ROW),
    "outliers": _Rule("unrealistic", ("scatter", "displacement", "copying")),
    "crowding": _Rule("narrow", ("displacement",)),
    "contraction": _Rule("narrow"),
    "scatter": _Rule("distorted", ("outliers", "copying")),
    "displacement": _Rule("distorted", ("crowding", "outliers")),
    "segregation": _Rule("different"),
    "copying": _Rule("copies"),
}


def diagnose(
    real: FloatArray | None, fake: FloatArray | None, train: FloatArray | None, seed: int
) -> Diagnosis:
    """Name the faults of ``fake``. The arrays are already checked; None means there are no rows."""
    if real is None or fake is None:
        return not_diagnosed("It needs real and generated rows, not only their statistics.")
    rows = min(len(real), len(fake), MAX_ROWS)
    if rows < MIN_ROWS:
        return not_diagnosed(f"It needs at least {MIN_ROWS} rows a side.")
    generator = np.random.default_rng([seed, _STREAM])
    pool = np.vstack([side[generator.permutation(len(side))[:rows]] for side in (real, fake)])
    try:
        caveats = list(repeat_notes(PointSet.of(pool), rows))
        # Ties are broken by position, which must not give a row's set away.
        order = generator.permutation(2 * rows)
        pool, labels = pool[order], _labellings(np.where(order < rows, -1.0, 1.0), generator)
        signs = signs_of_mismatch(pool, labels, generator)
        if train is None:
            caveats.append("Copying was not checked: that needs the training rows.")
        else:
            signs["copying"], exact = sign_of_copying(pool, labels, train)
            if leaked := np.count_nonzero(order[exact] < rows):
                caveats.append(
                    f"Copying may be hidden: {leaked:,} of {rows:,} real rows are also in train."
                )
    except InputError as error:
        return not_diagnosed(str(error))
    findings, side_effects = _with_second_look(signs, pool, labels[:, 0], generator)
    reading = [str(finding) for finding in findings] or [
        "No fault was found. That does not prove that there is none: a small one needs more rows, "
        "and the scores may show one of another kind."
    ]
    if side_effects:
        weaker = "; ".join(HEADLINES[fault].lower() for fault in side_effects)
        reading.append(f"Weaker signs, which may be side effects: {weaker}.")
    if rows < max(len(real), len(fake)):
        caveats.append(f"The diagnosis used {rows:,} rows of each set; the scores use them all.")
    return Diagnosis(findings, [*reading, *caveats])


def not_diagnosed(reason: str) -> Diagnosis:
    """Return a diagnosis that says why there is none."""
    return Diagnosis((), [f"No diagnosis was made. {reason}"])


def _labellings(true: FloatArray, generator: np.random.Generator) -> FloatArray:
    shuffled = generator.permuted(np.tile(true, (_SHUFFLES, 1)), axis=1)
    return np.column_stack([true, shuffled.T])


def _with_second_look(
    signs: dict[str, Sign], pool: FloatArray, true: FloatArray, generator: np.random.Generator
) -> tuple[tuple[Finding, ...], list[str]]:
    """Name the faults, and where the first is confined to some regions, seek the rest outside them.

    Losing or inventing a large mode leaves the two sets out of balance everywhere else, which
    raises other signs until the sets are evened up again.
    """
    findings, side_effects = _name_faults(signs)
    mismatches = [finding for finding in findings if finding.fault != "copies"]
    if not mismatches or len(mismatches) + len(side_effects) == 1:
        return findings, side_effects
    first = mismatches[0]
    region = next(sign.region for sign in signs.values() if sign.evidence == first.evidence)
    if region is None:
        return findings, side_effects
    sides = [np.flatnonzero(~region & (true == label)) for label in (-1, 1)]
    if (rows := min(map(len, sides))) < MIN_ROWS:
        return findings, side_effects
    kept = np.sort(np.concatenate([side[:rows] for side in sides]))  # the pool is shuffled
    outside = signs_of_mismatch(pool[kept], _labellings(true[kept], generator), generator)
    del outside["segregation"]
    further, side_effects = _name_faults(outside)
    return (
        *(finding for finding in findings if finding not in mismatches[1:]),
        *(
            replace(each, evidence=f"Elsewhere, {each.evidence[0].lower()}{each.evidence[1:]}")
            for each in further
            if each.fault != first.fault
        ),
    ), [fault for fault in side_effects if fault != first.fault]


def _name_faults(signs: dict[str, Sign]) -> tuple[tuple[Finding, ...], list[str]]:
    """Return the findings, and the other faults whose signs those could explain."""
    strongest = np.max([sign.strengths for sign in signs.values()], axis=0)
    ranked = sorted(signs, key=lambda name: -signs[name].strengths[0])
    pvalues = {name: float(np.mean(strongest >= signs[name].strengths[0])) for name in ranked}
    seen = [name for name in ranked if pvalues[name] <= LEVEL]
    if "segregation" in seen and set(seen) - {"segregation", "copying"}:
        seen.remove("segregation")  # any mismatch raises it, so it is the last resort
    findings: dict[str, Finding] = {}
    for place, name in enumerate(seen):
        fault, causes = _RULES[name]
        if not set(causes) & set(seen[:place]):
            findings.setdefault(fault, Finding(fault, signs[name].evidence, pvalues[name]))
    suspected = dict.fromkeys(_RULES[name].fault for name in seen)
    return tuple(findings.values()), [fault for fault in suspected if fault not in findings]
