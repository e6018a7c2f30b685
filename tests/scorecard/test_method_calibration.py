"""Small runs of the simulations in benchmarks/method_calibration.py."""

import runpy
from pathlib import Path
from types import SimpleNamespace

import pytest
from scipy.stats import binom

pytestmark = pytest.mark.slow

SCRIPT = Path(__file__).parents[2] / "benchmarks/method_calibration.py"


@pytest.fixture(scope="module")
def simulation():
    return SimpleNamespace(**runpy.run_path(str(SCRIPT)))


@pytest.mark.parametrize("counts", [(3, 3), (2, 20), (10, 10), (3, 5, 10)])
@pytest.mark.parametrize("law", ["normal", "skewed", "failing"])
def test_equal_methods_are_told_apart_at_most_one_time_in_twenty(simulation, law, counts):
    draw = getattr(simulation, law)
    ours, _ = simulation.on_scores(draw, draw, counts, repeats=500)
    assert ours <= binom.isf(0.001, 500, 0.05) / 500


def test_five_runs_find_a_gap_of_four_deviations(simulation):
    worse = simulation.changed(simulation.normal, shift=4)
    ours, _ = simulation.on_scores(worse, simulation.normal, (5, 5), repeats=200)
    assert ours > 0.9


def test_the_luck_of_the_real_sample_is_not_taken_for_a_difference(simulation):
    ours, welch = simulation.on_samples((0.3, -0.3), (6, 6), 0, "fid", repeats=30)
    assert ours <= binom.isf(0.01, 30, 0.05) / 30 < welch
