"""The options that say how a source is read. Every entry point takes them, and only these."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields
from difflib import get_close_matches
from typing import Any

import numpy as np

from ganeval_numba.base.checks import as_choice, as_count
from ganeval_numba.base.errors import InputError
from ganeval_numba.data.samples import Samples

#: What ``types`` may ask for. The last three are dates with that order of day, month and year.
KINDS = ("number", "category", "boolean", "date", "time", "dmy", "mdy", "ymd")


@dataclass(frozen=True)
class ReadOptions:
    """Checked options of :func:`~ganeval_numba.inputs.load_samples`, which explains them."""

    extractor: Any = None
    labels: str | None = None
    ignore: tuple[str, ...] = ()
    columns: tuple[str, ...] = ()
    types: Mapping[str, str] = field(default_factory=dict)
    header: bool | None = None
    decimal: str | None = None
    keep_index: bool = False
    key: str | int | None = None
    value_range: tuple[float, float] | None = None
    chain: bool | None = None
    sequence: bool | tuple[str, str] | None = None
    n: int | None = None
    batch_size: int = 256
    batched: bool | None = None
    cache: bool = True
    progress: bool = False
    like: Samples | None = None
    rng: np.random.Generator = field(default_factory=lambda: np.random.default_rng(0))

    def __post_init__(self) -> None:
        if not isinstance(self.types or {}, Mapping):
            raise InputError(
                f"types must map columns to kinds, as {{'zip': 'category'}} does: {self.types!r}."
            )
        types = (self.types or {}).items()
        checked = {
            "labels": None if self.labels is None else str(self.labels),
            "ignore": as_names(self.ignore),
            "columns": as_names(self.columns),
            "types": {str(n): as_choice(kind, f"types[{n!r}]", KINDS) for n, kind in types},
            "header": as_choice(self.header, "header", (None, True, False)),
            "decimal": as_choice(self.decimal, "decimal", (None, ".", ",")),
            "sequence": _as_sequence(self.sequence),
            "n": None if self.n is None else as_count(self.n, "n"),
            "batch_size": as_count(self.batch_size, "batch_size"),
            "batched": as_choice(self.batched, "batched", (None, True, False)),
        }
        for name, value in checked.items():
            object.__setattr__(self, name, value)
        if self.chain and self.sequence:
            raise InputError("Give chain for a sampler's draws, or sequence for series. Not both.")

    @classmethod
    def of(cls, given: Mapping[str, Any], beside: Iterable[str] = ()) -> "ReadOptions":
        """Check a caller's options. The names ``beside`` them help to correct a mistyped one."""
        known = [each.name for each in fields(cls) if each.name not in ("like", "rng")]
        for name in given:
            if name not in known:
                likely = get_close_matches(name, [*known, *beside], 1)
                hint = "".join(f" Did you mean {each!r}?" for each in likely if each != name)
                raise TypeError(f"There is no option {name!r}.{hint}")
        return cls(**given)

    @property
    def width(self) -> int | None:
        """The width of the real rows, if they are known."""
        return self.like.width if self.like else None

    @property
    def extracts(self) -> bool:
        """Whether images or texts are expected."""
        signs = self.extractor, self.value_range, self.like and self.like.extractor
        return any(each is not None for each in signs)

    @property
    def has_steps(self) -> bool:
        """Whether three axes are (chains or sequences, steps, features), and not grey images."""
        return bool(self.sequence or (self.chain and not (self.like and self.like.medium)))

    @property
    def concerns_columns(self) -> bool:
        """Whether any option is about the columns of a table."""
        settings = self.labels, self.header, self.decimal
        is_like_a_table = self.like is not None and self.like.is_table and not self.like.extractor
        lists = self.ignore or self.columns or self.types or self.keep_index
        return bool(lists or is_like_a_table) or any(each is not None for each in settings)


def as_names(names: Any) -> tuple[str, ...]:
    """Return one column's name or number, or several, or None, as a tuple of text."""
    listed = () if names is None else [names] if isinstance(names, str | int) else names
    return tuple(map(str, listed))


def _as_sequence(sequence: Any) -> bool | tuple[str, str] | None:
    if sequence is None or isinstance(sequence, bool):
        return sequence
    names = as_names(sequence)
    if len(set(names)) != 2 or len(names) != 2:
        raise InputError(
            "sequence must be True, or the id column and the time column of a long table, such as "
            f"('patient', 'visit'), not {sequence!r}."
        )
    return names[0], names[1]
