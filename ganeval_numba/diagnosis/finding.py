"""A fault that the diagnosis found."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from ganeval_numba.diagnosis import words

#: Each fault's title: if it is about whole rows, and if it names its columns.
HEADLINES = {
    "missing": ("Modes are missing", "{} lacks a range of values"),
    "narrow": ("Samples vary too little", "{} varies too little"),
    "unrealistic": ("Some samples are unlike any real row", ""),
    "distorted": ("Samples are distorted", ""),
    "different": ("The sets differ as a whole", ""),
    "copies": ("Samples are copies", "The values of {} are copies"),
    "leak": ("The samples give training rows away", ""),
    "wrong labels": ("Samples do not match their labels", ""),
    "chains disagree": ("The chains disagree", "The chains disagree on {}"),
    "independent": ("The generated columns are independent", ""),
    "shifted": ("", "{} is shifted"),
    "scaled": ("", "{} is on another scale"),
    "wide": ("", "{} varies too much"),
    "constant": ("", "{} is constant"),
    "shape": ("", "{} has another shape"),
    "out of range": ("", "{} lies outside the real range"),
    "gaps": ("", "{} has too many or too few gaps"),
    "lost category": ("", "{} has lost a category"),
    "invented category": ("", "{} has an invented category"),
    "shares": ("", "{} has the wrong shares"),
    "unrounded": ("", "The rounding of {} is lost"),
    "calendar": ("", "{} falls at the wrong times"),
    "broken rule": ("", "A rule between {} is broken"),
    "lost relation": ("", "The relation between {} is lost"),
    "invented relation": ("", "A relation between {} is invented"),
    "changed relation": ("", "The relation between {} has changed"),
    "lengths": ("The sequences have the wrong lengths", ""),
    "first steps": ("", "The first steps of {} are wrong"),
    "lost dependence": ("", "The dependence of {} on earlier steps is lost"),
    "dependence": ("", "The dependence of {} on earlier steps is wrong"),
    "lost season": ("", "The season of {} is lost"),
    "season": ("", "The season of {} is wrong"),
    "smooth": ("", "The series of {} are too smooth"),
    "rough": ("", "The series of {} are too rough"),
    "series": ("", "The series of {} have the wrong values"),
}
#: The faults that are about privacy, and not about how realistic the samples are.
DISCLOSURES = ("copies", "leak")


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
    size
        About what share of the generated rows would have to change to mend it. It orders the
        findings. It is 0 on a card that was saved without sizes.
    """

    fault: str
    evidence: str
    pvalue: float
    columns: tuple[str, ...] = ()
    size: float = 0.0

    def __post_init__(self) -> None:
        object.__setattr__(self, "size", float(self.size))

    @classmethod
    def from_dict(cls, entry: Mapping[str, Any]) -> "Finding":
        """Read a finding as a scorecard stores it."""
        columns, size = tuple(entry.get("columns", ())), entry.get("size", 0.0)
        return cls(entry["fault"], entry["evidence"], entry["pvalue"], columns, size)

    @property
    def headline(self) -> str:
        """The fault in plain words, such as "Modes are missing" or "'age' is shifted"."""
        of_rows, of_columns = HEADLINES[self.fault]
        if of_rows and not (self.columns and of_columns):
            return of_rows
        named = words.listed([words.called(name) for name in self.columns] or ["a column"])
        return words.sentence(of_columns.format(named)).removesuffix(".")

    def __str__(self) -> str:
        return f"{self.headline}. {self.evidence}"
