"""Successive draws of a Markov chain: reading them, and thinning them to independent rows."""

from typing import Any

import numpy as np

from ganeval_numba.core.checks import FloatArray, as_array, as_numbers, as_samples
from ganeval_numba.core.errors import InputError
from ganeval_numba.core.matching import as_set
from ganeval_numba.core.samples import Samples, is_frame
from ganeval_numba.core.serial import independent_stride, is_serial

# How often independent rows are thinned if they are declared a chain, and called one if not.
_DECLARED_LEVEL, _UNDECLARED_LEVEL = 1e-3, 1e-5
# No fewer rows than this are kept.
_FEWEST_ROWS = 10
# The axes of an array are judged from this many steps along each.
_STEPS_TO_JUDGE = 200

LOOKS_LIKE_A_CHAIN = (
    "Each generated row resembles the one before it, as in a Markov chain. Intervals, tests and "
    "the reading assume independent rows, so they can accuse a correct sampler: pass chain=True "
    "(--chain)."
)


def end_to_end(draws: Any, name: str) -> Any:
    """Join the chains of an array shaped (chains, draws, features); return anything else as is."""
    if isinstance(draws, Samples) or is_frame(draws) or as_array(draws, name).ndim != 3:
        return draws
    chains = as_numbers(draws, name, keep_float32=True)
    count, length, width = chains.shape
    rows = as_samples(chains.reshape(count * length, width), name, keep_float32=True)
    if min((count - 1) * length, count * (length - 1)) >= _STEPS_TO_JUDGE:
        corner = chains[:_STEPS_TO_JUDGE, :_STEPS_TO_JUDGE, :16]
        across, along = (np.abs(np.diff(corner, axis=axis)).mean(axis=(0, 1)) for axis in (0, 1))
        if np.any(across < 0.75 * along):
            raise InputError(
                f"{name} has shape {chains.shape}, and its draws seem to follow one another along "
                "the first axis. Chains need (chains, draws, features): swap the first two axes."
            )
    return rows


def looks_like_a_chain(samples: Samples) -> bool:
    """Whether rows depend on those before them, in a way that sorting does not explain."""
    return samples.statistics is None and is_serial(_as_numbers(samples), _UNDECLARED_LEVEL)


def thinned_chain(samples: Samples) -> tuple[Samples, tuple[str, ...]]:
    """Return draws that lie far enough apart to count as independent, and a note on that."""
    if samples.statistics is not None:
        return samples, ()
    values = _as_numbers(samples)
    if not is_serial(values, _DECLARED_LEVEL):
        return samples, (
            f"The rows of {samples.name} show no dependence, or only that of sorted rows, so all "
            "were used.",
        )
    rows, wanted = len(values), independent_stride(values)
    stride = min(wanted, rows // _FEWEST_ROWS)
    kept = np.arange((rows - 1) % stride, rows, stride)
    note = (
        f"{samples.name} is a chain, so one draw in {stride:,} was used: {len(kept):,} of its "
        f"{rows:,}."
    )
    if stride < wanted:
        note += " Even those depend on one another, so trust no interval or test: run it longer."
    return samples.take_rows(kept), (note,)


def independent_draws(fake: Any, chain: bool, *, min_rows: int = 2) -> tuple[Any, tuple[str, ...]]:
    """Apply the ``chain`` argument of a direct call; the result keeps the kind of ``fake``."""
    if not chain:
        return fake, ()
    fake = end_to_end(fake, "fake")
    samples = as_set(fake, "fake")
    kept, notes = thinned_chain(samples)
    if kept is samples:
        return fake, notes
    if (kept.rows or 0) < min_rows:
        raise InputError(f"{notes[0]} At least {min_rows} are needed, so run the chain longer.")
    return kept, notes


def _as_numbers(samples: Samples) -> FloatArray:
    """Return the rows with categories, and any labels, numbered in the order of appearance."""
    if samples.table is None and samples.labels is None:
        return np.asarray(samples)
    import pandas as pd  # slow to import

    def numbers(column: Any) -> Any:
        if column.dtype.kind == "M":
            return (column - pd.Timestamp(0)) / pd.Timedelta(days=1)
        return (
            column if column.dtype.kind == "f" else pd.factorize(column, use_na_sentinel=False)[0]
        )

    labels = [] if samples.labels is None else [numbers(samples.labels).astype(np.float32)]
    if samples.table is None:
        return np.column_stack([*labels, np.asarray(samples)])
    return np.column_stack([*labels, *(numbers(each) for _, each in samples.table.items())])
