"""Which relations between columns are wrong, in the data's own terms."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import combinations
from typing import NamedTuple

import numpy as np
from scipy import linalg, stats

from ganeval_numba.base.checks import BoolArray, FloatArray, IntArray
from ganeval_numba.base.counts import excess_strength
from ganeval_numba.data.geometry import bin_column, commonest
from ganeval_numba.data.table import Table, present
from ganeval_numba.diagnosis import words
from ganeval_numba.diagnosis.chance import LEVEL, PermutationTest, ratio
from ganeval_numba.diagnosis.columns import beyond_chance
from ganeval_numba.diagnosis.finding import Finding
from ganeval_numba.diagnosis.signs import Pair, PairSigns, products, terms_of

# A sign must keep this many standard errors once each set is ranked by itself.
_CONFIRMED = 3.5
# A faulty column's relation must change by this much, and by twice the column's own distance, or
# else need this share of the rows to change even if both columns were right.
_LEAST_CHANGE, _LEAST_SIZE = 0.15, 0.05
_MANY_FAULTS = 3
_BINS, _LEVELS, _FEW_VALUES = 4, 20, 20
_FITTING_ROUNDS, _CELL_ROWS = 30, 10
# Columns are independent if, of at least so many pairs that are this closely tied in real rows,
# none keeps this share of its tie.
_FEWEST_PAIRS, _TIED, _KEPT = 3, 0.3, 0.3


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
    whole: tuple[Table, Table],
) -> list[Relation]:
    """Return the relations that are wrong even if each column were put right, largest first.

    ``faulty`` gives the distance of each column that is wrong by itself. Sizes and evidence come
    from the ``whole`` real and generated table.
    """
    shown = {
        pair: min(map(test.pvalue, own)) for pair, own in signs.items() if any(map(test.shows, own))
    }
    # The signs see only simple relations. Once a model is beyond doubt faulty, size alone will do.
    large = set()
    if len(faulty) >= _MANY_FAULTS:
        paired = {place for pair in signs for place in pair}
        bins = {place: list(_own_bins(*whole, place)) for place in paired}
        least = max(_LEAST_SIZE, 2 / np.sqrt(min(map(len, whole))))  # few rows make sizes noisy
        large = {(a, b) for a, b in signs if _size(bins[a], bins[b]) > least}
        shown = dict.fromkeys(sorted(large), LEVEL) | shown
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
        if strengths.max() < _CONFIRMED and pair not in large:
            continue
        size = pair_size(*whole, pair)
        if own_faults and change < _LEAST_CHANGE + 2 * sum(own_faults) and size < _LEAST_SIZE:
            continue
        names = tuple(str(pool.columns[place].name) for place in pair)
        evidence = _evidence(*(table.take_columns(pair) for table in whole))
        finding = Finding(_fault(*ties), evidence, pvalue, names, max(size, 1 / len(whole[1])))
        relations.append(Relation(pair, float(strengths.max()), finding, change > _LEAST_CHANGE))
    return sorted(relations, key=lambda each: (-each.finding.size, -each.strength))


def pair_size(real: Table, fake: Table, pair: Pair) -> float:
    """Return the share of rows that must change for a relation to be right, its columns apart."""
    return _size(*(list(_own_bins(real, fake, place)) for place in pair))


def _size(first: list[IntArray], second: list[IntArray]) -> float:
    counts = _two_way(*zip(first, second, strict=True))
    # A few real rows cannot say how a level that the model overproduces should be related.
    rows, columns = (counts.sum(axis).min(axis=0) >= _CELL_ROWS for axis in (2, 1))
    had, has = counts[:, rows][:, :, columns]
    if not (had.any() and has.any()):
        return 0.0
    # The real relation, with the generated rows' own shares in each column.
    wanted = had + 1e-3
    for _ in range(_FITTING_ROUNDS):
        for axis in (0, 1):
            wanted *= has.sum(axis, keepdims=True) / wanted.sum(axis, keepdims=True).clip(1e-300)
    return beyond_chance(wanted * had.sum() / has.sum(), has) * has.sum() / counts[1].sum()


def independence(pool: Table, is_fake: BoolArray, relations: list[Relation]) -> Finding | None:
    """Return one finding in place of all, if no relation of the real rows is left."""
    lost = [each for each in relations if each.finding.fault == "lost relation"]
    if len(lost) < _FEWEST_PAIRS - 1 or set.intersection(*(set(each.pair) for each in lost)):
        return None
    terms = [
        terms_of(cells, is_category=c.is_category, sides=is_fake).values
        for c, cells in pool.items()
    ]
    places = sorted({place for each in relations for place in each.pair})[: 2 * _LEVELS]
    ties = np.array(
        [
            [_tie(terms[a][rows], terms[b][rows]) for rows in (~is_fake, is_fake)]
            for a, b in combinations(places, 2)
        ]
    )
    had, has = ties[ties[:, 0] > _TIED].T
    if len(had) < _FEWEST_PAIRS - 1 or np.any(has > _KEPT * had + 3 / np.sqrt(is_fake.sum())):
        return None
    first = lost[0].finding
    evidence = (
        f"Not one of {len(had)} close relations between real columns is left. {first.evidence}"
    )
    return Finding(
        "independent", evidence, first.pvalue, (), max(each.finding.size for each in lost)
    )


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


def _own_bins(real: Table, fake: Table, place: int) -> Iterator[IntArray]:
    """Yield each table's levels, or its bins by rank within that table. A gap is the last."""
    sides = real.cells[place], fake.cells[place]
    pooled = np.concatenate(sides)
    has_levels = real.columns[place].is_category or len(np.unique(pooled)) <= _FEW_VALUES
    heap = commonest(sides[0], 1)
    # Tied rows cannot be ranked, so a heap and the two sides of it are the bins of both tables.
    has_heap = np.isin(sides[0], heap).mean() > 1 / _BINS
    for cells in sides:
        if has_levels:
            levels = commonest(pooled, _LEVELS)[:, np.newaxis]
            codes = np.argmax(np.vstack([cells == levels, ~np.isnan(cells)]), axis=0)
        elif has_heap:
            codes = np.sign(cells - heap) + 1
        else:
            codes = _BINS * (stats.rankdata(cells, nan_policy="omit") - 0.5) / len(present(cells))
        yield np.where(np.isnan(cells), _LEVELS + 1, codes).astype(np.intp)


def _two_way(real: Sequence[IntArray], fake: Sequence[IntArray]) -> FloatArray:
    size = max(int(codes.max()) for codes in (*real, *fake)) + 1
    counts = [np.bincount(a * size + b, minlength=size**2) for a, b in (real, fake)]
    return np.reshape(counts, (2, size, size)).astype(float)


def _evidence(real: Table, fake: Table) -> str:
    """Describe two columns by whatever shows most plainly how their relation differs."""
    first, second = (words.name(column) for column in real.columns)
    are_numbers = not any(column.is_category for column in real.columns)
    had, has = (_rank_correlation(*table.cells) if are_numbers else 0 for table in (real, fake))
    digits = 2 if abs(has - had) > 0.05 else 3
    by_rank = words.sentence(
        f"{first} and {second} have a rank correlation of {has:z.{digits}f} in generated rows and "
        f"{had:z.{digits}f} in real ones"
    )
    if abs(has - had) > 0.1:
        return by_rank
    strength, by_cell = _worst_cell(real.joined(fake), len(real))
    if are_numbers and strength < _CONFIRMED and abs(has - had) > 0.005:
        return by_rank
    return _scatter(real, fake) if are_numbers and strength < _CONFIRMED else by_cell


def _worst_cell(pool: Table, real_rows: int) -> tuple[float, str]:
    """Describe the cell of the two-way table that the two columns' own shares explain least."""
    codes = np.array(
        [bin_column(c, cells, bins=_BINS, levels=_LEVELS) for c, cells in pool.items()]
    )
    counts = _two_way(list(codes[:, :real_rows]), list(codes[:, real_rows:]))
    # Each cell's departure from what its own table's shares would give.
    apart = [
        side / side.sum() - np.outer(side.sum(1), side.sum(0)) / side.sum() ** 2 for side in counts
    ]
    best = (-1.0, 0.0, "")
    for given in (0, 1):
        had, has, merit = (
            each.T if given else each for each in (*counts, np.abs(apart[1] - apart[0]))
        )
        rows = [side.sum(axis=1, keepdims=True) for side in (had, has)]
        strengths = np.abs(excess_strength(has, rows[1].clip(1), had, rows[0].clip(1)))
        gaps = np.abs(has / rows[1].clip(1) - had / rows[0].clip(1))
        is_public = (np.minimum(*rows) >= _CELL_ROWS) & (had.sum(axis=0) >= words.FEWEST_HOLDERS)
        merit = np.sqrt(merit * gaps) * is_public * np.where(strengths > _CONFIRMED, 1, 1e-3)
        a, b = np.unravel_index(merit.argmax(), merit.shape)
        condition, outcome = (
            f"{words.name(pool.columns[n])} is "
            f"{words.among(pool.columns[n], pool.cells[n, codes[n] == code])}"
            for n, code in ((given, a), (1 - given, b))
        )
        shares = [words.percent(side[a, b] / max(side[a].sum(), 1)) for side in (has, had)]
        text = (
            f"Where {condition}, {outcome} in {shares[0]} of generated rows and {shares[1]} of "
            "real ones."
        )
        best = max(
            best,
            (
                float(merit[a, b]) * (1 + pool.columns[given].is_category),
                float(strengths[a, b]),
                text,
            ),
        )
    if not best[0]:
        first, second = map(words.name, pool.columns)
        return 0.0, f"The rarer values of {first} and {second} go together differently."
    return best[1:]


def _scatter(real: Table, fake: Table) -> str:
    """Describe a relation so close that only the scatter about it differs."""
    first, second = real.columns
    known = ~np.isnan(real.cells).any(axis=0)
    line = np.polynomial.Polynomial.fit(real.cells[0, known], real.cells[1, known], 1)
    had, has = (np.sqrt(np.nanmean((t.cells[1] - line(t.cells[0])) ** 2)) for t in (real, fake))
    return words.sentence(
        f"{words.name(second)} lies about {words.length(second, has)} from the real line through "
        f"it and {words.name(first)} in generated rows, and {words.length(second, had)} in real "
        "ones"
    )


def _rank_correlation(x: FloatArray, y: FloatArray) -> float:
    known = ~np.isnan(x + y)
    if known.sum() < 2 or not (np.ptp(x[known]) and np.ptp(y[known])):
        return 0.0
    return float(stats.spearmanr(x[known], y[known]).statistic)
