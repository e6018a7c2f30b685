"""What is wrong with a model, in plain words.

A perfect model is accused with chance ``LEVEL`` at most; ``chance.py`` shares that out among the
tests. Which fault is named carries no such promise, so ``benchmarks/reading.py`` measures it.
"""

import math
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np
from scipy import special

from ganeval_numba.base.errors import InputError
from ganeval_numba.base.results import MethodNote, Score
from ganeval_numba.data.samples import Samples
from ganeval_numba.data.table import Column, Table, code_tables, numbers_the_rows
from ganeval_numba.diagnosis import words
from ganeval_numba.diagnosis.chance import LEAST_PVALUE, SCORES_LEVEL
from ganeval_numba.diagnosis.finding import Finding
from ganeval_numba.diagnosis.mismatch import find_mismatch
from ganeval_numba.diagnosis.rows import MIN_ROWS, ClassFinding, scarce_classes
from ganeval_numba.metrics.catalogue import Metric
from ganeval_numba.metrics.novelty.copies import ONLY_AMONG_REAL, CopiedRows, find_copies

# A p-value this small bars an all-clear, though it is too large for a finding.
_DOUBTFUL = 0.01
# A floor is as noisy as a score or more, since it has fewer rows, and comes with no interval.
_FLOOR_NOISE = math.sqrt(2)


def read_scores(
    scores: Mapping[str, Score], metrics: Iterable[Metric]
) -> tuple[list[Finding], list[str]]:
    """Return a finding if scores show a fault beyond chance, and else those that suggest one."""
    judged = [
        (*verdict, metric)
        for metric in metrics
        if metric.name in scores and (verdict := _judge(metric, scores[metric.name]))
    ]
    judged.sort(key=lambda each: each[0])
    clear = [text for pvalue, text, _ in judged if pvalue * len(judged) <= SCORES_LEVEL]
    if clear:
        evidence = (
            f"The scores show a difference, though not where it lies: {words.listed(clear, 3)}."
        )
        return [Finding("different", evidence, LEAST_PVALUE)], []
    doubtful = [text for pvalue, text, _ in judged if pvalue <= _DOUBTFUL]
    return [], [f"On the card, {words.listed(doubtful, 3)}."] if doubtful else []


def _judge(metric: Metric, score: Score) -> tuple[float, str] | None:
    """Return the chance that a perfect model scores as badly, and the score in words."""
    if score.pvalue is not None:
        return score.pvalue, f"{metric.name} has a p-value of {score.pvalue:.2g}"
    if score.floor is None or score.interval is None or score.status == "unreliable":
        return None
    gap = score.value - score.floor
    is_better = {"lower": gap < 0, "higher": gap > 0, "match": False}[metric.direction]
    low, high = score.interval
    # An interval that a bound cuts short says how noisy the score is only on its other side.
    error = max(high - score.value, score.value - low) / 1.96
    if is_better or not 0 < error < math.inf or not math.isfinite(gap):
        return 1.0, ""
    strength = abs(gap) / (error * math.hypot(1, 0 if metric.floor_is_exact else _FLOOR_NOISE))
    text = (
        f"{metric.name} is {score.value:.4g} ({low:.4g} to {high:.4g}) where real rows score "
        f"{score.floor:.4g}"
    )
    # Errors are themselves estimated, so their tails are taken to be Student's.
    return 2 * float(special.stdtr(20, -strength)), text


_STREAM = 100  # apart from the streams of the floors and intervals
_ODDITIES_SHOWN = 3
_OF_NOISE = ("distorted", "different")


class Diagnosis(NamedTuple):
    """The faults found, strongest first, and the sentences that a reader should see."""

    findings: tuple[Finding, ...]
    reading: list[str]

    @property
    def verdict(self) -> str:
        """The conclusion that opens a card."""
        return self.reading[0]


def diagnose(
    real: Samples,
    fake: Samples,
    train: Samples | None,
    seed: int,
    scores: Mapping[str, Score] | None = None,
    metrics: Iterable[Metric] = (),
    details: Mapping[str, Any] | None = None,
) -> Diagnosis:
    """Name the faults of ``fake``. The sets are already matched to one another.

    ``scores``, with the ``metrics`` that declare them, are consulted before any all-clear.
    ``details`` are the metrics' whole results, so that none is computed twice.
    """
    if real.statistics is not None or fake.statistics is not None:
        return not_diagnosed("It needs real and generated rows, not only their statistics.")
    if min(real.rows or 0, fake.rows or 0) < MIN_ROWS:
        return not_diagnosed(f"It needs at least {MIN_ROWS} rows in each set.")
    sets = {"real": real, "fake": fake}
    if train is not None and train.statistics is None:
        sets["train"] = train
    try:
        return _read(as_tables(sets), real, fake, seed, scores or {}, metrics, details or {})
    except InputError as error:
        return not_diagnosed(str(error))


def not_diagnosed(reason: str) -> Diagnosis:
    """Return a diagnosis that says why there is none."""
    return Diagnosis((), [f"No diagnosis was made. {reason}"])


def _read(
    tables: list[Table],
    real: Samples,
    fake: Samples,
    seed: int,
    scores: Mapping[str, Score],
    metrics: Iterable[Metric],
    details: Mapping[str, Any],
) -> Diagnosis:
    real_table, fake_table = tables[:2]
    streams = np.random.default_rng([seed, _STREAM]).spawn(3)
    mismatch = find_mismatch(real_table, fake_table, real.is_table, streams[0])
    copying = _read_copies(tables, seed, details.get("copied_rows"))
    findings = mismatch.findings
    if copying.findings:
        gross = [finding for finding in findings if finding not in mismatch.slight]
        # The noise that hides a copy is no fault of its own.
        slight = [each for each in mismatch.slight if each.columns or each.fault not in _OF_NOISE]
        findings = [*gross, *copying.findings, *slight]
    remarks = [*_about_identifiers(real_table, findings), *mismatch.remarks]
    if real.labels is not None:
        scarce = scarce_classes(real_table, fake_table, real.labels, fake.labels, streams[2])
        findings = _with_classes(findings, scarce)
        if scarce and findings[0] is scarce.finding and any(each.columns for each in findings):
            remarks.insert(0, "The faults in columns and relations may follow from those classes.")
    doubts = list(copying.doubts)
    if not findings:
        findings, of_scores = read_scores(scores, metrics)
        doubts += of_scores
    for oddity in sorted(mismatch.oddities, key=lambda each: not each.is_glaring)[:_ODDITIES_SHOWN]:
        text = words.sentence(f"{oddity.text}, and in no real row")
        if oddity.is_glaring:
            doubts.append(text)
        elif not findings:
            remarks.append(f"{text} So few may be chance.")
    reading = [str(finding) for finding in findings]
    if doubts:
        reading.append(f"Possibly a fault, though chance is not ruled out. {' '.join(doubts)}")
    if reading and fake.is_serial:
        reading.append(
            "The generated rows look like successive draws of a Markov chain, which can cause "
            "this even if the sampler is right. Score them again with chain=True (--chain)."
        )
    opening = reading or [
        "No fault was found. That does not prove that there is none: a small one needs more rows."
    ]
    return Diagnosis(tuple(findings), [*opening, *remarks, *copying.caveats, *mismatch.caveats])


class _Copying(NamedTuple):
    findings: list[Finding]
    doubts: list[str]
    caveats: list[str]


def _read_copies(tables: list[Table], seed: int, found: CopiedRows | None) -> _Copying:
    real, fake, *train = tables
    source = "training" if train else "real"
    try:
        found = found or find_copies(
            train[0] if train else real, fake, real if train else None, np.random.default_rng(seed)
        )
    except InputError as error:
        return _Copying([], [], [f"Copying was not checked. {error}"])
    notes = [*([] if train else [ONLY_AMONG_REAL]), *found.notes]
    caveats = [note for note in dict.fromkeys(notes) if not isinstance(note, MethodNote)]
    control = "held-out real rows" if found.is_held_out else f"the {source} rows themselves"
    is_one = found.exact_count in (1, found.searched)
    verb = f"is an exact copy of a {source} row" if is_one else f"are exact copies of {source} rows"
    exact = words.sentence(
        f"{words.rows(found.exact_count, found.searched, 'generated')} {verb}. By chance, "
        f"{words.percent(found.exact.floor or 0)} would be, to judge by {control}"
    )
    if not found.is_copying:
        return _Copying([], [exact] if found.is_doubtful else [], caveats)
    near = (
        f"At least {words.percent(found.value)} of the generated rows lie far nearer to one "
        f"{source} row than to the next. By chance, {words.percent(found.floor or 0)} would, to "
        f"judge by {control}."
    )
    is_exact = not found.ratio or found.value - (found.floor or 0) <= 1.5 * found.exact.value
    pvalue = max(found.pvalue or 0, LEAST_PVALUE)
    return _Copying([Finding("copies", exact if is_exact else near, pvalue)], [], caveats)


def as_tables(sets: Mapping[str, Samples]) -> list[Table]:
    """Return matched sets, the real one first, in the form that the diagnosis reads."""
    real = sets["real"]
    if real.is_table:
        return code_tables(min_rows=1, **{role: side.to_frame() for role, side in sets.items()})
    names = real.column_names or [""] * real.width
    columns = tuple(Column(name or str(place), "number") for place, name in enumerate(names))
    return [Table(columns, np.asarray(side).T) for side in sets.values()]  # no copy


def _about_identifiers(real: Table, findings: list[Finding]) -> list[str]:
    blamed = {name for finding in findings for name in finding.columns}
    return [
        f"{words.name(column)} may only number the rows, and then a difference in it is no fault. "
        "If so, leave it out with ignore (--ignore) and score again."
        for column, cells in zip(real.columns, real.cells, strict=True)
        if str(column.name) in blamed and column.kind == "number"
        if numbers_the_rows(cells, may_count=True)
    ]


def _with_classes(findings: list[Finding], scarce: ClassFinding | None) -> list[Finding]:
    """Put the classes in the place of unnamed modes. Distorted rows can be misclassified."""
    if scarce is None:
        return findings
    rest = [each for each in findings if each.columns or each.fault not in ("missing", "different")]
    if (
        scarce.is_inferred
        and rest
        and rest[0] is findings[0]
        and rest[0].fault in ("distorted", "shifted", "scaled")
    ):
        return [*rest, scarce.finding]
    return [scarce.finding, *rest]
