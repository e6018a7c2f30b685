import numpy as np
import pandas as pd
import pytest
from mpl_toolkits.mplot3d.proj3d import proj_transform
from scipy import stats

from ganeval_numba import InputError
from ganeval_numba.plots import View, contour_plot, surface_plot

VIEW = View.of(pd.DataFrame({"length": [0, 10], "mass": [0, 1000]}))
PEAKS = {"tall $p_r$": (3, 700), "low": (6, 300)}
DENSITIES = {
    "tall $p_r$": stats.multivariate_normal(PEAKS["tall $p_r$"], [0.5, 5000]).pdf,
    "low": stats.multivariate_normal(PEAKS["low"], [1, 10_000]).pdf,
}


def test_each_surface_peaks_where_and_as_high_as_its_own_density():
    figure = surface_plot(DENSITIES, view=VIEW)
    figure.draw_without_rendering()

    assert [axes.get_title() for axes in figure.axes] == list(PEAKS)
    for axes, (title, peak) in zip(figure.axes, PEAKS.items(), strict=True):
        on_page = proj_transform(*peak, DENSITIES[title](peak), axes.get_proj())[:2]
        summit = axes.patches[-1].get_path().vertices.mean(axis=0)
        assert summit == pytest.approx(on_page, abs=1e-3)  # the axes span 0.19
        assert (axes.get_xlabel(), axes.get_ylabel()) == ("length", "mass")
    assert figure.axes[0].get_zlim() == figure.axes[1].get_zlim()


def test_each_map_has_the_contours_of_its_own_density():
    *panels, _ = contour_plot(DENSITIES, view=VIEW, grid=150).axes

    for axes in panels:
        (contours,) = axes.collections
        outline = contours.get_paths()[4].vertices
        heights = DENSITIES[axes.get_title()](outline)
        assert (heights.min(), heights.max()) == pytest.approx(contours.levels[4:6], rel=0.06)


def test_rows_of_one_column_give_the_curves_that_scipy_estimates():
    rng = np.random.default_rng(0)
    rows = {"_real": rng.normal(size=50), "fake": rng.normal(3, 2, size=80)}
    together, apart = contour_plot(rows), surface_plot(rows)

    labels = [text.get_text() for text in together.legends[0].get_texts()]
    curves = [*zip(labels, together.axes[0].lines, strict=True)]
    curves += [(axes.get_title(), axes.lines[0]) for axes in apart.axes]
    for name, curve in curves:
        x, y = curve.get_data()
        np.testing.assert_allclose(y, stats.gaussian_kde(rows[name])(x), atol=1e-9)


@pytest.mark.parametrize("draw", [surface_plot, contour_plot])
@pytest.mark.parametrize(
    ("densities", "view", "message"),
    [
        (np.eye(2), None, "dictionary"),
        (DENSITIES, None, "view must be given"),
        ({"a": lambda points: -np.ones(len(points))}, VIEW, "logarithm"),
        ({"a": lambda points: np.zeros(len(points))}, VIEW, "zero at every point"),
        ({"a": lambda points: points}, VIEW, "one number per row"),
        ({"a": np.eye(3)}, VIEW, r"densities\['a'\] has 3 features"),
    ],
)
def test_bad_arguments_are_refused(draw, densities, view, message):
    with pytest.raises(InputError, match=message):
        draw(densities, view=view)
