"""Result types shared by every layer, and the notes that go with them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from html import escape
from typing import Any, Literal, Self, TypeAlias, get_args

from ganeval_numba.base.errors import InputError

Status: TypeAlias = Literal["ok", "lower bound", "unreliable"]

#: From the most trustworthy to the least.
STATUSES: tuple[Status, ...] = get_args(Status)


class Note(str):
    """A sentence for the reader, with a ``code`` by which programs and tests know its kind.

    The words may change between releases. The code, such as ``"left_out"``, does not.
    """

    code: str

    def __new__(cls, text: str, code: str = "") -> Self:
        """Attach ``code`` to ``text``."""
        note = super().__new__(cls, text)
        note.code = code
        return note


class MethodNote(Note):
    """A note on how a number was made, which changes no conclusion.

    A printed card holds these back until it is asked for all its notes.
    """


def codes_of(notes: Iterable[str]) -> set[str]:
    """Return the codes of those notes that have one."""
    return {note.code for note in notes if isinstance(note, Note) and note.code}


class ShowsAsText:
    """Makes a result appear in a notebook as its ``str``, with any markup in it kept as text."""

    def _repr_html_(self) -> str:
        return f'<pre style="white-space: pre-wrap">{escape(str(self))}</pre>'

    def _repr_pretty_(self, printer: Any, _: bool) -> None:
        printer.text(str(self))


@dataclass(frozen=True)
class Estimate(ShowsAsText):
    """One number, with its uncertainty and its caveats.

    Attributes
    ----------
    value
        The estimate; ``float(estimate)`` gives the same.
    interval
        A 95 % interval, or None where none was computed.
    notes
        Sentences that a reader needs in order to interpret the value.
    status
        ``"ok"``; ``"lower bound"`` if the truth may be far higher; or ``"unreliable"`` if neither
        the value nor its interval should be trusted. A note gives the reason.

    Examples
    --------
    >>> estimate = Estimate(0.52, (0.41, 0.63))
    >>> f"{estimate:.1f}", estimate.status
    ('0.5 (95 % interval 0.4 to 0.6)', 'ok')
    """

    value: float
    interval: tuple[float, float] | None = None
    notes: tuple[str, ...] = ()
    status: Status = field(default="ok", kw_only=True)

    def __post_init__(self) -> None:
        if self.status not in STATUSES:
            raise InputError(f"status must be one of {STATUSES}, not {self.status!r}.")
        # Plain floats and tuples print cleanly and go into JSON.
        object.__setattr__(self, "value", float(self.value))
        object.__setattr__(self, "notes", tuple(self.notes))
        if self.interval is not None:
            low, high = self.interval
            object.__setattr__(self, "interval", (float(low), float(high)))

    def noted(self, *notes: str, status: Status = "ok") -> Self:
        """Return a copy with more notes, and with ``status`` if that is worse than its own."""
        worse = max(self.status, status, key=STATUSES.index)
        return replace(self, notes=(*self.notes, *notes), status=worse)

    def __float__(self) -> float:
        return self.value

    def __format__(self, spec: str) -> str:
        """Format the value and its interval, as in ``f"{estimate:.2f}"``."""
        if not spec:
            return str(self)
        if self.interval is None:
            return format(self.value, spec)
        low, high = self.interval
        return f"{self.value:{spec}} (95 % interval {low:{spec}} to {high:{spec}})"

    def __str__(self) -> str:
        return _with_notes(format(self, ".4g"), self.notes)


@dataclass(frozen=True)
class Score(Estimate):
    """One metric on a scorecard: an :class:`Estimate`, and what to hold it against.

    Attributes
    ----------
    floor
        What real rows score in the model's place, or None.
    floor_rows
        The numbers of real rows (0 if it depends on none) and generated rows for which it holds.
    pvalue
        For a two-sample test, the p-value of the hypothesis that the distributions are equal.
    """

    floor: float | None = None
    floor_rows: tuple[int, int] | None = None
    pvalue: float | None = None


@dataclass(frozen=True)
class HypothesisTest(ShowsAsText):
    """The outcome of a test of the hypothesis that two samples share one distribution.

    Attributes
    ----------
    statistic
        The test's own measure of difference.
    pvalue
        The chance of a statistic at least as extreme if the hypothesis holds.
    notes
        Sentences that a reader needs in order to interpret the result.
    """

    statistic: float
    pvalue: float
    notes: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        object.__setattr__(self, "statistic", float(self.statistic))
        object.__setattr__(self, "pvalue", float(self.pvalue))
        object.__setattr__(self, "notes", tuple(self.notes))

    def __str__(self) -> str:
        return _with_notes(f"statistic {self.statistic:.4g}, p = {self.pvalue:.3g}", self.notes)


def _with_notes(headline: str, notes: tuple[str, ...]) -> str:
    return "\n".join([headline, *(f"Note: {note}" for note in notes)])


def listed(items: Sequence[str], most: int = 5) -> str:
    """Return "a, b and c", with a count in the place of those past ``most``."""
    shown = [*items[:most], f"{len(items) - most:,} more"] if len(items) > most else list(items)
    return " and ".join(filter(None, [", ".join(shown[:-1]), shown[-1]]))


def all_quoted(names: Sequence[object]) -> str:
    """Return "'a', 'b' and 'c'", leaving none out."""
    return listed([repr(name) for name in names], len(names))


def printable(name: str) -> str:
    """Return a user's text with line breaks and terminal controls spelt out."""
    return name if name.isprintable() else repr(name)[1:-1]
