"""What is wrong with a model, in plain words.

A perfect model is accused with chance ``LEVEL`` at most; ``chance.py`` shares that out among the
tests. Which fault is named carries no such promise, so ``benchmarks/reading.py`` measures it.
"""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
from scipy import special

from ganeval_numba.base.errors import InputError
from ganeval_numba.base.results import MethodNote, Note, Score, codes_of
from ganeval_numba.data.samples import Samples
from ganeval_numba.data.sequences import Layout
from ganeval_numba.data.table import Table, aligned, numbers_the_rows
from ganeval_numba.diagnosis import structure, words
from ganeval_numba.diagnosis.chance import AUDIT_LEVEL, LEAST_PVALUE, SCORES_LEVEL
from ganeval_numba.diagnosis.finding import DISCLOSURES, Finding
from ganeval_numba.diagnosis.mismatch import Mismatch, find_mismatch
from ganeval_numba.diagnosis.rows import MIN_ROWS, ClassFinding, faults_of_classes
from ganeval_numba.diagnosis.rules import broken_rules, faults_of_unscored
from ganeval_numba.diagnosis.verdict import verdict
from ganeval_numba.metrics.catalogue import Metric
from ganeval_numba.metrics.novelty.copies import (
    copies_among,
)

# A p-value this small bars an all-clear, though it is too large for a finding.
_DOUBTFUL = 0.01
# A floor is measured on fewer rows than a score, and comes with no interval.
_FLOOR_NOISE = math.sqrt(2)
# A floor that was scaled to the score's sizes is only roughly right, and may be this much higher.
_SCALED_FLOOR_SLACK = 2
# Equal laws never put the low end of a divergence this far above its floor.
_SURE_NATS = 0.1


def read_scores(
    scores: Mapping[str, Score], metrics: Iterable[Metric]
) -> tuple[list[Finding], list[str]]:
    """Return a finding if scores show a fault beyond chance, and else those that suggest one."""
    judged = [
        (*verdict, metric)
        for metric in metrics
        if metric.name in scores and metric.detail not in ("audit", "copied_rows")
        if (verdict := _judge(metric, scores[metric.name]))
    ]
    judged.sort(key=lambda each: each[0])
    clear = [text for pvalue, text, _ in judged if pvalue * len(judged) <= SCORES_LEVEL]
    if clear:
        evidence = (
            f"The scores show a difference, though not where it lies: {words.listed(clear, 3)}."
        )
        return [Finding("different", evidence, LEAST_PVALUE, (), _share_apart(scores))], []
    doubtful = [text for pvalue, text, _ in judged if pvalue <= _DOUBTFUL]
    return [], [f"On the card, {words.listed(doubtful, 3)}."] if doubtful else []


def _judge(metric: Metric, score: Score) -> tuple[float, str] | None:
    """Return the chance that a perfect model scores as badly, and the score in words."""
    if score.pvalue is not None:
        return score.pvalue, f"{metric.name} has a p-value of {score.pvalue:.2g}"
    if score.floor is None or score.interval is None or score.status == "unreliable":
        return None
    gap = score.value - score.floor * (_SCALED_FLOOR_SLACK if metric.floor_is_bias else 1)
    is_better = {"lower": gap < 0, "higher": gap > 0, "match": False}[metric.direction]
    low, high = score.interval
    # An interval that a bound cuts short says how noisy the score is only on its other side. The
    # KL's has an allowance for reading low, which says nothing against a fault.
    is_kl = metric.family == "divergences" and low > 0
    error = (score.value - low if is_kl else max(high - score.value, score.value - low)) / 1.96
    if is_kl and low > max(score.floor, 0) + _SURE_NATS:
        error = min(error, gap / 10)
    if is_better or not 0 < error < math.inf or not math.isfinite(gap):
        return 1.0, ""
    strength = abs(gap) / (error * math.hypot(1, 0 if metric.floor_is_exact else _FLOOR_NOISE))
    text = (
        f"{metric.name} is {score.value:.4g} ({low:.4g} to {high:.4g}) where real rows score "
        f"{score.floor:.4g}"
    )
    # Errors are themselves estimated, so their tails are taken to be Student's.
    return 2 * float(special.stdtr(20, -strength)), text


def _share_apart(scores: Mapping[str, Score]) -> float:
    """Return about what share of the rows a difference that only the scores show concerns."""
    area, kl = scores.get("detection"), scores.get("reverse_kl")
    return max(2 * area.value - 1 if area else 0, 1 - math.exp(-kl.value) if kl else 0, 0.01)


_STREAM = 100  # apart from the streams of the floors and intervals
_ODDITIES_SHOWN = 3
_OF_NOISE = ("distorted", "different")
# Rules are sought in a table, and in an array that is no wider than this.
_WIDEST_FOR_RULES = 48
# Distorted rows stray into other classes, so beside them labels must be wrong this often.
_PLAINLY_WRONG = 0.6


class Diagnosis(NamedTuple):
    """The faults found, largest first, the sentences that a reader should see, and the verdict."""

    findings: tuple[Finding, ...]
    reading: list[str]
    verdict: str


@dataclass(frozen=True)
class Setting:
    """What a card knows beside its sets.

    Attributes
    ----------
    scores, metrics
        The scores and their declarations, which are consulted before any all-clear.
    details
        The metrics' whole results, so that none is computed twice.
    given, identical
        The places of the conditions, and of those among them that were found to be the real ones.
    """

    scores: Mapping[str, Score] = field(default_factory=dict)
    metrics: Iterable[Metric] = ()
    details: Mapping[str, Any] = field(default_factory=dict)
    given: Sequence[int] = ()
    identical: Sequence[int] = ()
    layout: Layout | None = None


def diagnose(
    real: Samples, fake: Samples, train: Samples | None, seed: int, setting: Setting | None = None
) -> Diagnosis:
    """Name the faults of ``fake``. The sets are already matched to one another."""
    setting = setting or Setting()
    if real.table is None or fake.table is None:
        reason = "It needs real and generated rows, not only their statistics."
        return not_diagnosed(reason, setting.scores)
    is_chain = fake.source is not None and setting.layout is None
    if len(real.table) < MIN_ROWS or (len(fake.table) < MIN_ROWS and not is_chain):
        unit = "sequences" if setting.layout else "rows"
        return not_diagnosed(f"It needs at least {MIN_ROWS} {unit} in each set.", setting.scores)
    try:
        return _read(real, fake, train if train and train.table else None, seed, setting)
    except InputError as error:
        return not_diagnosed(str(error), setting.scores)


def not_diagnosed(reason: str, scores: Mapping[str, Score]) -> Diagnosis:
    """Return a diagnosis that says why there is none."""
    opening = Note(f"No diagnosis was made. {reason}", "not_diagnosed")
    text = verdict((), scores, opening=opening, on_copying="Copying was not checked.")
    return Diagnosis((), [opening], text)


def _read(
    real: Samples, fake: Samples, train: Samples | None, seed: int, setting: Setting
) -> Diagnosis:
    tables = aligned(*(side.cells for side in (real, fake, train) if side))
    streams = np.random.default_rng([seed, _STREAM]).spawn(3)
    mismatch = _mismatch(real, tables, setting, streams)
    copying = _read_copies(real, fake, train, seed, setting)
    findings, remarks = mismatch.findings, list(mismatch.remarks)
    if copying.findings:  # the noise that hides a copy is no fault of its own
        noise = [each for each in mismatch.slight if not each.columns and each.fault in _OF_NOISE]
        findings = [each for each in findings if each not in noise]
        # If most rows are noisy copies, the values that the noise unrounds are theirs.
        if (copies := copying.findings[0]).size > 0.5:
            size = max(
                [copies.size, *(each.size for each in findings if each.fault == "unrounded")]
            )
            copying.findings[0] = replace(copies, size=size)
    findings = [*findings, *faults_of_unscored(real, fake, train)]
    remarks = [*_about_identifiers(tables[0], findings), *remarks]
    if real.labels is not None and len(tables[1]) >= MIN_ROWS:
        of_classes = faults_of_classes(tables[0], tables[1], real.labels, fake.labels, streams[2])
        findings = _with_classes(findings, of_classes)
    too_few = ""
    if fake.source is not None and setting.layout is None:
        of_chains = list(structure.chain_findings(real, fake, tables[2] if train else None))
        told = {each.columns for each in of_chains}
        is_stuck = any(each.fault == "chains disagree" for each in of_chains)
        draws, sentence = structure.about_chains(fake.source)
        # An effective size from so few draws is a guess, and so is every test that rests on it.
        is_sound = not is_stuck and draws >= structure.ENOUGH_DRAWS / 2
        findings = [
            *of_chains,
            *(each for each in findings if is_sound and each.columns not in told),
        ]
        remarks = [Note(sentence, "chain"), *remarks * is_sound]
        too_few = sentence * (draws < structure.ENOUGH_DRAWS)
    doubts = list(copying.doubts)
    if not findings and not copying.findings and not too_few:
        findings, of_scores = read_scores(setting.scores, setting.metrics)
        doubts += of_scores
    findings = sorted([*copying.findings, *findings], key=lambda each: -each.size)
    kl = setting.details.get("reverse_kl")
    if setting.given and not setting.layout and kl and kl.interval and kl.interval[0] > 0:
        remarks += structure.worst_conditions(tables[1], setting.given, kl.row_shares)
    for oddity in sorted(mismatch.oddities, key=lambda each: not each.is_glaring)[:_ODDITIES_SHOWN]:
        text = words.sentence(f"{oddity.text}, and in no real row")
        if oddity.is_glaring:
            doubts.append(text)
        elif not findings:
            remarks.append(f"{text} So few may be chance.")

    opening = _opening(real, fake, doubts, too_few, mismatch.caveats, bool(findings))
    reading: list[str] = [str(finding) for finding in findings]
    if doubts or not findings:
        reading.append(opening)
    on_copying = _on_copying(findings, copying.sentence, real, setting)
    unit = "sequences" if setting.layout else "rows" if real.is_table else "samples"
    is_clear = codes_of([opening]) <= {"no_fault", "partly_examined"}
    # Beside a disclosure, realistic samples are no all-clear.
    first = (
        f"The generated {unit} look realistic, but they disclose real data."
        if findings
        else opening
    )
    first = words.first_sentence(first) if is_clear else opening
    summary = verdict(
        findings, {} if too_few else setting.scores, opening=first, on_copying=on_copying, unit=unit
    )
    return Diagnosis(
        tuple(findings), [*reading, *remarks, *copying.caveats, *mismatch.caveats], summary
    )


def _mismatch(
    real: Samples, tables: list[Table], setting: Setting, streams: list[np.random.Generator]
) -> Mismatch:
    """Find how the rows are distributed wrongly, and which rules they break."""
    (ours, theirs), train = tables[:2], tables[2] if len(tables) > 2 else None
    if len(theirs) < MIN_ROWS:
        return Mismatch([], [], [], [], [])
    if setting.layout is not None:
        assert real.source is not None
        found = find_mismatch(ours, theirs, train, True, streams[0], spelt_out=len(ours.columns))
        traits = setting.layout.traits(real.source)
        return Mismatch(
            structure.in_terms_of_sequences(found.findings, ours, theirs, traits), [], [], [], []
        )
    has_rules = real.is_table or (real.width <= _WIDEST_FOR_RULES and not real.extractor)
    rules = broken_rules(ours, theirs, train) if has_rules else []
    if setting.given:
        names = {real.headings[place] for place in setting.given}
        ours, theirs, trended = structure.given_the_conditions(
            ours, theirs, setting.given, streams[1]
        )
        if len(ours) < MIN_ROWS:
            raise InputError("Too few generated rows have conditions like those of real rows.")
        found = find_mismatch(ours, theirs, None, True, streams[0])
        findings = structure.about_the_rest([*found.findings], names, trended)
        rules = structure.about_the_rest(rules, names, set())
        found = found._replace(findings=findings, oddities=[] if trended else found.oddities)
    else:
        found = find_mismatch(ours, theirs, train, real.is_table, streams[0])
    rules = [_after_its_cause(rule, found.findings, ours) for rule in rules]
    return found._replace(findings=_with_rules(found.findings, rules, real.is_table))


def _after_its_cause(rule: Finding, findings: list[Finding], table: Table) -> Finding:
    """Rank a rule of numbers after a column of it that is stretched, and so breaks it anyway."""
    if any(column.is_category and str(column.name) in rule.columns for column in table.columns):
        return rule
    sizes = [
        each.size
        for each in findings
        if each.fault in ("narrow", "wide") and not set(each.columns).isdisjoint(rule.columns)
    ]
    return replace(rule, size=min(rule.size, max(sizes))) if sizes else rule


def _with_rules(findings: list[Finding], rules: list[Finding], is_table: bool) -> list[Finding]:
    """Add broken rules, but not where a column that is moved or a noisy array explains them."""
    if findings and not is_table:
        return findings
    moved = {
        each.columns[0] for each in findings if each.fault in ("shifted", "scaled", "constant")
    }
    is_apart = any(each.fault == "independent" for each in findings)
    rules = [
        each
        for each in rules
        if not moved.issuperset(each.columns[-1:] if each.fault != "unrounded" else each.columns)
        if each.fault != "broken rule" or (moved.isdisjoint(each.columns) and not is_apart)
    ]
    said = [set(each.columns) for each in rules if each.fault == "broken rule"]
    is_told = [
        (len(each.columns) == 2 and any(set(each.columns) <= rule for rule in said))
        or (each.fault == "different" and bool(rules))
        for each in findings
    ]
    return [*(each for each, told in zip(findings, is_told, strict=True) if not told), *rules]


def _opening(
    real: Samples,
    fake: Samples,
    doubts: list[str],
    too_few: str,
    caveats: list[str],
    has_faults: bool,
) -> Note:
    """Return what stands in the place of findings. An all-clear says what it did not examine."""
    if too_few and not has_faults:
        return Note(f"The chain has too few effective draws to judge it. {too_few}", "cannot_judge")
    if doubts:
        text = f"Possibly a fault, though chance is not ruled out. {' '.join(doubts)}"
        return Note(text, "possibly")
    limits = []
    if names := [words.called(name) for name in real.left_out]:
        limits.append(f"{words.listed(names)} {'was' if len(names) == 1 else 'were'} not scored")
    if "some_pairs" in codes_of(caveats):
        limits.append("only the closest pairs of columns were checked")
    if "repeats_as_weights" in codes_of(fake.notes):
        limits.append(
            f"the generated rows repeat and are worth only {len(fake.cells):,} distinct ones"
        )
    proof = "That does not prove that there is none: a small one needs more rows."
    if limits:
        text = words.sentence(f"{', '.join(limits)}, and otherwise no fault was found")
        return Note(f"{text} {proof}", "partly_examined")
    return Note(f"No fault was found. {proof}", "no_fault")


class _Copying(NamedTuple):
    findings: list[Finding]
    doubts: list[str]
    caveats: list[str]
    sentence: str


def _read_copies(
    real: Samples, fake: Samples, train: Samples | None, seed: int, setting: Setting
) -> _Copying:
    source = "training" if train else "real"
    try:
        found = setting.details.get("copied_rows") or copies_among(
            real, fake, train, seed, setting.given
        )
    except InputError as error:
        return _Copying([], [], [f"Copying was not checked. {error}"], "Copying was not checked.")
    caveats = [note for note in found.notes if not isinstance(note, MethodNote)]
    control = "held-out real rows" if found.is_held_out else f"the {source} rows themselves"
    is_one = found.exact_count in (1, found.searched)
    verb = f"is an exact copy of a {source} row" if is_one else f"are exact copies of {source} rows"
    exact = words.sentence(
        f"{words.rows(found.exact_count, found.searched, 'generated')} {verb}. By chance, "
        f"{words.percent(found.exact.floor or 0)} would be, to judge by {control}"
    )
    findings, doubts, excess = [], [exact] * found.is_doubtful, found.value - (found.floor or 0)
    if found.is_copying:
        near = (
            f"At least {words.percent(found.value)} of the generated rows lie far nearer to one "
            f"{source} row than to the next. By chance, {words.percent(found.floor or 0)} would, "
            f"to judge by {control}."
        )
        is_exact = not found.ratio or excess <= 1.5 * found.exact.value
        size = max(excess, found.exact.value - (found.exact.floor or 0))
        pvalue = max(found.pvalue or 0, LEAST_PVALUE)
        findings, doubts = [Finding("copies", exact if is_exact else near, pvalue, (), size)], []
    audit = setting.details.get("audit")
    if audit is not None and audit.leaks and not findings:
        if audit.pvalue <= AUDIT_LEVEL:
            findings = [
                Finding("leak", audit.evidence, LEAST_PVALUE, (), abs(audit.value - audit.floor))
            ]
        else:
            doubts.append(audit.evidence)
    if found.status != "ok":
        sentence = "Copying could not be checked, since most real rows equal one another anyway."
    elif doubts:
        sentence = f"It may give away {source} rows, though chance is not ruled out."
    elif not train:
        sentence = (
            "It copies none of these real rows, but without its training rows copying was not "
            "checked."
        )
    elif "exact_only" in codes_of(found.notes):
        sentence = "No exact copies of training rows were found, and near ones were not sought."
    else:
        is_audited = audit is not None and audit.status == "ok"
        attack = ", nor any other sign of who was among them" * is_audited
        sentence = (
            f"No copies of training rows were found{attack}, which does not prove that they are "
            "private."
        )
    return _Copying(findings, doubts, caveats, sentence)


def _on_copying(findings: list[Finding], otherwise: str, real: Samples, setting: Setting) -> str:
    """Return the verdict's last sentence, on all that the samples disclose."""
    told = [
        words.first_sentence(each.evidence).removesuffix(".")
        for each in findings
        if each.fault in DISCLOSURES
    ]
    told = [words.continued(text) for text in told]
    sentence = f"The model discloses real data: {'; '.join(told[:3])}." if told else otherwise
    if not setting.identical:
        return sentence
    names = words.listed([words.name(real.cells.columns[place]) for place in setting.identical])
    verb = "holds" if len(setting.identical) == 1 else "hold"
    held = f"{names} {verb} the real values, row for row, so the rest was scored given those"
    return words.sentence(f"{held}; {words.continued(sentence[:-1])}")


def _about_identifiers(real: Table, findings: list[Finding]) -> list[str]:
    blamed = {name for finding in findings for name in finding.columns}
    return [
        f"{words.name(column)} may only number the rows, and then a difference in it is no fault. "
        "If so, leave it out with ignore (--ignore) and score again."
        for column, cells in zip(real.columns, real.cells, strict=True)
        if str(column.name) in blamed and column.kind == "number"
        if numbers_the_rows(cells, may_count=True)
    ]


def _with_classes(findings: list[Finding], of_classes: list[ClassFinding]) -> list[Finding]:
    """Put the classes in the place of unnamed modes. Distorted rows can be misclassified."""
    for found, is_inferred in of_classes:
        is_distorted = any(
            each.fault in ("distorted", "shifted", "scaled") for each in findings[:1]
        )
        is_blurred = any(each.fault != "missing" for each in findings)
        if found.fault == "wrong labels":
            findings = findings + [found] * (not is_blurred or found.size > _PLAINLY_WRONG)
            continue
        rest = [
            each for each in findings if each.columns or each.fault not in ("missing", "different")
        ]
        if rest and is_inferred and is_distorted:
            found = replace(found, size=min(found.size, rest[0].size))
            findings = [*rest, found]
        else:  # the classes are the cause, and so at least as large as what follows from them
            size = max([found.size, *(each.size for each in rest if each.fault != "wrong labels")])
            findings = [replace(found, size=size), *rest]
    return findings
