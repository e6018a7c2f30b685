import pandas as pd
from matplotlib.colors import to_hex

from ganeval_numba.companion.figures.runs import sweep_figure


def test_each_run_is_a_dot_over_its_setting_in_its_own_colour():
    table = pd.DataFrame(
        {"seed": 0, "rule": ["a", "a", "b", "b"], "size": [1, 2, 1, 2], "rate": [10, 20, 30, 40]}
    )
    figure = sweep_figure(table, ["seed", "rule", "size"], ["rate"])

    (axes,), (legend,) = figure.axes, figure.legends
    key = zip(legend.get_lines(), legend.get_texts(), strict=True)
    sizes = {to_hex(dot.get_markerfacecolor()): text.get_text() for dot, text in key}
    rules = [label.get_text() for label in axes.get_xticklabels()]
    shown = {
        (rules[round(x)], sizes[to_hex(dots.get_facecolor()[0])]): y
        for dots in axes.collections
        for x, y in dots.get_offsets()
    }
    assert shown == {("a", "1"): 10, ("a", "2"): 20, ("b", "1"): 30, ("b", "2"): 40}
    assert (axes.get_xlabel(), axes.get_ylabel()) == ("rule", "rate")
