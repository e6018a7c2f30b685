"""Findings for samples that are more than independent rows: conditions, sequences and chains."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from scipy import special, stats

from ganeval_numba.base.checks import FloatArray
from ganeval_numba.data.chains import by_chain, effective_size, independent_cells, r_hat
from ganeval_numba.data.conditions import matched_pairs, trend
from ganeval_numba.data.geometry import bin_column
from ganeval_numba.data.samples import Samples
from ganeval_numba.data.sequences import WAVES, Trait
from ganeval_numba.data.table import Table, aligned, present, some_rows
from ganeval_numba.diagnosis import words
from ganeval_numba.diagnosis.chance import CHAINS_LEVEL, LEAST_PVALUE
from ganeval_numba.diagnosis.columns import suspects_by_count
from ganeval_numba.diagnosis.finding import Finding

# Conditions

_MATCHED_ROWS = 10_000
# A trend is taken out of a column of more values than this, if it explains this share of it.
_FEW_VALUES, _EXPLAINED = 12, 0.05
_PLACE_BINS, _PLACE_LEVELS, _PLACE_ROWS = 4, 12, 30


def given_the_conditions(
    real: Table, fake: Table, given: Sequence[int], generator: np.random.Generator
) -> tuple[Table, Table, set[str]]:
    """Return rows with equal conditions, less the trend in those, and the columns that had one."""
    rows = [some_rows(len(side), _MATCHED_ROWS, generator) for side in (real, fake)]
    rows[1] = rows[0] if len(real) == len(fake) else rows[1]
    real, fake = matched_pairs(real.take_rows(rows[0]), fake.take_rows(rows[1]), given)
    pool = real.joined(fake)
    cells, trended = pool.cells.astype(np.float64), set()
    columns = list(pool.columns)
    for place, column in enumerate(pool.columns):
        known = np.flatnonzero(~np.isnan(cells[place]))
        if (
            place in given
            or column.is_category
            or len(np.unique(cells[place, known])) <= _FEW_VALUES
        ):
            continue
        values = cells[place, known]
        left = values - trend(values, pool.take_columns(given).take_rows(known))
        if left.var() < (1 - _EXPLAINED) * values.var():
            cells[place, known], columns[place] = left, replace(column, kind="number")
            trended.add(str(column.name))
    first, second = (Table(tuple(columns), side) for side in np.hsplit(cells, [len(real)]))
    return first, second, trended


def about_the_rest(findings: list[Finding], given: set[str], trended: set[str]) -> list[Finding]:
    """Drop the findings that are only about conditions, and say where a trend was taken out."""
    kept = []
    for each in findings:
        if names := [words.called(name) for name in each.columns if name in trended]:
            less = f"Less what the given columns predict of {words.listed(names)}, "
            each = replace(each, evidence=f"{less}{words.continued(each.evidence)}")
        if not each.columns or not given.issuperset(each.columns):
            kept.append(each)
    return kept


def worst_conditions(fake: Table, given: Sequence[int], row_shares: FloatArray) -> list[str]:
    """Say in which part of one condition the generated rows add most to the KL."""
    used = ~np.isnan(row_shares)
    nats, best = row_shares[used] * used.sum(), (0.0, "")
    for column, cells in fake.take_columns(given).take_rows(np.flatnonzero(used)).items():
        codes = bin_column(column, cells, bins=_PLACE_BINS, levels=_PLACE_LEVELS)
        for code in np.flatnonzero(np.bincount(codes) >= _PLACE_ROWS):
            inside = codes == code
            if (~inside).sum() < _PLACE_ROWS:
                continue
            strength = stats.ttest_ind(nats[inside], nats[~inside], equal_var=False).statistic
            text = (
                f"The model is worst where {words.name(column)} is "
                f"{words.among(column, cells[inside])}: the KL is "
                f"{words.number(nats[inside].mean(), 2)} there, and "
                f"{words.number(max(nats[~inside].mean(), 0), 2)} elsewhere."
            )
            best = max(best, (float(np.nan_to_num(strength)), text))
    is_clear = best[0] > -special.ndtri(0.01 / (_PLACE_BINS * len(given)))
    return [best[1] if is_clear else "The model is about equally wrong under all conditions."]


# Sequences

# A trait is lost if under this share of it is left.
_LOST = 0.4
# What else changes with each of these faults, in the same channel.
_SIDE_EFFECTS = {
    "lost dependence": ("lost season", "season", "smooth", "rough", "series", "first steps"),
    "lost season": (
        "lost dependence",
        "dependence",
        "season",
        "smooth",
        "rough",
        "series",
        "first steps",
    ),
    "smooth": ("dependence", "season", "series"),
}


def in_terms_of_sequences(
    findings: list[Finding], real: Table, fake: Table, traits: dict[str, Trait]
) -> list[Finding]:
    """Turn findings about the traits of sequences into one for each fault and channel."""
    by_fault: dict[tuple[str, tuple[str, ...]], Finding] = {}
    for finding in sorted(findings, key=lambda each: -each.size):
        if len(finding.columns) == 1:
            found = _of_trait(finding, real, fake, traits[finding.columns[0]])
            by_fault.setdefault((found.fault, found.columns), found)
    if not by_fault:
        evidence = "Whole sequences differ, in a way that no single trait of them accounts for."
        return [Finding("different", evidence, each.pvalue, (), each.size) for each in findings[:1]]
    for cause, effects in _SIDE_EFFECTS.items():
        for (fault, channels), finding in list(by_fault.items()):
            if fault == cause and (fault, channels) in by_fault:
                # The cause is at least as large as any of its effects.
                gone = [
                    by_fault.pop(key) for each in effects if (key := (each, channels)) in by_fault
                ]
                size = max(each.size for each in (finding, *gone))
                told = [each.evidence for each in gone if each.fault == "lost season"]
                by_fault[fault, channels] = replace(
                    finding, size=size, evidence=" ".join([finding.evidence, *told])
                )
    return list(by_fault.values())


def _of_trait(finding: Finding, real: Table, fake: Table, trait: Trait) -> Finding:
    place = real.names.index(finding.columns[0])
    column, evidence = real.columns[place], finding.evidence.replace(" rows", " sequences")
    sides = [present(table.cells[place]) for table in (real, fake)]
    had, has = map(_mean, sides)
    error = np.sqrt(sum(side.var() / len(side) for side in sides if len(side)))
    is_moved = not column.is_category and abs(has - had) > 3 * error
    if is_moved:
        shown = [words.value(column, mean, beside=has - had) for mean in (has, had)]
        evidence = (
            f"The {trait} averages {shown[0]} in generated sequences and {shown[1]} in real ones."
        )
    is_lost = is_moved and has * np.sign(had) < _LOST * abs(had)
    if trait.aspect == "season" and is_moved:
        evidence = (
            f"A season {trait.detail} makes up {words.percent(has)} of the variation of "
            f"{trait.channels[0]} in generated sequences, and {words.percent(had)} in real ones."
        )
    if trait.aspect == "phase":  # a shifted season moves from one wave to the other
        waves = [real.names.index(str(trait._replace(detail=each))) for each in WAVES]
        had, has = (math.hypot(*(_mean(t.cells[n]) for n in waves)) for t in (real, fake))
        # The waves are in units of each sequence's spread, which a lost season lowers too.
        if (spread := str(Trait("spread", trait.channels))) in real.names:
            usual, own = (_mean(t.cells[real.names.index(spread)]) for t in (real, fake))
            has *= min(own / usual, 1)
        if is_lost := has < _LOST * had:
            evidence = (
                f"The cycle that all real sequences share in {trait.channels[0]} keeps "
                f"{words.percent(has / had)} of its size in generated ones."
            )
    fault = {
        "length": "lengths",
        "first value": "first steps",
        "persistence": "dependence",
        "autocorrelation": "lost dependence"
        if is_lost and trait.detail.endswith(" 1")
        else "dependence",
        "season": "lost season" if is_lost else "season",
        "phase": "lost season" if is_lost else "season",
        "smoothness": "dependence" if not is_moved else "smooth" if has > had else "rough",
        "correlation": "lost relation" if is_lost else "changed relation",
        "gaps": "gaps",
    }.get(trait.aspect, "series")
    channels = tuple(name.removeprefix("channel ") for name in trait.channels)
    return replace(finding, fault=fault, evidence=evidence, columns=channels)


def _mean(cells: FloatArray) -> float:
    return float(known.mean()) if len(known := present(cells)) else 0.0


# Chains

#: With fewer effective draws than this in any column, a chain cannot be cleared.
ENOUGH_DRAWS = 100
_MOST_COLUMNS = 200
# Chains disagree from this R-hat, if each has enough effective draws of its own to show it.
_APART, _DRAWS_A_CHAIN = 1.1, 25


def chain_findings(real: Samples, fake: Samples, train: Table | None) -> Iterator[Finding]:
    """Yield chains that disagree, and faults of columns that are each thinned only as they need."""
    assert fake.source is not None
    draws, places = fake.source, range(min(fake.width, _MOST_COLUMNS))
    if apart := [found for place in places if (found := _disagreement(draws, place))]:
        worst = max(apart)
        names = tuple(draws.headings[place] for _, place in sorted(apart, reverse=True))
        evidence = (
            f"R-hat is {worst[0]:.2f} for {words.called(names[0])}, where chains that sample one "
            "law give 1. Each chain keeps to a region of its own, so run them longer or mix them "
            "better."
        )
        yield Finding("chains disagree", evidence, LEAST_PVALUE, names, 1.0)
        return
    for place in places:
        own = (
            real.cells.take_columns([place])
            if real.source is None
            else independent_cells(real.source, place)
        )
        learnt = [] if train is None else [train.take_columns([place])]
        ours, theirs, *known = aligned(own, independent_cells(draws, place), *learnt)
        is_thinner = len(theirs) > len(fake.cells) or len(ours) > len(real.cells)
        if is_thinner and effective_size(by_chain(draws, place)) >= ENOUGH_DRAWS:
            seen = next(iter(known), None)
            for suspect in suspects_by_count(ours, theirs, seen, rivals=fake.width):
                yield suspect.finding(ours, theirs, seen)


def about_chains(draws: Samples) -> tuple[float, str]:
    """Return the least effective size of any column, and a sentence on it and on R-hat."""
    columns = [by_chain(draws, place) for place in range(min(draws.width, _MOST_COLUMNS))]
    sizes, worst = list(map(effective_size, columns)), max(map(r_hat, columns))
    slowest = words.called(draws.headings[int(np.argmin(sizes))])
    return min(sizes), (
        f"The {columns[0].size:,} draws are worth {min(sizes):,.0f} independent ones in {slowest}, "
        f"and up to {max(sizes):,.0f} in other columns. The largest R-hat is {worst:.2f}."
    )


def _disagreement(draws: Samples, place: int) -> tuple[float, int] | None:
    chains = by_chain(draws, place)
    if len(chains) < 2 or (ratio := r_hat(chains)) < _APART:
        return None
    for values in (chains, np.abs(chains - np.median(chains))):
        ranks = stats.rankdata(values, axis=None).reshape(values.shape)
        centred = ranks - ranks.mean(axis=1, keepdims=True)
        own_draws = effective_size(centred) / len(chains)
        spread = ranks.mean(axis=1).var(ddof=1) * own_draws / max(centred.var(), 1e-12)
        pvalue = 2 * draws.width * special.fdtrc(len(chains) - 1, len(chains) * own_draws, spread)
        if own_draws >= _DRAWS_A_CHAIN and pvalue <= CHAINS_LEVEL:
            return ratio, place
    return None
