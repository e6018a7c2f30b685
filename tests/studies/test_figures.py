import numpy as np
import pytest

from ganeval_numba.base.errors import InputError
from ganeval_numba.display.plots.style import figure_bytes
from ganeval_numba.metrics import hype_infinity
from ganeval_numba.studies.figures import staircase_plot, study_plot
from ganeval_numba.studies.observers import simulate_study

MODELS = {r"$\bad$": 2, "_good": 1}


def test_scores_are_drawn_with_their_intervals_and_marked_as_simulated():
    scores = hype_infinity(simulate_study(MODELS, participants=3))
    figure = study_plot(scores)
    (axes,) = figure.axes
    frame = scores.to_frame()
    np.testing.assert_allclose(axes.lines[0].get_xdata(), frame["value"])
    ends = np.array(axes.collections[0].get_segments())[:, :, 0]
    np.testing.assert_allclose(ends, frame[["low", "high"]])
    assert "simulated" in axes.get_xlabel()
    assert figure_bytes(figure).startswith(b"\x89PNG")


def test_a_staircase_is_drawn_trial_by_trial():
    answers = simulate_study(MODELS, mode="timed", participants=1, trials=10, blocks=1)
    figure = staircase_plot(answers)
    np.testing.assert_array_equal(figure.axes[0].lines[0].get_ydata(), answers["exposure_ms"][:10])
    assert [text.get_text() for text in figure.legends[0].texts] == [r"\$\bad\$", "_good"]


def test_untimed_answers_have_no_staircase():
    with pytest.raises(InputError, match="no timed trials"):
        staircase_plot(simulate_study(MODELS, participants=1))
