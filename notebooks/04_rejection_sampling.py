# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3 (ipykernel)
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Figure 4: rejection sampling
#
# **Question.** Can the discriminator clean up after the generator, by throwing bad samples away?
#
# **Answer.** It can, but wastefully. On the report's data, in the default run, rejection sampling
# throws away about 1,400 of 5,000 samples. Some 70 % of those lie inside a cluster of the data, so
# most of what it discards is not stray at all.
#
# For a given generator, the best possible discriminator is $D^* = p_r / (p_r + p_g)$, where $p_r$
# is the real density and $p_g$ the generator's. Its *logit*, $\ell = \log\big(D / (1 - D)\big)$, is
# then the logarithm of the ratio of the two densities (the report's Eq. 8):
#
# $$e^{\ell(x)} = \frac{p_r(x)}{p_g(x)}.$$
#
# *Rejection sampling* treats each generated point as a *proposal*, and keeps it with probability
# $e^{\ell(x) - \max\ell}$. If D is ideal, and G reaches everywhere that the data do, the points
# that are kept follow $p_r$.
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
import numpy as np

import ganeval_numba as ge
from ganeval_numba.companion.notebook import Notebook

notebook = Notebook("04_rejection_sampling", globals())
experiment = notebook.experiment()
gan = notebook.trained_gan(experiment)  # trained once, then cached

# %% [markdown]
# ## Accept or reject
#
# The maximum is taken over the batch of proposals. The method comes from Azadi et al. (2018), who
# also shift the logits by an amount $\gamma$ to accept more points. Like the report, we leave that
# shift out. [Notebook 12](12_twenty_five_gaussians.ipynb) runs their full method.

# %%
rng = np.random.default_rng(seed)
fake = gan.sample(proposals, rng)
logits = gan.logits(fake)
draws = ge.rejection_sample(logits, rng)
draws

# %%
title = "Figure 4: rejection sampling"
figure = ge.plots.decisions_plot(fake, draws, view=experiment.view, title=title)
notebook.figure(figure, "rejection_sampling")

# %%
near = experiment.is_near(fake[~draws.accepted]).sum()
notebook.record(rejections=draws.rejections, acceptance_rate=draws.acceptance_rate)
notebook.say(
    f"{draws.rejections:,} of {proposals:,} proposals are rejected, so {draws.acceptance_rate:.1%} "
    f"are accepted. Of the rejected ones, {near:,} lie {experiment.near_means}."
)
if experiment.truth:
    notebook.record(rejected_near_modes=near)
    notebook.say("The report rejects 947 of 5,000 and accepts 81.1%.")
else:
    notebook.record(rejected_near_real_rows=near)

# %% [markdown]
# ## Why good points are rejected too
#
# Every point is measured against the single largest ratio in the batch, so one unusually high
# logit lowers the chances of all the rest. The expected acceptance rate is the mean of
# $e^{\ell - \max\ell}$.

# %%
chances = np.exp(logits - logits.max())
notebook.record(expected_acceptance_rate=chances.mean())
notebook.say(
    f"The largest logit is {logits.max():.2f} and the median is {np.median(logits):.2f}, so "
    f"a typical point is rejected {1 - np.median(chances):.0%} of the time. The expected "
    f"acceptance rate is {chances.mean():.1%}."
)

# %% [markdown]
# Next, [notebook 05](05_metropolis_hastings.ipynb) tries a sampler that needs no maximum.
