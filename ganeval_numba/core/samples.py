"""One loaded set of samples, with what is known of its columns, rows and origin."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from ganeval_numba.core.checks import FloatArray
from ganeval_numba.core.errors import InputError
from ganeval_numba.core.moments import Moments
from ganeval_numba.core.results import ShowsAsText

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False)
class Numbered(Sequence[str]):
    """Row names such as ``line 7``, each spelt out only when it is asked for."""

    pattern: str
    numbers: NDArray[Any]

    def __len__(self) -> int:
        return len(self.numbers)

    def __getitem__(self, row: Any) -> Any:
        if np.ndim(row) or isinstance(row, slice):
            return Numbered(self.pattern, self.numbers[row])
        return self.pattern.format(self.numbers[row])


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
        Each row's file name, text, saved index or line in its file.
    picture
        For images, a function from a row number to its uint8 RGB pixels, read on demand.
    notes
        What was skipped or assumed while reading.
    is_table
        Whether the columns mean something one by one, as those of a DataFrame or a table file do,
        and those of an array, of pixels or of an embedding need not.
    headings
        What to call each column: its name, its number in a file, or its match in the real set.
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
    headings: tuple[str, ...] | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        for known in ("column_names", "extractor", "fingerprint") if self.statistics else ():
            object.__setattr__(self, known, getattr(self, known) or getattr(self.statistics, known))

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

    @property
    def frame_columns(self) -> tuple[str, ...]:
        """The distinct names that :meth:`to_frame` gives the columns."""
        names = self.headings or self.column_names or tuple(map(str, range(self.width)))
        if len(set(names)) < len(names):
            return tuple(f"{name} ({n + 1})" for n, name in enumerate(names))
        return names

    def row_name(self, row: int) -> str:
        """Return what a person would call one row. Escape it before putting it in markup."""
        return f"row {row}" if self.row_names is None else self.row_names[row]

    def to_frame(self) -> "pd.DataFrame":
        """Return the scored columns in the data's own terms, with the rows numbered from 0.

        Each column is float64, an unordered Categorical of str, boolean or datetime64[ns]. One
        without a name is called by its number: from 1 in a table, and from 0 in an array.
        """
        import pandas as pd  # slow to import

        values = np.asarray(self, dtype=np.float64)
        return pd.DataFrame(values, columns=list(self.frame_columns), copy=False)

    def take_columns(self, order: Sequence[int]) -> "Samples":
        """Return the set with the columns at these positions."""
        names, headings = (
            each and tuple(each[n] for n in order) for each in (self.column_names, self.headings)
        )
        taken = replace(self, column_names=names, headings=headings)
        if (saved := self.statistics) is None:
            return replace(taken, features=np.take(np.asarray(self), order, axis=1))
        mean, covariance = np.take(saved.mean, order), saved.covariance[np.ix_(order, order)]
        moments = replace(saved, mean=mean, covariance=covariance, column_names=names)
        return replace(taken, statistics=moments)

    def noted(self, *notes: str) -> "Samples":
        """Return the set with these notes too."""
        return replace(self, notes=tuple(dict.fromkeys([*self.notes, *notes])))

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


def is_frame(source: Any) -> bool:
    """Whether ``source`` is a DataFrame of pandas, or a table that can become one."""
    return hasattr(source, "columns") and (hasattr(source, "iloc") or hasattr(source, "to_pandas"))
