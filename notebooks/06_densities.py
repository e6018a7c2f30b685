# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3 (ipykernel)
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Figure 6: the two densities
#
# The report now has samples of $p_g$, and samples of $p_r$ retrieved from them by
# Metropolis-Hastings. A metric needs densities, so it puts a Gaussian kernel on every sample:
#
# $$\hat p(x) = \frac1n \sum_{i=1}^n \mathcal N(x;\, x_i,\, h^2 \hat\Sigma), \qquad h = n^{-1/6},$$
#
# where $\hat\Sigma$ is the samples' covariance and $h$ is Scott's factor in two dimensions. What do
# the two estimates look like, and how close are they to the truth?

# %% tags=["parameters"]
seed = 0  # training tries seeds from here upward, until a run converges
max_tries = 40  # how many seeds it may try
hidden_units = 30  # in the hidden layer of G and of D
initialisation = "truncated_normal"  # or "normal", "uniform", "xavier"
pretrain_steps = 10000  # steps that fit D to a histogram of the data
steps = 15000  # adversarial steps
proposals = 5000  # points drawn from G
rule = "released"  # retrieves p_r: "printed", "released" or "exact"
bandwidth = "scott"  # or "silverman", "cv" for cross-validation, or a width such as "0.02"
grid = 100  # points along each side of the unit square
output_dir = ""  # folder for figures and results.json; empty only shows them
pdf = False  # also save figures as PDF

# %%
import numpy as np

import ganeval_numba as ge
from ganeval_numba.companion.experiments.trained import converged_gan
from ganeval_numba.companion.notebook import Notebook
from ganeval_numba.plots.densities import contour_figure, surface_figure, unit_grid

notebook = Notebook("06_densities", globals())

# %%
config = ge.GANConfig(
    generator_hidden=(hidden_units,),
    discriminator_hidden=(hidden_units,),
    initialisation=initialisation,
    pretrain_steps=pretrain_steps,
    steps=steps,
)
run = converged_gan(config, seed=seed, max_tries=max_tries)  # trained once, then cached
gan = run.gan
notebook.record(trained_seed=run.seed, tries=run.tries)
notebook.say(str(run))

# %% [markdown]
# ## The report's figure

# %%
rng = np.random.default_rng(seed)
fake = gan.sample(proposals, rng)
retrieved = fake[ge.metropolis_hastings(gan.logits(fake), rule, rng).indices]

points = unit_grid(grid)
width = float(bandwidth) if str(bandwidth).replace(".", "", 1).isdigit() else bandwidth
real_kde, fake_kde = ge.GaussianKDE(retrieved, width), ge.GaussianKDE(fake, width)
p_r, p_g = real_kde.pdf(points), fake_kde.pdf(points)
surfaces = {"Figure 6a: retrieved $p_r$": p_r, "Figure 6b: $p_g$": p_g}
notebook.figure(surface_figure(surfaces), "densities")

# %%
truth = ge.report_mixture()
nearest_mode = truth.mahalanobis(points).argmin(axis=1)
peaks = {
    name: [density[nearest_mode == mode].max() for mode in (0, 1)]
    for name, density in {"retrieved": p_r, "generated": p_g}.items()
}
# The ridge is highest somewhere on the diagonal that separates the modes.
diagonal = np.linspace((0, 0), (1, 1), 500)
ridges = {"retrieved": real_kde.pdf(diagonal).max(), "generated": fake_kde.pdf(diagonal).max()}

notebook.record(peaks=peaks, ridges=ridges)
notebook.say(
    "The retrieved density peaks at {:.1f} and {:.1f}, and $p_g$ at {:.1f} and {:.1f}. ".format(
        *peaks["retrieved"], *peaks["generated"]
    )
    + "The report's are about 17 and 14 high: the shorter and thinner a run's streaks, the taller "
    "its peaks. Halfway between the modes, the ridge is "
    f"{ridges['retrieved']:.2f} high in the retrieved density and {ridges['generated']:.2f} in "
    "$p_g$."
)

# %% [markdown]
# ## Beside the truth
#
# A contour map is easier to read, and here we know the real $p_r$. The total variation distance,
# $\tfrac12\int|p - q|$, runs from 0 for equal densities to 1 for disjoint ones.

# %%
exact = np.exp(truth.log_density(points))
maps = {"true $p_r$": exact, "KDE of retrieved $p_r$": p_r, "KDE of $p_g$": p_g}
notebook.figure(contour_figure(maps), "contours")

cell_area = 1 / (grid - 1) ** 2
to_generated, to_truth = (abs(p_r - other).sum() * cell_area / 2 for other in (p_g, exact))
notebook.record(distance_to_generated=to_generated, distance_to_truth=to_truth)
notebook.say(
    f"Over the square, the retrieved density is {to_generated:.2f} from the KDE of $p_g$ and "
    f"{to_truth:.2f} from the true $p_r$, so it is closer to "
    f"{'the generator' if to_generated < to_truth else 'the truth'}. Resampling can thin out G's "
    "points, but it cannot add any where G has none. Notebook 07 shows the consequence."
)
