import numpy as np
import pytest

from ganeval_numba import InputError, report_mixture
from ganeval_numba.display.plots.monitor_plot import monitor_plot
from ganeval_numba.display.plots.style import figure_bytes
from ganeval_numba.metrics import DivergenceMonitor


def test_each_run_is_drawn_in_the_panels_it_has_and_its_name_stays_text():
    mixture = report_mixture()
    real = mixture.sample(200)
    runs = {r"$\oops$": DivergenceMonitor(real), "_modes": DivergenceMonitor(real, modes=mixture)}
    with pytest.raises(InputError, match="Train first"):
        monitor_plot(runs)
    for monitor in runs.values():
        monitor.record(10, mixture.sample(200, 1) + 9)
        monitor.record(20, mixture.sample(200, 1))

    figure = monitor_plot(runs)
    drawn = figure.axes[1].lines[0].get_ydata()
    np.testing.assert_array_equal(drawn, runs[r"$\oops$"].to_frame()["forward_kl"])
    assert figure.axes[3].lines[0].get_xydata().tolist() == [[10, 0], [20, 2]]
    assert len(figure.legends[0].get_texts()) == 4
    _, bounds, star = figure.axes[0].collections[:3]
    assert (bounds.get_offsets()[:, 0].tolist(), star.get_offsets()[0, 0]) == ([10], 20)
    assert figure_bytes(figure).startswith(b"\x89PNG")
