"""Which of the real rows' classes the model lacks, or draws too seldom."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import optimize

from ganeval_numba.base.checks import FloatArray, IntArray
from ganeval_numba.data.table import Table
from ganeval_numba.diagnosis import words
from ganeval_numba.diagnosis.chance import CLASSES_LEVEL, LEAST_PVALUE, excess_pvalue
from ganeval_numba.diagnosis.embedding import embed, main_axes
from ganeval_numba.diagnosis.finding import Finding
from ganeval_numba.pairwise.neighbours import nearest, nearest_others

_MAX_ROWS, _AXES, _VOTERS = 5000, 64, 5
# A class is rare below this multiple of its real share. Where classes are inferred, it is missing
# below the second.
_RARE, _TRACE = 0.5, 0.12
# The errors of inference are undone for up to so many classes.
_MAX_UNMIXED = 200
_NAMED = 12


class ClassFinding(NamedTuple):
    """The finding, and whether the generated rows' classes were inferred."""

    finding: Finding
    is_inferred: bool


def scarce_classes(
    real: Table,
    fake: Table,
    real_labels: NDArray[Any],
    fake_labels: NDArray[Any] | None,
    generator: np.random.Generator,
) -> ClassFinding | None:
    """Name the missing and rare classes, if there are any.

    Generated labels count only if they are the real classes and agree with the rows. Subfolders
    may as well be seeds or batches. Otherwise each row takes the class of its nearest real rows.
    """
    classes, codes = np.unique(real_labels, return_inverse=True)
    if not 1 < len(classes) <= len(real) / _VOTERS:
        return None
    names = [_text(label) for label in classes]
    rows = [generator.permutation(len(table))[:_MAX_ROWS] for table in (real, fake)]
    truth = codes[rows[0]]
    guessed, inferred = _classify(
        real.take_rows(rows[0]), fake.take_rows(rows[1]), truth, generator
    )
    given = None if fake_labels is None else _codes(fake_labels, names)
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
    if least > CLASSES_LEVEL:
        return None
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
    return ClassFinding(
        Finding("missing", " ".join(sentences), max(least, LEAST_PVALUE)), is_inferred
    )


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
