import math

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist
from scipy.stats import norm

import ganeval_numba as ge
from ganeval_numba.companion.experiments import atlas
from ganeval_numba.companion.experiments.atlas import Effort, Setting
from ganeval_numba.companion.experiments.atlas_cases import (
    FAULTS,
    MAX_ROWS,
    NO_FAULT,
    STRENGTHS,
    load_source,
)


@pytest.fixture(scope="module")
def sources():
    return {name: load_source(name) for name in ("digits", "mixture")}


def rates_of(metric, values, null):
    scores = pd.DataFrame(
        [
            ("d", fault, "moderate", 9, metric, value)
            for fault, own in ((NO_FAULT, null), ("noise", values))
            for value in own
        ],
        columns=[*Setting._fields, "metric", "value"],
    )
    return atlas.detection_rates(scores).iloc[0].tolist()


@pytest.mark.parametrize("fault", [NO_FAULT, *FAULTS])
def test_the_three_sets_of_digits_share_no_row_unless_it_is_memorised(sources, fault):
    case = sources["digits"].draw(fault, STRENGTHS["strong"], MAX_ROWS, np.random.default_rng(0))
    rows = np.vstack([case.train.rows, case.real.rows, case.fake.rows])
    copies = 160 if fault == "memorised" else 0
    assert len(np.unique(rows, axis=0)) == 3 * MAX_ROWS - copies
    assert np.count_nonzero(cdist(case.fake.rows, case.train.rows) == 0) == copies


@pytest.mark.parametrize("fault", ["collapse", "noise", "blur", "shift"])
def test_rows_move_by_the_stated_number_of_mode_radii(sources, fault):
    before, after = (
        sources["mixture"].draw(name, 1, 200, np.random.default_rng(0)).fake.rows
        for name in (NO_FAULT, fault)
    )
    moved = np.sqrt(np.mean(np.sum((after - before) ** 2, axis=1)))
    assert moved == pytest.approx(FAULTS[fault].moderate * 0.02 * math.sqrt(2), rel=0.03)


def test_power_is_that_of_a_z_test_in_the_metrics_own_direction():
    null = norm.ppf((np.arange(999) + 1) / 1000)
    one_sided, wrong_side = norm.sf(norm.isf(0.05) - 2), norm.sf(norm.isf(0.05) + 2)
    two_sided = norm.sf(norm.isf(0.025) - 2)
    assert rates_of("fid", null + 2, null) == pytest.approx([one_sided, wrong_side], abs=0.005)
    assert rates_of("recall", null + 2, null) == pytest.approx([wrong_side, one_sided], abs=0.005)
    assert rates_of("vendi_score", null - 2, null) == pytest.approx([two_sided, 0], abs=0.005)


def test_ties_refusals_and_too_few_perfect_cases_detect_nothing():
    assert rates_of("fid", [1, math.nan, 2, 2], [1] * 19) == [0.5, 0]
    assert rates_of("fid", [2], [1] * 18) == [0, 0]


def test_the_rows_needed_are_those_from_which_on_power_is_enough():
    powers = {"fid": [0.9, 0.5, 0.8, 1], "kid": [0, 0, 1, 0.7], "recall": [1, 1, 1, 1]}
    power = pd.Series(
        {
            ("moderate", rows, metric): value
            for metric, own in powers.items()
            for rows, value in zip([50, 100, 200, 400], own, strict=True)
        }
    ).rename_axis(["strength", "rows", "metric"])
    assert atlas.rows_needed(power).dropna().to_dict() == {"fid": 200, "recall": 50}


def test_a_case_does_not_depend_on_what_else_is_scored(sources):
    mixture = {"mixture": sources["mixture"]}
    alone = atlas.score_cases(mixture, [40], {"fid": Effort(1, 2)}, seed=1)
    efforts = {"fid": Effort(1, 2), "kid": Effort(2, 3, everywhere=False)}
    among = atlas.score_cases(mixture, [30, 40], efforts, seed=1)
    assert (
        alone["value"].tolist() == among.query("metric == 'fid' and rows == 40")["value"].tolist()
    )
    assert alone["value"].is_unique
    assert len(among.query("metric == 'kid'")) == 3 + 2 * len(FAULTS)


def test_bad_settings_are_refused(sources):
    with pytest.raises(ge.InputError, match="data"):
        load_source("faces")
    with pytest.raises(ge.InputError, match="400"):
        sources["digits"].draw("noise", 1, 401, np.random.default_rng(0))


@pytest.mark.slow
def test_the_diagnosis_names_moderate_faults_and_spares_a_perfect_model(sources):
    repeats = {
        Setting(data, fault, "moderate", MAX_ROWS): 150 if fault == NO_FAULT else 12
        for data in sources
        for fault in (NO_FAULT, *FAULTS)
    }
    answers = atlas.diagnose_cases(sources, repeats, seed=7)
    perfect = answers["fault"] == NO_FAULT
    assert answers.loc[perfect, "alarm"].mean() <= 0.05
    assert answers.loc[~perfect, "right"].mean() >= 0.9
    assert answers[~perfect].groupby("fault")["right"].mean().min() >= 0.8  # of 24 cases each
