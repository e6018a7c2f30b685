"""One loaded set of samples, with what is known of its columns, rows and origin."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from ganeval_numba.base.checks import FloatArray
from ganeval_numba.base.errors import InputError
from ganeval_numba.base.results import ShowsAsText, all_quoted
from ganeval_numba.data.moments import Moments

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
        Finite values of shape (rows, features). None if the file holds only statistics, and for a
        table with categories, dates or gaps, which is encoded when it meets the real set.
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
    first_picture
        For images that came in batches and were not kept, the pixels of the first.
    notes
        What was skipped or assumed while reading.
    is_table
        Whether the columns mean something one by one, as those of a DataFrame or a table file do,
        and those of an array, of pixels or of an embedding need not.
    headings
        What to call each column: its name, its number in a file, or its match in the real set.
    table, is_encoded
        The columns, where ``features`` does not hold them as they are, and whether it encodes them.
    is_serial
        Whether an evaluation found that the rows look like a Markov chain's.
    with_texts
        The same set with its identifiers and free text, if any were left out.
    whole_set
        The statistics of the whole data set, where a reference batch stores them beside some of its
        images. FID uses them in place of the rows.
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
    table: "pd.DataFrame | None" = field(default=None, repr=False)
    is_encoded: bool = field(default=False, repr=False)
    with_texts: "Samples | None" = field(default=None, repr=False)
    is_serial: bool = field(default=False, repr=False)
    whole_set: Moments | None = field(default=None, repr=False)
    first_picture: NDArray[np.uint8] | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        for known in ("column_names", "extractor", "fingerprint") if self.statistics else ():
            object.__setattr__(self, known, getattr(self, known) or getattr(self.statistics, known))

    @property
    def rows(self) -> int | None:
        """The number of samples; None for statistics that do not record it."""
        if self.table is not None:
            return len(self.table)
        return len(np.asarray(self)) if self.statistics is None else self.statistics.rows

    @property
    def width(self) -> int:
        """The number of features, or of a table's columns."""
        if self.table is not None:
            return self.table.shape[1]
        return np.asarray(self).shape[1] if self.statistics is None else len(self.statistics.mean)

    @property
    def is_mixed(self) -> bool:
        """Whether it is a table with categories, dates or gaps that has yet to be encoded."""
        return self.features is None and self.table is not None

    @property
    def is_embedding(self) -> bool:
        """Whether an extractor made the features, and did not name them as measurements."""
        return bool(self.extractor) and not self.is_table

    @property
    def mixed_columns(self) -> list[str]:
        """The columns that hold categories, dates or gaps."""
        columns = self.to_frame().items()
        return [name for name, each in columns if each.dtype.kind in "OM" or each.hasnans]

    @property
    def left_out(self) -> list[str]:
        """The columns that were taken for identifiers or free text."""
        every = self.with_texts.frame_columns if self.with_texts else ()
        return [name for name in every if name not in self.frame_columns]

    @property
    def texts(self) -> Sequence[str] | None:
        """The texts behind the features, if that is what the samples are."""
        return self.row_names if self.extractor and not self.has_images else None

    @property
    def has_images(self) -> bool:
        """Whether the samples are images, even if only their features were kept."""
        return self.picture is not None or self.first_picture is not None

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

        if self.table is not None:
            return self.table.set_axis(list(self.frame_columns), axis=1)
        values = np.asarray(self, dtype=np.float64)
        return pd.DataFrame(values, columns=list(self.frame_columns), copy=False)

    def with_columns(self, columns: Sequence[Any]) -> "Samples":
        """Return the set with these values, which are its ``features`` too if they can be."""
        import pandas as pd  # slow to import

        features = table = None
        if all(each.dtype.kind in "fb" and not pd.isna(each).any() for each in columns):
            rows = [each if each.dtype.kind == "f" else each.astype("f4") for each in columns]
            features = np.ascontiguousarray(np.array(rows).T)
        if features is None or any(each.dtype.kind == "b" for each in columns):
            wide = (np.asarray(each, "f8") if each.dtype.kind == "f" else each for each in columns)
            table = pd.DataFrame(dict(enumerate(wide)), copy=False)
        return replace(self, features=features, table=table, is_encoded=False)

    def leaving_out(self, names: Sequence[str]) -> "Samples":
        """Return the set without these columns of text, and with a note that names them."""
        if not names:
            return self
        kept = [n for n, name in enumerate(self.frame_columns) if name not in names]
        is_one = len(names) == 1
        taken = "was taken for an identifier" if is_one else "were taken for identifiers"
        note = (
            f"In {self.name}, {all_quoted(names)} {taken} or free text, and not scored. "
            f"To score {'it' if is_one else 'one'}, pass "
            f"types={{{names[0]!r}: 'category'}} (--type COLUMN=category)."
        )
        if not kept:
            raise InputError(f"No column is left to score. {note}")
        return replace(self.take_columns(kept), with_texts=self).noted(note)

    def take_rows(self, rows: NDArray[np.integer[Any]]) -> "Samples":
        """Return these rows, each under the name that it has here."""
        picture, names = (
            self.picture,
            self.row_names or Numbered("row {}", np.arange(self.rows or 0)),
        )
        return replace(
            self,
            features=None if self.features is None else self.features[rows],
            table=None if self.table is None else self.table.iloc[rows].reset_index(drop=True),
            labels=None if self.labels is None else self.labels[rows],
            probabilities=None if self.probabilities is None else self.probabilities[rows],
            row_names=names[rows] if isinstance(names, Numbered) else [names[row] for row in rows],
            picture=picture and (lambda row: picture(int(rows[row]))),
            with_texts=self.with_texts and self.with_texts.take_rows(rows),
            whole_set=None,
        )

    def take_columns(self, order: Sequence[int]) -> "Samples":
        """Return the set with the columns at these positions."""
        names, headings = (
            each and tuple(each[n] for n in order) for each in (self.column_names, self.headings)
        )
        taken = replace(self, column_names=names, headings=headings, whole_set=None)
        if self.table is not None:
            return taken.with_columns([values_of(self.table.iloc[:, n]) for n in order])
        if (saved := self.statistics) is None:
            return replace(taken, features=np.take(np.asarray(self), order, axis=1))
        mean, covariance = np.take(saved.mean, order), saved.covariance[np.ix_(order, order)]
        moments = replace(saved, mean=mean, covariance=covariance, column_names=names)
        return replace(taken, statistics=moments)

    def noted(self, *notes: str) -> "Samples":
        """Return the set with these notes too."""
        return replace(self, notes=tuple(dict.fromkeys([*self.notes, *notes])))

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> FloatArray:
        if self.is_mixed:
            raise InputError(
                f"{self.name} has categories, dates or gaps in {self.mixed_columns[:5]}, and only "
                "numbers will do here. Leave those columns out with ignore (--ignore), or score "
                "the table as it is with evaluate (ganeval score)."
            )
        if self.features is None:
            raise InputError(
                f"{self.name} holds only a mean and a covariance. Give the samples themselves."
            )
        return np.array(self.features, dtype=dtype, copy=copy)

    def __str__(self) -> str:
        rows = "an unknown number of" if self.rows is None else f"{self.rows:,}"
        kind = "" if self.statistics is None else "statistics of "
        origin = f" from {self.extractor}" if self.extractor else ""
        unit = "features" if self.table is None else "columns"
        headline = f"{self.name}: {kind}{rows} rows of {self.width:,} {unit}{origin}"
        return "\n".join([headline, *(f"Note: {note}" for note in self.notes)])


def values_of(column: "pd.Series") -> Any:
    """Return a column without its index: as NumPy holds it, unless only pandas can."""
    return column.to_numpy() if column.dtype.kind in "fM" else column.array


def is_frame(source: Any) -> bool:
    """Whether ``source`` is a DataFrame of pandas, or a table that can become one."""
    return hasattr(source, "columns") and (hasattr(source, "iloc") or hasattr(source, "to_pandas"))
