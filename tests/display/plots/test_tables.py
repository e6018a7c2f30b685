from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

import ganeval_numba as ge
from ganeval_numba.display.plots.style import figure_bytes

NAME = r"_cost $\oops$"
REAL = pd.DataFrame({NAME: ["$a$", "$a$", "$a$", None] * 50, "n": [1, 1, 2, np.nan] * 50})
FAKE = pd.DataFrame({NAME: ["$a$", "new"] * 50, "n": [2, 2, 2, 3] * 25})


def drawn_text(figure):
    return "".join(ElementTree.fromstring(figure_bytes(figure, "svg")).itertext())


def test_bars_and_bins_hold_each_sides_shares_and_names_stay_text():
    figure = ge.plots.columns_plot(REAL, FAKE)
    numbers, levels = figure.axes  # the worst first
    assert [bar.get_width() for bar in levels.patches] == [0.75, 0, 0.25, 0.5, 0.5, 0]
    shares = [step.get_data().values.tolist() for step in numbers.patches[::2]]
    assert shares == [[0.5, 0.25, 0], [0, 0.75, 0.25]]
    assert all(text in drawn_text(figure) for text in (NAME, "$a$", "25 % real, 0 % generated"))


@pytest.mark.parametrize(
    "cells", [[0.0] * 4, [np.nan] * 4, [1, 10, 1e3, 1e30], pd.to_datetime(["2020-01-01"] * 4)]
)
def test_odd_columns_are_drawn(cells):
    table = pd.DataFrame({"x": cells})
    assert "Share of rows" in drawn_text(ge.plots.columns_plot(table, table))


def test_the_map_shows_strengths_and_mismatch():
    relations = ge.metrics.pair_relations(REAL, FAKE)
    figure, pair = ge.plots.relations_plot(relations), relations.pairs.iloc[0]
    cells = [axes.collections[0].get_array().item() for axes in figure.axes[:3]]
    assert cells == [pair["real_strength"], pair["fake_strength"], pair["floor"] - pair["score"]]
    assert NAME in drawn_text(figure)


def test_wrong_arguments_are_refused():
    with pytest.raises(ge.InputError, match="'m', which is not a column"):
        ge.plots.columns_plot(REAL, FAKE, ["m"])
    with pytest.raises(ge.InputError, match="pair_relations"):
        ge.plots.relations_plot(REAL)
