"""Two sets of samples of any width, in one picture."""

from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import ArrayLike
from sklearn.decomposition import PCA
from sklearn.preprocessing import StandardScaler

from ganeval_numba.base.checks import Seed, as_rng, as_sample_pair
from ganeval_numba.display.plots.style import BLUE, ORANGE, short_label, styled

_MAX_POINTS = 2000
_NAMELESS = ("Feature 1", "Feature 2")


@styled
def projection_plot(
    real: ArrayLike, fake: ArrayLike, *, names: Sequence[str] | None = None, rng: Seed = 0
) -> Figure:
    """Show up to 2,000 rows of each set, along the real rows' two principal components.

    Two features are shown as they are, under their ``names``, and one as a histogram. The columns
    of a table have units of their own, so they are standardised first.
    """
    generator = as_rng(rng)
    sets = [
        rows[np.sort(generator.permutation(len(rows))[:_MAX_POINTS])]
        for rows in as_sample_pair(real, fake, keep_float32=True)
    ]
    width = sets[0].shape[1]
    names = names or getattr(real, "column_names", None) or ()
    labels = [short_label(name) for name in (names if len(names) == width else _NAMELESS)]
    if is_encoded := getattr(real, "is_encoded", False):
        labels = [f"{label}, scaled" for label in labels]
    if width > 2:
        if getattr(real, "is_table", hasattr(real, "columns")) and not is_encoded:
            sets = list(map(StandardScaler().fit(sets[0]).transform, sets))
        with np.errstate(invalid="ignore"):  # constant rows have no variance to share out
            view = PCA(2, svd_solver="randomized", random_state=0).fit(sets[0])
        sets = [view.transform(rows) for rows in sets]
        labels = [
            f"Component {number} ({share:.0%} of the real variance)"
            for number, share in enumerate(np.nan_to_num(view.explained_variance_ratio_), start=1)
        ]
    figure = Figure(figsize=(5.6, 4.6))
    axes = figure.subplots()
    styles = (("Real", BLUE, "o"), ("Generated", ORANGE, "^"))
    for rows, (label, colour, marker) in zip(sets, styles, strict=True):
        if width == 1:
            edges = np.histogram_bin_edges(np.concatenate(sets), bins=40).tolist()
            axes.hist(rows, edges, density=True, color=colour, alpha=0.55, label=label)
        else:
            area = 12 if max(map(len, sets)) > 200 else 30
            across, up = rows.T
            points = axes.scatter(across, up, area, colour, marker=marker, alpha=0.6, label=label)
            points.set(linewidth=0, rasterized=True)  # keeps an SVG or PDF small
    axes.set(xlabel=labels[0], ylabel="Density" if width == 1 else labels[1])
    figure.legend(loc="outside upper center", ncols=2, markerscale=2)
    return figure
