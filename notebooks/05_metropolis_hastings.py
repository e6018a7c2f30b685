# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3 (ipykernel)
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Figure 5: Metropolis-Hastings
#
# Can we do without the maximum that rejection sampling needs? Metropolis-Hastings compares a
# proposal $x'$ from G only with the chain's current state $x$, and accepts it with probability
#
# $$A(x \to x') = \min\Big(1,\ \frac{p_r(x')\,p_g(x)}{p_r(x)\,p_g(x')}\Big)
#              = \min\big(1,\ e^{\ell(x') - \ell(x)}\big),$$
#
# where $\ell$ is D's logit. On rejection the chain repeats $x$. Three rules go under this name in
# the report and its code:
#
# | Rule | A proposal is compared with | On rejection |
# |---|---|---|
# | `printed` (Algorithm 1) | the first sample, for ever | nothing is put out |
# | `released` (the authors' code, behind Fig. 5) | the previous proposal | nothing is put out |
# | `exact` (Eq. 3 and 4) | the current state | the state repeats |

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
rule = "released"  # the rule in Figure 5: "printed", "released" or "exact"
output_dir = ""  # folder for figures and results.json; empty only shows them
pdf = False  # also save figures as PDF

# %%
import numpy as np
import pandas as pd

import ganeval_numba as ge
from ganeval_numba.companion.notebook import Notebook

notebook = Notebook("05_metropolis_hastings", globals())
experiment = notebook.experiment()
gan = notebook.trained_gan(experiment)  # trained once, then cached
view = experiment.view

# %% [markdown]
# ## Accept or reject
#
# The proposals, and the rejection sampler that we compare with below, are those of notebook 04.

# %%
rng = np.random.default_rng(seed)
fake = gan.sample(proposals, rng)
logits = gan.logits(fake)
rejection = ge.rejection_sample(logits, rng)
draws = ge.metropolis_hastings(logits, rule, rng)

title = f"Figure 5: Metropolis-Hastings, {rule} rule"
notebook.figure(ge.plots.decisions_plot(fake, draws, view=view, title=title), "metropolis_hastings")
notebook.record(rejections=draws.rejections, acceptance_rate=draws.acceptance_rate)
notebook.say(
    f"{draws.rejections:,} of {proposals:,} proposals are rejected, so {draws.acceptance_rate:.1%} "
    "are accepted."
)
if experiment.truth:
    notebook.say("The report rejects 501 of 5,000 and accepts 90.0%.")

# %% [markdown]
# ## The three rules side by side
#
# In the top row a point weighs as much as the number of times that it is put out.

# %%
rules = ("printed", "released", "exact")
by_rule = {
    name: draws if name == rule else ge.metropolis_hastings(logits, name, rng) for name in rules
}
notebook.figure(ge.plots.rules_plot(fake, by_rule, view=view), "three_rules")

# %% [markdown]
# ## Are fewer good points rejected?
#
# The report's case for Metropolis-Hastings is that it wastes fewer points where the data are dense.

# %%
good = experiment.is_near(fake)
samplers = pd.DataFrame(
    {
        "sampler": name,
        "rejected": result.rejections,
        experiment.near: (good & ~result.accepted).sum(),
        "effective sample size": round(result.effective_sample_size),
    }
    for name, result in {**by_rule, "rejection sampling": rejection}.items()
).set_index("sampler")
notebook.table(samplers, "samplers")

ours, theirs = samplers.loc[[rule, "rejection sampling"], experiment.near]
notebook.say(
    f"Of the points that lie {experiment.near_means}, the {rule} rule rejects {ours:,} and "
    f"rejection sampling rejects {theirs:,}. So this run "
    f"{'supports' if ours < theirs else 'does not support'} the report's case. Notebook 08 asks "
    "many seeds, on the report's data."
)

# %% [markdown]
# ## Which rule samples $p_r$?
#
# A high acceptance rate does not make a sampler right: accepting everything scores 100 % and
# returns $p_g$. So leave the data aside, and take a case with a known answer. There are two states.
# G proposes A with probability 0.8, $p_r$ has it with probability 0.5, and the ratios are exact. A
# sampler of $p_r$ must put out A half of the time, wherever it starts.

# %%
shares = pd.DataFrame(
    {
        "rule": name,
        "starting in A": experiment.two_state_share(name, 1_000_000, start_in_a=True, rng=rng),
        "starting in B": experiment.two_state_share(name, 1_000_000, start_in_a=False, rng=rng),
    }
    for name in rules
).set_index("rule")
notebook.table(shares, "share_of_a")

right = shares.index[(abs(shares - 0.5) < 0.01).all(axis=1)]
notebook.say(
    f"Only `{'`, `'.join(right)}` gives one half from both starts. The report's Eq. 3 and 4 are "
    "right. Its pseudo-code and its code both drop the repeats, and the repeats are what gives "
    "weight to states that G under-proposes. To resample a model of your own, use `exact`, "
    "which is the default."
)
