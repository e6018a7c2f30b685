"""One pass of a network that predicts each column of a row from those before it.

A cell is reached by a few yes-or-no choices down a tree, so a column costs the logarithm of its
cells. Each choice is a logistic regression on a shared hidden layer, on tables that are looked up
by the cells of a few related columns, and on those columns' scores. The backward pass is written
out here, and takes one AdaGrad step for each row.
"""

import math
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ganeval_numba.kernels.jit import kernel, subroutine
from ganeval_numba.kernels.lanes import UNITS, load_units, magnitudes, store, total

_Floats: TypeAlias = NDArray[np.float32]
_Integers: TypeAlias = NDArray[np.int32]


@kernel(allocates=False)
def run_rows(
    rows: _Integers,
    cells: _Integers,
    inputs: _Integers,
    scores: _Floats,
    contexts: _Integers,
    layout: _Integers,
    parents: _Integers,
    paths: _Integers,
    vectors: _Floats,
    vector_squares: _Floats,
    tables: _Floats,
    rates: _Floats,
    scratch: _Floats,
    log_chances: _Floats,
) -> None:
    """Write the log chance of each cell of ``rows``, and learn from them at falling ``rates``.

    Parameters
    ----------
    cells : (all rows, columns)
        Each cell's row in ``paths``, or -1 if it is not to be predicted.
    inputs : (all rows, columns, 2)
        The vectors that a cell adds to the hidden layer, for its fine and its coarse value.
    contexts : (all rows, lookups)
        Where each lookup starts in ``tables``. A node's entry follows from there.
    layout : (columns, 5)
        A column's first and last lookup, its first node's vector, its first slope in ``tables``,
        and its own two vectors: a bias, and then a direction for its score.
    parents : (columns, slopes)
        The columns on whose scores each one has slopes, or -1.
    paths : (cells, depth + 1)
        Twice each node on the way to a cell, plus the choice made there. It ends at a -1.
    vectors, vector_squares, tables
        The parameters, and the squared gradients so far. ``tables`` has each weight beside its own.
    rates : (2, 3)
        The steps of the nodes' vectors, the inputs' and the tables, at the first and last row.
    """
    width, slopes = parents.shape
    for turn in range(len(rows)):
        row, done = rows[turn], np.float32(turn / len(rows))
        node_rate = rates[0, 0] + done * (rates[1, 0] - rates[0, 0])
        input_rate = rates[0, 1] + done * (rates[1, 1] - rates[0, 1])
        table_rate = rates[0, 2] + done * (rates[1, 2] - rates[0, 2])
        learns = rates[0, 0] > 0
        zero = load_units(vectors, 0) * np.float32(0)
        earlier = zero
        for column in range(width):
            first, last, nodes = layout[column, 0], layout[column, 1], layout[column, 2]
            own, cell = np.int64(layout[column, 4]), cells[row, column]
            summed = earlier + load_units(vectors, own * UNITS)
            damping = magnitudes(summed) + np.float32(1)
            hidden = summed / damping  # the softsign
            gradient, chance, depth = zero, 1.0, 0
            while cell >= 0 and paths[cell, depth] >= 0:
                node, choice = paths[cell, depth] >> 1, paths[cell, depth] & 1
                vector, slope = np.int64(nodes + node), layout[column, 3] + node * slopes
                weights = load_units(vectors, vector * UNITS)
                logit = total(weights * hidden)
                for lookup in range(first, last):
                    logit += tables[contexts[row, lookup] + node, 0]
                for k in range(slopes):
                    if parents[column, k] >= 0:
                        logit += tables[slope + k, 0] * scores[row, parents[column, k]]
                yes = 1 / (1 + math.exp(-min(max(np.float64(logit), -30.0), 30.0)))
                chance *= yes if choice else 1 - yes
                depth += 1
                if not learns:
                    continue
                error = np.float32(yes - choice)
                gradient = gradient + weights * error
                _step(vectors, vector_squares, vector, hidden * error, node_rate)
                for lookup in range(first, last):
                    _step_one(tables, contexts[row, lookup] + node, error, table_rate)
                for k in range(slopes):
                    if parents[column, k] >= 0:
                        _step_one(
                            tables, slope + k, error * scores[row, parents[column, k]], table_rate
                        )
            if not learns:
                log_chances[turn, column] = math.log(chance)
            store(scratch, column * UNITS, gradient / (damping * damping))
            earlier = earlier + load_units(vectors, (own + 1) * UNITS) * scores[row, column]
            for k in range(2):
                earlier = earlier + load_units(vectors, np.int64(inputs[row, column, k]) * UNITS)
        later = zero
        for column in range(width - 1 if learns else -1, -1, -1):
            own, gradient = np.int64(layout[column, 4]), load_units(scratch, column * UNITS)
            _step(vectors, vector_squares, own, gradient, input_rate)
            _step(vectors, vector_squares, own + 1, later * scores[row, column], input_rate)
            for k in range(2):
                _step(vectors, vector_squares, np.int64(inputs[row, column, k]), later, input_rate)
            later = later + gradient


@subroutine(inline=True)
def _step(vectors: _Floats, squares: _Floats, vector: Any, gradient: _Floats, rate: Any) -> None:
    squares[vector] += total(gradient * gradient)
    size = np.float32(rate / np.sqrt(squares[vector]))
    store(vectors, vector * UNITS, load_units(vectors, vector * UNITS) - gradient * size)


@subroutine(inline=True)
def _step_one(tables: _Floats, entry: Any, gradient: Any, rate: Any) -> None:
    tables[entry, 1] += gradient * gradient
    tables[entry, 0] -= rate * gradient / np.sqrt(tables[entry, 1])
