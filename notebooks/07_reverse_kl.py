# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3 (ipykernel)
#     language: python
#     name: python3
# ---

# %% [markdown]
# # The reverse KL: the report's estimate, and the truth
#
# The report's aim is to measure how much a generator produces that the data would not:
#
# $$\mathrm{KL}(p_g \,\Vert\, p_r) = \mathbb E_{x \sim p_g}\big[\log p_g(x) - \log p_r(x)\big].$$
#
# It proposes to use the two KDEs of Figure 6, taking $p_r$ "in the perspective of the
# discriminator", and prints no value. What does that give, and how far is it from the true one?

# %% tags=["parameters"]
seed = 0  # training tries seeds from here upward, until a run converges
max_tries = 40  # how many seeds it may try
hidden_units = 30  # in the hidden layer of G and of D
initialisation = "truncated_normal"  # or "normal", "uniform", "xavier"
pretrain_steps = 10000  # steps that fit D to a histogram of the data
steps = 15000  # adversarial steps
proposals = 5000  # points drawn from G
repeats = 20  # fresh batches of proposals behind each error bar
output_dir = ""  # folder for figures and results.json; empty only shows them
pdf = False  # also save figures as PDF

# %%
import numpy as np
import pandas as pd

import ganeval_numba as ge
from ganeval_numba.companion.experiments.ladder import correction_ladder
from ganeval_numba.companion.experiments.trained import converged_gan
from ganeval_numba.companion.notebook import Notebook
from ganeval_numba.core.intervals import mean_estimate
from ganeval_numba.plots.reverse_kl import reverse_kl_figure

notebook = Notebook("07_reverse_kl", globals())

# %%
config = ge.GANConfig(
    generator_hidden=(hidden_units,),
    discriminator_hidden=(hidden_units,),
    initialisation=initialisation,
    pretrain_steps=pretrain_steps,
    steps=steps,
)
run = converged_gan(config, seed=seed, max_tries=max_tries)  # trained once, then cached
gan = run.gan
notebook.record(trained_seed=run.seed, tries=run.tries)
notebook.say(str(run))

# %% [markdown]
# ## The report's metric

# %%
rng = np.random.default_rng(seed)
fake = gan.sample(proposals, rng)
retrieved = fake[ge.metropolis_hastings(gan.logits(fake), "released", rng).indices]
report = ge.metrics.report_divergences(retrieved, fake)

notebook.record(report_metric=vars(report))
report

# %% [markdown]
# ## The exact value
#
# Here both densities are known. $p_r$ is a mixture of two Gaussians. G is affine on each piece of
# the latent plane where the same ReLU units are on, so a change of variables gives
#
# $$p_g(x) = \sum_{z:\,G(z) = x} \frac{p_z(z)}{|\det J_G(z)|}.$$

# %%
truth = ge.report_mixture()
exact = mean_estimate(gan.log_density(fake) - truth.log_density(fake))
notebook.say(
    f"The reverse KL is {exact:.2f} nats, where the interval is only the Monte Carlo error of "
    f"the mean. The report's pipeline reads {report.reverse_kl:.3f}."
)

# %% [markdown]
# ## An estimate that needs only samples
#
# A real model has no such formula. `reverse_kl` compares generated samples with the *real* ones
# instead of retrieved ones, and chooses its density models by how well they predict held-out rows.
# It knows nothing of either formula. Notebook 09 tests it on many more cases.

# %%
corrected = ge.reverse_kl(ge.report_dataset(), fake, rng=rng)
corrected

# %% [markdown]
# ## Where the gap comes from
#
# We mend the report's pipeline one cause at a time, until nothing is left to mend.
#
# 1. **The rule.** The released rule is not Metropolis-Hastings (notebook 05). Use the exact one.
# 2. **The blur.** Scott's kernel smooths both densities alike. But the chain's target is known
#    without a KDE: it is $p_g\,e^{\ell}$, normalised, so the divergence is
#    $\log \mathbb E_{p_g} e^{\ell} - \mathbb E_{p_g}\ell$.
# 3. **The discriminator.** A small D cannot resolve a thin $p_g$. Replace its logit with the
#    ideal one, $\log p_r - \log p_g$.
# 4. **The reach.** With the ideal logit, $\mathbb E_{p_g} e^{\ell}$ should be 1. Its sample mean is
#    the share of $p_r$ that the proposals stand in for, and resampling never reaches the rest.
#    Set it to 1.

# %%
batches = pd.DataFrame(correction_ladder(gan, truth, proposals, rng) for _ in range(repeats))
ladder = {rung: mean_estimate(readings.to_numpy()) for rung, readings in batches.items()}
notebook.figure(reverse_kl_figure(ladder, corrected), "reverse_kl")

# %%
values = batches.mean()
report_kl, exact_kl = values.iloc[[0, -1]]
causes = values.diff().iloc[1:].set_axis(["rule", "blur", "discriminator", "reach"])
notebook.record(
    ladder=values.to_dict(),
    report_kl=report_kl,
    exact_kl=exact_kl,
    corrected_kl=corrected.value,
    corrected_interval=corrected.interval,
)
notebook.say(
    f"Over {repeats} batches the report's pipeline reads {report_kl:.3f} nats and the exact value "
    f"is {exact_kl:.2f}. `reverse_kl` gives {corrected:.2f}. Taken in this order, "
    + ", ".join(f"the {cause} adds {nats:.2f}" for cause, nats in causes.items())
    + f". The largest cause is the {causes.idxmax()}."
)

# %% [markdown]
# The causes overlap, so their sizes depend on the order. The blur looks harmless above only because
# D has already lost the detail. To see it alone, give the report's KDEs perfect retrieval: samples
# of the true $p_r$.

# %%
blurred = ge.metrics.report_divergences(truth.sample(proposals, rng), fake).reverse_kl
notebook.record(blur_alone_kl=blurred)
notebook.say(
    f"Even then they read {blurred:.2f} nats, {blurred / exact_kl:.0%} of the exact value. The "
    "report asks the right question, and its number is a fair measure of how much D can still "
    "object to. To learn how far G is from the data, compare G with the data."
)
