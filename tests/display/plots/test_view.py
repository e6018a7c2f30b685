import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from ganeval_numba import InputError
from ganeval_numba.plots import View


def noise(columns, seed=0):
    return np.random.default_rng(seed).normal(size=(600, columns))


@given(st.permutations(range(6)), st.lists(st.integers(-6, 6), min_size=6, max_size=6))
def test_the_pair_with_groups_is_found_whatever_the_order_and_units(order, powers):
    rows = noise(6)
    rows[:, :2] += 6 * np.random.default_rng(1).integers(2, size=(600, 2))
    view = View.of(rows[:, order] * 10.0 ** np.array(powers))
    assert {order[j] for j in view.shown} == {0, 1}


def test_the_pair_is_not_one_quantity_twice_nor_a_flag():
    size, shape = noise(2).T
    rows = np.column_stack([size > 0, size, size + noise(1, 1)[:, 0] / 50, shape])
    assert View.of(rows).shown in [(1, 3), (2, 3)]


def test_columns_are_chosen_by_name_or_position_and_found_again_by_name():
    table = pd.DataFrame(noise(3), columns=["a", "b", "c"])
    view = View.of(table, shown=["c", 0])
    assert view.labels == ["c", "a"]
    np.testing.assert_array_equal(view.project(table[["b", "a", "c"]]), table[["c", "a"]])
    np.testing.assert_array_equal(view.project(table.to_numpy()), table[["c", "a"]])


def test_the_frame_holds_every_set_but_not_a_far_outlier():
    rows = noise(1)
    ((low, high),) = View.of(np.append(rows, 1e6), rows + 10).limits
    assert low < rows.min()
    assert rows.max() + 10 < high < 20


@pytest.mark.parametrize("columns", [1, 2])
def test_a_density_sums_to_one_over_the_grid(columns):
    scales = np.array([3, 500])[:columns]
    view = View.of(2 * noise(columns) * scales)
    density = stats.norm(0, scales).pdf(view.grid(60)).prod(axis=1)
    assert density.sum() * view.cell(60) == pytest.approx(1, abs=1e-4)


@pytest.mark.parametrize("shown", [["d"], [3], [0, 0], [0, 1, 2]])
def test_a_bad_choice_of_columns_is_refused(shown):
    with pytest.raises(InputError, match="shown"):
        View.of(noise(3), shown=shown)
