"""Whether Markov chains agree with one another, and how many independent draws they are worth."""

from typing import Any

import pandas as pd

from ganeval_numba.base.errors import InputError
from ganeval_numba.data.chains import by_chain, effective_size, r_hat
from ganeval_numba.data.options import ReadOptions
from ganeval_numba.data.sets import Reader, own_labels, read_direct

_FEWEST_DRAWS = 8


def chain_diagnostics(draws: Any) -> pd.DataFrame:
    """Return each column's ``r_hat`` and ``effective_size``, as Vehtari et al. (2021) define them.

    R-hat compares the halves of all chains, on ranks, and should be below 1.01. The effective size
    is that of the bulk of the distribution.

    Parameters
    ----------
    draws
        One chain as (draws, features) or as a table, or several as (chains, draws, features).
    """
    (samples,) = read_direct(Reader(ReadOptions(chain=True)), {"draws": draws})
    columns = [by_chain(samples, place) for place in range(samples.width)]
    if (length := columns[0].shape[1]) < _FEWEST_DRAWS:
        raise InputError(f"Each chain needs at least {_FEWEST_DRAWS} draws, and has {length}.")
    found = {"r_hat": map(r_hat, columns), "effective_size": map(effective_size, columns)}
    index = pd.Index(own_labels(draws, samples), name="column")
    return pd.DataFrame({name: list(values) for name, values in found.items()}, index)
