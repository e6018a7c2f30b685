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
# **Question.** Does Metropolis-Hastings waste fewer samples than rejection sampling, and do the
# samples that it keeps follow the real distribution?
#
# **Answer.** On the report's data, in the default run, it does waste fewer: the rule in the
# authors' code rejects about 700 of 5,000 samples, half as many as rejection sampling. But that
# rule does not sample the real distribution, and neither does the report's pseudo-code. In a test
# whose right answer is 0.5, the code's rule gives 0.77. The rule in the report's equations is
# right, and it rejects about 900.
#
# *Metropolis-Hastings* builds a *chain* of samples, one after another. It compares each new
# proposal $x'$ from the generator with the chain's current state $x$, and moves to it with
# probability
#
# $$A(x \to x') = \min\Big(1,\ \frac{p_r(x')\,p_g(x)}{p_r(x)\,p_g(x')}\Big)
#   = \min\big(1,\ e^{\ell(x') - \ell(x)}\big).$$
#
# As in [notebook 04](04_rejection_sampling.ipynb), $\ell$ is the discriminator's logit, which
# estimates $\log (p_r / p_g)$. If the proposal is rejected, the chain outputs $x$ again. The report
# and its code give three versions of this rule:
#
# | Rule | A proposal is compared with | On rejection |
# |---|---|---|
# | `printed` (Algorithm 1) | the first sample, always | there is no output |
# | `released` (the authors' code, behind Fig. 5) | the previous proposal | there is no output |
# | `exact` (Eq. 3 and 4) | the current state | the state is output again |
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
# All three rules get the same proposals. The top row shows what each rule outputs, and the bottom
# row what it rejects.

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
# The table counts each sampler's rejections, and how many of those were good points. Its last
# column is the *effective sample size*: the number of independent samples that the output is worth,
# once repeats are allowed for.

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
    f"{'supports' if ours < theirs else 'does not support'} the report's case."
)

# %% [markdown]
# Fewer rejections need not mean more information. The `exact` rule repeats points, so its effective
# sample size can be lower than that of rejection sampling, even when it rejects fewer.
#
# This is one run. [Notebook 08](08_replication.ipynb) repeats the comparison over many seeds, on
# the report's data.
#
# ## Which rule samples the real distribution?
#
# A high acceptance rate does not make a sampler right: one that accepts everything scores 100 % and
# returns $p_g$ unchanged. So we leave the data aside, and take a case with a known answer.
#
# Suppose that there are only two possible samples, A and B. The generator proposes A with
# probability 0.8, the real distribution has it with probability 0.5, and the discriminator is
# ideal. A correct sampler must output A half of the time, wherever it starts. The table gives the
# share of A among each rule's outputs, over a million proposals.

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
notebook.say(f"Only `{'`, `'.join(right)}` gives one half from both starts.")

# %% [markdown]
# The report's Eq. 3 and 4 are right. Its pseudo-code and its code both leave out the repeats, which
# is an easy slip to make, since they look like waste. But the repeats are what gives extra weight
# to the points that G proposes too rarely. To resample a model of your own, use `exact`, which is
# the default of `ge.metropolis_hastings`.
#
# Next, [notebook 06](06_densities.ipynb) turns these samples into densities.
