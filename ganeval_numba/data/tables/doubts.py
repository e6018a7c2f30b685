"""What a table holds that is scored as it stands, but may not have been meant as data."""

import re

import numpy as np

from ganeval_numba.base.checks import FloatArray
from ganeval_numba.base.errors import InputError
from ganeval_numba.data.labels import spelling_notes
from ganeval_numba.data.samples import Numbered, Samples
from ganeval_numba.data.tables.columns import TableOptions, numbers_the_rows

_SUMMARY_NAME = re.compile(r"(grand )?totals?:?|sum:?|mean:?|average:?", re.I)
_LABEL_NAME = re.compile(r"labels?|class|target", re.I)
_KEY_NAME = re.compile(r"[ _.](?i:id|key)$|[a-z]I[dD]$")
# More whole-numbered columns than this are counts or pixels, not the levels of an index.
_MOST_LEVELS = 3
_WIDE_SPAN = 100_000


def with_doubts(samples: Samples, options: TableOptions, lines: Numbered | None = None) -> Samples:
    """Refuse a spreadsheet's bottom line, and point out likely totals, classes and identifiers."""
    name, first = samples.name, (samples.with_texts or samples).table
    for words in (samples.row_names, samples.labels, None if first is None else first[0].array):
        last = "" if words is None else str(words[-1])
        if words is not None and _SUMMARY_NAME.fullmatch(last) and last not in list(words[:-1]):
            raise InputError(
                f"{name}, {lines[-1] if lines else 'last row'}: {last!r} looks like a summary of "
                "the rows above, not a sample. Delete that row."
            )
    notes = [] if samples.labels is None else spelling_notes(samples.labels, name)
    if samples.features is None:
        for column, cells in samples.to_frame().select_dtypes("category").items():
            notes += spelling_notes(cells.cat.categories.to_numpy(), f"Column {column!r} of {name}")
        numbers = samples.to_frame().select_dtypes("float64")
        values, columns = numbers.to_numpy(), tuple(numbers)
    else:
        values, columns = samples.features, samples.frame_columns
    totals = np.nansum(values[:-1], axis=0, dtype=np.float64)
    if len(values) > 4 and totals.any() and np.allclose(values[-1], totals, 1e-4, 0):
        notes.append(
            f"The last row of {name} is the sum of the others, and was scored like them. If it is "
            "a total, delete it."
        )
    if options.like is not None and options.like.is_table:  # its notes say the rest
        return samples.noted(*notes)
    notes += [
        f"Column {column!r} of {name} is scored as a feature. If it holds classes, name it in "
        "labels (--labels)."
        for column in filter(_LABEL_NAME.fullmatch, columns)
    ]
    # An index with repeats or several levels cannot be told from a feature, if it has no name.
    whole = (values[:100] == np.abs(np.round(values[:100]))).all(axis=0) & (len(values) > 2)
    leading = 0 if samples.column_names or samples.is_mixed or whole.all() else whole.argmin()
    notes += [
        f"In {name}, column {columns[n]!r} holds whole numbers, as an index or an identifier "
        "would, and is scored as a feature. If it is one, name it in ignore (--ignore)."
        for n in np.flatnonzero(whole & (not options.keep_index))
        if columns[n] not in options.types
        if (n < leading <= _MOST_LEVELS and np.ptp(values[:, n]))
        or _could_identify(values[:, n], columns[n])
    ]
    return samples.noted(*notes)


def _could_identify(values: FloatArray, name: str) -> bool:
    """Whether whole numbers count the rows, are called a key, or lie evenly and never repeat."""
    if numbers_the_rows(values, may_count=True) or _KEY_NAME.search(name):
        return True
    if len(values) < 20 or not np.ptp(values) >= _WIDE_SPAN:
        return False
    ranked = np.sort(values)
    unevenness = np.abs((ranked - ranked[0]) / np.ptp(ranked) - np.linspace(0, 1, len(ranked)))
    return np.mean(np.diff(ranked) == 0) < 0.05 and unevenness.max() < 2 / np.sqrt(len(ranked))
