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
# **Question.** The report estimates the real density from the samples that Metropolis-Hastings
# keeps. How close is that estimate to the real density?
#
# **Answer.** On the report's data, in the default run, it is much closer to the generator's
# density than to the real one. On a scale from 0 for equal densities to 1 for densities that do not
# overlap, it is 0.06 from the generator's and 0.64 from the truth.
#
# We have samples of the generator's density $p_g$. We also have those that Metropolis-Hastings
# kept, which the report calls *retrieved* samples of the real density $p_r$. Its metric needs
# densities, so it puts a small Gaussian bump, or *kernel*, on each of the $n$ samples. This is a
# *kernel density estimate* (KDE):
#
# $$\hat p(x) = \frac1n \sum_{i=1}^n \mathcal N(x;\, x_i,\, h^2 \hat\Sigma), \qquad
#   h = n^{-1/(d + 4)}.$$
#
# Here $\hat\Sigma$ is the samples' covariance. The *bandwidth* $h$ sets the width of the kernels,
# by Scott's rule for the $d$ columns that are drawn.
#
# “The report” is *Evaluating GANs using Efficient Real-World Estimate* (Saxena, Mathur and Ranka).
# Its authors' repository is [gan-mcmc](https://github.com/vaibhavsaxena11/gan-mcmc).

# %% tags=["parameters"]
data = ""  # the file of a table of your own; empty runs the report's experiment
columns = []  # with data: the columns to model, such as ["carat", "price"]; empty takes any numbers
drop_gaps = True  # with data: leave out the rows that have gaps; False leaves out such columns
shown = []  # with data: the one or two columns to draw; empty chooses them
seed = 0  # the report's training tries seeds from here upward, until a run converges
max_tries = 40  # without data: how many seeds it may try
hidden_units = 30  # without data: in the hidden layer of G and of D
initialisation = "truncated_normal"  # without data: or "normal", "uniform", "xavier"
pretrain_steps = 10000  # without data: steps that fit D to a histogram of the data
steps = 15000  # without data: adversarial steps
proposals = 5000  # points drawn from G
rule = "released"  # retrieves p_r: "printed", "released" or "exact"
bandwidth = "scott"  # or "silverman", "cv" for cross-validation, or a width such as "0.02"
grid = 100  # points along each axis, for the contour maps and the numbers
output_dir = ""  # folder for figures and results.json; empty only shows them
pdf = False  # also save figures as PDF

# %%
import numpy as np

import ganeval_numba as ge
from ganeval_numba.companion.notebook import Notebook

notebook = Notebook("06_densities", globals())
experiment = notebook.experiment()
gan = notebook.trained_gan(experiment)  # trained once, then cached
truth, view = experiment.truth, experiment.view

# %% [markdown]
# ## The two estimates
#
# We resample as in [notebook 05](05_metropolis_hastings.ipynb), and fit one KDE to the retrieved
# samples and one to all the generated samples.

# %%
rng = np.random.default_rng(seed)
fake = gan.sample(proposals, rng)
retrieved = fake[ge.metropolis_hastings(gan.logits(fake), rule, rng).indices]

width = float(bandwidth) if str(bandwidth).replace(".", "", 1).isdigit() else bandwidth
real_kde = ge.GaussianKDE(view.project(retrieved), width)
fake_kde = ge.GaussianKDE(view.project(fake), width)
surfaces = {"Figure 6a: retrieved $p_r$": real_kde.pdf, "Figure 6b: $p_g$": fake_kde.pdf}
notebook.figure(ge.plots.surface_plot(surfaces, view=view), "densities")

# %%
points = view.grid(grid)
p_r, p_g = real_kde.pdf(points), fake_kde.pdf(points)
if truth:
    nearest_mode = truth.mahalanobis(points).argmin(axis=1)
    peaks = {
        name: [density[nearest_mode == mode].max() for mode in (0, 1)]
        for name, density in {"retrieved": p_r, "generated": p_g}.items()
    }
    # The ridge is highest somewhere on the diagonal that separates the modes.
    across = np.linspace((0, 0), (1, 1), 500)
    ridges = {"retrieved": real_kde.pdf(across).max(), "generated": fake_kde.pdf(across).max()}
    notebook.record(peaks=peaks, ridges=ridges)
    for name, (first, second) in peaks.items():
        notebook.say(
            f"The {name} density has peaks of {first:.1f} and {second:.1f}. Halfway between the "
            f"modes, its ridge is {ridges[name]:.1f} high."
        )
    notebook.say("The report's peaks are about 17 and 14. Shorter, thinner streaks peak higher.")

# %% [markdown]
# ## Beside the real density
#
# Neither estimate has seen a real point. Beside them we draw the true $p_r$ where it is known, and
# otherwise a KDE of held-out rows. We compare two densities $p$ and $q$ by their *total variation
# distance*, $\tfrac12\int|p - q|$, which runs from 0 if they are equal to 1 if they do not overlap.

# %%
if truth:
    name, real_density = "true $p_r$", lambda points: np.exp(truth.log_density(points))
else:
    held_out = experiment.held_out
    name, real_density = "KDE of held-out rows", ge.GaussianKDE(view.project(held_out), width).pdf
maps = {name: real_density, "KDE of retrieved $p_r$": real_kde.pdf, "KDE of $p_g$": fake_kde.pdf}
notebook.figure(ge.plots.contour_plot(maps, view=view, grid=grid), "contours")

# %%
to_generated, to_real = (
    abs(p_r - q).sum() * view.cell(grid) / 2 for q in (p_g, real_density(points))
)
notebook.record(distance_to_generated=to_generated)
notebook.say(
    f"Over the figure, the retrieved density is {to_generated:.2f} from the KDE of $p_g$ and "
    f"{to_real:.2f} from the {name}."
)

# %%
if truth:
    notebook.record(distance_to_truth=to_real)
    notebook.say(
        f"So it is closer to {'the generator' if to_generated < to_real else 'the truth'}."
    )
else:
    before, after = (ge.reverse_kl(held_out, rows, rng=rng) for rows in (fake, retrieved))
    notebook.record(distance_to_held_out=to_real)
    notebook.say(
        "This table has no exact density, and the second distance is not all G's fault: an "
        f"estimate from {len(held_out):,} held-out rows is noisy, and fewer rows get a wider "
        "kernel. `ge.reverse_kl` allows for both, and uses every column. Against the held-out "
        "rows it gives, in nats:"
    )
    notebook.estimates({"generated": before, "retrieved": after}, "reverse_kl")

# %% [markdown]
# Resampling can thin out G's points, but it cannot add any where G has none.
#
# Next, [notebook 07](07_reverse_kl.ipynb) shows what that means for the report's metric.
