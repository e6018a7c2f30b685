import pandas as pd

from ganeval_numba.companion.figures.runs import convergence_figure, rejections_figure


def test_each_bar_is_the_share_that_converged_under_its_setting():
    converged = {
        ("xavier", True): 3,
        ("xavier", False): 1,
        ("normal", True): 2,
        ("normal", False): 4,
    }
    runs = pd.DataFrame(
        {"initialisation": name, "pretrained": pretrained, "seed": seed, "converged": seed < count}
        for (name, pretrained), count in converged.items()
        for seed in range(4)
    )
    (axes,) = convergence_figure(runs).axes

    legend, names = axes.get_legend(), [label.get_text() for label in axes.get_xticklabels()]
    key = zip(legend.get_patches(), legend.get_texts(), strict=True)
    pretrained = {box.get_facecolor(): text.get_text() == "with pre-training" for box, text in key}
    shown = {
        (names[round(bar.get_center()[0])], pretrained[bar.get_facecolor()]): 4 * bar.get_height()
        for bars in axes.containers
        for bar in bars
    }
    assert shown == converged


def test_each_group_of_runs_has_its_label_and_each_sampler_its_axis():
    usable, others = (pd.DataFrame({"rejection": [n], "metropolis": [n // 2]}) for n in (800, 60))
    (axes,) = rejections_figure(usable, others, {"rejection": 947, "metropolis": 501}).axes

    assert {dots.get_label(): dots.get_offsets().tolist() for dots in axes.collections} == {
        "the report's settings": [[800, 400]],
        "other settings": [[60, 30]],
        "the report": [[947, 501]],
    }
    assert "rejection sampling" in axes.get_xlabel()
    assert "Metropolis-Hastings" in axes.get_ylabel()
