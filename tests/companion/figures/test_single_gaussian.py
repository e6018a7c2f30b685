import numpy as np

from ganeval_numba import GaussianMixture
from ganeval_numba.companion.figures.mixtures import fit_panels, fit_width_plot, gradient_check_plot


def test_the_ellipses_lie_one_and_two_deviations_from_the_fit_in_their_title():
    fits = {
        "wide": GaussianMixture([1], [[0.5, 0.5]], [[0.1, -0.08], [-0.08, 0.1]]),
        "narrow": GaussianMixture([1], [[0.2, 0.8]], 0.01 * np.eye(2)),
    }
    for axes in fit_panels(np.eye(2), fits).axes:
        distances = [fits[axes.get_title()].mahalanobis(line.get_xydata()) for line in axes.lines]
        np.testing.assert_allclose(np.hstack(distances), [[1, 2]] * 200)


def test_each_divergence_has_its_own_widths():
    (axes,) = fit_width_plot([2, 8], {"forward": [1.4, 4], "reverse": [1.4, 1]}, marked=7).axes
    shown = {line.get_label(): line.get_xydata().tolist() for line in axes.lines}
    assert (shown["forward"], shown["reverse"]) == ([[2, 1.4], [8, 4]], [[2, 1.4], [8, 1]])
    assert shown["The report's data"][0][0] == 7


def test_each_candidate_is_drawn_upward_against_the_training_gradient():
    training = np.array([[1.0, 2]])
    (axes,) = gradient_check_plot(training, {"right": training, "wrong": -training}).axes
    shown = {dots.get_label(): dots.get_offsets().tolist() for dots in axes.collections}
    assert shown == {"right": [[1, 1], [2, 2]], "wrong": [[1, -1], [2, -2]]}
