# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3 (ipykernel)
#     language: python
#     name: python3
# ---

# %% [markdown]
# # The reverse KL: the report's estimate, and a check on it
#
# **Question.** The report proposes a measure of how far a generator is from the data, but prints no
# value of it. What does it give, and is that right?
#
# **Answer.** On the report's data, in the default run, it gives about 0.08 nats where the exact
# value is about 4. So it makes a poor generator look nearly perfect. An estimate that compares the
# samples with real rows, `ge.reverse_kl`, comes within a few percent of the exact value.
#
# The measure is the *reverse Kullback-Leibler (KL) divergence*. It is 0 for a perfect generator,
# and grows as the generator's density $p_g$ puts samples where the real density $p_r$ is lower:
#
# $$\mathrm{KL}(p_g \,\Vert\, p_r) = \mathbb E_{x \sim p_g}\big[\log p_g(x) - \log p_r(x)\big].$$
#
# Its unit is the *nat*, since the logarithms are natural ones. At 4 nats, a typical sample is about
# $e^4 \approx 55$ times likelier under $p_g$ than under $p_r$.
#
# “The report” is *Evaluating GANs using Efficient Real-World Estimate* (Saxena, Mathur and Ranka).
# Its authors' repository is [gan-mcmc](https://github.com/vaibhavsaxena11/gan-mcmc).

# %% tags=["parameters"]
data = ""  # the file of a table of your own; empty runs the report's experiment
columns = []  # with data: the columns to model, such as ["carat", "price"]; empty takes any numbers
drop_gaps = True  # with data: leave out the rows that have gaps; False leaves out such columns
seed = 0  # the report's training tries seeds from here upward, until a run converges
max_tries = 40  # without data: how many seeds it may try
hidden_units = 30  # without data: in the hidden layer of G and of D
initialisation = "truncated_normal"  # without data: or "normal", "uniform", "xavier"
pretrain_steps = 10000  # without data: steps that fit D to a histogram of the data
steps = 15000  # without data: adversarial steps
proposals = 5000  # points drawn from G
repeats = 20  # fresh batches of proposals behind each error bar
output_dir = ""  # folder for figures and results.json; empty only shows them
pdf = False  # also save figures as PDF

# %%
from dataclasses import replace

import numpy as np

import ganeval_numba as ge
from ganeval_numba.companion.notebook import Notebook

notebook = Notebook("07_reverse_kl", globals())
experiment = notebook.experiment()
gan = notebook.trained_gan(experiment)  # trained once, then cached
truth = experiment.truth

# %% [markdown]
# ## The report's metric
#
# The report takes $p_r$ "in the perspective of the discriminator". That is, it puts the two kernel
# density estimates (KDEs) of [notebook 06](06_densities.ipynb) into the formula: one of the
# generated samples, and one of those that Metropolis-Hastings retrieves from them. No real row
# takes part.
#
# Besides the reverse KL, the result gives the mean of $\log p_r$ over the samples, and two related
# divergences that [notebook 10](10_forward_vs_reverse.ipynb) explains. A true divergence is never
# negative, but these estimates can be.

# %%
rng = np.random.default_rng(seed)
fake = gan.sample(proposals, rng)
retrieved = fake[ge.metropolis_hastings(gan.logits(fake), "released", rng).indices]
report = ge.metrics.report_divergences(retrieved, fake)

notebook.record(report_metric=vars(report))
report

# %% [markdown]
# ## An estimate that sees real rows
#
# `ge.reverse_kl` compares the generated samples with *real* ones instead of retrieved ones. It
# tries several models of the two densities, and favours those that best predict rows that they were
# not fitted to. It needs no formula for either density. [Notebook 09](09_estimator_bench.ipynb)
# tests it on many cases with known answers.

# %%
real = experiment.data if truth else experiment.held_out
corrected = ge.reverse_kl(real, fake, rng=rng)
notebook.record(corrected_kl=corrected.value, corrected_interval=corrected.interval)
corrected

# %% [markdown]
# ## What to compare them with
#
# The best check is the exact value, which needs a formula for both densities. The report's small G
# has one. Wherever the same ReLU units are on, G is a linear map plus a shift, so a change of
# variables gives
#
# $$p_g(x) = \sum_{z:\,G(z) = x} \frac{p_z(z)}{|\det J_G(z)|}.$$
#
# Here $p_z$ is the density of the latents, and $|\det J_G|$ is the factor by which G stretches
# areas.
#
# A table of your own has no exact density. There we ask what `reverse_kl` reads for a perfect
# model, by giving it the training rows in place of generated ones.

# %%
if truth:
    log_ratios = gan.log_density(fake) - truth.log_density(fake)
    margin = 1.96 * log_ratios.std() / np.sqrt(proposals)
    notebook.say(
        f"On this batch the exact reverse KL is {log_ratios.mean():.2f} ± {margin:.2f} nats, and "
        f"the report's pipeline reads {report.reverse_kl:.3f}."
    )
else:
    floor = ge.reverse_kl(real, experiment.training[:proposals], rng=rng)
    floor = replace(floor, notes=tuple(n.replace("generated", "training") for n in floor.notes))
    notebook.say(
        f"With no exact value, we rely on `ge.reverse_kl` and {len(real):,} held-out rows:"
    )
    notebook.estimates({"generated": corrected, "training rows": floor}, "reverse_kl")

# %% [markdown]
# ## Why the readings can differ
#
# The report's pipeline has four sources of error. We mend them one after another, and watch its
# reading change. As before, $\ell$ is the discriminator's logit.
#
# 1. **The rule.** The rule in the authors' code is not Metropolis-Hastings
#    ([notebook 05](05_metropolis_hastings.ipynb)). We use the exact rule instead.
# 2. **The blur.** The KDEs smooth both densities, which hides their differences. We can do without
#    them, because the exact chain samples a known density: $p_g\,e^{\ell}$, scaled to a total of 1.
#    The divergence from that is $\log \mathbb E_{p_g} e^{\ell} - \mathbb E_{p_g}\ell$.
# 3. **The discriminator.** D may miss the fine detail of $p_g$. We replace its logit with the ideal
#    one, $\log p_r - \log p_g$.
# 4. **The reach.** Resampling never reaches the real data that G does not propose. With the ideal
#    logit, $\mathbb E_{p_g} e^{\ell}$ should be 1, but its average over the proposals is only the
#    share of $p_r$ that they do reach. We set it to 1.
#
# The last two steps need exact densities. For a table of your own, `ge.reverse_kl` takes both at
# once.

# %%
ladder = experiment.ladder(gan, proposals, repeats, rng)
readings = {"the report's pipeline": ladder["the report's pipeline"]}
if truth:
    readings["reverse_kl(real, fake)"] = corrected
    readings["exact"] = ladder["and what G never proposes"]
    title = "One GAN, three readings"
else:
    ladder["and held-out rows in place of D"] = corrected
    readings["reverse_kl(held-out, generated)"] = corrected
    readings["reverse_kl(held-out, training)"] = floor
    title = "Two readings of one GAN, and one of a perfect model"
notebook.figure(ge.plots.reverse_kl_plot(readings, ladder=ladder, title=title), "reverse_kl")

# %%
values = [rung.value for rung in ladder.values()]
report_kl = values[0]
notebook.record(ladder=dict(zip(ladder, values, strict=True)), report_kl=report_kl)
notebook.say(f"Over {repeats} batches the report's pipeline reads {report_kl:z.3f} nats.")

if truth:
    exact_kl = values[-1]
    causes = dict(zip(["rule", "blur", "discriminator", "reach"], np.diff(values), strict=True))
    blurred = ge.metrics.report_divergences(truth.sample(proposals, rng), fake).reverse_kl
    notebook.record(exact_kl=exact_kl, blur_alone_kl=blurred)
    notebook.say(
        "\n".join(f"- Mending the {cause} adds {nats:.2f}." for cause, nats in causes.items())
    )
    notebook.say(
        f"That reaches the exact value, {exact_kl:.2f}. Given samples of the true $p_r$ in place "
        f"of retrieved ones, the report's KDEs still read only {blurred:.2f}."
    )
else:
    low, high = corrected.interval or (-np.inf, np.inf)
    if corrected.status == "unreliable":
        verdict = "marks that as unreliable, so these rows cannot check the report's number"
    elif report_kl < low:
        verdict = "so puts G further from the data than the report's pipeline does"
    elif corrected.status == "lower bound":
        verdict = "that is only a lower bound, so it cannot check the report's number"
    elif report_kl > high:
        verdict = "so puts G closer to the data than the report's pipeline does"
    else:
        verdict = "the report's number lies within that interval"
    notebook.say(f"Against the held-out rows, `reverse_kl` gives {corrected:.2f}, and {verdict}.")
    if (unblurred := ladder["and no KDE blur"].value) + 0.1 < report_kl:
        notebook.say(
            f"Without the KDEs the pipeline reads only {unblurred:.2f}. The rest is their error: "
            "in several columns or a long tail, a rejected point can lie far from every retrieved "
            "one, where their KDE is nearly zero."
        )

# %% [markdown]
# The report asks the right question. But the retrieved samples are G's own, so its number measures
# at best how much D still objects to. To learn how far G is from the data, compare G with the data.
#
# That completes the report's experiment. Next, [notebook 08](08_replication.ipynb) repeats it over
# many seeds, to see which of the report's claims hold in general.
