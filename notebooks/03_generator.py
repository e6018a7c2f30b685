# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3 (ipykernel)
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Figure 3: what the generator learns
#
# **Question.** Does the GAN learn the data?
#
# **Answer.** On the report's data, in the default run, it learns where the two clusters are, but
# not their shape. Its samples lie along thin lines, about a fifth as wide as the clusters, and a
# trail of stray points joins the two. The discriminator does not notice: its mean output on the
# samples is 0.49, where 0.5 means that it cannot tell them from real points.
#
# The discriminator D and the generator G take turns to lower their losses,
#
# $$L_D = -\mathbb E_{p_r}\log D(x) - \mathbb E_{p_g}\log\big(1 - D(x)\big), \qquad
#   L_G = -\mathbb E_{p_g}\log D(x),$$
#
# where $\mathbb E_{p_r}$ is an average over real points and $\mathbb E_{p_g}$ is one over generated
# points. So D is rewarded for telling the two apart, and G for being taken as real. This is the
# report's Eq. 10, with a misprinted minus sign corrected. The gradients are written out in NumPy.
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
output_dir = ""  # folder for figures and results.json; empty only shows them
pdf = False  # also save figures as PDF

# %%
import pandas as pd
from scipy.special import expit

import ganeval_numba as ge
from ganeval_numba.companion.notebook import Notebook

notebook = Notebook("03_generator", globals())
experiment = notebook.experiment()
gan = notebook.trained_gan(experiment)  # trained once, then cached
real, truth, view = experiment.data, experiment.truth, experiment.view

# %% [markdown]
# ## Training
#
# We plot the two losses as training goes on. A discriminator that can only guess, $D = \tfrac12$,
# has loss $2\log 2$ and leaves G with $\log 2$. The dotted lines mark those values.

# %%
notebook.figure(ge.plots.loss_plot(gan), "training_curves")
if truth:
    notebook.say(
        "D is first fitted to a histogram of the data (the report's Eq. 11). Even so, most seeds "
        "end on a single mode. We take the first seed that meets the rule above, which was fixed "
        "in advance and does not look at the results of the later notebooks."
    )
else:
    notebook.say(
        f"`ge.fit_gan` kept the generator of step {gan.held_out.step:,}, which did best in its own "
        "check. It then trained D a little longer against that G, since the next notebooks rely "
        "on D's logits."
    )

# %% [markdown]
# ## The samples
#
# We draw samples from the trained generator, and show them first alone and then over the data.

# %%
fake = gan.sample(proposals, rng=seed)
title = f"Figure 3: {proposals:,} generated points"
notebook.figure(ge.plots.scatter_plot(fake, view=view, title=title), "generator")

# %%
title = "The same points over the data"
notebook.figure(ge.plots.scatter_plot(fake, behind=real, view=view, title=title), "over_data")

# %% [markdown]
# Numbers make the comparison precise. We ask what D thinks of these samples, and how many of them
# lie where the data do.

# %%
mean_d = expit(gan.logits(fake)).mean()
away = 1 - experiment.is_near(fake).mean()
notebook.record(mean_discriminator=mean_d)
notebook.say(f"D averages {mean_d:.3f} on these points. The report asks for 0.5.")

if truth:
    top_left = (truth.mahalanobis(fake).argmin(axis=1) == 0).mean()
    width = experiment.streak_width(fake)
    notebook.record(top_left_share=top_left, streak_width=width, away_from_modes=away)
    notebook.say(
        f"- {top_left:.0%} of the points are nearer the top-left mode.\n"
        f"- Their streak through a mode is {width:.0%} as wide as the data.\n"
        f"- {away:.0%} are not {experiment.near_means}, against "
        f"{1 - experiment.is_near(real).mean():.0%} of the data."
    )
else:
    held_out = experiment.held_out
    summary = {
        "held-out mean": held_out.mean(axis=0),
        "generated mean": fake.mean(axis=0),
        "held-out std": held_out.std(axis=0),
        "generated std": fake.std(axis=0),
    }
    notebook.table(pd.DataFrame(summary, pd.Index(view.names, name="column")), "moments")
    notebook.record(away_from_real_rows=away)
    notebook.say(f"{1 - away:.0%} of the points lie {experiment.near_means}.")

# %% [markdown]
# G is a continuous function. If its prior is one connected cloud and the data fall into separate
# clusters, it cannot reach them all without leaving a trail of stray points in between.
#
# Next, [notebook 04](04_rejection_sampling.ipynb) uses D to thin out the places where G puts too
# many points.
