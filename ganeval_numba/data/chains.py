"""Successive draws of a Markov chain: reading them, and thinning them to independent rows."""

from typing import Any

import numpy as np

from ganeval_numba.base.checks import FloatArray, IntArray, as_array, as_numbers, as_samples
from ganeval_numba.base.errors import InputError
from ganeval_numba.data.matching import match_sets
from ganeval_numba.data.samples import Samples, is_frame
from ganeval_numba.data.serial import independent_stride, is_serial, moves_are_serial
from ganeval_numba.data.streams import gathered, is_stream

# No fewer rows than this are kept.
_FEWEST_ROWS = 10
# The axes of an array are judged from this many steps along each.
_STEPS_TO_JUDGE = 200

LOOKS_LIKE_A_CHAIN = (
    "Each generated row resembles the one before it, as in a Markov chain. Intervals, tests and "
    "the reading assume independent rows, so they can accuse a correct sampler. If these rows "
    "are a chain, pass chain=True (--chain)."
)


def end_to_end(draws: Any, name: str) -> Any:
    """Join the chains of an array shaped (chains, draws, features); return anything else as is."""
    draws = gathered(draws, name).values if is_stream(draws) else draws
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
    return samples.statistics is None and is_serial(_as_numbers(samples), is_declared=False)


def order_notes(fake: Samples | FloatArray) -> tuple[str, ...]:
    """Warn a direct call of a chain that was not declared. Repeats have a note of their own."""
    if not moves_are_serial(_as_numbers(fake) if isinstance(fake, Samples) else fake):
        return ()
    return (
        "Each generated row resembles the one before it, as in a Markov chain. This result assumes "
        "independent rows, so it can accuse a correct sampler. If these rows are a chain, thin it, "
        "as chain=True does.",
    )


def chain_rows(samples: Samples, *, min_rows: int = 0) -> tuple[IntArray, tuple[str, ...]]:
    """Return the draws that lie far enough apart to count as independent, and a note on that."""
    values = _as_numbers(samples)
    rows = len(values)
    if not is_serial(values, is_declared=True):
        return np.arange(rows), (
            f"The rows of {samples.name} show no dependence, or only that of sorted rows, so all "
            "were used.",
        )
    wanted = independent_stride(values)
    stride = min(wanted, rows // _FEWEST_ROWS)
    kept = np.arange((rows - 1) % stride, rows, stride)
    note = (
        f"{samples.name} is a chain, so one draw in {stride:,} was used, to make the rows nearly "
        f"independent: {len(kept):,} of its {rows:,}."
    )
    if len(kept) < min_rows:
        raise InputError(f"{note} At least {min_rows} are needed, so run the chain longer.")
    if stride < wanted:
        note += (
            " Even those depend on one another, so trust no interval or test. Run the chain longer."
        )
    return kept, (note,)


def thinned_chain(samples: Samples) -> Samples:
    """Return the independent draws of a chain, with a note. Statistics have none to choose from."""
    if samples.statistics is not None:
        return samples
    kept, notes = chain_rows(samples)
    return (samples if len(kept) == samples.rows else samples.take_rows(kept)).noted(*notes)


def independent_draws(real: Any, fake: Any, chain: bool) -> tuple[Any, Any, tuple[str, ...]]:
    """Apply the ``chain`` argument of a direct call, and return both sets and any note."""
    if not chain:
        return real, fake, ()
    real, fake = match_sets(("real", real), ("fake", end_to_end(fake, "fake")), encode=False)
    kept, notes = chain_rows(fake)
    return real, fake.take_rows(kept), notes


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
