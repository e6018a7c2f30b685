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
# Does the GAN learn the data? D and G take turns to lower
#
# $$L_D = -\mathbb E_{p_r}\log D(x) - \mathbb E_{p_g}\log\big(1 - D(x)\big), \qquad
#   L_G = -\mathbb E_{p_g}\log D(x).$$
#
# This is the report's Eq. 10, whose inner minus sign is a misprint. The gradients are written by
# hand in NumPy.

# %% tags=["parameters"]
data = ""  # the file of a table of your own; empty runs the report's experiment
columns = []  # with data: the columns to model, such as ["carat", "price"]; empty takes all
drop_gaps = False  # with data: leave out the rows that have gaps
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
# A discriminator that can only guess, $D = \tfrac12$, has loss $2\log 2$ and leaves G with
# $\log 2$. The dotted lines mark those values.

# %%
notebook.figure(ge.plots.loss_plot(gan), "training_curves")
if truth:
    notebook.say(
        "D is first fitted to a histogram of the data (the report's Eq. 11). Even so, most seeds "
        "end on a single mode (notebook 08 counts them), and the same seed can take another path "
        "on another machine. So we rely on no lucky seed: we take the first that meets the rule "
        "above, which was fixed in advance and never looks at acceptance rates."
    )
else:
    notebook.say(
        f"`ge.fit_gan` kept the generator of step {gan.held_out.step:,}, which did best in its own "
        "check. It then trained D a little longer against that G, since the next notebooks rely "
        "on D's logits."
    )

# %% [markdown]
# ## The samples

# %%
fake = gan.sample(proposals, rng=seed)
title = f"Figure 3: {proposals:,} generated points"
notebook.figure(ge.plots.scatter_plot(fake, view=view, title=title), "generator")

# %%
title = "The same points over the data"
notebook.figure(ge.plots.scatter_plot(fake, behind=real, view=view, title=title), "over_data")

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
        f"Of the points, {top_left:.0%} are nearer the top-left mode. Across a mode they are "
        f"{width:.0%} as wide as the data"
        + (": the thin streaks that the report describes. " if width < 0.5 else ". ")
        + f"{away:.0%} are not {experiment.near_means}, against "
        f"{1 - experiment.is_near(real).mean():.0%} of the data. G is continuous and its prior is "
        "connected, so it cannot reach both modes without leaving a bridge between them. The next "
        "two notebooks try to remove it."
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
    notebook.say(
        f"{1 - away:.0%} of the points lie {experiment.near_means}. The next two notebooks use D "
        "to thin out the places where G puts too many."
    )
