"""What a table holds that is scored as it stands, but may not have been meant as data."""

import re

import numpy as np

from ganeval_numba.core.errors import InputError
from ganeval_numba.core.labels import spelling_notes
from ganeval_numba.core.samples import Numbered, Samples
from ganeval_numba.core.tables.columns import TableOptions, numbers_the_rows

_SUMMARY_NAME = re.compile(r"(grand )?totals?:?|sum:?|mean:?|average:?", re.I)
_LABEL_NAME = re.compile(r"labels?|class|target", re.I)
# More whole-numbered columns than this are counts or pixels, not the levels of an index.
_MOST_LEVELS = 3


def with_doubts(samples: Samples, options: TableOptions, lines: Numbered | None = None) -> Samples:
    """Refuse a spreadsheet's bottom line, and point out likely totals, classes and row numbers."""
    name, values = samples.name, np.asarray(samples)
    for words in (samples.row_names, samples.labels):
        last = "" if words is None else str(words[-1])
        if words is not None and _SUMMARY_NAME.fullmatch(last) and last not in words[:-1]:
            raise InputError(
                f"{name}, {lines[-1] if lines else 'last row'}: {last!r} looks like a summary of "
                "the rows above, not a sample. Delete that row."
            )
    notes = [] if samples.labels is None else spelling_notes(samples.labels, name)
    totals = values[:-1].sum(axis=0, dtype=np.float64)
    if len(values) > 4 and totals.any() and np.allclose(values[-1], totals, 1e-4, 0):
        notes.append(f"The last row of {name} is the sum of the others. Is it a sample?")
    notes += [
        f"Column {column!r} of {name} is scored as a feature. If it holds classes, name it in "
        "labels (--labels)."
        for column in filter(_LABEL_NAME.fullmatch, samples.frame_columns)
    ]
    # An index with repeats or several levels cannot be told from a feature, if it has no name.
    whole = (values[:100] == np.abs(np.round(values[:100]))).all(axis=0) & (len(values) > 2)
    leading = 0 if samples.column_names or whole.argmin() > _MOST_LEVELS else whole.argmin()
    notes += [
        f"In {name}, column {samples.frame_columns[n]!r} holds whole numbers, as an index would, "
        "and is scored as a feature. If it numbers the rows, name it in ignore (--ignore)."
        for n in np.flatnonzero(whole & (not options.keep_index))
        if (n < leading and np.ptp(values[:, n])) or numbers_the_rows(values[:, n], may_count=True)
    ]
    return samples.noted(*notes)
