import numpy as np
import pandas as pd
import pytest
from matplotlib.colors import to_hex

import ganeval_numba as ge
from ganeval_numba.display.plots.plane import scatter_panels
from ganeval_numba.display.plots.style import BLUE, RED, figure_bytes
from ganeval_numba.plots import View, decisions_plot, rules_plot, scatter_plot

POINTS = pd.DataFrame({"length": [1.0, 2, 3, 4, 5], r"cost $\bad{$": [10.0, 20, 30, 40, 50]})
# A logit this low is always rejected, and one this high always accepted.
LOGITS = [0, -1e3, -1e3, 0, 0]
GOOD, BAD = [[1, 10], [4, 40], [5, 50]], [[2, 20], [3, 30]]


def dots_by_title(figure):
    return {axes.get_title(): axes.collections[0] for axes in figure.axes}


def bars(patch):
    """Each bar's centre and height, where it has one."""
    heights, edges, _ = patch.get_data()
    return {
        round(c, 6): h for c, h in zip(edges[:-1] + np.diff(edges) / 2, heights, strict=True) if h
    }


def test_accepted_and_rejected_points_stand_under_their_own_titles():
    dots = dots_by_title(decisions_plot(POINTS, ge.rejection_sample(LOGITS)))

    accepted, rejected = dots["(a) Accepted: 3"], dots["(b) Rejected: 2"]
    assert (accepted.get_offsets().tolist(), rejected.get_offsets().tolist()) == (GOOD, BAD)
    assert [to_hex(each.get_facecolor()).upper() for each in (accepted, rejected)] == [BLUE, RED]


def test_each_rule_shows_its_own_output_with_repeats_as_area():
    draws = {rule: ge.metropolis_hastings(LOGITS, rule) for rule in ("released", "exact")}
    dots = dots_by_title(rules_plot(POINTS, draws))

    # The released rule compares the third proposal with the second, which is as bad.
    assert dots["released: 4 put out"].get_offsets().tolist() == [GOOD[0], BAD[1], *GOOD[1:]]
    assert dots["released: 1 rejected"].get_offsets().tolist() == BAD[:1]
    assert dots["exact: 2 rejected"].get_offsets().tolist() == BAD
    chain = dots["exact: 5 put out"]
    assert chain.get_offsets().tolist() == GOOD
    assert (chain.get_sizes() / chain.get_sizes().min()).tolist() == [3, 1, 1]


def test_data_lie_behind_generated_rows_matched_by_name_and_names_stay_text():
    figure = scatter_plot((POINTS + 1).iloc[:, ::-1], behind=POINTS, title=r"$\worse{$")

    (axes,) = figure.axes
    shown = {dots.get_label(): dots.get_offsets().tolist() for dots in axes.collections}
    assert list(shown) == ["data", "generated"]
    assert shown == {"data": POINTS.values.tolist(), "generated": (POINTS + 1).values.tolist()}
    assert (axes.get_xlabel(), axes.get_ylabel()) == ("length", r"cost \$\bad{\$")
    assert figure_bytes(figure).startswith(b"\x89PNG")


def test_one_column_gives_histograms_with_a_bar_for_each_whole_number():
    draws = ge.metropolis_hastings(LOGITS)
    put_out, rejected = rules_plot(POINTS["length"], {"exact": draws}).axes
    assert bars(put_out.patches[0]) == {1: 3, 4: 1, 5: 1}
    assert bars(rejected.patches[0]) == {2: 1, 3: 1}

    panels = {axes.get_title(): axes for axes in decisions_plot(POINTS["length"], draws).axes}
    assert bars(panels["(b) Rejected: 2"].patches[0]) == {2: 1, 3: 1}

    (axes,) = scatter_plot([1, 1, 1, 2], behind=[1, 2, 3, 4, 5]).axes
    shown = {patch.get_label(): bars(patch) for patch in axes.patches}
    assert shown["generated"] == pytest.approx({1: 0.75, 2: 0.25})
    assert shown["data"] == pytest.approx(dict.fromkeys(range(1, 6), 0.2))


def test_points_that_the_frame_cuts_off_are_counted():
    (axes,) = scatter_plot(POINTS, view=View.of(POINTS[:3])).axes
    assert [text.get_text() for text in axes.texts] == ["2 outside the frame"]


def test_each_cloud_has_its_own_panel_over_the_data():
    good, bad, data = np.array(GOOD), np.array(BAD), np.zeros((1, 2))
    figure = scatter_panels({"good": good, "bad": bad}, data)
    shown = {a.get_title(): [d.get_offsets().tolist() for d in a.collections] for a in figure.axes}
    assert shown == {"good": [[[0, 0]], GOOD], "bad": [[[0, 0]], BAD]}


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda draws: scatter_plot(POINTS.assign(kind="a")), "Column 'kind' of points"),
        (lambda draws: scatter_plot(POINTS.assign(length=np.nan)), "'length' of points has gaps"),
        (lambda draws: scatter_plot(np.empty((0, 2))), "points has too few rows"),
        (lambda draws: scatter_plot(np.eye(3), behind=POINTS), "points has 3 features"),
        (lambda draws: scatter_plot(POINTS[["length"]], behind=POINTS), "points needs one column"),
        (lambda draws: scatter_plot(POINTS, view=["length"]), "View.of"),
        (lambda draws: decisions_plot(POINTS[:3], draws), "decides on 5 proposals"),
        (lambda draws: decisions_plot(POINTS, draws.accepted), "result of rejection_sample"),
        (lambda draws: rules_plot(POINTS, draws), "dictionary"),
        (lambda draws: rules_plot(POINTS, {"mine": None}), r"draws\['mine'\]"),
    ],
)
def test_bad_arguments_are_refused(call, message):
    with pytest.raises(ge.InputError, match=message):
        call(ge.rejection_sample(LOGITS))
