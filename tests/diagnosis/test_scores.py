import numpy as np
import pytest

import ganeval_numba as ge
from ganeval_numba.base.results import Score
from ganeval_numba.diagnosis.reading import read_scores
from ganeval_numba.metrics.catalogue import METRICS, Metric


def verdict(score, direction="lower"):
    findings, doubts = read_scores({"mine": score}, [Metric("mine", direction=direction)])
    return "fault" if findings else "doubt" if doubts else "clear"


@pytest.mark.parametrize(
    ("direction", "above", "below"),
    [("lower", "fault", "clear"), ("higher", "clear", "fault"), ("match", "fault", "fault")],
)
def test_only_the_wrong_side_of_the_floor_counts(direction, above, below):
    assert verdict(Score(5, (4.9, 5.1), floor=4), direction) == above
    assert verdict(Score(5, (4.9, 5.1), floor=6), direction) == below


def test_a_floor_just_outside_the_interval_is_chance_and_an_unreliable_score_says_nothing():
    assert verdict(Score(5, (4.9, 5.1), floor=4.85)) == "clear"
    assert verdict(Score(5, (4.9, 5.1), floor=1, status="unreliable")) == "clear"
    assert verdict(Score(5, (5, 5), floor=1)) == "clear"


def test_a_detection_score_clear_of_its_exact_floor_bars_an_all_clear():
    def doubts(score):
        return read_scores({"detection": score}, [METRICS["detection"]])[1]

    assert "detection is 0.66" in doubts(Score(0.66, (0.57, 0.74), floor=0.5))[0]
    assert not doubts(Score(0.58, (0.49, 0.66), floor=0.5))


@pytest.mark.parametrize(("pvalue", "said"), [(1e-6, "fault"), (0.005, "doubt"), (0.2, "clear")])
def test_a_small_pvalue_bars_an_all_clear(pvalue, said):
    assert verdict(Score(1, pvalue=pvalue)) == said


def test_a_fault_that_only_a_users_metric_sees_opens_the_reading():
    @Metric(direction="lower", needs=("fake",))
    def odd_last_digits(fake):
        return np.mean(np.round(fake * 1e6) % 2)

    real, fake = np.random.default_rng(0).normal(size=(2, 400, 2))
    fake = (2 * np.round(fake * 5e5) + 1) / 1e6
    fake[::10] += 1e-6
    assert ge.evaluate(real, fake, metrics="fid").reading[0].startswith("No fault")
    [finding] = ge.evaluate(real, fake, metrics=[odd_last_digits]).diagnosis
    assert "odd_last_digits is 0.9" in finding.evidence
