"""Which fault the signs in whole rows point to.

The rules follow the failure atlas, which shows the signs that each fault raises besides its own.
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ganeval_numba.base.checks import BoolArray, FloatArray
from ganeval_numba.diagnosis import words
from ganeval_numba.diagnosis.chance import PermutationTest, Sign, labellings
from ganeval_numba.diagnosis.finding import Finding
from ganeval_numba.diagnosis.row_signs import RowSign, signs_of_mismatch

#: The fewest rows a side that can be read.
MIN_ROWS = 20

# Fine detail is measured from this many features, and in so many of them at the most.
_DETAILED, _DETAIL_SAMPLE = 32, 512
# A blur leaves at most this much of fine detail's share, and takes more of it the more variance it
# takes: about as much, where a collapse takes the cube root.
_BLURRED, _BLUR_POWER = 0.85, 0.55


class RowFaults(NamedTuple):
    """The findings, and the other faults whose signs those could explain."""

    findings: list[Finding]
    side_effects: list[str]


class _Rule(NamedTuple):
    """The fault that a sign points to, unless one of ``side_effect_of`` is stronger."""

    fault: str
    side_effect_of: tuple[str, ...] = ()


_EVERY_ROW = ("crowding", "scatter", "displacement", "contraction")
_RULES = {
    "empty regions": _Rule("missing", _EVERY_ROW),
    "foreign regions": _Rule("unrealistic", _EVERY_ROW),
    "outliers": _Rule("unrealistic", ("scatter", "displacement")),
    "crowding": _Rule("narrow", ("displacement",)),
    "contraction": _Rule("narrow"),
    "scatter": _Rule("distorted", ("outliers",)),
    "displacement": _Rule("distorted", ("crowding", "outliers")),
    "imbalance": _Rule("different"),
    "segregation": _Rule("different"),
}


def weighed(signs: Mapping[str, RowSign]) -> dict[str, Sign]:
    """Return the signs as the permutation test takes them."""
    return {name: Sign(sign.strengths, len(signs) / 2) for name, sign in signs.items()}


def name_row_faults(
    points: FloatArray,
    is_fake: BoolArray,
    signs: Mapping[str, RowSign],
    test: PermutationTest,
    generator: np.random.Generator,
) -> RowFaults:
    """Name the faults, and where the first is confined to some regions, seek the rest outside them.

    Losing or inventing a large mode leaves the two sets out of balance everywhere else, which
    raises other signs until the sets are evened up again.
    """
    findings, side_effects = _name_faults(signs, test)
    if not findings:
        return RowFaults([], [])
    first = findings[0]
    if first.fault == "narrow" and (detail := _detail_left_by_a_blur(points, is_fake)):
        evidence = (
            "Generated rows are too smooth, as after a blur: for their overall variation, they "
            f"have only {words.percent(detail)} as much fine detail as real rows."
        )
        return RowFaults([Finding("distorted", evidence, first.pvalue)], ["narrow"])
    region = next(sign.region for sign in signs.values() if sign.evidence == first.evidence)
    if region is None or len(findings) + len(side_effects) == 1:
        return RowFaults(findings, side_effects)
    sides = [np.flatnonzero(~region & side) for side in (~is_fake, is_fake)]
    if (rows := min(map(len, sides))) < MIN_ROWS:
        return RowFaults(findings, side_effects)
    kept = np.sort(np.concatenate([side[:rows] for side in sides]))  # the pool is shuffled
    labels = labellings(2.0 * is_fake[kept] - 1, generator)
    outside = signs_of_mismatch(points[kept], labels, generator)
    outside = {name: sign for name, sign in outside.items() if _RULES[name].fault != "different"}
    further, side_effects = _name_faults(outside, PermutationTest(weighed(outside).values()))
    elsewhere = [
        replace(each, evidence=f"Elsewhere, {each.evidence[0].lower()}{each.evidence[1:]}")
        for each in further
        if each.fault != first.fault
    ]
    return RowFaults([first, *elsewhere], [fault for fault in side_effects if fault != first.fault])


def _name_faults(signs: Mapping[str, RowSign], test: PermutationTest) -> RowFaults:
    tested = weighed(signs)
    ranked = sorted(signs, key=lambda name: -signs[name].strengths[0])
    seen = [name for name in ranked if test.shows(tested[name])]
    # Any mismatch raises the signs that name no fault, so they are the last resort.
    seen = [name for name in seen if _RULES[name].fault != "different"] or seen
    findings: dict[str, Finding] = {}
    for place, name in enumerate(seen):
        fault, causes = _RULES[name]
        if not set(causes) & set(seen[:place]):
            finding = Finding(fault, signs[name].evidence, test.pvalue(tested[name]))
            findings.setdefault(fault, finding)
    suspected = dict.fromkeys(_RULES[name].fault for name in seen)
    return RowFaults(list(findings.values()), [each for each in suspected if each not in findings])


def _detail_left_by_a_blur(points: FloatArray, is_fake: BoolArray) -> float | None:
    """Return the share of fine detail in the generated rows' variation, over that in the real.

    Fine detail is the difference between a feature and the one that is most like it in real rows.
    For a pixel that is a neighbour. The result is None unless it is low enough for a blur.
    """
    if points.shape[1] < _DETAILED:
        return None
    real, fake = (points[rows] - points[rows].mean(axis=0) for rows in (~is_fake, is_fake))
    lengths = np.linalg.norm(real, axis=0)
    chosen = np.argsort(-lengths)[: min(_DETAIL_SAMPLE, np.count_nonzero(lengths) // 2)]
    likeness = real[:, chosen].T @ real / np.where(lengths > 0, lengths, np.inf)
    likeness[np.arange(len(chosen)), chosen] = -np.inf
    partners = likeness.argmax(axis=1)
    (real_detail, real_all), (detail, whole) = (
        (np.sum((side[:, chosen] - side[:, partners]) ** 2), np.sum(side[:, chosen] ** 2))
        for side in (real, fake)
    )
    if not real_detail or whole < real_all / 10:
        return None
    left = float(detail / whole / (real_detail / real_all))
    return left if left < min(_BLURRED, (whole / real_all) ** _BLUR_POWER) else None
