import pytest

from ganeval_numba import Estimate
from ganeval_numba.companion.figures.scores import likelihood_error_plot


def test_each_method_has_its_own_errors_and_intervals_by_dimension():
    errors = {
        "KDE": [Estimate(-1, (-2, 0)), Estimate(-9, (-10, -7))],
        "AIS": [Estimate(0, (-1, 1)), Estimate(1, (0, 3))],
    }
    (axes,) = likelihood_error_plot([2, 16], errors).axes

    assert [bars.get_label() for bars in axes.containers] == list(errors)
    for (line, _, (bars,)), estimates in zip(axes.containers, errors.values(), strict=True):
        assert list(line.get_xdata()) == pytest.approx([2, 16], rel=0.05)
        assert list(line.get_ydata()) == [each.value for each in estimates]
        assert [tuple(bar[:, 1]) for bar in bars.get_segments()] == [e.interval for e in estimates]
