import math

import pytest

from ganeval_numba import Estimate, InputError
from ganeval_numba.plots import reverse_kl_plot


def shown(axes):
    """By name, each bar's length, its label, and whether it is hatched."""
    names = [label.get_text() for label in axes.get_yticklabels()]
    bars = zip(names, axes.patches, axes.texts, strict=True)
    return {
        name: (bar.get_width(), text.get_text(), bool(bar.get_hatch())) for name, bar, text in bars
    }


def test_each_bar_has_its_own_value_interval_and_caveat():
    readings = {
        "sound": Estimate(1, (0.5, 2)),
        "bound": Estimate(3, (2.5, math.inf), status="lower bound"),
        "shaky": Estimate(2, status="unreliable"),
    }
    ladder = {"between": Estimate(1.5), "last": readings["bound"]}
    top, bottom = reverse_kl_plot(readings, ladder=ladder).axes

    assert shown(top) == {
        "sound": (1, "1.00", False),
        "bound": (3, "3.00 or more", True),
        "shaky": (2, "2.00, unreliable", True),
    }
    intervals = [segment[:, 0].tolist() for segment in top.collections[0].get_segments()]
    assert intervals == [[0.5, 2], [2.5, 3], [2, 2]]
    assert shown(bottom) == {"between": (1.5, "1.50", False), "last": shown(top)["bound"]}
    assert bottom.patches[1].get_facecolor() == top.patches[1].get_facecolor()


@pytest.mark.parametrize("readings", [{}, [Estimate(1)], {"plain": 1.0}])
def test_anything_but_named_estimates_is_refused(readings):
    with pytest.raises(InputError, match="readings"):
        reverse_kl_plot(readings)
