import pandas as pd

from ganeval_numba.companion.figures.scores import bench_figure


def test_a_mark_is_in_its_pairs_row_and_divergences_panel_and_hollow_if_it_warned():
    columns = ["pair", "features", "method", "divergence", "error", "allowed", "warned"]
    rows = [("wide", 2, "auto", "reverse_kl", 1, 2, 0), ("thin", 5, "knn", "forward_kl", 99, 1, 1)]
    figure = bench_figure(pd.DataFrame(rows, columns=columns))

    panels = {axes.get_title(): axes for axes in figure.axes}
    sound, warned = (panels[title].collections[0] for title in ("Reverse KL", "Forward KL"))
    pairs = [label.get_text() for label in figure.axes[0].get_yticklabels()]
    assert pairs == ["wide, d = 2", "thin, d = 5"]
    assert (sound.get_offsets().tolist(), warned.get_offsets().tolist()) == ([[0.5, 0]], [[10, 1]])
    assert sound.get_facecolor()[:, 3].sum() == 1
    assert warned.get_facecolor()[:, 3].sum() == 0
    key = {dots.get_label(): dots.get_edgecolor().tolist() for dots in figure.axes[0].collections}
    assert (key["auto"], key["knn"]) == tuple(d.get_edgecolor().tolist() for d in (sound, warned))
