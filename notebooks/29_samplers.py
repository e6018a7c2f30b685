# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3 (ipykernel)
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Checking samplers on Neal's funnel
#
# **Question.** A sampler's draws depend on one another, or carry weights. Can the scorecard still
# tell a correct sampler from one that misses part of its target?
#
# **Answer.** It can. In the default run it clears importance sampling and exact
# Metropolis-Hastings, and finds fault with the rule in the report's code and with a fitted
# Gaussian. Where both densities are known, no real rows are needed.
#
# *Neal's funnel* (Neal, 2003) draws $v \sim \mathcal N(0, 3^2)$ and then
# $x \sim \mathcal N(0, e^v)$. It is wide at the top and very narrow at the neck, which makes it
# hard to sample. We can draw from it exactly, and those draws play the real rows.

# %% tags=["parameters"]
draws = 20000  # of each sampler
seed = 0  # for every draw and score
output_dir = ""  # folder for figures and results.json; empty only shows them
pdf = False  # also save figures as PDF

# %%
import numpy as np
import pandas as pd
from scipy.special import softmax
from scipy.stats import norm

import ganeval_numba as ge
from ganeval_numba.companion.notebook import Notebook

notebook = Notebook("29_samplers", globals())
rng = np.random.default_rng(seed)


def funnel(n: int, centre: float = 0, spread: float = 3, widening: float = 1) -> np.ndarray:
    """Draw rows of (v, x). The defaults give the target."""
    v = rng.normal(centre, spread, n)
    return np.column_stack([v, rng.normal(0, widening * np.exp(v / 2))])


def log_funnel(
    rows: np.ndarray, centre: float = 0, spread: float = 3, widening: float = 1
) -> np.ndarray:
    """Return the log-density of such rows."""
    v, x = rows.T
    return norm.logpdf(v, centre, spread) + norm.logpdf(x, 0, widening * np.exp(v / 2))


real = pd.DataFrame(funnel(3000), columns=["v", "x"])

# %% [markdown]
# ## The samplers
#
# Three of them correct the same *proposal*, a funnel that sits too high and is too wide. They know
# the exact log ratio of the two densities, which the report has to learn.
#
# - **Importance sampling** keeps every proposal, and weighs it by that ratio.
# - **Exact Metropolis-Hastings** is the rule of the report's equations.
# - **The released rule** is the one in its authors' code
#   ([notebook 05](05_metropolis_hastings.ipynb)).
#
# The last is a **Gaussian** fitted by variational inference, with no correlation between $v$ and
# $x$. The best such fit has a known form.

# %%
proposal = {"centre": 1.5, "spread": 4, "widening": 1.5}
proposals = funnel(draws, **proposal)
log_ratios = log_funnel(proposals) - log_funnel(proposals, **proposal)
exact, released = (
    proposals[ge.metropolis_hastings(log_ratios, rule=rule, rng=rng).indices]
    for rule in ("exact", "released")
)
variance = 1 / (1 / 9 + 1 / 2)
gaussian = ge.GaussianMixture([1], [[0, 0]], np.diag([variance, np.exp(-variance / 2)]))
fitted = gaussian.sample(draws, rng)

# %% [markdown]
# ## Score them
#
# `chain=True` says that the rows are successive draws, and `weights` gives each row's weight. Every
# interval and test then allows for how few independent rows they are worth.

# %%
options = {"metrics": "reverse_kl", "rng": seed}
cards = {
    "Proposal": ge.evaluate(real, proposals, **options),
    "Importance sampling": ge.evaluate(real, proposals, weights=softmax(log_ratios), **options),
    "Exact Metropolis-Hastings": ge.evaluate(real, exact, chain=True, **options),
    "Released rule": ge.evaluate(real, released, chain=True, **options),
    "Gaussian": ge.evaluate(real, fitted, **options),
}
notebook.estimates({name: card["reverse_kl"] for name, card in cards.items()}, "reverse_kl")
notebook.record(faults={name: [f.fault for f in card.diagnosis] for name, card in cards.items()})
for name, card in cards.items():
    print(f"{name}: {card.reading[0]}")

# %% [markdown]
# The Gaussian keeps to the middle of the funnel, which the histograms show.

# %%
notebook.figure(ge.plots.columns_plot(real, pd.DataFrame(fitted, columns=["v", "x"])), "gaussian")

# %% [markdown]
# ## Without real rows
#
# Usually there are no exact draws to compare with. Chains can then be held against one another:
# *R-hat* should be under 1.01, and the *effective size* says how many independent draws they are
# worth. Here the exact chain is cut into four.

# %%
diagnostics = ge.metrics.chain_diagnostics(exact[: draws // 4 * 4].reshape(4, -1, 2))
notebook.table(diagnostics.set_axis(real.columns).rename_axis("column").round(3), "diagnostics")

# %% [markdown]
# A model with a density of its own can be held against the target's, by `density_kl`. If the target
# is normalised, the reverse KL is a plain mean. If not, its total mass has to be estimated from the
# same rows. *Pareto's k* says whether that can be trusted: above 0.7, a few rows decide it, and the
# KL is marked as a lower bound.

# %%
densities = {
    "Proposal": (log_funnel(proposals), log_funnel(proposals, **proposal)),
    "Gaussian": (log_funnel(fitted), gaussian.log_density(fitted)),
}
marks = {}
for name, logs in densities.items():
    known, unknown = (ge.metrics.density_kl(*logs, normalised=each) for each in (True, False))
    marks[name] = known.value, unknown.value, unknown.pareto_k, unknown.status
columns = ["KL, normalised", "KL, mass unknown", "Pareto's k", "status"]
notebook.table(
    pd.DataFrame(marks, columns).T.infer_objects().rename_axis("model").round(2), "densities"
)

# %% [markdown]
# [Conditions, sequences and samplers](../docs/structure.md) is the guide to these calls.
