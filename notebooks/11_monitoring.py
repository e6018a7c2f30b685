# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3 (ipykernel)
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Monitoring a GAN while it trains
#
# **Question.** The report ends by proposing the reverse KL as a way to monitor training. Does that
# work?
#
# **Answer.** It does, if the estimate sees real rows and is not read alone. On four saved models
# whose exact reverse KL is 3 to 6 nats, our monitor is off by about 0.4 nats on average, and the
# GAN's own discriminator by more than 3. But a generator that has lost a whole cluster of the data
# can have the lower reverse KL, so the monitor also counts the clusters that are covered.
#
# A GAN's losses cannot do this job, since each says only how one network fares against the other.
# So we pause training at intervals, and measure the model at that step, which is called a
# *checkpoint*. We estimate the forward KL, the reverse KL and the Jensen-Shannon (JS) divergence of
# [notebook 10](10_forward_vs_reverse.ipynb), and count the *modes*, or clusters, that the samples
# reach. We watch two runs of the report's GAN that differ only in their seed. One ends on both
# modes, and the other *collapses* to one.

# %% tags=["parameters"]
converging_seed = 1  # a run that ends on both modes
collapsing_seed = 2  # a run that ends on one
steps = 15_000  # adversarial steps
pretrain_steps = 10_000  # steps that fit D to a histogram first
every = 250  # steps between measurements
n_rows = 2000  # real and generated rows in each measurement
output_dir = ""  # folder for figures and results.json; empty only shows them
pdf = False  # also save figures as PDF

# %%
import warnings

import pandas as pd

import ganeval_numba as ge
from ganeval_numba.companion.notebook import Notebook
from ganeval_numba.display.plots.monitor_plot import monitor_plot
from ganeval_numba.metrics import DivergenceMonitor, divergences_from_logits

notebook = Notebook("11_monitoring", globals())
data, mixture = ge.report_dataset(), ge.report_mixture()
held_out = mixture.sample(n_rows, rng=1)

# %% [markdown]
# ## Train with a monitor
#
# The monitor needs only real rows and the number of modes. It draws its own random numbers, so the
# run is the one that you would get without it.

# %%
config = ge.GANConfig(steps=steps, pretrain_steps=pretrain_steps)
seeds = {"converging": converging_seed, "collapsing": collapsing_seed}
monitors, last = {}, {}
for run, seed in seeds.items():
    monitors[run] = DivergenceMonitor(held_out, every=every, rows=n_rows, modes=2)
    with warnings.catch_warnings(action="ignore", category=ge.models.CollapseWarning):  # expected
        last[run] = ge.train_gan(data, config, seed, callback=monitors[run])

# %%
panels = {
    f"Seed {seeds[run]}: ends on {monitor.records[-1].modes_covered} of 2 modes": monitor
    for run, monitor in monitors.items()
}
notebook.figure(monitor_plot(panels), "curves")

# %% [markdown]
# A star marks the checkpoint that the monitor keeps. Of those that cover the most modes, it is the
# one with the lowest JS divergence. A triangle marks an estimate that is only a lower bound,
# because one set has rows where the other has too few to measure a density. A GAN need not improve
# steadily, so the step at which training happens to stop matters.
#
# ## Was the monitor right?
#
# This generator has an exact density, so we can mark the monitor. For each run we take the
# checkpoint that was kept and the last one, and set the exact reverse KL beside four estimates:
#
# - **Monitor** is the reading that was taken during training.
# - **Afresh** is `ge.reverse_kl` on new samples. Choosing the best of many readings can flatter a
#   checkpoint, and this estimate is free of that.
# - **Own D** is what the GAN's discriminator implies, which is minus its mean logit on generated
#   samples. The report's proposal would rest on this.
# - **Own D, calibrated** is the same, after its logits have been corrected on held-out rows.


# %%
def measure(gan: ge.GAN, monitored: float) -> dict:
    """Return a checkpoint's exact reverse KL, beside the monitor's and three more estimates."""
    fake = gan.sample(5 * n_rows, rng=2)
    logits = gan.logits(held_out), gan.logits(fake)
    return {
        "Exact reverse KL": (gan.log_density(fake) - mixture.log_density(fake)).mean(),
        "Monitor": monitored,
        "Afresh": ge.reverse_kl(mixture.sample(n_rows, rng=3), fake[:n_rows]).value,
        "Own D": divergences_from_logits(*logits, calibration="none").reverse_kl.value,
        "Own D, calibrated": divergences_from_logits(*logits).reverse_kl.value,
    }


checkpoints = {}
for run, monitor in monitors.items():
    checkpoints[f"{run}, kept"] = monitor.best_gan, monitor.best_record
    checkpoints[f"{run}, last"] = last[run], monitor.records[-1]

scores = {
    name: {"Step": at.step, "Modes": at.modes_covered, **measure(gan, at.card["reverse_kl"].value)}
    for name, (gan, at) in checkpoints.items()
}
table = pd.DataFrame.from_dict(scores, orient="index")
notebook.table(table.round(2), "checkpoints")

# %%
exact = table["Exact reverse KL"]
errors = table.loc[:, "Monitor":].sub(exact, axis=0).abs().mean()
notebook.record(
    steps={name: int(step) for name, step in table["Step"].items()},
    modes={name: int(count) for name, count in table["Modes"].items()},
    exact_reverse_kl=exact.to_dict(),
    monitor_error=errors["Monitor"],
    afresh_error=errors["Afresh"],
    discriminator_error=errors["Own D"],
    calibrated_discriminator_error=errors["Own D, calibrated"],
)
notebook.say(
    f"Over these four checkpoints the monitor is off by {errors['Monitor']:.2f} nats on average, "
    f"the fresh estimate by {errors['Afresh']:.2f}, the discriminator by {errors['Own D']:.2f}, "
    f"and the calibrated discriminator by {errors['Own D, calibrated']:.2f}."
)

# %% [markdown]
# The monitor is furthest off where it warned of a lower bound. A few samples far from the data can
# add a nat to the exact value, and no estimate from samples can tell how unlikely they are. The
# discriminator misses much more, because it measures only the differences that it has learnt.
#
# ## Reverse KL alone does not detect collapse
#
# Dropping one of two modes costs only $\ln 2 = 0.69$ nats of reverse KL. Squeezing the modes into
# thin streaks, as this GAN does, costs several. So a collapsed checkpoint can outscore one that
# covers everything.

# %%
history = pd.concat(monitor.to_frame() for monitor in monitors.values())
both = history.loc[history["modes_covered"] == 2, "reverse_kl"].to_numpy()
one = history.loc[history["modes_covered"] == 1, "reverse_kl"].to_numpy()
if len(both) and len(one):
    misranked = (one[:, None] < both).mean()
    notebook.record(misranked_by_reverse_kl=misranked)
    notebook.say(
        f"Take one checkpoint on a single mode and one on both: in {misranked:.0%} of such pairs, "
        "the collapsed one has the lower reverse KL."
    )
else:
    notebook.say(
        "These runs do not hold checkpoints of both kinds. Try other seeds, or more steps."
    )

# %% [markdown]
# So always watch the number of modes beside the reverse KL.
#
# Next, [notebook 12](12_twenty_five_gaussians.ipynb) puts the discriminator to a use that suits it
# better: improving the samples.
