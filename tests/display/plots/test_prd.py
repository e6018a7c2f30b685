import numpy as np
import pytest

from ganeval_numba import InputError
from ganeval_numba.display.plots.style import figure_bytes
from ganeval_numba.metrics.precision_recall import PRDCurve
from ganeval_numba.plots import prd_plot

CURVE = PRDCurve(precision=np.array([0, 1, 1.0]), recall=np.array([0.5, 0.5, 0]))


def test_recall_runs_across_and_any_name_stays_text():
    figure = prd_plot({r"_cost $\nonsense$": CURVE})
    axes = figure.axes[0]
    np.testing.assert_array_equal(axes.lines[0].get_xydata(), [[0.5, 0], [0.5, 1], [0, 1]])
    label = axes.get_legend().get_texts()[0].get_text()
    assert label == r"_cost \$\nonsense\$: F₁/₈ = 0.98, F₈ = 0.50"
    assert figure_bytes(figure).startswith(b"\x89PNG")


def test_something_else_than_a_curve_is_refused():
    with pytest.raises(InputError, match="result of prd"):
        prd_plot([0.5, 0.5])
