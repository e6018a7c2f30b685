"""Log density ratios from a mixture for each sample, under a learnt invertible map.

A map that both samples share changes no divergence, so it may be anything that makes them easy to
fit. It is learnt from the real rows, and the generated rows may add a map of their own columns.
Held-out rows choose among the maps, as they choose the size of a mixture.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from operator import attrgetter
from typing import NamedTuple, TypeAlias

import numpy as np
from scipy.special import chdtri

from ganeval_numba.base.checks import BoolArray, FloatArray, IntArray
from ganeval_numba.data.rules import grid_step
from ganeval_numba.data.table import Table
from ganeval_numba.density.formulas import Formulas
from ganeval_numba.density.maps import ColumnMaps, Shears, column_maps
from ganeval_numba.density.student_mixture import (
    LARGEST,
    Scouted,
    StudentMixture,
    grow_mixtures,
    scout,
)
from ganeval_numba.ratio.readings import Reading, Terms, depth_below_edge, js_terms
from ganeval_numba.ratio.rows import Side

_Map: TypeAlias = ColumnMaps | Formulas | Shears

#: With fewer features, a mixture can afford to follow each bend itself.
_FEATURES_FOR_SHEARS = 4
_SCORE = attrgetter("score")
#: Clusters are separate if a row's likeliest component has this share of it on average.
_SEPARATE = 0.9
#: For a table's smooth columns: the rows fitted, and the spreads from the centre that are kept.
_MOST_ROWS, _FARTHEST = 5000, 1e6
#: A row is wild if it lies so many nats below this share of the generated rows.
_WILD, _EDGE_SHARE = 3.0, 0.002
#: Features, and the share of the value by which curved laws were seen to read low in so many.
_UNRESOLVED = ((2, 8), (0.04, 0.8))


@dataclass(frozen=True)
class MixtureFit:
    """One sample's maps, its rows after them, and its mixtures, a fold each.

    ``at_own`` holds the mixtures' (folds, rows) log-densities, and ``log_volumes`` what the maps
    add to them.
    """

    maps: tuple[_Map, ...]
    side: Side
    log_volumes: FloatArray
    mixtures: Sequence[StudentMixture]
    at_own: FloatArray

    @cached_property
    def unresolved(self) -> float:
        """The share of a divergence that may lie in detail too fine for the mixtures.

        Separate clusters can be fitted exactly. Components that overlap only approximate a curved
        shape, and the more coarsely the more features there are.
        """
        if _are_separate(self.mixtures[0], self.side):
            return 0.0
        return float(np.interp(len(self.side.columns), *_UNRESOLVED))


def read_with_mixtures(real: Side, fake: Side, _: np.random.Generator) -> tuple[Reading, Reading]:
    """Compare mixtures fitted to each sample, at the real rows and at the fake rows."""
    return compare_fits(real, fake, *fit_both(real, fake))


def fit_both(real: Side, fake: Side) -> tuple[MixtureFit, MixtureFit]:
    """Fit the real rows, unless their fit is remembered, and then the fake rows."""
    of_real = real.remember(lambda: _fit(real, None))
    return of_real, _fit(fake, of_real.maps)


def compare_fits(
    real: Side, fake: Side, of_real: MixtureFit, of_fake: MixtureFit
) -> tuple[Reading, Reading]:
    """Read the log ratio at the real rows and at the fake rows."""
    # A map has seen all its sample's rows. Where it is shared, that cancels.
    noise = sum(
        each.parameters / (2 * own.side.size)
        for own, other in ((of_real, of_fake), (of_fake, of_real))
        for each in own.maps
        if each not in other.maps
    )
    return _read(real, of_real, of_fake, noise), _read(fake, of_fake, of_real, noise)


class SmoothColumns:
    """Mixtures for a table's columns that have a density, of which the first are conditions.

    If ``is_for_means``, both sides are fitted on equally many rows, so that for equal laws their
    errors cancel. Otherwise each has all that it can, which is better for a single row.
    """

    def __init__(
        self,
        pool: Table,
        places: list[int],
        conditions: int,
        is_fake: BoolArray,
        folds: IntArray,
        rng: np.random.Generator,
        is_for_means: bool,
    ) -> None:
        self._places, self._conditions, self._seed = places, conditions, int(rng.integers(2**63))
        values = pool.cells[places].astype(np.float64)
        low, self._centre, high = np.quantile(values[:, ~is_fake], [0.05, 0.5, 0.95], axis=1)
        self._spread = (high - low) / 3.29  # a Gaussian's σ
        self._steps = np.array([grid_step(each[~is_fake]) for each in values])
        rows = min(is_fake.sum(), (~is_fake).sum(), _MOST_ROWS) if is_for_means else 2 * _MOST_ROWS
        points = self._points(pool)
        chosen = (rng.permutation(np.flatnonzero(side))[:rows] for side in (~is_fake, is_fake))
        real, fake = (Side(points[own], np.ones(len(own)), folds[own]) for own in chosen)
        of_real = _fit(real, None, conditions)
        self._fits = of_real, _fit(fake, of_real.maps, conditions)
        own = self._log_densities(self._fits[1], fake.rows, fake.folds)
        self._floor = np.quantile(own, _EDGE_SHARE)

    def at(self, table: Table, folds: IntArray) -> FloatArray:
        """Return each row's log ratio by the mixtures of its fold."""
        points = self._points(table)
        of_real, of_fake = (self._log_densities(fit, points, folds) for fit in self._fits)
        # Where neither fit has rows, their tails must not make a wild row pass as real.
        is_wild = np.maximum(of_real, of_fake) < self._floor - _WILD
        return np.where(is_wild, np.maximum(of_fake - of_real, 0), of_fake - of_real)

    def _log_densities(self, fit: MixtureFit, points: FloatArray, folds: IntArray) -> FloatArray:
        image, densities = mapped(Side(points, np.ones(len(points)), folds), fit.maps)
        for fold in np.unique(folds):
            mixture, columns = fit.mixtures[fold], np.ascontiguousarray(image.rows[folds == fold].T)
            densities[folds == fold] += mixture.log_density(columns)
            if count := self._conditions:
                densities[folds == fold] -= mixture.of_first(count).log_density(columns[:count])
        return densities

    def _points(self, table: Table) -> FloatArray:
        """Return the rows in standard units, with any rounding undone."""
        noise = np.random.default_rng(self._seed).random((len(table), len(self._places))) - 0.5
        rows = table.cells[self._places].T + noise * self._steps
        return np.nan_to_num((rows - self._centre) / self._spread, nan=_FARTHEST).clip(
            -_FARTHEST, _FARTHEST
        )


def _read(side: Side, own: MixtureFit, other: MixtureFit, noise: float) -> Reading:
    """Read the log ratio at the rows of ``side``, to which ``own`` was fitted.

    A fit flatters the rows it has seen by as much as it short-changes new ones, to first order.
    Halfway between the two is therefore unbiased, which matters when there are many parameters.
    """
    visitors, log_volumes = mapped(side, other.maps)
    at_other = np.array([mixture.log_density(visitors.columns) for mixture in other.mixtures])
    shortfall = _shortfall(other, visitors)
    at_own = own.at_own + own.log_volumes - log_volumes
    seen, held_out, log_other = side.seen(at_own), side.held_out(at_own), side.held_out(at_other)
    log_ratios = (seen + held_out) / 2 - log_other - shortfall - noise
    js = (js_terms(seen - log_other - noise) + js_terms(held_out - log_other - noise)) / 2
    by_fold = at_own - at_other
    # That correction is only good to first order: allow a tenth of it either way.
    doubt = abs(side.mean((seen - held_out) / 2 + shortfall)) / 10 + noise / 2
    # What the own fit misses lowers the value, and what the other's misses raises it.
    value = max(side.mean(log_ratios), 0)
    above = doubt + value * own.unresolved
    below = doubt + value * other.unresolved / 4
    in_js = max(side.mean(js), 0) / 2 * (own.unresolved + other.unresolved)
    return Reading(
        Terms(log_ratios, by_fold, slack=(below, above)),
        Terms(js, js_terms(by_fold), slack=(doubt / 4, doubt / 4 + in_js)),
        depth_below_edge(log_other, other.side.held_out(other.at_own)),
    )


def _fit(side: Side, real_maps: tuple[_Map, ...] | None, conditions: int = 0) -> MixtureFit:
    choice = _choose_maps(side, real_maps, conditions)
    is_solved = any(isinstance(each, Formulas) for each in choice.maps)
    if not is_solved and (formulas := Formulas.learn(side.rows, kept=conditions)).steps:
        image, log_volumes = mapped(side, [formulas])
        rest = _choose_maps(image, None, conditions)
        held = side.in_fold[0]
        gain = np.average(log_volumes[held], weights=side.weights[held])
        score = float(rest.score + gain - formulas.parameters / side.size)
        choice = max(choice, _Choice(score, (formulas, *rest.maps), rest.fit), key=_SCORE)
    _, maps, best = choice
    side, log_volumes = mapped(side, maps)
    mixtures = grow_mixtures(side.rows, side.weights, side.folds, best)
    at_own = np.array([mixture.log_density(side.columns) for mixture in mixtures])
    # A stray row is impossible only to the fit that missed it; that is no measure of its density.
    at_own = np.maximum(at_own, side.seen(at_own).min() - 3)
    return MixtureFit(maps, side, log_volumes, mixtures, at_own)


class _Choice(NamedTuple):
    score: float
    maps: tuple[_Map, ...]
    fit: Scouted


def _choose_maps(side: Side, real_maps: tuple[_Map, ...] | None, conditions: int) -> _Choice:
    """Return the maps under which a mixture best predicts the first fold, and that mixture."""
    held, shared = side.in_fold[0], real_maps or ()

    def tried(*maps: _Map, largest: int) -> _Choice:
        image, log_volumes = mapped(side, maps)
        found = scout(image.rows, side.weights, held, largest)
        # A map learnt from this sample has seen the held-out rows too, which flatters it.
        flattery = sum(each.parameters for each in maps if each not in shared) / side.size
        gain = np.average(log_volumes[held], weights=side.weights[held]) - flattery
        return _Choice(found.score + gain, maps, found)

    best = tried(*shared, largest=LARGEST)
    # A map earns its place only if it needs no more components.
    size = best.fit.sizes[-1]
    if conditions:  # these maps would mix the conditions' part of the density with the rest
        return best
    if size > 1 and not shared and _are_gaussian_clusters(best.fit.mixture, side):
        return best
    if real_maps is None and side.rows.shape[1] >= _FEATURES_FOR_SHEARS:
        # The starts of a search need no fresh seed, and a fixed one lets the fit be remembered.
        shears = Shears.learn(side.rows, np.random.default_rng(0))
        best = max(best, tried(shears, largest=size), key=_SCORE) if shears.steps else best
    sheared = [each for each in shared if not isinstance(each, ColumnMaps)]
    normal, *longer = column_maps(mapped(side, sheared)[0].rows, side.weights)
    if (
        not normal.parameters
        and len(sheared) == len(shared)
        and math.isinf(best.fit.mixture.freedom)
    ):
        return best
    quick = [tried(*sheared, each, largest=1).score for each in (normal, longer[0])]
    previous = -math.inf
    for columns in longer if quick[1] > quick[0] else [normal]:
        if (found := tried(*sheared, columns, largest=size)).score <= previous:
            break
        best, previous = max(best, found, key=_SCORE), found.score
    return best


def _are_separate(mixture: StudentMixture, side: Side) -> bool:
    return bool(mixture.explain(side.columns)[1].max(axis=0).mean() > _SEPARATE)


def _are_gaussian_clusters(mixture: StudentMixture, side: Side) -> bool:
    return math.isinf(mixture.freedom) and _are_separate(mixture, side)


def mapped(side: Side, maps: Sequence[_Map]) -> tuple[Side, FloatArray]:
    """Return a side under some maps, and the log of the growth of volume at each row."""
    rows, log_volumes = side.rows, np.zeros(len(side.rows))
    for each in maps:
        rows, more = each(rows)
        log_volumes += more
    return replace(side, rows=rows), log_volumes


def _shortfall(fit: MixtureFit, visitors: Side) -> FloatArray:
    """Return what the noise of fitting costs a held-out log-density at the other sample's rows.

    It is greater in a component with few rows. Within a Gaussian of d features it grows with the
    squared distance m, as ``1 + 2 (d + 1)(m − d) / (d (d + 3))`` times its mean.
    """
    own, mixture = fit.side, fit.mixtures[0]
    at_own_rows = (own.seen(fit.at_own) - own.held_out(fit.at_own)) / 2
    shares: FloatArray = mixture.explain(own.columns)[1] * own.weights
    by_component = shares @ at_own_rows / shares.sum(axis=1)
    _, shares, squares = mixture.explain(visitors.columns)
    d = len(own.columns)
    squares = np.minimum(squares, chdtri(d, 1 / own.size))  # no further than the rows go
    squares *= (1 + d / mixture.freedom) / (1 + squares / mixture.freedom)
    return by_component @ (shares * (1 + 2 * (d + 1) * (squares - d) / (d * (d + 3))))
