"""Rules that real rows keep and generated ones break, and faults in columns that are not scored."""

import calendar
from collections.abc import Iterator

import numpy as np

from ganeval_numba.base.checks import BoolArray
from ganeval_numba.base.counts import excess_pvalue
from ganeval_numba.data.rules import Calendar, Formula, Grid, Lookup, Order, Rule, learn_rules
from ganeval_numba.data.samples import Samples, Unscored
from ganeval_numba.data.table import DAY, Table, numbers_the_rows, present, whole_codes
from ganeval_numba.diagnosis import words
from ganeval_numba.diagnosis.chance import LEAST_PVALUE, RULES_LEVEL
from ganeval_numba.diagnosis.finding import Finding

# A rule between columns was picked from about so many candidates for each pair of them.
_CANDIDATES = 4
_UNITS = {DAY: "whole days", 3600: "whole hours", 900: "quarters of an hour", 60: "whole minutes"}
# An unscored column has collapsed if it has under this share of the values that real rows have.
_COLLAPSED = 0.2


def broken_rules(real: Table, fake: Table, train: Table | None) -> list[Finding]:
    """Return a finding for each rule that generated rows break beyond chance."""
    known = real if train is None else real.joined(train)
    width, findings = len(real.columns), []
    unrounded: list[tuple[Grid, BoolArray, float]] = []
    for rule in learn_rules(known):
        broken = rule.broken(fake)
        if not broken.any():
            continue
        rivals = _CANDIDATES * width ** min(len(rule.places), 3)
        exceptions = int(rule.broken(known).sum())
        pvalue = rivals * excess_pvalue(int(broken.sum()), len(fake), exceptions, len(known))
        if pvalue > RULES_LEVEL:
            continue
        if isinstance(rule, Grid):
            unrounded.append((rule, broken, pvalue))
            continue
        kept = f"{'nearly ' * bool(exceptions)}every real row"
        evidence = f"In {kept}, {_stated(rule, real)}. That fails in {_count(broken)}"
        fault = "calendar" if isinstance(rule, Calendar) else "broken rule"
        names = tuple(str(real.names[place]) for place in rule.places)
        evidence += f"{_reversals(rule, fake)}."
        findings.append(Finding(fault, evidence, max(pvalue, LEAST_PVALUE), names, broken.mean()))
    return findings + ([_unrounded(unrounded, real)] if unrounded else [])


def faults_of_unscored(real: Samples, fake: Samples, train: Samples | None) -> Iterator[Finding]:
    """Yield identifiers or free text that are copied, or that have collapsed to a few values."""
    source, side = (train, "training") if train is not None and train.unscored else (real, "real")
    for name, own in real.unscored.items():
        if name not in fake.unscored or name not in source.unscored:
            continue
        usual, made, known = map(_texts, (own, fake.unscored[name], source.unscored[name]))
        if not len(usual):  # a saved evaluator does not keep them
            continue
        rows, some = len(fake.cells), usual[: len(fake.cells)]
        if len(set(made[: len(usual)])) < _COLLAPSED * len(set(some)) and own.place is not None:
            count = len(set(made))
            has = (
                f"only {count:,} different values"
                if count > 1
                else "one value"
                if count
                else "none"
            )
            evidence = (
                f"{words.called(name)} is not scored, but {rows:,} generated rows have {has} in "
                f"it, where {len(some):,} real ones have {len(set(some)):,}."
            )
            fault = "constant" if count <= 1 else "narrow"
            yield Finding(fault, evidence, LEAST_PVALUE, (name,), 1 - count / rows)
        if _only_count(known) or _only_count(made) or not len(made):
            continue
        copied = np.isin(made, known)
        counts = np.unique(known, return_counts=True)[1]
        by_chance, of = max(
            (int(counts[counts > 1].sum()), len(known)),
            (int(np.isin(usual, known).sum()) * (source is not real), len(usual)),
            key=lambda rate: rate[0] / rate[1] * (rate[0] < rate[1]),
        )
        pvalue = len(real.unscored) * excess_pvalue(int(copied.sum()), len(made), by_chance, of)
        if pvalue <= RULES_LEVEL:
            evidence = (
                f"{words.called(name)} is not scored, but "
                f"{words.rows(int(copied.sum()), rows, 'generated')} "
                f"{'has' if copied.sum() == rows else 'have'} a {side} row's value in it. By "
                f"chance, {words.percent(by_chance / of)} would."
            )
            yield Finding(
                "copies", evidence, max(pvalue, LEAST_PVALUE), (name,), copied.sum() / rows
            )


def _texts(unscored: Unscored) -> np.ndarray:
    cells = present(unscored.cells)
    if unscored.column.is_category:
        return np.array(unscored.column.levels, str)[whole_codes(cells)]
    return np.array([f"{cell:.17g}" for cell in cells], str)


def _only_count(texts: np.ndarray) -> bool:
    """Whether identifiers merely number the rows from the start, as any other table's would."""
    if not len(texts) or not np.char.isdigit(texts).all():
        return False
    numbers = texts.astype(float)
    return numbers_the_rows(numbers, may_count=True) and numbers.max() <= len(numbers)


def _count(broken: BoolArray) -> str:
    return words.rows(int(broken.sum()), len(broken), "generated")


def _unrounded(found: list[tuple[Grid, BoolArray, float]], real: Table) -> Finding:
    """Make one finding of all the columns, since a model rounds or it does not."""
    found.sort(key=lambda each: -each[1].sum())
    parts = [
        f"{words.name(real.columns[rule.places[0]])} is {_grid(rule, real)} in real rows, but not "
        f"in {_count(broken)}"
        for rule, broken, _ in found[:3]
    ]
    names = tuple(str(real.names[rule.places[0]]) for rule, _, _ in found)
    pvalue = max(min(pvalue for *_, pvalue in found), LEAST_PVALUE)
    size = float(np.any([broken for _, broken, _ in found], axis=0).mean())
    return Finding("unrounded", " ".join(map(words.sentence, parts)), pvalue, names, size)


def _grid(rule: Grid, table: Table) -> str:
    if table.columns[rule.places[0]].kind != "number":
        return f"in {_UNITS.get(int(rule.step), 'whole seconds')}"
    return "a whole number" if rule.step == 1 else f"a multiple of {rule.step:g}"


def _stated(rule: Rule, table: Table) -> str:
    *firsts, last = (words.name(table.columns[place]) for place in rule.places)
    column = table.columns[rule.places[-1]]
    if isinstance(rule, Calendar):
        if rule.part == "weekday":
            days = [calendar.day_name[day] for day in rule.allowed]
            is_working = rule.allowed == (0, 1, 2, 3, 4)
            return f"{last} is {'a working day' if is_working else 'on ' + ' or '.join(days)}"
        listed = ", ".join(map(str, rule.allowed))
        return (
            f"{last} is on day {listed} of a month"
            if rule.part == "day"
            else (f"the hour of {last} is one of {listed}")
        )
    if isinstance(rule, Order):
        is_time = column.kind != "number"
        if np.isinf(rule.most):
            return f"{last} is {'no earlier' if is_time else 'no less'} than {firsts[0]}"
        least, most = (words.length(column, end) for end in (rule.least, rule.most))
        return f"{last} is {least} to {most} {'after' if is_time else 'above'} {firsts[0]}"
    if isinstance(rule, Formula):
        terms = [
            f"{'−' if slope < 0 else '+'} {f'{abs(slope):.4g} × ' * (abs(slope) != 1)}{name}"
            for slope, name in zip(rule.slopes, firsts, strict=False)
        ]
        constant = f" {'−+'[rule.constant > 0]} {words.length(column, abs(rule.constant))}"
        right = " ".join(terms).removeprefix("+ ") + constant * bool(rule.constant)
        return f"{last} = {right or ' × '.join(firsts)}"
    assert isinstance(rule, Lookup)
    return f"{firsts[0]} settles {f'whether {last} is empty' if rule.is_about_gaps else last}"


def _reversals(rule: Rule, fake: Table) -> str:
    if not isinstance(rule, Order) or np.isinf(rule.most):
        return ""
    reversed_rows = int(Order(rule.places, 0, np.inf).broken(fake).sum())
    return f", and in {reversed_rows:,} of them the order is reversed" * bool(reversed_rows)
