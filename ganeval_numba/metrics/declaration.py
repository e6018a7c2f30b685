"""What a metric says about itself. The scorecard, the help and the docs follow from that alone."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from importlib import import_module
from math import inf
from typing import Any, Literal, TypeAlias, TypeVar, get_args

from ganeval_numba.base.errors import InputError

Group: TypeAlias = Literal["table", "overall", "quality", "diversity", "generalisation"]
Direction: TypeAlias = Literal["lower", "higher", "match"]
Uncertainty: TypeAlias = Literal["own", "parts", "squares", "real share", "fake share", "unscaled"]

GROUPS: tuple[Group, ...] = get_args(Group)

_Function = TypeVar("_Function", bound=Callable[..., Any])


@dataclass(frozen=True)
class Need:
    """An input of a metric: the set that it comes from, what is taken of it, and its name."""

    side: str
    attribute: str
    words: str


NEEDS = {
    "real": Need("real", "features", "real rows"),
    "real_moments": Need("real", "rows_or_moments", "real rows or statistics"),
    "fake": Need("fake", "features", "generated rows"),
    "fake_moments": Need("fake", "rows_or_moments", "generated rows or statistics"),
    "train": Need("train", "features", "training rows, as train (--train)"),
    "real_table": Need("real", "table", "a real table"),
    "fake_table": Need("fake", "table", "a generated table"),
    "real_labels": Need("real", "labels", "real labels"),
    "probabilities": Need(
        "fake", "probabilities", "a classifier's class probabilities for the generated rows"
    ),
    "fake_labels": Need("fake", "labels", "generated labels"),
}


@dataclass(frozen=True)
class Metric:
    """One row of a scorecard. As a decorator, it declares that a function computes that row.

    Attributes
    ----------
    name, meaning
        What the row is called, by default after the function, and what it measures.
    group
        ``"table"``, ``"overall"``, ``"quality"``, ``"diversity"`` or ``"generalisation"``.
    direction
        Which values are better: ``"lower"``, ``"higher"``, or ``"match"``, nearer to the floor.
    bounds
        The least and the greatest possible value.
    uncertainty
        Where the interval comes from: ``"parts"``, the value's spread over disjoint parts of the
        rows; ``"squares"``, the same for a root mean square; ``"real share"`` or ``"fake share"``,
        the same for a fraction of that side's rows; ``"unscaled"``, the same for noise that more
        rows do not shrink; or ``"own"``, the ``Estimate`` that the function returns.
    needs
        The function's positional arguments, as keys of ``NEEDS``.
    takes
        Settings of the evaluation, such as ``k``, that it gets as keyword arguments.
    part
        The attribute of the function's result that holds this row's value, if it has several.
    family
        A name that selects it together with its siblings.
    default, default_for_tables
        Whether it runs when no metrics are named: on any samples, or only on tables.
    place, leads
        Where it stands in its group, unless it stands at the head of the card.
    detail
        The key under which ``card.details`` keeps the function's whole result.
    unit_free
        Whether its value stays the same when a column of both sets is given other units.
    floor_is_bias
        Whether a perfect model's score is all bias, which falls as 1 / rows.
    floor_is_exact
        Whether its floor is known from theory, and so adds no noise of its own.

    Examples
    --------
    >>> import numpy as np, ganeval_numba as ge
    >>> @ge.metrics.Metric(direction="lower", bounds=(0, np.inf))
    ... def mean_gap(real, fake):
    ...     return np.linalg.norm(real.mean(axis=0) - fake.mean(axis=0))
    >>> real = ge.report_dataset()
    >>> round(ge.evaluate(real, real + [3, 4], metrics=[mean_gap])["mean_gap"].value, 6)
    5.0
    """

    name: str = ""
    meaning: str = ""
    group: Group = "overall"
    direction: Direction = "match"
    bounds: tuple[float, float] = (-inf, inf)
    uncertainty: Uncertainty = "parts"
    needs: tuple[str, ...] = ("real", "fake")
    takes: tuple[str, ...] = ()
    part: str = ""
    family: str = ""
    default: bool = False
    place: int = 100
    detail: str = ""
    floor_is_bias: bool = False
    default_for_tables: bool = False
    unit_free: bool = False
    leads: bool = False
    floor_is_exact: bool = False
    #: The function; for one of ours, ``"module:name"``, so that listing it imports nothing.
    source: Callable[..., Any] | str = field(default="", repr=False, compare=False)
    #: Further keyword arguments for the function.
    options: Mapping[str, Any] = field(default_factory=dict, repr=False, compare=False)

    def __post_init__(self) -> None:
        for name, given, choices in (
            ("group", [self.group], GROUPS),
            ("direction", [self.direction], get_args(Direction)),
            ("uncertainty", [self.uncertainty], get_args(Uncertainty)),
            ("needs", self.needs, tuple(NEEDS)),
        ):
            if not set(given) <= set(choices):
                raise InputError(f"{name} takes {choices}, not {getattr(self, name)!r}.")

    def __call__(self, function: _Function) -> _Function:
        """Record the declaration on ``function``, and return that otherwise unchanged."""
        vars(function)["declarations"] = (self, *getattr(function, "declarations", ()))
        return function

    def bound_to(self, source: Callable[..., Any] | str, function_name: str) -> "Metric":
        """Return the declaration with its function, which also lends any name that it lacks."""
        name = self.name or function_name
        return replace(self, name=name, family=self.family or name, source=source)

    @property
    def function(self) -> Callable[..., Any]:
        """The function that computes it."""
        if not isinstance(self.source, str):
            return self.source
        module, _, name = self.source.partition(":")
        return getattr(import_module(module), name)

    @property
    def is_builtin(self) -> bool:
        """Whether it comes with this package."""
        return isinstance(self.source, str) and bool(self.source)

    @property
    def has_units(self) -> bool:
        """Whether it is known to weigh the columns by their units."""
        takes = {NEEDS[need].attribute for need in self.needs}
        return (
            self.is_builtin and not self.unit_free and bool(takes & {"features", "rows_or_moments"})
        )

    @property
    def stands_alone(self) -> bool:
        """Whether it scores the generated rows without looking at the real ones."""
        return all(NEEDS[need].side != "real" for need in self.needs)

    @property
    def range_text(self) -> str:
        """The bounds in words."""
        low, high = self.bounds
        if high == inf:
            return "any" if low == -inf else f"{low:g} or more"
        return f"{high:.3g} or less" if low == -inf else f"{low:g} to {high:.3g}"

    @property
    def direction_text(self) -> str:
        """Which values are better, in words."""
        return "near floor" if self.direction == "match" else self.direction

    @property
    def needs_text(self) -> str:
        """The needs in words."""
        return ", ".join(need.words for key, need in NEEDS.items() if key in self.needs)

    @property
    def call_text(self) -> str:
        """How to get the same value of one of our metrics without a scorecard."""
        call = f"{str(self.source).partition(':')[2]}(…)"
        return f"{call}.{self.part}" if self.part else call
