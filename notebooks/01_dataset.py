# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3 (ipykernel)
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Figure 1: the data
#
# **Question.** What is the GAN asked to learn, and what can its results be checked against?
#
# **Answer.** The report's data, which this notebook uses by default, are 4,000 points in the plane
# that form two round clusters. We rebuild the authors' very points. The formula of their density is
# known, so every later estimate can be checked against an exact answer.
#
# A *generative adversarial network* (GAN) is a pair of neural networks. The *generator* G turns
# random numbers into samples, and the *discriminator* D tries to tell those samples from real data.
# We write $p_r$ for the density of the real data, and $p_g$ for that of G's samples.
#
# "The report" is *Evaluating GANs using Efficient Real-World Estimate*, by Saxena, Mathur and
# Ranka. It is a project report of the University of Toronto's course CSC2515. Its authors'
# repository is [github.com/vaibhavsaxena11/gan-mcmc](https://github.com/vaibhavsaxena11/gan-mcmc).
# They train a GAN, filter its samples with its own discriminator to estimate $p_r$, and then
# measure how far $p_g$ is from that estimate. Notebooks 01 to 07 follow those steps. To follow them
# on a table of your own, set `data` in the next cell.

# %% tags=["parameters"]
data = ""  # the file of a table of your own; empty runs the report's experiment
columns = []  # with data: the columns to model, such as ["carat", "price"]; empty takes any numbers
drop_gaps = True  # with data: leave out the rows that have gaps; False leaves out such columns
shown = []  # with data: the one or two columns to draw; empty chooses them
seed = 0  # for the fresh sample, or the held-out rows, that the data are checked against
fresh_rows = 100000  # without data: the size of that fresh sample
output_dir = ""  # folder for figures and results.json; empty only shows them
pdf = False  # also save figures as PDF

# %%
import numpy as np
import pandas as pd

import ganeval_numba as ge
from ganeval_numba.companion.notebook import Notebook

notebook = Notebook("01_dataset", globals())
experiment = notebook.experiment()
real, truth = experiment.data, experiment.truth  # truth is p_r, where it is known exactly

# %% [markdown]
# ## The points
#
# Each point is one row of the data.

# %%
title = f"Figure 1: the {len(real):,} data points"
notebook.figure(ge.plots.scatter_plot(real, view=experiment.view, title=title), "dataset")
notebook.record(rows=len(real), mean=real.mean(axis=0))

# %%
if truth:
    top_left = (truth.mahalanobis(real).argmin(axis=1) == 0).mean()
    centres = " and ".join(f"({x:.3f}, {y:.3f})" for x, y in truth.means)
    notebook.record(top_left_share=top_left)
    notebook.say(
        "The authors draw their points from two equally likely Gaussians,\n\n"
        r"$$p(x) = \tfrac12\,\mathcal N\big(x;\,(0.2, 0.8),\,0.01 I\big)"
        r"       + \tfrac12\,\mathcal N\big(x;\,(0.8, 0.2),\,0.01 I\big),$$"
        f"\n\nand scale each column to $[0, 1]$, which moves the centres to {centres}. The two "
        f"clusters are called *modes*, and the top-left one holds {top_left:.1%} of the points."
    )

# %% [markdown]
# ## What will the estimates be checked against?
#
# Later notebooks estimate how far a generator is from $p_r$, and each estimate needs a check. Where
# $p_r$ has a formula, we use the formula. Otherwise we use *held-out* rows, which are real rows
# that the GAN never sees. Either one must first agree with the data that the GAN learns from.
#
# To test a formula, we average $-\log p_r(x)$ over the data, and again over a fresh sample drawn
# from the formula. If the formula is right, both averages estimate the same number, the *entropy*
# of $p_r$. Its unit is the *nat*, which means that the logarithms are natural ones. To test
# held-out rows, we compare their means and standard deviations with those of the training rows.

# %%
if truth:
    on_data = -truth.log_density(real)
    on_fresh = -truth.log_density(truth.sample(fresh_rows, rng=seed))
    error = np.sqrt(on_data.var() / len(on_data) + on_fresh.var() / len(on_fresh))
    gap = abs(on_data.mean() - on_fresh.mean()) / error
    notebook.record(entropy_on_data=on_data.mean(), entropy_on_fresh=on_fresh.mean())
    notebook.say(
        f"Here $p_r$ has a formula. The data give {on_data.mean():.3f} nats and the fresh sample "
        f"{on_fresh.mean():.3f}. "
        f"They are {gap:.1f} standard errors apart, so they {'agree' if gap < 3 else 'disagree'}."
    )
else:
    training, held_out = experiment.training, experiment.held_out
    summary = {
        "training mean": training.mean(axis=0),
        "held-out mean": held_out.mean(axis=0),
        "training std": training.std(axis=0),
        "held-out std": held_out.std(axis=0),
    }
    notebook.record(training_rows=len(training), held_out_rows=len(held_out))
    notebook.table(pd.DataFrame(summary, pd.Index(experiment.view.names, name="column")), "split")
    notebook.say(
        "There is no formula for this table's density, so notebooks 06 and 07 compare with its "
        f"{len(held_out):,} held-out rows. They were chosen at random, so they differ from the "
        "training rows only by chance."
    )

# %% [markdown]
# Next, [notebook 02](02_architecture.ipynb) shows the two networks that learn these data.
