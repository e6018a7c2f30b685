"""One loaded set of samples, with what is known of its columns, rows and origin."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ganeval_numba.base.checks import FloatArray, IntArray
from ganeval_numba.base.errors import InputError
from ganeval_numba.base.results import Note, ShowsAsText, all_quoted
from ganeval_numba.data.moments import Moments
from ganeval_numba.data.table import Column, Table, some_rows

if TYPE_CHECKING:
    import pandas as pd

# Distances between rows say little about a table, whose own scores use far more rows.
_PAIRED_TABLE_ROWS, _PAIRED_ROWS = 4000, 10_000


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


class Unscored(NamedTuple):
    """A column of identifiers or free text, and its place among the columns. An index has none."""

    column: Column
    cells: FloatArray
    place: int | None = None


@dataclass(frozen=True, eq=False)
class Samples(ShowsAsText):
    """A set of samples as :func:`load_samples` returns it. Metrics accept it as an array.

    Attributes
    ----------
    name
        The path as it was given, or the name given for data in memory.
    table
        The scored columns, or None if the file holds only statistics. See :meth:`to_frame`.
    statistics
        The saved mean and covariance, which ``fid`` accepts; None whenever there is a ``table``.
    extractor
        The name of what made the features, if that is known.
    fingerprint
        Identifies that extractor's weights and preprocessing, whatever it is called.
    column_names
        One name for each column, if the source names them.
    labels
        One class label for each row, from a column or from subfolders.
    probabilities
        Class probabilities of shape (rows, classes), if the extractor has a classifier head.
    row_names
        Each row's file name, text, saved index or line in its file.
    medium
        ``"images"`` or ``"texts"``, if that is what the rows were made from.
    picture
        For images, a function from a row number to its uint8 RGB pixels, read on demand.
    first_picture
        For images that came in batches and were not kept, the pixels of the first.
    notes
        What was skipped or assumed while reading.
    is_table
        Whether the columns mean something one by one, as those of a DataFrame or a table file do,
        and those of an array, of pixels or of an embedding need not.
    unscored
        The columns of identifiers or free text, by name.
    encoded
        The rows as points for distances, where those are not simply the table's cells.
    whole_set
        The statistics of the whole data set, where a reference batch stores them beside some of its
        images. FID uses them in place of the rows.
    groups
        The chain or the sequence that each row belongs to, counted from 0.
    source
        The set from which these rows were derived: all the draws of thinned chains, or the steps of
        the sequences that they describe.
    """

    name: str
    table: Table | None = field(default=None, repr=False)
    statistics: Moments | None = field(default=None, repr=False)
    extractor: str | None = None
    fingerprint: str | None = None
    column_names: tuple[str, ...] | None = field(default=None, repr=False)
    labels: NDArray[Any] | None = field(default=None, repr=False)
    probabilities: FloatArray | None = field(default=None, repr=False)
    row_names: Sequence[str] | None = field(default=None, repr=False)
    medium: Literal["", "images", "texts"] = field(default="", repr=False)
    picture: Callable[[int], NDArray[np.uint8]] | None = field(default=None, repr=False)
    first_picture: NDArray[np.uint8] | None = field(default=None, repr=False)
    notes: tuple[str, ...] = ()
    is_table: bool = field(default=False, repr=False)
    unscored: Mapping[str, Unscored] = field(default_factory=dict, repr=False)
    encoded: FloatArray | None = field(default=None, repr=False)
    whole_set: Moments | None = field(default=None, repr=False)
    groups: IntArray | None = field(default=None, repr=False)
    source: "Samples | None" = field(default=None, repr=False)

    def __post_init__(self) -> None:
        for known in ("column_names", "extractor", "fingerprint") if self.statistics else ():
            object.__setattr__(self, known, getattr(self, known) or getattr(self.statistics, known))

    @classmethod
    def of_array(cls, name: str, rows: FloatArray, **known: Any) -> "Samples":
        """Return checked (rows, features) as a set, without copying them."""
        return cls(name, Table.of_array(rows), **known)

    @cached_property
    def features(self) -> FloatArray | None:
        """Finite values of shape (rows, features).

        None for statistics, and for a table with categories, dates or gaps, which is encoded when
        it meets the real set.
        """
        if self.encoded is None and self.table is not None and self.table.is_plain:
            return np.ascontiguousarray(self.table.cells.T)
        return self.encoded

    @property
    def cells(self) -> Table:
        """The table, for work that statistics will not do for."""
        if self.table is None:
            raise InputError(
                f"{self.name} holds only a mean and a covariance. Give the samples themselves."
            )
        return self.table

    @property
    def rows(self) -> int | None:
        """The number of samples; None for statistics that do not record it."""
        return len(self.cells) if self.statistics is None else self.statistics.rows

    @property
    def width(self) -> int:
        """The number of features, or of a table's columns."""
        return len(self.cells.columns if self.statistics is None else self.statistics.mean)

    @property
    def is_mixed(self) -> bool:
        """Whether it is a table with categories, dates or gaps."""
        return self.table is not None and not self.table.is_plain

    @property
    def is_embedding(self) -> bool:
        """Whether an extractor made the features, and did not name them as measurements."""
        return bool(self.extractor) and not self.is_table

    @property
    def mixed_columns(self) -> list[str]:
        """The columns that hold categories, dates or gaps."""
        places = range(self.width)
        return [self.headings[n] for n in places if not self.cells.take_columns([n]).is_plain]

    @property
    def left_out(self) -> list[str]:
        """The columns that were taken for identifiers or free text."""
        return [name for name, each in self.unscored.items() if each.place is not None]

    @property
    def pairwise_rows(self) -> int | None:
        """How many rows the default metrics compare one by one. Images and texts have protocols."""
        if self.is_embedding:
            return None
        return _PAIRED_TABLE_ROWS if self.is_table else _PAIRED_ROWS

    @property
    def texts(self) -> Sequence[str] | None:
        """The texts behind the features, if that is what the samples are."""
        return self.row_names if self.medium == "texts" else None

    @property
    def headings(self) -> list[str]:
        """What to call each column: its name, or its number."""
        if self.table is not None:
            return [str(name) for name in self.table.names]
        return list(self.column_names or map(str, range(self.width)))

    def row_name(self, row: int) -> str:
        """Return what a person would call one row. Escape it before putting it in markup."""
        return f"row {row}" if self.row_names is None else self.row_names[row]

    def to_frame(self) -> "pd.DataFrame":
        """Return the scored columns in the data's own terms, with the rows numbered from 0.

        Each column is float64, an unordered Categorical of str, boolean, datetime64, or timedelta64
        for times of day. One without a name is called by its number: from 1 in a table, and from 0
        in an array.
        """
        return self.cells.to_frame()

    def leaving_out(self, names: Sequence[str]) -> "Samples":
        """Return a set that has all its columns without these, and with a note that names them."""
        if not names:
            return self
        is_one = len(names) == 1
        taken = "was taken for an identifier" if is_one else "were taken for identifiers"
        places = [self.headings.index(name) for name in names]
        kind = self.cells.columns[places[0]].kind
        note = (
            f"In {self.name}, {all_quoted(names)} {taken} or free text, and not scored. "
            f"To score {'it' if is_one else 'one'}, pass "
            f"types={{{names[0]!r}: {kind!r}}} (--type COLUMN={kind})."
        )
        if len(names) == self.width:
            raise InputError(f"No column is left to score. {note}")
        aside = {
            name: Unscored(self.cells.columns[place], self.cells.cells[place].copy(), place)
            for name, place in zip(names, places, strict=True)
        }
        rest = self.take_columns([n for n in range(self.width) if n not in places])
        return replace(rest, unscored={**self.unscored, **aside}).noted(Note(note, "left_out"))

    def with_every_column(self) -> "Samples":
        """Undo :meth:`leaving_out`."""
        if not self.left_out:
            return self
        columns, names = list(self.cells.items()), list(self.column_names or ())
        aside = [self.unscored[name] for name in self.left_out]
        for column, cells, place in sorted(aside, key=lambda each: each.place or 0):
            columns.insert(place or 0, (column, cells))
            names.insert(place or 0, str(column.name))
        return replace(
            self,
            table=Table.of_columns(columns),
            column_names=self.column_names and tuple(names),
            unscored={name: each for name, each in self.unscored.items() if each.place is None},
            notes=tuple(note for note in self.notes if getattr(note, "code", "") != "left_out"),
            encoded=None,
        )

    def take_rows(self, rows: IntArray) -> "Samples":
        """Return these rows, each under the name that it has here."""
        picture = self.picture
        names = self.row_names or Numbered("row {}", np.arange(len(self.cells)))
        by_row = {
            key: getattr(self, key) for key in ("labels", "probabilities", "encoded", "groups")
        }
        return replace(
            self,
            table=self.cells.take_rows(rows),
            row_names=names[rows] if isinstance(names, Numbered) else [names[row] for row in rows],
            picture=picture and partial(_picture_among, picture, rows),
            unscored={
                key: own._replace(cells=own.cells[rows]) for key, own in self.unscored.items()
            },
            whole_set=None,
            **{key: values[rows] for key, values in by_row.items() if values is not None},
        )

    def thinned(self, most: int | None, seed: int) -> "Samples":
        """Return at most so many random rows, which keep their names."""
        if self.table is None or most is None or len(self.table) <= most:
            return self
        return self.take_rows(some_rows(len(self.table), most, np.random.default_rng(seed)))

    def take_columns(self, order: Sequence[int]) -> "Samples":
        """Return the set with the columns at these positions."""
        names = self.column_names and tuple(self.column_names[n] for n in order)
        taken = replace(self, column_names=names, whole_set=None, encoded=None)
        if (saved := self.statistics) is None:
            return replace(taken, table=self.cells.take_columns(order))
        mean, covariance = np.take(saved.mean, order), saved.covariance[np.ix_(order, order)]
        moments = replace(saved, mean=mean, covariance=covariance, column_names=names)
        return replace(taken, statistics=moments)

    def noted(self, *notes: str) -> "Samples":
        """Return the set with these notes too."""
        return replace(self, notes=tuple(dict.fromkeys([*self.notes, *notes]))) if notes else self

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> FloatArray:
        if self.features is None:
            raise InputError(
                f"{self.name} has categories, dates or gaps in {self.mixed_columns[:5]}, and only "
                "numbers will do here. Leave those columns out with ignore (--ignore), or score "
                "the table as it is with evaluate (ganeval score)."
            )
        return np.array(self.features, dtype=dtype, copy=copy)

    def __str__(self) -> str:
        rows = "an unknown number of" if self.rows is None else f"{self.rows:,}"
        kind = "" if self.statistics is None else "statistics of "
        origin = f" from {self.extractor}" if self.extractor else ""
        unit = "columns" if self.is_mixed else "features"
        headline = f"{self.name}: {kind}{rows} rows of {self.width:,} {unit}{origin}"
        return "\n".join([headline, *(f"Note: {note}" for note in self.notes)])


def _picture_among(picture: Callable[[int], Any], rows: IntArray, row: int) -> Any:
    return picture(int(rows[row]))
