# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3 (ipykernel)
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Does the report replicate?
#
# **Question.** The report describes a single training run, and a GAN's fate depends on its random
# seed. Which of the report's claims still hold when its experiment is repeated many times?
#
# **Answer.** Its picture of a good run holds, but good runs are rare. In the default run of this
# notebook, only 3 of 20 seeds converge with the report's settings, while 14 of 20 do if the
# discriminator is not pre-trained. In all 46 converged runs, Metropolis-Hastings rejects fewer
# samples than rejection sampling, as the report found. But the report's Algorithm 1 does not sample
# the real distribution, and its metric reads about 0.09 nats where the exact reverse KL is about 4.
#
# We train 20 seeds under each of the four ways to initialise the weights that the report tried,
# with and without pre-training. These 160 trainings are shared among all cores. They take several
# minutes the first time, and are then cached.
#
# “The report” is *Evaluating GANs using Efficient Real-World Estimate* (Saxena, Mathur and Ranka).
# Its authors' repository is [gan-mcmc](https://github.com/vaibhavsaxena11/gan-mcmc).

# %% tags=["parameters"]
seed = 0  # the first seed
seeds = 20  # how many seeds each setting gets
initialisations = ["truncated_normal", "normal", "uniform", "xavier"]  # the report kept the first
pretrain_steps = 10000  # for the runs with pre-training
steps = 15000  # adversarial steps
jobs = 0  # processes to train in; 0 starts one per core
output_dir = ""  # folder for figures and results.json; empty only shows them
pdf = False  # also save figures as PDF

# %%
import ganeval_numba as ge
from ganeval_numba.companion.experiments.replication import (
    REPORTED,
    claims_table,
    replicate,
    usable_runs,
)
from ganeval_numba.companion.experiments.trained import CONVERGENCE_RULE
from ganeval_numba.companion.figures.runs import convergence_figure, rejections_figure
from ganeval_numba.companion.notebook import Notebook

notebook = Notebook("08_replication", globals())

# %% [markdown]
# ## How often does training converge?
#
# We say that a run has *converged* when the discriminator D can no longer tell generated samples
# from real ones, and the generator G serves both *modes*, the two clusters of the data.
# *Pre-training* fits D to a histogram of the data before the two networks start to compete.
#
# The report gives the scale only of its truncated normal initialisation: a standard deviation of 2.
# We use the same 2 for the normal's standard deviation and the uniform's half-width. Xavier's rule
# sets its own scale from the sizes of the layers.

# %%
config = ge.GANConfig(pretrain_steps=pretrain_steps, steps=steps)
runs = replicate(config, initialisations, range(seed, seed + seeds), jobs or None)
notebook.figure(convergence_figure(runs), "convergence")

# %%
counts = runs.groupby(["initialisation", "pretrained"], sort=False)["converged"].sum()
notebook.table(counts.reset_index(), "converged")
notebook.say(
    f"A run has converged when {CONVERGENCE_RULE}. Of all {len(runs)} runs, {counts.sum()} do. "
    f"The best setting reaches {counts.max()} of {seeds}, and the worst {counts.min()}."
)

# %% [markdown]
# Under every initialisation, more runs converge without pre-training than with it.
#
# ## How many samples are rejected?
#
# The report offers 5,000 generated samples, called *proposals*, to each of two samplers (notebooks
# [04](04_rejection_sampling.ipynb) and [05](05_metropolis_hastings.ipynb)), and counts the
# rejections. We do the same for each converged run. Metropolis-Hastings follows the `released`
# rule, which is the one behind the report's count.
#
# The figure marks the runs with the report's own settings, and shows the other converged runs
# behind them. If fewer than two runs with those settings converge, we train further seeds.

# %%
usable = usable_runs(runs, config)
others = runs.query("converged and not (pretrained and initialisation == @config.initialisation)")
notebook.figure(rejections_figure(usable, others, REPORTED), "rejections")

# %%
metropolis, rejection = usable["metropolis"], usable["rejection"]
fewer = (others["metropolis"] < others["rejection"]).sum()
notebook.record(other_runs=len(others), other_runs_where_metropolis_rejects_fewer=fewer)
notebook.say(
    f"Over {len(usable)} runs, Metropolis-Hastings rejects {metropolis.min():,.0f} to "
    f"{metropolis.max():,.0f} proposals (the report: {REPORTED['metropolis']}), and rejection "
    f"sampling {rejection.min():,.0f} to {rejection.max():,.0f} (the report: "
    f"{REPORTED['rejection']}). Under the other settings, Metropolis-Hastings rejects fewer in "
    f"{fewer} of {len(others)} converged runs."
)

# %% [markdown]
# Here is everything that was measured on the runs with the report's settings.
#
# | Column | Meaning |
# |---|---|
# | `mean_discriminator` | D's mean output on generated samples; 0.5 means that it cannot tell |
# | `metropolis`, `rejection` | The proposals that each sampler rejects |
# | `metropolis_near_modes`, `rejection_near_modes` | Those of them that lie near a mode |
# | `streak_width` | The width of G's samples across a mode, as a share of the data's width |
# | `tallest_peak` | The greatest height of a kernel density estimate of G's samples |
# | `report_kl`, `exact_kl` | The reverse KL in nats, by the report's metric and exactly |

# %%
notebook.table(usable.set_index("seed").loc[:, "mean_discriminator":], "usable_runs")

# %% [markdown]
# ## The report's claims
#
# The table sets each claim beside what we measured. Two rates of convergence are compared by
# Fisher's exact test at the 5 % level, and two samplers by the 95 % interval of their difference
# over the runs. We count G's samples as near a low-dimensional manifold if they are less than half
# as wide as the data, and the metric as right if it is within a factor of two. "Cannot tell" means
# that these seeds do not settle the matter, not that the report is wrong.

# %%
notebook.table(claims_table(runs, usable), "claims")

# %% [markdown]
# Next, [notebook 09](09_estimator_bench.ipynb) tests a better estimate of the reverse KL on
# problems whose answers are known.
