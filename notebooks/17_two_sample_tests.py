# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3 (ipykernel)
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Two-sample tests: false alarms and power
#
# **Question.** Could the generated rows have come from the real distribution? Which statistical
# test should decide that?
#
# **Answer.** All five classic tests here keep their false alarms to about 5 % or fewer, but each is
# blind to some fault. With 100 rows in each set, the MMD test finds wrong cluster weights about
# 85 % of the time and thin streaks hardly ever, while the nearest-neighbour test does the opposite.
# A test that tries many scales at once, `ge.two_sample_test`, rejects about 80 % of the time on
# seven published hard cases, where MMD manages about 20 %.
#
# A *two-sample test* compares two sets of rows and gives a p-value. It *rejects* the claim that
# they share one distribution if $p$ is at most a chosen *level* $\alpha$. If they do share one, a
# rejection is a *false alarm*, or type I error, and a valid test has
#
# $$P(p \le \alpha) \le \alpha.$$
#
# If the distributions differ, the chance of a rejection is the test's *power*. We measure both by
# simulation, on the report's two Gaussians.
#
# - **MMD**, the maximum mean discrepancy, asks how much more alike the rows are within each set
#   than across the two. A Gaussian *kernel*, which falls with distance, measures how alike two rows
#   are.
# - **Energy** does the same with plain distances.
# - **C2ST**, the classifier two-sample test, asks how well a small network tells held-out rows
#   apart.
# - **1-NN** asks how often a row's nearest neighbour is from its own set. Too seldom counts as well
#   as too often.
# - **NDB**, the number of different bins, sorts the rows into clusters, and counts those that the
#   two sets fill differently.
#
# C2ST takes its p-value from Fisher's exact test, and the others from permutations. A *permutation*
# deals the rows into two sets at random and measures again. The p-value is then the share of such
# deals that differ as much as the true sets do.

# %% tags=["parameters"]
seed = 0  # for every sample and permutation
rows = 100  # rows a side
level = 0.05  # a test rejects when p is at most this
permutations = 199  # relabellings behind each p-value
null_repeats = 1000  # runs of each situation with equal distributions
power_repeats = 200  # runs of each other situation
published_rows = 500  # rows a side in the published settings
published_repeats = 30  # runs of each of those
output_dir = ""  # folder for figures and results.json; empty only shows them
pdf = False  # also save figures as PDF

# %%
from functools import partial

import numpy as np
import pandas as pd
from scipy.stats import binom

import ganeval_numba as ge
from ganeval_numba.companion.experiments.repetition import rejection_rates
from ganeval_numba.companion.figures.scores import rejection_figure
from ganeval_numba.companion.notebook import Notebook
from ganeval_numba.datasets.known_answers import POWER_SETTINGS

notebook = Notebook("17_two_sample_tests", globals())
rng = np.random.default_rng(seed)
truth = ge.report_mixture()

tests = {
    "MMD": partial(ge.mmd_test, permutations=permutations),
    "Energy": partial(ge.metrics.energy_test, permutations=permutations),
    "C2ST": ge.metrics.classifier_test,
    "1-NN": partial(ge.metrics.nearest_neighbour_test, permutations=permutations),
    "NDB": partial(ge.metrics.ndb_test, permutations=permutations),
}

# %% [markdown]
# A *situation* is a function that draws a real and a generated sample. We draw each situation many
# times, and count how often each test rejects.


# %%
def simulate(situations: dict, repeats: int, name: str, title: str) -> pd.DataFrame:
    """Draw, tabulate and return the share of runs in which each test rejects."""
    rates = {
        situation: rejection_rates(draw, tests, repeats=repeats, level=level, rng=rng)
        for situation, draw in situations.items()
    }
    notebook.figure(rejection_figure(rates, level, f"{title}, {repeats} runs each"), name)
    table = pd.DataFrame(rates).map(float).T.rename_axis("situation")
    notebook.table(table, name)
    return table


def pair(
    rng: np.random.Generator, model: ge.GaussianMixture = truth, sizes: tuple = (rows, rows)
) -> tuple:
    """Return real rows and the rows of a model, which by default is perfect."""
    return truth.sample(sizes[0], rng), model.sample(sizes[1], rng)


# %% [markdown]
# ## Equal distributions
#
# Unequal sizes and tied rows are where approximate p-values tend to fail. Rounding to one decimal
# leaves a few dozen distinct points.

# %%
equal = {
    "Equal sizes": pair,
    "Unequal sizes": partial(pair, sizes=(2 * rows, rows // 4)),
    "Tied rows": lambda rng: [side.round(1) for side in pair(rng)],
}
false_alarms = simulate(equal, null_repeats, "false_alarms", "Type I error")

# %%
# The largest of many rates exceeds the level by chance, so the limit allows for their number.
limit = binom.ppf(1 - 0.05 / false_alarms.size, null_repeats, level) / null_repeats
worst = false_alarms.max()
verdict = "Every test holds its level" if worst.max() <= limit else f"{worst.idxmax()} exceeds it"
notebook.say(
    f"The highest of the {false_alarms.size} rates is {worst.max():.1%}. Exact tests would keep "
    f"them all within {limit:.1%}, 19 times in 20. {verdict}."
)

# %% [markdown]
# ## Faulty models
#
# Each model has one fault. The streaks are what the report's GAN makes, and the copies are the real
# rows themselves with a little noise.

# %%
weights, means, covariances = truth.weights, truth.means, truth.covariances
streak = np.array([[1, -0.98], [-0.98, 1]]) * covariances[0, 0, 0]
models = {
    "Shifted by 0.04": ge.GaussianMixture(weights, means + 0.04 / np.sqrt(2), covariances),
    "Weights 0.7, 0.3": ge.GaussianMixture([0.7, 0.3], means, covariances),
    "1.5 times wider": ge.GaussianMixture(weights, means, 1.5**2 * covariances),
    "Thin streaks": ge.GaussianMixture(weights, means, [streak, streak]),
}


def copies(rng: np.random.Generator) -> tuple:
    real = truth.sample(rows, rng)
    return real, real + rng.normal(scale=0.005, size=real.shape)


faults = {name: partial(pair, model=model) for name, model in models.items()} | {"Copies": copies}
power = simulate(faults, power_repeats, "power", "Power")

# %% [markdown]
# MMD and the energy test weigh differences on the scale of the whole data set, which here is the
# gap between the modes. The classifier and the 1-NN test can see inside a mode. A large p-value
# therefore says that this test found nothing, and not that the model is right.
#
# ## A test that adapts
#
# The MMD test uses a kernel of one width, the median distance between rows. `two_sample_test` tries
# many widths. It repeats that whole search for each permutation, so trying many adds no false
# alarms.
#
# Biggs, Schrab and Gretton (2023) compare such tests in seven settings that are hard for the median
# width. Some have four distant modes, of which one has another spread, and the others add small
# bumps to a uniform distribution. The table gives our power beside the best that they publish, for
# 500 rows in each set and a level of 0.05. Each of our rates rests on only a few dozen runs, so a
# small lead over the published one may be chance.

# %%
kernel_tests = {
    "MMD": tests["MMD"],
    "two_sample_test": partial(ge.two_sample_test, permutations=permutations),
}
rates = {
    name: rejection_rates(
        partial(setting.draw, rows=published_rows),
        kernel_tests,
        repeats=published_repeats,
        level=level,
        rng=seed,
    )
    for name, setting in POWER_SETTINGS.items()
}
adaptive = pd.DataFrame(rates).map(float).T.rename_axis("situation")
adaptive["Best published"] = [setting.published for setting in POWER_SETTINGS.values()]
notebook.table(adaptive, "published_settings")

# %%
mean_power = adaptive.mean()
notebook.say(
    f"Over the seven settings, `two_sample_test` rejects {mean_power['two_sample_test']:.0%} of "
    f"the time and MMD {mean_power['MMD']:.0%}. The best published test of each setting averages "
    f"{mean_power['Best published']:.0%}."
)

# %% [markdown]
# ## Rows that are not independent
#
# All these tests assume independent rows. A Metropolis-Hastings chain repeats its state whenever it
# rejects, so its output can have exactly the right distribution and still be told apart. Here a
# chain corrects the model that is too wide, with the true density ratio.


# %%
def chain(rng: np.random.Generator, step: int) -> tuple:
    """Return real rows, and the states of a correct chain at intervals of `step`."""
    model = models["1.5 times wider"]
    proposals = model.sample(2 * step * rows, rng)
    log_ratios = truth.log_density(proposals) - model.log_density(proposals)
    states = proposals[ge.metropolis_hastings(log_ratios, rng=rng).indices]
    return truth.sample(rows, rng), states[step * rows :: step]  # the first half is burn-in


chains = {"Every state": partial(chain, step=1), "Every 20th state": partial(chain, step=20)}
on_chains = simulate(chains, power_repeats, "chains", "A correct Markov chain")

# %%
unthinned, thinned = on_chains.max(axis=1)
notebook.say(
    f"Given every state, the tests reject up to {unthinned:.0%} of the time. Given every 20th, "
    f"they reject up to {thinned:.0%} of the time."
)

# %% [markdown]
# So a chain must be *thinned*, by keeping only states that lie far apart. With `chain=True`, the
# kernel tests, the divergences and the scorecard measure how long the chain remembers its past, and
# thin it themselves.

# %%
ge.two_sample_test(*chain(rng, step=1), chain=True)

# %% [markdown]
# Next, [notebook 18](18_real_digits.ipynb) leaves points in the plane for real images.
