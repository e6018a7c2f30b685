"""Which fault the signs in whole rows point to.

The rules follow the failure atlas, which shows the signs that each fault raises besides its own.
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import optimize

from ganeval_numba.base.checks import BoolArray, FloatArray, IntArray
from ganeval_numba.base.counts import excess_pvalue
from ganeval_numba.data.geometry import embed, main_axes
from ganeval_numba.data.table import Table
from ganeval_numba.diagnosis import words
from ganeval_numba.diagnosis.chance import (
    CLASSES_LEVEL,
    LEAST_PVALUE,
    PermutationTest,
    Sign,
    labellings,
)
from ganeval_numba.diagnosis.finding import Finding
from ganeval_numba.diagnosis.signs import RowSign, signs_of_mismatch
from ganeval_numba.pairwise.neighbours import nearest, nearest_others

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
        replace(
            each,
            evidence=f"Elsewhere, {words.continued(each.evidence)}",
            size=min(each.size or first.size, first.size),
        )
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
            finding = Finding(
                fault, signs[name].evidence, test.pvalue(tested[name]), (), signs[name].size
            )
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


_MAX_ROWS, _AXES, _VOTERS = 5000, 64, 5
# A class is rare below this multiple of its real share. Where classes are inferred, it is missing
# below the second.
_RARE, _TRACE = 0.5, 0.12
# The errors of inference are undone for up to so many classes.
_MAX_UNMIXED = 200
_NAMED = 12
# Labels are checked if this share are real classes. Fewer wrong ones than the second are noise.
_MOSTLY_CLASSES, _FEW_WRONG = 0.9, 0.03


class ClassFinding(NamedTuple):
    """The finding, and whether the generated rows' classes were inferred."""

    finding: Finding
    is_inferred: bool


def faults_of_classes(
    real: Table,
    fake: Table,
    real_labels: NDArray[Any],
    fake_labels: NDArray[Any] | None,
    generator: np.random.Generator,
) -> list[ClassFinding]:
    """Name labels that do not match their rows, and missing and rare classes.

    Generated labels count only if they are the real classes and agree with the rows. Subfolders
    may as well be seeds or batches. Otherwise each row takes the class of its nearest real rows.
    """
    classes, codes = np.unique(real_labels, return_inverse=True)
    if not 1 < len(classes) <= len(real) / _VOTERS:
        return []
    names = [_text(label) for label in classes]
    rows = [generator.permutation(len(table))[:_MAX_ROWS] for table in (real, fake)]
    truth = codes[rows[0]]
    guessed, inferred = _classify(
        real.take_rows(rows[0]), fake.take_rows(rows[1]), truth, generator
    )
    given = None if fake_labels is None else _codes(fake_labels, names)
    wrong = [] if given is None else _wrong_labels(given[rows[1]], inferred, truth, guessed)
    is_inferred = given is None or not _are_classes(given[rows[1]], inferred, truth, guessed)
    seen = (guessed, inferred) if given is None or is_inferred else (codes, given[given >= 0])
    had, has = (np.bincount(side, minlength=len(classes)) for side in seen)
    real_shares, shares = np.bincount(codes) / len(codes), has / has.sum()
    if is_inferred and len(classes) <= _MAX_UNMIXED:
        shares = _unmixed(shares, truth, guessed)

    pvalues = {
        code: excess_pvalue(had[code], had.sum(), has[code], has.sum())
        for code in np.flatnonzero(shares < _RARE * real_shares)
    }
    # Once one class is scarce beyond doubt, the others need only be so beyond reasonable doubt.
    least = min(pvalues.values(), default=1) * len(classes)
    if least > CLASSES_LEVEL / 2:
        return wrong
    scarce = [code for code, pvalue in pvalues.items() if pvalue * len(classes) <= 0.05]
    missing = [code for code in scarce if shares[code] <= _TRACE * is_inferred * real_shares[code]]
    sentences = []
    if missing:
        subject = words.listed([_shown(names[code]) for code in missing], _NAMED)
        verb = f"Classes {subject} are" if len(missing) > 1 else f"Class {subject} is"
        share = words.percent(real_shares[missing].sum())
        they = "They make" if len(missing) > 1 else "It makes"
        sentences.append(f"{verb} missing. {they} up {share} of the real rows.")
    if rare := [code for code in scarce if code not in missing]:
        each = [
            f"{_shown(names[code])} ({words.percent(shares[code])} of generated rows, "
            f"{words.percent(real_shares[code])} of real ones)"
            for code in rare
        ]
        subject = words.listed(each, _NAMED)
        sentences.append(
            f"Classes {subject} are rare." if len(rare) > 1 else f"Class {subject} is rare."
        )
    if is_inferred:
        reason = "" if given is None else ", since their own labels are not these classes"
        sentences.append(f"Generated rows were given the class of their nearest real rows{reason}.")
    size = float(np.sum((real_shares - shares)[scarce]))
    finding = Finding("missing", " ".join(sentences), max(least, LEAST_PVALUE), (), size)
    return [*wrong, ClassFinding(finding, is_inferred)]


def _wrong_labels(
    given: IntArray, inferred: IntArray, truth: IntArray, guessed: IntArray
) -> list[ClassFinding]:
    """Find generated rows that look like another class than their label, more than real ones do."""
    if np.mean(given >= 0) < _MOSTLY_CLASSES:  # seeds or batches, perhaps
        return []
    misses, counts = inferred[given >= 0] != given[given >= 0], np.bincount(truth)
    # Real rows are missed more in some classes, so they are weighed as the labels are.
    usual = float(
        np.mean(
            (np.bincount(truth, guessed != truth) / counts.clip(1))[
                given[given >= 0].clip(max=len(counts) - 1)
            ]
        )
    )
    pvalue = excess_pvalue(int(misses.sum()), len(misses), round(usual * len(truth)), len(truth))
    size = (misses.mean() - usual) / max(1 - usual, 1e-9)
    if pvalue > CLASSES_LEVEL / 2 or size < _FEW_WRONG:
        return []
    evidence = (
        f"{words.percent(misses.mean())} of the generated rows lie among real rows of another "
        f"class than their label, where {words.percent(usual)} of real rows do."
    )
    finding = Finding("wrong labels", evidence, max(pvalue, LEAST_PVALUE), (), float(size))
    return [ClassFinding(finding, is_inferred=True)]


def has_class_labels(
    real: Table,
    fake: Table,
    real_labels: NDArray[Any],
    fake_labels: NDArray[Any],
    generator: np.random.Generator,
) -> bool:
    """Whether the generated rows' labels are the real classes, and agree with the rows."""
    classes, codes = np.unique(real_labels, return_inverse=True)
    given = _codes(fake_labels, [_text(label) for label in classes])
    if not 1 < len(classes) <= len(real) / _VOTERS:  # too few rows to check the agreement
        return bool(np.mean(given >= 0) >= 0.5)
    known, made = (generator.permutation(len(table))[:_MAX_ROWS] for table in (real, fake))
    truth = codes[known]
    guessed, inferred = _classify(real.take_rows(known), fake.take_rows(made), truth, generator)
    return _are_classes(given[made], inferred, truth, guessed)


def _classify(
    real: Table, fake: Table, truth: IntArray, generator: np.random.Generator
) -> tuple[IntArray, IntArray]:
    """Return the class that its nearest other real rows give each real and generated row."""
    points = np.vstack([embed(real, real), embed(fake, real)])
    if points.shape[1] > _AXES:
        points = main_axes(points - points.mean(axis=0), _AXES, generator)
    known, generated = np.split(points, [len(real)])

    def vote(neighbours: IntArray) -> IntArray:
        votes = truth[neighbours]
        support = np.sum(votes[:, :, np.newaxis] == votes[:, np.newaxis], axis=2)
        return votes[np.arange(len(votes)), support.argmax(axis=1)]

    return vote(nearest_others(known, _VOTERS)[1]), vote(nearest(generated, known, _VOTERS)[1])


def _are_classes(given: IntArray, inferred: IntArray, truth: IntArray, guessed: IntArray) -> bool:
    def skill(labels: IntArray, guesses: IntArray) -> float:
        return float(np.mean(labels == guesses) - np.mean(labels == np.roll(guesses, 1)))

    # A model that draws one class only shows no skill, but its labels agree with its rows.
    agrees = np.mean(given == inferred) > 0.9 * np.mean(truth == guessed)
    is_telling = skill(given, inferred) > skill(truth, guessed) / 4 - 0.02
    return bool(np.mean(given >= 0) >= 0.5 and (agrees or is_telling))


def _unmixed(shares: FloatArray, truth: IntArray, guessed: IntArray) -> FloatArray:
    """Return the true shares under which the classifier's errors would give these."""
    confusion = np.zeros((len(shares), len(shares)))
    np.add.at(confusion, (guessed, truth), 1)
    confusion /= np.maximum(confusion.sum(axis=0), 1)
    return optimize.nnls(confusion, shares, maxiter=100 * len(shares))[0]


def _codes(labels: NDArray[Any], names: list[str]) -> IntArray:
    """Return each label's place among the classes, or -1."""
    found, inverse = np.unique(labels, return_inverse=True)
    places = {name: place for place, name in enumerate(names)}
    return np.array([places.get(_text(label), -1) for label in found])[inverse]


def _text(label: Any) -> str:
    is_whole = isinstance(label, float | np.floating) and float(label).is_integer()
    return str(int(label) if is_whole else label)


def _shown(name: str) -> str:
    return name if name.isdecimal() else words.quoted(name)
