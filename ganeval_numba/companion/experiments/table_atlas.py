"""The failure atlas for tables: how often the diagnosis names a fault planted in one column."""

from zlib import crc32

import numpy as np
import pandas as pd

from ganeval_numba.data.options import ReadOptions
from ganeval_numba.data.sets import Reader
from ganeval_numba.datasets.table_faults import TABLE_FAULTS, plant, suitable_columns
from ganeval_numba.diagnosis.reading import diagnose


def split(
    table: pd.DataFrame, rows: int, generator: np.random.Generator
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return two random parts that share no row, of ``rows`` rows each if there are enough."""
    rows, order = min(rows, len(table) // 2), generator.permutation(len(table))
    first, second = (table.iloc[part] for part in (order[:rows], order[rows : 2 * rows]))
    return first.reset_index(drop=True), second.reset_index(drop=True)


def diagnose_planted(
    table: pd.DataFrame, rows: int, repeats: int, *, strength: float = 1.0, seed: int
) -> pd.DataFrame:
    """Plant each fault in random columns that it suits, and return a row for each case.

    The first finding has the ``right column`` if it names it, and the ``right fault`` if it also
    gives the fault's name. ``nothing else`` says that no finding is about other columns.
    """
    answers = []
    for fault in TABLE_FAULTS:
        columns = suitable_columns(table, fault)
        for repeat in range(repeats if columns else 0):
            generator = np.random.default_rng([seed, crc32(fault.encode()), repeat])
            real, fake = split(table, rows, generator)
            column = columns[generator.integers(len(columns))]
            fake = plant(fake, fault, column, strength=strength, rng=generator)
            reader = Reader(ReadOptions(sequence=False))
            sets = reader.keep("real", real), reader.read(fake, "fake")
            findings = diagnose(*sets, None, repeat).findings
            is_named = [str(column) in finding.columns for finding in findings] or [False]
            answers.append(
                {
                    "fault": fault,
                    "column": column,
                    "right column": is_named[0],
                    "right fault": is_named[0] and findings[0].fault == fault,
                    "nothing else": all(is_named),
                }
            )
    return pd.DataFrame(answers)
