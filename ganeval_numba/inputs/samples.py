"""One loaded set of samples, and the check that two such sets can be compared."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from ganeval_numba.core.checks import FloatArray, check_same_columns
from ganeval_numba.core.errors import InputError
from ganeval_numba.core.results import ShowsAsText
from ganeval_numba.metrics.distance.moments import Moments

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False)
class Samples(ShowsAsText):
    """A set of samples as :func:`load_samples` returns it. Metrics accept it as an array.

    Attributes
    ----------
    name
        The path as it was given, or the name given for data in memory.
    features
        Finite values of shape (rows, features); None if the file holds only statistics.
    statistics
        The saved mean and covariance, which ``fid`` accepts; None whenever there are ``features``.
    extractor
        The name of what made the features, if that is known.
    fingerprint
        Identifies that extractor's weights and preprocessing, whatever it is called.
    column_names
        One name for each feature, if the source names them.
    labels
        One class label for each row, from a column or from subfolders.
    probabilities
        Class probabilities of shape (rows, classes), if the extractor has a classifier head.
    row_names
        Each row's file name, line of text or saved index.
    picture
        For images, a function from a row number to its uint8 RGB pixels, read on demand.
    notes
        What was skipped or assumed while reading.
    is_table
        Whether the columns mean something one by one, as those of a DataFrame or a table file do,
        and those of an array, of pixels or of an embedding need not.
    """

    name: str
    features: FloatArray | None = field(default=None, repr=False)
    statistics: Moments | None = field(default=None, repr=False)
    extractor: str | None = None
    fingerprint: str | None = None
    column_names: tuple[str, ...] | None = field(default=None, repr=False)
    labels: NDArray[Any] | None = field(default=None, repr=False)
    probabilities: FloatArray | None = field(default=None, repr=False)
    row_names: Sequence[str] | None = field(default=None, repr=False)
    picture: Callable[[int], NDArray[np.uint8]] | None = field(default=None, repr=False)
    notes: tuple[str, ...] = ()
    is_table: bool = field(default=False, repr=False)

    @property
    def rows(self) -> int | None:
        """The number of samples; None for statistics that do not record it."""
        return len(np.asarray(self)) if self.statistics is None else self.statistics.rows

    @property
    def width(self) -> int:
        """The number of features."""
        return np.asarray(self).shape[1] if self.statistics is None else len(self.statistics.mean)

    @property
    def texts(self) -> Sequence[str] | None:
        """The texts behind the features, if that is what the samples are."""
        return self.row_names if self.extractor and not self.picture else None

    def row_name(self, row: int) -> str:
        """Return what a person would call one row. Escape it before putting it in markup."""
        return f"row {row}" if self.row_names is None else self.row_names[row]

    def to_frame(self) -> "pd.DataFrame":
        """Return the scored columns in the data's own terms, with the rows numbered from 0.

        Each column is float64, an unordered Categorical of str, boolean or datetime64[ns]. One
        without a name is called by its number: from 1 in a table, and from 0 in an array.
        """
        import pandas as pd  # slow to import

        names = self.column_names or [""] * self.width
        names = [name or str(n + self.is_table) for n, name in enumerate(names)]
        if len(set(names)) < len(names):
            names = [f"{name} ({n + 1})" for n, name in enumerate(names)]
        return pd.DataFrame(np.asarray(self, dtype=np.float64), columns=names, copy=False)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> FloatArray:
        if self.features is None:
            raise InputError(
                f"{self.name} holds only a mean and a covariance. Give the samples themselves."
            )
        return np.array(self.features, dtype=dtype, copy=copy)

    def __str__(self) -> str:
        rows = "an unknown number of" if self.rows is None else f"{self.rows:,}"
        kind = "" if self.statistics is None else "statistics of "
        origin = f" from {self.extractor}" if self.extractor else ""
        headline = f"{self.name}: {kind}{rows} rows of {self.width:,} features{origin}"
        return "\n".join([headline, *(f"Note: {note}" for note in self.notes)])


def make_comparable(reference: Samples, other: Samples) -> Samples:
    """Return ``other`` with its features in the order of ``reference``, or refuse the pair.

    Sets from different extractors, with different column names or of different widths are
    refused. Where only one side records its extractor or names its columns, a note says so.
    """
    notes = _check_extractors(reference, other)
    named = [side for side in (reference, other) if not _has_stock_names(side)]
    shared = set(reference.column_names or ()) & set(other.column_names or ())
    if len(named) == 2 or (named and shared):
        other = _reorder(other, _column_order(reference, other))
    elif named:
        notes.append(f"Only {named[0].name} names its columns, so they are matched by position.")
    if reference.width != other.width:
        raise InputError(
            f"{reference.name} has {reference.width} features per row but {other.name} has "
            f"{other.width}. Both need the same features. "
            f"{' '.join([*reference.notes, *other.notes])}".strip()
        )
    return replace(
        other,
        column_names=reference.column_names or other.column_names,
        is_table=reference.is_table,
        notes=tuple(dict.fromkeys([*other.notes, *notes])),
    )


def _check_extractors(reference: Samples, other: Samples) -> list[str]:
    if reference.fingerprint == other.fingerprint:
        return []
    if reference.fingerprint and other.fingerprint:
        first, second = (f"{side.extractor} ({side.fingerprint})" for side in (reference, other))
        raise InputError(
            f"{reference.name} has features from {first} but {other.name} from {second}. "
            "Features from different extractors do not compare: use one extractor for both."
        )
    known, unknown = (reference, other) if reference.fingerprint else (other, reference)
    return [
        f"{unknown.name} does not record its extractor. The comparison holds only if that was "
        f"{known.extractor}, as for {known.name}."
    ]


def _has_stock_names(samples: Samples) -> bool:
    """Whether the columns have no names, or only those that pandas or R make up."""
    names = list(samples.column_names or ())
    stock = (("", 0), ("V", 1), ("X", 1))
    return any(names == [f"{stem}{first + n}" for n in range(len(names))] for stem, first in stock)


def _column_order(reference: Samples, other: Samples) -> list[int]:
    wanted, found = list(reference.column_names or ()), list(other.column_names or ())
    if len({name.casefold() for name in wanted}) == len(wanted):  # unless case tells them apart
        spelling = {name.casefold(): name for name in wanted}
        found = [spelling.get(name.casefold(), name) for name in found]
    if wanted == found:
        return list(range(len(found)))
    remedy = "Rename them, or leave them out with ignore (--ignore)."
    check_same_columns(wanted, found, (reference.name, other.name), remedy=remedy)
    position = {name: index for index, name in enumerate(found)}
    return [position[name] for name in wanted]


def _reorder(samples: Samples, order: list[int]) -> Samples:
    if order == sorted(order):  # no copy of a memory-mapped file
        return samples
    names = samples.column_names or ()
    samples = replace(samples, column_names=tuple(names[index] for index in order))
    if samples.statistics is None:
        return replace(samples, features=np.take(samples, order, axis=1))
    saved = samples.statistics
    moments = Moments(saved.mean[order], saved.covariance[np.ix_(order, order)], saved.rows)
    return replace(samples, statistics=moments)
