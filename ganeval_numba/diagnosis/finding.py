"""A fault that the diagnosis found."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

#: The faults that a diagnosis can name, in plain words.
HEADLINES = {
    "missing": "Modes are missing",
    "narrow": "Samples vary too little",
    "unrealistic": "Some samples are unlike any real row",
    "distorted": "Samples are distorted",
    "different": "The sets differ in some other way",
    "copies": "Samples are copies",
    "shifted": "A column is shifted",
    "scaled": "A column is on another scale",
    "wide": "A column varies too much",
    "constant": "A column is constant",
    "shape": "A column has another shape",
    "out of range": "Values lie outside the real range",
    "gaps": "A column has too many or too few gaps",
    "lost category": "A category is lost",
    "invented category": "A category is invented",
    "shares": "Categories have the wrong shares",
    "lost relation": "A relation is lost",
    "invented relation": "A relation is invented",
    "changed relation": "A relation has changed",
}


@dataclass(frozen=True)
class Finding:
    """One fault of a model.

    Attributes
    ----------
    fault
        A key of ``HEADLINES``.
    evidence
        What was seen, in plain words.
    pvalue
        The chance that a perfect model shows any sign as strong, in the test that found it. It is
        never below 0.002.
    columns
        The names of the columns that it is about. Empty if it is about whole rows.
    """

    fault: str
    evidence: str
    pvalue: float
    columns: tuple[str, ...] = ()

    @classmethod
    def from_dict(cls, entry: Mapping[str, Any]) -> "Finding":
        """Read a finding as a scorecard stores it."""
        columns = tuple(entry.get("columns", ()))
        return cls(entry["fault"], entry["evidence"], entry["pvalue"], columns)

    @property
    def headline(self) -> str:
        """The fault in plain words, such as "Modes are missing"."""
        return HEADLINES[self.fault]

    @property
    def brief(self) -> str:
        """The headline as a sentence, with the columns that it is about."""
        return briefs([self])[0]

    def __str__(self) -> str:
        return f"{self.headline}. {self.evidence}"


def briefs(findings: Iterable[Finding]) -> list[str]:
    """Return one sentence for each kind of fault, with the columns that have it."""
    places: dict[str, list[str]] = {}
    for finding in findings:
        named = places.setdefault(finding.headline, [])
        if finding.columns:
            named.append(" and ".join(map(repr, finding.columns)))
    return [
        f"{what}: {', '.join(where)}." if where else f"{what}." for what, where in places.items()
    ]
