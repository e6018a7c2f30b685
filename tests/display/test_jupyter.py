import re

import numpy as np
import pandas as pd
from bs4 import BeautifulSoup

import ganeval_numba as ge


def rows_of(table):
    return [[cell.get_text("\n") for cell in row(["th", "td"])] for row in table("tr")]


def test_a_comparison_is_a_table_with_each_name_in_one_cell(awkward):
    page = BeautifulSoup(awkward._repr_html_(), "html.parser")
    values, verdicts = page("table")

    assert [row.td.get_text() for row in values.tbody("tr")] == [*awkward.cards, "Floor"]
    assert [len(row("b")) for row in values.tbody("tr")] == [2, 2, 0, 0, 0]
    assert verdicts.get_text().count("is better") == 4
    for row, card in zip(rows_of(values)[1:], awkward.cards.values(), strict=False):
        shown = float(row[1].split("\n")[0])
        assert abs(shown - card["fid"].value) < np.ptp(card["fid"].interval) / 10


def test_no_text_is_left_in_which_mathjax_could_find_a_formula(awkward):
    texts = BeautifulSoup(awkward._repr_html_(), "html.parser").strings
    assert {str(text) for text in texts if re.search(r"[$\\]", text)} == {"$", "\\"}


def test_the_markup_is_the_same_each_time_and_leaves_colours_to_the_theme(awkward, tmp_path):
    awkward.save(tmp_path / "saved.json")
    html = awkward._repr_html_()

    assert ge.Comparison.load(tmp_path / "saved.json")._repr_html_() == html
    assert not re.search(r"<style|<script| id=|color|background", html)


def test_a_card_of_tables_shows_its_reading_its_scores_and_its_worst_columns():
    real, fake = (
        pd.DataFrame(rows, columns=["fine", "<i>off</i>"])
        for rows in np.random.default_rng(0).normal(size=(2, 200, 2))
    )
    card = ge.evaluate(real, fake + np.array([0, 3]), metrics="column_shapes")
    page = BeautifulSoup(card._repr_html_(), "html.parser")
    scores, columns = map(rows_of, page("table"))

    assert page.li.get_text() == card.reading[0]
    assert scores[0][:3] == ["Metric", "Value", "95 % interval"]
    assert scores[2][0] == "column_shapes\N{NO-BREAK SPACE}↑"
    assert [row[0] for row in columns[1:]] == ["<i>off</i>", "fine"]
