"""Which columns are wrong, worst first."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from ganeval_numba.base.checks import FloatArray
from ganeval_numba.data.table import Table
from ganeval_numba.diagnosis import words
from ganeval_numba.diagnosis.census import Alarm
from ganeval_numba.diagnosis.chance import LEAST_PVALUE, PermutationTest
from ganeval_numba.diagnosis.column_signs import ColumnSigns
from ganeval_numba.diagnosis.column_words import describe_gaps, describe_values
from ganeval_numba.diagnosis.embedding import present
from ganeval_numba.diagnosis.finding import Finding

# Below this root mean square difference of quantiles, in standard deviations, a fault is slight.
_SLIGHT = 0.2


class Suspect(NamedTuple):
    """The alarms about one column's gaps, or those about its values.

    ``alike`` are the places of other columns that have their gaps in the same rows.
    """

    place: int
    alarms: tuple[Alarm, ...]
    alike: tuple[int, ...] = ()

    @property
    def is_about_gaps(self) -> bool:
        """Whether it is about the gaps."""
        return self.alarms[0].aspect == "gaps"

    @property
    def strength(self) -> float:
        """That of the strongest alarm. Fractions are always easy to see, and seldom matter."""
        return max(alarm.strength * (alarm.aspect != "fractions") for alarm in self.alarms)

    def finding(self, real: Table, fake: Table) -> Finding:
        """Say what is wrong."""
        column, sides = real.columns[self.place], (real.cells[self.place], fake.cells[self.place])
        if self.is_about_gaps:
            fault, evidence = describe_gaps(column, *sides)
            if self.alike:
                names = words.listed([words.name(real.columns[place]) for place in self.alike])
                is_all = len(self.alike) == len(real.columns) - 1
                evidence += f" The same rows are empty in {'every column' if is_all else names}."
        else:
            fault, evidence = describe_values(column, *sides, {a.aspect for a in self.alarms})
        pvalue = max(min(alarm.pvalue for alarm in self.alarms), LEAST_PVALUE)
        return Finding(fault, evidence, pvalue, (str(column.name),))

    def is_slight(self, real: Table, fake: Table) -> bool:
        """Whether the values have hardly moved, as when faint noise is added to them."""
        if self.is_about_gaps or real.columns[self.place].kind == "category":
            return False
        sides = [present(table.cells[self.place]) for table in (real, fake)]
        before, after = (np.quantile(side, np.linspace(0.02, 0.98, 97)) for side in sides)
        beyond = max(sides[0].min() - sides[1].min(), 0) * any(
            a.aspect == "foreign" for a in self.alarms
        )
        moved = np.sqrt(np.mean((after - before) ** 2))
        return bool(moved < _SLIGHT * before.std() and beyond < before.std() / 2)


def suspects(
    counted: Mapping[int, list[Alarm]], signs: Sequence[ColumnSigns], test: PermutationTest
) -> list[Suspect]:
    """Put the census's alarms together with the permutation test's, the strongest first."""
    alarms = {place: list(found) for place, found in counted.items()}
    for place, own in enumerate(signs):
        alarms[place] += [
            Alarm("gaps" if sign is own.gaps else "values", sign.strengths[0], test.pvalue(sign))
            for sign in (own.gaps, own.location, own.spread, own.bins)
            if test.shows(sign)
        ]
    found = [
        Suspect(place, chosen)
        for place, own in alarms.items()
        for about_gaps in (True, False)
        if (chosen := tuple(alarm for alarm in own if (alarm.aspect == "gaps") == about_gaps))
    ]
    return sorted(found, key=lambda suspect: -suspect.strength)


def with_gaps_joined(found: Sequence[Suspect], real: Table, fake: Table) -> list[Suspect]:
    """Make one suspect of the columns whose gaps are wrong and lie in the same rows."""
    groups: dict[bytes | int, list[Suspect]] = {}
    for each in found:
        gaps = np.isnan(np.append(real.cells[each.place], fake.cells[each.place]))
        groups.setdefault(gaps.tobytes() if each.is_about_gaps else each.place, []).append(each)
    return [
        first._replace(alike=tuple(each.place for each in others))
        for first, *others in groups.values()
    ]


def likeliest(signs: Sequence[ColumnSigns], places: Sequence[int], pvalue: float) -> Suspect:
    """Return the one of ``places`` to blame for a sign that any of them could have raised."""
    own = {place: own_strength(signs[place]) for place in places}
    place = max(places, key=lambda p: np.hypot(own[p], signs[p].offset.strengths[0]))
    return Suspect(place, (Alarm("values", own[place], pvalue),))


def own_strength(signs: ColumnSigns) -> float:
    """Return the strength of what a column's values show by themselves."""
    return float(max(signs.location.strengths[0], signs.spread.strengths[0]))


def distance(real: FloatArray, fake: FloatArray, *, is_category: bool) -> float:
    """Return the share of the rows that must change for a column to be right, at the least."""
    sides = [np.sort(np.nan_to_num(side, nan=np.inf)) for side in (real, fake)]
    levels = np.union1d(*sides)
    excess = np.subtract(*(side.searchsorted(levels, "right") / len(side) for side in sides))
    return float(
        np.abs(np.diff(excess, prepend=0)).sum() / 2 if is_category else np.abs(excess).max()
    )
