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
# The report describes one run. A GAN's fate depends on its seed, so here we repeat the experiment
# over many seeds, under each initialisation that the report tried, with and without pre-training.
# At the defaults that is 160 trainings, shared among all cores: several minutes the first time,
# and seconds once they are cached.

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
from ganeval_numba.companion.experiments.convergence import CONVERGENCE_RULE
from ganeval_numba.companion.experiments.replication import (
    REPORTED,
    claims_table,
    replicate,
    usable_runs,
)
from ganeval_numba.companion.figures.replication import convergence_figure, rejections_figure
from ganeval_numba.companion.notebook import Notebook

notebook = Notebook("08_replication", globals())

# %% [markdown]
# ## How often does training converge?
#
# The report gives the scale only of its truncated normal: a standard deviation of 2. We use the
# same 2 for the normal's standard deviation and the uniform's half-width. Xavier sets its own.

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
# ## How do the acceptance rates spread?
#
# From here on we keep the converged runs with the report's own settings, and show the other
# converged runs behind them. Metropolis-Hastings follows the `released` rule, which is the one
# behind the report's count. If fewer than two converged, later seeds make up the number.

# %%
usable = usable_runs(runs, config)
others = runs.query("converged and not (pretrained and initialisation == @config.initialisation)")
notebook.figure(rejections_figure(usable, others, REPORTED), "rejections")
notebook.table(usable.set_index("seed").loc[:, "mean_discriminator":], "usable_runs")

# %%
metropolis, rejection = usable["metropolis"], usable["rejection"]
fewer = (others["metropolis"] < others["rejection"]).sum()
notebook.record(other_runs=len(others), other_runs_where_metropolis_rejects_fewer=fewer)
notebook.say(
    f"Over {len(usable)} runs, Metropolis-Hastings rejects {metropolis.min():.0f} to "
    f"{metropolis.max():.0f} proposals (the report: {REPORTED['metropolis']}), and rejection "
    f"sampling {rejection.min():.0f} to {rejection.max():.0f} (the report: "
    f"{REPORTED['rejection']}). Under the other settings, Metropolis-Hastings rejects fewer in "
    f"{fewer} of {len(others)} converged runs."
)

# %% [markdown]
# ## The report's claims
#
# Convergence rates are compared by Fisher's exact test at the 5 % level, and paired differences by
# their 95 % interval. "Cannot tell" means that these seeds do not settle the matter, not that the
# report is wrong. A streak counts as thin below half of the data's width, and the metric as right
# within a factor of two.

# %%
notebook.table(claims_table(runs, usable), "claims")
