"""Which relations between columns are wrong, in the data's own terms."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy import linalg, stats

from ganeval_numba.base.checks import BoolArray, FloatArray
from ganeval_numba.data.table import Column, Table, present
from ganeval_numba.diagnosis import words
from ganeval_numba.diagnosis.chance import PermutationTest, ratio
from ganeval_numba.diagnosis.finding import Finding
from ganeval_numba.diagnosis.signs import Pair, PairSigns, Terms, products, terms_of

# A sign must keep this many standard errors once each set is ranked by itself.
_CONFIRMED = 3.5
# A faulty column's relation must change by this much, and by twice the column's own distance.
_LEAST_CHANGE = 0.15


class Relation(NamedTuple):
    """A wrong relation: the places of its columns, its strength, and what to say of it.

    ``is_gross`` says that faint noise could not have done it.
    """

    pair: Pair
    strength: float
    finding: Finding
    is_gross: bool


def wrong_relations(
    pool: Table,
    is_fake: BoolArray,
    signs: Mapping[Pair, PairSigns],
    test: PermutationTest,
    faulty: Mapping[int, float],
) -> list[Relation]:
    """Return the relations that are wrong even if each column were put right, strongest first.

    ``faulty`` gives the distance of each column that is wrong by itself.
    """
    shown = {
        pair: min(map(test.pvalue, own)) for pair, own in signs.items() if any(map(test.shows, own))
    }
    terms = {
        place: terms_of(
            pool.cells[place], is_category=pool.columns[place].is_category, sides=is_fake
        )
        for place in {place for pair in shown for place in pair}
    }
    relations = []
    for pair, pvalue in shown.items():
        first, second = (terms[place] for place in pair)
        scores = products(first, second)
        strengths = np.abs(ratio((2 * is_fake - 1) @ scores, np.linalg.norm(scores, axis=0)))
        ties = [_tie(first.values[rows], second.values[rows]) for rows in (~is_fake, is_fake)]
        slopes = [
            rows.size / rows.sum() * first.values[rows].T @ second.values[rows]
            for rows in (~is_fake, is_fake)
        ]
        change = max(abs(ties[1] - ties[0]), np.abs(slopes[1] - slopes[0]).max() / 2)
        own_faults = [faulty[place] for place in pair if place in faulty]
        if strengths.max() < _CONFIRMED or (
            own_faults and change < _LEAST_CHANGE + 2 * sum(own_faults)
        ):
            continue
        evidence = _evidence(pool, pair, (first, second), strengths, is_fake, ties)
        names = tuple(str(pool.columns[place].name) for place in pair)
        finding = Finding(_fault(*ties), evidence, pvalue, names)
        relations.append(Relation(pair, float(strengths.max()), finding, change > _LEAST_CHANGE))
    return sorted(relations, key=lambda relation: -relation.strength)


def by_column(pool: Table, relations: list[Relation]) -> list[Relation]:
    """Keep one of the relations that go wrong with the same column, and name that column first."""
    kept = []
    while relations:
        blame = Counter[int]()
        for relation in relations:
            blame.update(dict.fromkeys(relation.pair, round(relation.strength**2)))
        lead = relations[0]
        hub, partner = sorted(lead.pair, key=lambda place: -blame[place])
        others = [sum(each.pair) - hub for each in relations[1:] if hub in each.pair]
        evidence = lead.finding.evidence
        if others:
            names = words.listed([words.name(pool.columns[place]) for place in others])
            evidence += f" The relation of {words.name(pool.columns[hub])} to {names} is wrong too."
        columns = tuple(str(pool.columns[place].name) for place in (hub, partner))
        finding = replace(lead.finding, evidence=evidence, columns=columns)
        kept.append(lead._replace(pair=(hub, partner), finding=finding))
        relations = [each for each in relations if hub not in each.pair]
    return kept


def _tie(first: FloatArray, second: FloatArray) -> float:
    """Return the largest canonical correlation of two sets of terms, less what chance gives."""
    bases = [linalg.orth(terms - terms.mean(axis=0), 1e-6) for terms in (first, second)]
    if not all(basis.size for basis in bases):
        return 0.0
    chance = sum(np.sqrt(basis.shape[1]) for basis in bases) ** 2 / len(first) / 2
    square = np.linalg.norm(bases[0].T @ bases[1], 2) ** 2
    return float(np.sqrt(max(square - chance, 0) / (1 - min(chance, 0.9))))


def _fault(real: float, fake: float) -> str:
    # What is left unexplained tells 0.99 from 0.9, as the correlations themselves tell 0.3 from 0.
    change = np.arctanh(min(fake, 0.9999)) - np.arctanh(min(real, 0.9999))
    if abs(change) < 0.1 + 0.1 * min(real, fake):
        return "changed relation"
    return "invented relation" if change > 0 else "lost relation"


def _evidence(
    pool: Table,
    pair: Pair,
    terms: tuple[Terms, Terms],
    strengths: FloatArray,
    is_fake: BoolArray,
    ties: list[float],
) -> str:
    """Describe the strongest product of two terms."""
    chosen = np.unravel_index(strengths.argmax(), [own.meanings.size for own in terms])
    parts = [
        (pool.columns[place], pool.cells[place], own.meanings[term])
        for place, own, term in zip(pair, terms, chosen, strict=True)
    ]
    # The condition is a level if there is one, or else a gap, or else a number.
    parts.sort(key=lambda part: 2 * np.isinf(part[2]) + np.isnan(part[2]))
    (given, condition, level), (column, values, meaning) = parts
    if np.isinf(level):
        return _of_numbers(given, column, condition, values, is_fake, ties)
    where = [_holds(condition, level) & rows for rows in (is_fake, ~is_fake)]
    opening = f"Where {words.name(given)} is {_level(given, level)}, {words.name(column)}"
    if np.isinf(meaning) and len(both := np.unique(present(values))) == 2:
        meaning = both[1]  # the median of a flag says next to nothing
    if np.isinf(meaning):
        sides = [present(values[rows]) for rows in where]
        if all(map(len, sides)):
            fake, real = (_middle(column, side, np.nanstd(values) / 4) for side in sides)
            centre = "median"
            if fake == real:  # as it can be for counts
                centre, gap = "mean", sides[0].mean() - sides[1].mean()
                fake, real = (words.value(column, side.mean(), beside=gap) for side in sides)
            return f"{opening} has a {centre} of {fake} in generated rows, and {real} in real ones."
    elif all(map(np.any, where)):
        fake, real = (words.percent(_holds(values[rows], meaning).mean()) for rows in where)
        shares = f"{fake} of generated rows and {real} of real ones"
        return f"{opening} is {_level(column, meaning)} in {shares}."
    return _of_ties(given, column, ties)


def _of_numbers(
    first: Column,
    second: Column,
    x: FloatArray,
    y: FloatArray,
    is_fake: BoolArray,
    ties: list[float],
) -> str:
    real, fake = (_rank_correlation(x[rows], y[rows]) for rows in (~is_fake, is_fake))
    if abs(fake - real) < max(abs(ties[1] - ties[0]) / 2, 0.01):
        return _of_ties(first, second, ties)
    digits = 2 if abs(fake - real) > 0.05 else 3
    return words.sentence(
        f"{words.name(first)} and {words.name(second)} have a rank correlation of "
        f"{fake:z.{digits}f} in generated rows and {real:z.{digits}f} in real ones"
    )


def _of_ties(first: Column, second: Column, ties: list[float]) -> str:
    digits = 2 if abs(ties[1] - ties[0]) > 0.05 else 3
    return words.sentence(
        f"{words.name(first)} and {words.name(second)} have a correlation, along the best curve, "
        f"of {ties[1]:.{digits}f} in generated rows and {ties[0]:.{digits}f} in real ones"
    )


def _rank_correlation(x: FloatArray, y: FloatArray) -> float:
    known = ~np.isnan(x + y)
    if known.sum() < 2 or not (np.ptp(x[known]) and np.ptp(y[known])):
        return 0.0
    return float(stats.spearmanr(x[known], y[known]).statistic)


def _middle(column: Column, values: FloatArray, beside: float) -> str:
    low, median, high = (
        words.value(column, cell, beside=beside) for cell in np.quantile(values, [0.1, 0.5, 0.9])
    )
    return f"{median} (the middle 80 % from {low} to {high})"


def _holds(values: FloatArray, level: float) -> BoolArray:
    return np.isnan(values) if np.isnan(level) else values == level


def _level(column: Column, level: float) -> str:
    return "empty" if np.isnan(level) else words.value(column, level)
