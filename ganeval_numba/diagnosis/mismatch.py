"""Columns, pairs and whole rows under one test, and which of their findings explain the others."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ganeval_numba.base.checks import BoolArray, FloatArray
from ganeval_numba.base.results import MethodNote, Note
from ganeval_numba.data.geometry import embed, ranked, row_hashes
from ganeval_numba.data.table import Table
from ganeval_numba.diagnosis import columns, words
from ganeval_numba.diagnosis.chance import PermutationTest, labellings
from ganeval_numba.diagnosis.columns import Oddity, Suspect, most_suspect, take_census
from ganeval_numba.diagnosis.finding import HEADLINES, Finding
from ganeval_numba.diagnosis.relations import (
    Relation,
    by_column,
    independence,
    pair_size,
    wrong_relations,
)
from ganeval_numba.diagnosis.rows import RowFaults, name_row_faults, weighed
from ganeval_numba.diagnosis.signs import (
    MAX_PAIRS,
    column_signs,
    kernel_sign,
    pair_signs,
    signs_of_mismatch,
)
from ganeval_numba.pairwise.permutation import repeat_notes
from ganeval_numba.pairwise.tiles import PointSet

#: Rows a side in the permutation test. A random subset stands for a larger set.
MAX_ROWS = 2000
#: A wider array is taken for pixels or features. Only its most suspect columns are then counted.
MAX_WIDTH, _SUSPECTS = 48, 12

# The findings about columns, and about pairs, that are spelt out.
_SPELT_OUT = 8
# Beside more findings than this in a table, a fault of whole rows would only repeat them.
_FEW_FINDINGS = 2
# A fault follows from another if evening that one out leaves less than this share of it.
_LEFT, _EVENED_ROWS = 0.25, 50
# A fault in more of an array's columns than this, and in most of them, is one of whole rows.
_FEW_COLUMNS = 4
# Among many features, one that is nearer than this to being right cannot set whole rows apart.
_GROSS = 0.2
# Columns that have moved this far set whole rows apart, whatever the other columns show.
_APART = 0.8
# A lost mode or stray rows give the columns of an array faults of up to this size, as side effects.
_MINOR = 0.2
# The faults of an array's column that say more than any fault of whole rows.
_PLAIN = {"shifted", "scaled", "narrow", "wide", "constant", "out of range"}


class Mismatch(NamedTuple):
    """How the two sets differ. ``slight`` are those of the findings that copying may explain."""

    findings: list[Finding]
    slight: list[Finding]
    remarks: list[str]
    oddities: list[Oddity]
    caveats: list[str]


class _Pool:
    """Every sign in a pool of equally many real and generated rows, and the test of them all."""

    def __init__(
        self, pool: Table, is_fake: BoolArray, is_table: bool, generator: np.random.Generator
    ) -> None:
        self.pool, self.is_fake, self.is_table, self.generator = pool, is_fake, is_table, generator
        self.labels = labels = labellings(2.0 * is_fake - 1, generator)
        self.is_wide = not is_table and len(pool.columns) > MAX_WIDTH
        self.columns = [] if self.is_wide else column_signs(pool, labels)
        self.pairs = {} if self.is_wide else pair_signs(pool, labels)
        self.points = embed(ranked(pool) if is_table else pool)
        self.rows = signs_of_mismatch(self.points, labels, generator)
        self.kernels = kernel_sign(self.points, labels, generator.spawn(1)[0])
        grouped = [*self.columns, *self.pairs.values(), weighed(self.rows).values(), [self.kernels]]
        self.test = PermutationTest(sign for group in grouped for sign in group)

    @property
    def separation(self) -> float:
        """About what share of the rows would have to move for the two sets to mingle."""
        return self.rows["segregation"].size

    def distance(self, place: int) -> float:
        values, gaps = self.pool.cells[place], np.isnan(self.pool.cells[place])
        apart = abs(gaps[self.is_fake].mean() - gaps[~self.is_fake].mean())
        return apart + columns.distance(
            self.pool.columns[place], values[~self.is_fake], values[self.is_fake]
        )

    def row_faults(self) -> RowFaults:
        found = name_row_faults(self.points, self.is_fake, self.rows, self.test, self.generator)
        regions = [sign.region for sign in self.rows.values() if sign.region is not None]
        are_apart = all(region.mean() > 0.1 for region in regions)
        faults = {*(each.fault for each in found.findings[:1]), *found.side_effects}
        is_in_doubt = are_apart or {"distorted", "narrow"} <= faults
        if not (self.is_wide and found.findings and is_in_doubt):
            return found
        # A pixel that only the model ever touches sets the sets apart, whatever the fault is.
        # That helps to find a fault, but it is named better on the real rows' scale.
        points = embed(self.pool, self.pool.take_rows(np.flatnonzero(~self.is_fake)))
        if np.all(2 * np.ptp(points, axis=0) >= np.ptp(self.points, axis=0)):
            return found
        again = self._second_look(points)
        return again if again.findings else found

    def row_faults_without(self, places: set[int]) -> list[Finding] | None:
        """Return the faults of whole rows in the other columns, or None if there are no others."""
        others = [place for place in range(len(self.pool.columns)) if place not in places]
        if not others:
            return None
        rest = self.pool.take_columns(others)
        found = self._second_look(embed(ranked(rest) if self.is_table else rest)).findings
        return [replace(each, size=each.size or self.separation) for each in found]

    def _second_look(self, points: FloatArray) -> RowFaults:
        signs = signs_of_mismatch(points, self.labels, self.generator)
        return name_row_faults(points, self.is_fake, signs, self.test, self.generator)


def find_mismatch(
    real: Table,
    fake: Table,
    train: Table | None,
    is_table: bool,
    generator: np.random.Generator,
    spelt_out: int = _SPELT_OUT,
) -> Mismatch:
    """Find how the generated rows are distributed wrongly."""
    rows = min(len(real), len(fake), MAX_ROWS)
    sides = [table.take_rows(generator.permutation(len(table))[:rows]) for table in (real, fake)]
    # Ties are broken by position, which must not give a row's set away.
    order = generator.permutation(2 * rows)
    pool = Table(real.columns, np.vstack([side.cells.T for side in sides])[order].T)
    look = _Pool(pool, order >= rows, is_table, generator)
    caveats = list(repeat_notes(PointSet.of(look.points[np.argsort(order)]), rows))
    places = most_suspect(real, fake, _SUSPECTS) if look.is_wide else range(len(real.columns))
    counted, oddities = take_census(real, fake, train, places)
    suspects = columns.suspects(counted, look.columns, look.test)
    suspects, relations = _blame(look, suspects, (real, fake))
    suspects.sort(key=lambda each: -each.size(real, fake, train))
    suspects, relations, cause, followers = _without_followers(real, fake, suspects, relations)
    blamed = {suspect.place for suspect in suspects}
    suspects = columns.with_gaps_joined(suspects, real, fake)

    of_columns = [suspect.finding(real, fake, train) for suspect in suspects[:spelt_out]]
    of_pairs = by_column(pool, relations)
    blamed |= {each.pair[0] for each in of_pairs}
    if is_table and (apart := independence(pool, look.is_fake, relations)):
        of_pairs = [of_pairs[0]._replace(finding=apart)]
    local = [*of_columns, *(relation.finding for relation in of_pairs[:spelt_out])]
    local.sort(key=lambda finding: -finding.size)
    findings, remarks = _with_row_faults(look, local, blamed, blamed | followers)
    if not findings and look.test.shows(look.kernels):  # it names no fault, so it comes last
        evidence = "A kernel test (two_sample_test) tells the two sets apart, but cannot say where."
        findings = [
            Finding("different", evidence, look.test.pvalue(look.kernels), (), look.separation)
        ]

    def named(places: list[int]) -> str:
        return words.listed([words.name(pool.columns[place]) for place in dict.fromkeys(places)], 8)

    if findings:
        remarks += _about_repeats(*sides)
    if set(local) & set(findings):
        unsaid = [each.place for each in suspects[spelt_out:]]
        if unsaid := unsaid + [each.pair[0] for each in of_pairs[spelt_out:]]:
            remarks.append(f"There are faults in {named(unsaid)} too.")
        if followers:
            remarks.append(
                f"There are differences in {named(sorted(followers))} too, which vanish once "
                f"{named([cause])} has the same shares in both sets."
            )
    elif suspects and not look.is_wide:
        remarks.append(f"It shows most in {named([each.place for each in suspects[:3]])}.")
    if len(look.pairs) == MAX_PAIRS:
        text = f"Of all pairs of columns, only the {MAX_PAIRS} most closely related were checked."
        caveats.append(Note(text, "some_pairs"))
    if rows < max(len(real), len(fake)):
        used = (
            f"Single columns were checked on every row. Pairs of columns and whole rows were "
            f"checked on {rows:,} rows of each set."
        )
        caveats.append(MethodNote(used, "some_rows"))
    gross = [
        finding
        for finding, suspect in zip(of_columns, suspects, strict=False)
        if not suspect.is_slight(real, fake)
    ]
    gross += [each.finding for each in of_pairs if each.is_gross]
    slight = [finding for finding in findings if finding not in gross]
    return Mismatch(
        findings, slight, remarks, [o for o in oddities if o.place not in blamed], caveats
    )


def _about_repeats(real: Table, fake: Table) -> list[str]:
    """Point out a collapse onto a few rows, which shows as a fault in nearly every column."""
    had, has = (len(np.unique(row_hashes(side))) for side in (real, fake))
    if 2 * has > had:
        return []
    return [
        f"The model repeats itself: only {has:,} of {len(fake):,} generated rows "
        f"{'is' if has == 1 else 'are'} distinct, against {had:,} of as many real rows."
    ]


def _blame(
    look: _Pool, suspects: list[Suspect], whole: tuple[Table, Table]
) -> tuple[list[Suspect], list[Relation]]:
    """Return the faulty columns and relations, even a column whose fault shows only indirectly."""
    pool, is_fake, test = look.pool, look.is_fake, look.test
    faulty = {each.place: look.distance(each.place) for each in suspects}
    relations = wrong_relations(pool, is_fake, look.pairs, test, faulty, whole)
    if suspects or relations:
        return suspects, relations
    indirect = [([place], own.offset) for place, own in enumerate(look.columns)]
    indirect += [(list(pair), sign) for pair, own in look.pairs.items() for sign in own]
    shown = [(places, test.pvalue(sign)) for places, sign in indirect if test.shows(sign)]
    if not shown:
        return suspects, []
    places = sorted({place for places, _ in shown for place in places})
    blamed = columns.likeliest(look.columns, places, min(pvalue for _, pvalue in shown))
    return [blamed], []


def _without_followers(
    real: Table, fake: Table, suspects: list[Suspect], relations: list[Relation]
) -> tuple[list[Suspect], list[Relation], int, set[int]]:
    """Set aside the faults that vanish once the worst column of categories has equal shares.

    A model that draws one species only gets every column wrong, for that one reason.
    """
    of_values = (each.place for each in suspects if not each.is_about_gaps)
    cause = next((place for place in of_values if real.columns[place].is_category), -1)
    if cause < 0 or len(suspects) + len(relations) == 1:
        return suspects, relations, cause, set()
    kept: list[list[int]] = [[], []]
    for level in np.intersect1d(real.cells[cause], fake.cells[cause]):
        sides = [np.flatnonzero(table.cells[cause] == level) for table in (real, fake)]
        for rows, side in zip(kept, sides, strict=True):
            rows += np.random.default_rng(0).permutation(side)[: min(map(len, sides))].tolist()
    if len(kept[0]) < _EVENED_ROWS:
        return suspects, relations, cause, set()
    evened = real.take_rows(np.array(kept[0])), fake.take_rows(np.array(kept[1]))
    # So few rows hide a fault that is smaller than this, whether or not it is still there.
    noise = 2 / np.sqrt(len(kept[0]))

    def vanishes(before: float, after: float) -> bool:
        return before > noise / 2 and after < _LEFT * before + noise / 2

    left = [
        each
        for each in suspects
        if each.place == cause
        or any(alarm.aspect == "foreign" for alarm in each.alarms)
        or not vanishes(each.size(real, fake), each.size(*evened))
    ]
    still = [
        each
        for each in relations
        if pair_size(*evened, each.pair) > _LEFT * each.finding.size or len(left) == len(suspects)
    ]
    followers = {each.place for each in suspects} - {each.place for each in left}
    return left, still, cause, followers


def _with_row_faults(
    look: _Pool, local: list[Finding], blamed: set[int], explained: set[int]
) -> tuple[list[Finding], list[str]]:
    """Return the findings about columns, or those about whole rows, whichever say more."""
    if look.is_table and len(local) > _FEW_FINDINGS:
        return local, []
    of_rows, side_effects = look.row_faults()
    of_rows = [replace(each, size=each.size or look.separation) for each in of_rows]
    if look.is_table:
        if any(each.fault == "independent" for each in local):
            return local, []
        if local and of_rows:
            # The measure of how far whole rows lie apart includes the faults that were located.
            elsewhere = look.row_faults_without(explained) or []
            of_rows = [replace(each, size=min(each.size, local[0].size)) for each in elsewhere]
        return [*local, *map(_for_a_table, of_rows[:1])], []
    is_widespread = look.is_wide and len(blamed) > _SUSPECTS / 2
    if is_widespread and not of_rows:
        names = words.listed([words.quoted(each.columns[0]) for each in local[:3]])
        return [
            Finding(
                "different",
                f"Many features differ, most of all {names}.",
                local[0].pvalue,
                (),
                look.separation,
            )
        ], []
    if local and not is_widespread and (not of_rows or _says_more(look, local, of_rows[0], blamed)):
        return local, []
    weaker = "; ".join(HEADLINES[fault][0].lower() for fault in side_effects)
    return of_rows, [
        f"There are weaker signs of other faults, which may be side effects: {weaker}."
    ] if weaker else []


def _says_more(look: _Pool, local: list[Finding], of_rows: Finding, blamed: set[int]) -> bool:
    """Say whether an array's fault lies in single columns or pairs, rather than in its modes."""
    first = local[0]
    is_minor = first.size < min(_MINOR, of_rows.size)
    if is_minor and of_rows.fault in ("missing", "unrealistic", "distorted"):
        return False
    if first.fault == "out of range" and of_rows.fault == "distorted":
        return False
    if len(first.columns) == 2:
        is_alone = all(len(each.columns) == 2 for each in local)
        return is_alone and first.fault != "changed relation" and of_rows.fault != "narrow"
    if first.fault not in _PLAIN:
        return False
    if first.fault == "constant" and len(blamed) < len(look.pool.columns):
        return True
    is_all_over = len(blamed) > max(_FEW_COLUMNS, len(look.pool.columns) / 2)
    if is_all_over and of_rows.fault in ("distorted", "narrow"):
        return False
    if first.fault == "out of range" and len(blamed) > 1 and of_rows.fault == "unrealistic":
        return False
    if look.is_wide and max(map(look.distance, blamed)) < _GROSS:
        return False
    is_moved = all(each.fault in ("shifted", "scaled") for each in local)
    if is_moved and min(map(look.distance, blamed)) > _APART:
        return True
    elsewhere = look.row_faults_without(blamed)
    if elsewhere is not None:
        return not elsewhere
    return is_moved and of_rows.fault not in ("distorted", "narrow")


def _for_a_table(finding: Finding) -> Finding:
    """Drop the names that only suit points in space."""
    return finding if finding.fault in ("missing", "unrealistic") else _unnamed(finding)


def _unnamed(finding: Finding) -> Finding:
    evidence = "Whole rows differ in a way that no single column or pair of columns accounts for."
    return Finding("different", evidence, finding.pvalue, (), finding.size)
