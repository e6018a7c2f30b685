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
# The report's aim is to measure how much a generator produces that the data would not:
#
# $$\mathrm{KL}(p_g \,\Vert\, p_r) = \mathbb E_{x \sim p_g}\big[\log p_g(x) - \log p_r(x)\big].$$
#
# It proposes to use the two KDEs of Figure 6, taking $p_r$ "in the perspective of the
# discriminator", and prints no value. What does that give, and how far is it from the true one?

# %% tags=["parameters"]
data = ""  # the file of a table of your own; empty runs the report's experiment
columns = []  # with data: the columns to model, such as ["carat", "price"]; empty takes all
drop_gaps = False  # with data: leave out the rows that have gaps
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
import numpy as np

import ganeval_numba as ge
from ganeval_numba.companion.notebook import Notebook

notebook = Notebook("07_reverse_kl", globals())
experiment = notebook.experiment()
gan = notebook.trained_gan(experiment)  # trained once, then cached
truth = experiment.truth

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
# ## An estimate that sees real rows
#
# `reverse_kl` compares generated samples with *real* ones instead of retrieved ones, and chooses
# its density models by how well they predict rows that they were not fitted to. It needs no formula
# for either density. Notebook 09 tests it on many cases with known answers.

# %%
real = experiment.data if truth else experiment.held_out
corrected = ge.reverse_kl(real, fake, rng=rng)
notebook.record(corrected_kl=corrected.value, corrected_interval=corrected.interval)
corrected

# %% [markdown]
# ## What to compare them with
#
# Best is the exact value, which needs both densities. The report's small G has one. It is affine on
# each piece of the latent plane where the same ReLU units are on, so a change of variables gives
#
# $$p_g(x) = \sum_{z:\,G(z) = x} \frac{p_z(z)}{|\det J_G(z)|}.$$
#
# A table of your own has no exact density. There we ask what `reverse_kl` reads for a perfect
# model, by giving it the training rows in place of generated ones.

# %%
if truth:
    log_ratios = gan.log_density(fake) - truth.log_density(fake)
    margin = 1.96 * log_ratios.std() / np.sqrt(proposals)
    notebook.say(
        f"The exact reverse KL is {log_ratios.mean():.2f} ± {margin:.2f} nats, where the margin is "
        f"only the Monte Carlo error of the mean. The report's pipeline reads "
        f"{report.reverse_kl:.3f}."
    )
else:
    floor = ge.reverse_kl(real, experiment.training[:proposals], rng=rng)
    notebook.say(
        f"With no exact value, we rely on `ge.reverse_kl` and {len(real):,} held-out rows:"
    )
    notebook.estimates({"generated": corrected, "training rows": floor}, "reverse_kl")

# %% [markdown]
# ## Why the readings can differ
#
# We mend the report's pipeline one cause of error at a time.
#
# 1. **The rule.** The released rule is not Metropolis-Hastings (notebook 05). Use the exact one.
# 2. **The blur.** Scott's kernel smooths both densities alike. But the chain's target is known
#    without a KDE: it is $p_g\,e^{\ell}$, normalised, so the divergence is
#    $\log \mathbb E_{p_g} e^{\ell} - \mathbb E_{p_g}\ell$.
# 3. **The discriminator.** D may miss fine detail of $p_g$. Replace its logit with the ideal one,
#    $\log p_r - \log p_g$.
# 4. **The reach.** With the ideal logit, $\mathbb E_{p_g} e^{\ell}$ should be 1. Its sample mean is
#    the share of $p_r$ that the proposals stand in for, and resampling never reaches the rest.
#    Set it to 1.
#
# The last two steps need exact densities. Without them, `reverse_kl` takes both at once.

# %%
ladder = experiment.ladder(gan, proposals, repeats, rng)
readings = {"the report's pipeline": ladder["the report's pipeline"]}
if truth:
    readings["reverse_kl(real, fake)"] = corrected
    readings["exact"] = ladder["and what G never proposes"]
    title = "One GAN, three readings"
else:
    readings["reverse_kl(held-out, generated)"] = ladder["and held-out rows in place of D"] = (
        corrected
    )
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
        f"The exact value is {exact_kl:.2f}, and `reverse_kl` gives {corrected:.2f}. Taken in this "
        "order, "
        + ", ".join(f"the {cause} adds {nats:.2f}" for cause, nats in causes.items())
        + f". The largest cause is the {max(causes, key=causes.get)}.\n\n"
        "The causes overlap, so their sizes depend on the order. The blur looks harmless above "
        "only because D has already lost the detail. To see it alone, give the report's KDEs "
        f"perfect retrieval: samples of the true $p_r$. Even then they read {blurred:.2f} nats, "
        f"{blurred / exact_kl:.0%} of the exact value."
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
# The report asks the right question, but its number measures at best how much D can still
# object to. To learn how far G is from the data, compare G with the data.
