import numpy as np

from ganeval_numba.display.plots.style import figure_bytes
from ganeval_numba.plots import reliability_plot
from ganeval_numba.sampling import calibrate


def test_only_the_calibrated_curve_lies_on_the_diagonal_and_its_name_stays_text():
    rng = np.random.default_rng(0)
    real, fake = 4 * rng.normal(0.5, 1, (2, 4000)), 4 * rng.normal(-0.5, 1, (2, 4000))
    figure = reliability_plot(
        real[0], fake[0], calibrations={r"$\oops$": calibrate(real[1], fake[1])}
    )
    raw, calibrated = (
        np.abs(np.subtract(*bars.lines[0].get_data())).max() for bars in figure.axes[0].containers
    )
    assert calibrated < 0.06 < 0.2 < raw
    assert "p < 0.001" in figure.legends[0].get_texts()[0].get_text()
    assert figure_bytes(figure).startswith(b"\x89PNG")


def test_each_curve_has_its_own_name_with_claims_across_and_outcomes_up():
    rng = np.random.default_rng(0)
    real, fake = rng.normal(0.5, 1, 4000), rng.normal(-0.5, 1, 4000)
    (axes,) = reliability_plot(real + 2, fake + 2, calibrations={"fixed": lambda x: x - 2}).axes
    excess = {
        bars.get_label().partition(":")[0]: np.subtract(*bars.lines[0].get_data()).mean()
        for bars in axes.containers
    }
    assert abs(excess["fixed"]) < 0.02 < 0.2 < excess["As given"]
