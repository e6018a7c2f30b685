import numpy as np
import pandas as pd
import pytest
from scipy.special import ndtr

from ganeval_numba import InputError
from ganeval_numba.datasets.synthesisers import independent_columns
from ganeval_numba.metrics import detection, usefulness


def test_detection_nears_the_best_area_and_names_the_column():
    real, fake = map(pd.DataFrame, np.random.default_rng(0).normal(size=(2, 1500, 3)))
    fake[2] += 1.5
    result = detection(real, fake)
    assert result.value == pytest.approx(ndtr(1.5 / np.sqrt(2)), abs=0.04)
    assert result.clues.index[0] == 2
    assert result.clues.iloc[1] < 0.03
    assert detection(np.exp(5 * real), np.exp(5 * fake)) == result


def test_identifiers_and_unequal_sizes_give_nothing_away(people):
    real, fake = people(200, 0), people(1000, 1)
    real["id"], fake["id"] = [f"r{n}" for n in range(200)], [f"f{n}" for n in range(1000)]
    low, high = detection(real, fake).interval
    assert low < 0.5 < high


def test_gaps_and_lost_relations_are_detected(people):
    real = people(400, 0)
    gappy = detection(real, people(400, 1).assign(score=np.nan))
    assert (gappy.value > 0.85, gappy.clues.index[0]) == (True, "score")
    assert detection(real, independent_columns(people(400, 1), 400)).interval[0] > 0.65


def test_a_table_against_itself_is_pointed_out(people):
    assert "share rows" in detection(people(300, 0), people(300, 0)).notes[0]


@pytest.mark.parametrize("is_category", [False, True])
def test_usefulness_nears_the_share_that_can_be_explained(is_category):
    rng = np.random.default_rng(0)
    group = rng.random(3000) < 0.5
    # Either way the group explains 64 % of the variance.
    y = group ^ (rng.random(3000) < 0.1) if is_category else 1.6 * group + rng.normal(0, 0.6, 3000)
    table = pd.DataFrame({"group": group, "y": y})
    result = usefulness(table[:1500], table[1500:], "y")
    assert result.interval[0] < 0.64 < result.interval[1] < result.interval[0] + 0.2
    assert result.floor == pytest.approx(result.value, abs=0.02)
    assert usefulness(table[:1500], independent_columns(table, 1500), "y").value < 0.1


def test_usefulness_skips_gaps_in_the_target_and_survives_a_lost_class(people):
    real, fake = people(150, 0), people(150, 1)
    assert usefulness(real, fake, "score").floor_rows[0] == real["score"].count()
    assert usefulness(real, fake.assign(region="west"), "region").interval[1] < 0


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda t: usefulness(t, t, "Income"), "nearest names are 'income'"),
        (lambda t: usefulness(t[["age"]], t[["age"]], "age"), "only column"),
        (lambda t: usefulness(t.assign(age=1), t, "age"), "never varies"),
        (lambda t: usefulness(t, t.assign(age=np.nan), "age"), "20 generated rows"),
        (lambda t: detection(t, t[:5]), "20 rows a side"),
    ],
)
def test_impossible_tasks_are_refused(call, message, people):
    with pytest.raises(InputError, match=message):
        call(people(40, 0))


@pytest.mark.slow
def test_the_interval_of_usefulness_holds_for_a_long_tailed_target():
    rng = np.random.default_rng(0)

    def draw():
        a, b, noise = rng.normal(size=(3, 300))
        return pd.DataFrame({"a": a, "b": b, "y": np.exp(1.3 * a + 0.6 * b + 0.8 * noise)})

    scores = [usefulness(draw(), draw(), "y") for _ in range(40)]
    mean = np.mean([score.value for score in scores])
    assert sum(score.interval[0] <= mean <= score.interval[1] for score in scores) >= 36
