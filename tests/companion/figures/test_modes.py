import numpy as np

from ganeval_numba import GaussianMixture
from ganeval_numba.companion.figures.mixtures import mode_panels, paired_scores_plot


def test_points_near_a_mode_and_elsewhere_have_their_own_labels():
    modes = GaussianMixture([0.5, 0.5], [[0, 0], [20, 0]], np.eye(2))
    rows = np.array([[0, 3.9], [0, 4.1], [20, 1], [10, 0]])
    mixed, _ = mode_panels(modes, {"mixed": rows, "pure": modes.means}).axes

    shown = {dots.get_label(): dots.get_offsets().tolist() for dots in mixed.collections}
    assert shown == {"Within 4σ of a mode": [[0, 3.9], [20, 1]], "Elsewhere": [[0, 4.1], [10, 0]]}
    assert mixed.get_title() == "mixed\nmodes 2, high quality 50.0%"


def test_each_run_is_a_line_across_the_methods_beside_their_mean():
    scores = {"speed": np.array([[1, 2], [3, 8]]), "size": np.zeros((2, 2))}
    figure = paired_scores_plot(scores, ["plain", "DRS"])

    speed = {axes.get_ylabel(): axes for axes in figure.axes}["speed"]
    assert [label.get_text() for label in speed.get_xticklabels()] == ["plain", "DRS"]
    (legend,) = figure.legends
    key = zip(legend.get_lines(), legend.get_texts(), strict=True)
    meaning = {line.get_color(): text.get_text() for line, text in key}
    shown = [(meaning[line.get_color()], list(line.get_ydata())) for line in speed.lines]
    assert shown == [("One seed", [1, 2]), ("One seed", [3, 8]), ("Mean", [2, 5])]
