from ganeval_numba import Estimate
from ganeval_numba.companion.figures.scores import rejection_figure, sample_size_figure


def test_each_tests_rate_stands_over_its_situation():
    rates = {
        "same": {"MMD": Estimate(0.125, (0, 0.25)), "energy": Estimate(0.25)},
        "shifted": {"MMD": Estimate(0.5, (0.25, 1)), "energy": Estimate(0.75)},
    }
    (axes,) = rejection_figure(rates, 0.05, "Power").axes

    situations = [label.get_text() for label in axes.get_xticklabels()]
    shown = {
        (situations[round(x)], bars.get_label()): y
        for bars in axes.containers
        for x, y in bars.lines[0].get_xydata()
    }
    assert shown == {(s, test): rates[s][test].value for s in rates for test in rates[s]}
    intervals = axes.containers[0].lines[2][0].get_segments()
    assert [bar[:, 1].tolist() for bar in intervals] == [[0, 0.25], [0.25, 1]]
    assert {line.get_label(): line.get_ydata()[0] for line in axes.lines}["level 0.05"] == 0.05


def test_each_model_has_its_means_and_its_truth_in_one_colour():
    means = {
        model: [{"FID": Estimate(base + bias), "KID": Estimate(0)} for bias in (2, 1)]
        for model, base in {"good": 10, "bad": 20}.items()
    }
    truths = {"good": {"FID": 10, "KID": 0}, "bad": {"FID": 20, "KID": 0}}
    figure = sample_size_figure([50, 500], means, truths)

    axes = {axes.get_ylabel(): axes for axes in figure.axes}["Mean FID"]
    dotted = {n.get_color(): list(n.get_ydata()) for n in axes.lines if n.get_linestyle() == ":"}
    shown = {
        bars.get_label(): (bars[0].get_xydata().tolist(), dotted[bars[0].get_color()][0])
        for bars in axes.containers
    }
    assert shown == {"good": ([[50, 12], [500, 11]], 10), "bad": ([[50, 22], [500, 21]], 20)}
