import math

from ganeval_numba.base.results import Estimate
from ganeval_numba.companion.figures.scores import estimate_panels


def test_each_measure_gets_a_panel_with_each_models_value_and_interval():
    scores = {
        "a": {"size": Estimate(1, (0, 3)), "speed": Estimate(5)},
        "b": {"size": Estimate(2, (1, math.inf)), "speed": Estimate(6)},
    }
    size, speed = estimate_panels(scores).axes
    assert [line.get_xydata().tolist() for line in speed.lines] == [[[5, 0]], [[6, 1]]]
    bars = [bar.get_segments()[0].tolist() for bar in size.collections]
    assert bars == [[[0, 0], [3, 0]], [[1, 1], [2, 1]]]
    assert [line.get_marker() for line in size.lines] == ["o", ">"]
    assert [label.get_text() for label in size.get_yticklabels()] == ["a", "b"]
