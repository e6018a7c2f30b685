import numpy as np

import ganeval_numba as ge


def test_an_estimate_is_a_number_that_shows_its_interval_and_notes():
    estimate = ge.Estimate(np.float32(1.5), (1, 2), ["<b>careful</b>"])
    assert float(estimate) == 1.5
    assert f"{estimate:.1f}" == "1.5 (95 % interval 1.0 to 2.0)"
    assert "&lt;b&gt;careful" in estimate._repr_html_()
