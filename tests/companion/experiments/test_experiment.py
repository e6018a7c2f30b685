import numpy as np
import pandas as pd
import pytest
from markdown_it import MarkdownIt

import ganeval_numba as ge
from ganeval_numba.companion.experiments.experiment import (
    REPORT_ONLY,
    TABLE_ONLY,
    choose_experiment,
)
from ganeval_numba.companion.runner.catalogue import select
from ganeval_numba.companion.runner.regeneration import assign_overrides, settable_parameters
from ganeval_numba.models import fitting as recipe

NAMES = ["<b>`cost`</b> $x$", "*mass*"]


@pytest.fixture
def data(tmp_path):
    rows = np.random.default_rng(0).normal([5, 4000], [0.01, 500], size=(300, 2))
    pd.DataFrame(rows, columns=NAMES).to_csv(tmp_path / "table.csv", index=False)
    return str(tmp_path / "table.csv")


@pytest.mark.parametrize("name", select([], everything=False))
def test_every_notebooks_defaults_suit_both_kinds_of_experiment(name, data):
    defaults = settable_parameters(name)
    assert choose_experiment(defaults).truth is not None
    assert choose_experiment(defaults | {"data": data}).truth is None


@pytest.mark.parametrize("name", REPORT_ONLY)
def test_a_setting_of_the_reports_recipe_is_refused_with_data(name, data):
    with pytest.raises(ge.InputError, match=f"{name}=5 concerns only the report's"):
        choose_experiment({"data": data, "seed": 0, name: 5})


@pytest.mark.parametrize("name", TABLE_ONLY)
def test_a_setting_for_tables_is_refused_without_data(name):
    with pytest.raises(ge.InputError, match=f"{name}=.*data="):
        choose_experiment({"data": "", "seed": 0, name: ["x"]})


@pytest.mark.parametrize(
    ("value", "taker"), [("a.csv", "01_dataset"), ("mnist", "22_failure_atlas")]
)
def test_data_goes_to_the_notebooks_that_it_can_be_meant_for(value, taker):
    plan = assign_overrides(["01_dataset", "22_failure_atlas"], {"data": value})
    assert [name for name, overrides in plan.items() if overrides] == [taker]


def test_column_names_stay_text_in_markdown(data):
    description = choose_experiment({"data": data, "seed": 0}).description
    spans = MarkdownIt().parse(description)[1].children
    assert [span.content for span in spans if span.type == "code_inline"] == [data, *NAMES]


def test_one_fit_is_shared_and_never_sees_a_held_out_row(data, monkeypatch):
    given = []

    def watched(rows, **options):
        given.append(rows)
        return fit_gan(rows, **options)

    fit_gan = recipe.fit_gan
    monkeypatch.setattr(recipe, "fit_gan", watched)
    first, second = (choose_experiment({"data": data, "seed": 0}) for _ in range(2))
    (fitted, *told), (cached, *told_again) = first.train(), second.train()

    (rows,) = given
    assert not np.isin(first.held_out, rows).any()
    assert told == told_again
    np.testing.assert_array_equal(fitted.sample(5), cached.sample(5))


def test_nearness_ignores_units_and_takes_in_most_held_out_rows(data):
    experiment = choose_experiment({"data": data, "seed": 0})
    assert experiment.is_near(experiment.held_out).mean() == 0.9
    points = np.array([[5, 4100], [5.06, 4000], [5, 7000]])
    assert experiment.is_near(points).tolist() == [True, False, False]


def test_a_dataframe_gives_the_same_split_as_its_file(data):
    frame = pd.read_csv(data)
    from_file = choose_experiment({"data": data, "seed": 0})
    in_memory = choose_experiment({"data": frame, "seed": 0, "columns": frame.columns})
    np.testing.assert_allclose(in_memory.held_out, from_file.held_out)
