# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3 (ipykernel)
#     language: python
#     name: python3
# ---

# %% [markdown]
# # A GAN on real handwritten digits
#
# **Question.** Do the lessons from points in the plane carry over to images? Can the scores tell a
# GAN from impostors with known faults, and does resampling by the discriminator improve its
# pictures?
#
# **Answer.** Each impostor does well on some score. One that merely returns its training digits has
# a far better FID than our GAN, 0.10 against 0.35, and only the check for copying exposes it.
# Resampling brings no clear gain in FID or precision over five trained GANs, and it puts the
# classes out of balance unless it runs within each class.
#
# The same NumPy GAN now learns small images of handwritten digits. Their true density is unknown,
# so there is no exact answer to check against. [Notebook 14](14_metric_tour.ipynb) introduces most
# of the metrics.

# %% tags=["parameters"]
source = "sklearn"  # "sklearn" (8 × 8 pixels), or "mnist" (28 × 28; needs the mnist extra)
train_size = 1000  # digits to train on
calibration_size = 200  # digits to calibrate the discriminator on; the rest are for scoring
steps = 8000  # training steps of each GAN
runs = 5  # GANs trained from different seeds, for the error bars on resampling; at least 2
refine_steps = 1000  # further steps of the discriminator alone, before resampling
chain_steps = 640  # proposals in each MH-GAN chain
smaller_sizes = [100, 300]  # other numbers of training digits to try
seed = 0  # for the split, the first GAN and the samples
output_dir = ""  # folder for figures and results.json; empty only shows them
pdf = False  # also save each figure as PDF

# %%
from collections import Counter
from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression

import ganeval_numba as ge
from ganeval_numba.base.intervals import mean_estimate
from ganeval_numba.companion.experiments.trained import trained_gan
from ganeval_numba.companion.figures.scores import estimate_panels
from ganeval_numba.companion.notebook import Notebook
from ganeval_numba.datasets.digits import DigitGAN, Digits, digit_gan_config
from ganeval_numba.datasets.faults import blur, drop_modes, memorise
from ganeval_numba.metrics import gan_test, gan_train, nearest_training_rows
from ganeval_numba.models import load_digits, refine_discriminator
from ganeval_numba.plots import nearest_neighbour_panel, sample_grid
from ganeval_numba.sampling import calibrate, discriminator_rejection_sample, mh_gan_sample

notebook = Notebook("18_real_digits", globals())

# %% [markdown]
# ## Train, and look
#
# The GAN is *class-conditional*: both networks see the label, so we can ask for a given digit. Each
# has one hidden layer. No digit that we score against takes part in training.

# %%
train, rest = load_digits(source, rng=seed).split(train_size)
calibration, test = rest.split(calibration_size)
rng = np.random.default_rng(seed)


def learn(digits: Digits, run: int = 0) -> DigitGAN:
    config = digit_gan_config(steps)
    return DigitGAN(trained_gan(digits.rows, config, seed + run, labels=digits.labels))


model = learn(train)
grid = model.draw(np.tile(np.arange(10), 6), rng)
notebook.figure(sample_grid(grid.images, title="Generated digits: 0 to 9 requested"), "samples")

# %%
reader = LogisticRegression(max_iter=1000).fit(train.rows, train.labels)
fake = model.draw(rng.permutation(test.labels), rng)
read_fake, read_real = (reader.score(digits.rows, digits.labels) for digits in (fake, test))
notebook.record(read_as_requested=read_fake, real_read_correctly=read_real)
notebook.say(
    f"A classifier trained on real digits reads {read_fake:.1%} of the samples as the digit that "
    f"was requested. It reads {read_real:.1%} of the held-out real digits correctly."
)

# %% [markdown]
# ## Three impostors
#
# A score is only worth reading if we know what it does to a bad model. So we make three, each from
# the training digits and each with one fault: a **memoriser** returns them unchanged, a
# **mode-dropper** returns only 0 to 4, and a **blurred copy** loses their fine detail. All three
# are copies, though the blur disguises that.

# %%
copies = memorise(train, len(test), rng=rng)
models = {
    "GAN": fake,
    "Memoriser": copies,
    "Mode-dropper": memorise(drop_modes(train, range(5)), len(test), rng=rng),
    "Blurred copy": blur(copies, sigma=train.images.shape[1] / 12),
}
pictures = {"Real": test.images} | {name: digits.images for name, digits in models.items()}
notebook.figure(sample_grid(pictures, columns=12), "impostors")

# %% [markdown]
# We score pixels directly, so these values do not compare with published ones, which use a
# network's features. Three of the metrics use the labels. *Per-class FID* is the mean of one FID
# for each digit. *GAN-test* is the accuracy on samples of a classifier trained on real digits,
# which measures quality. *GAN-train* is the accuracy on real digits of one trained on samples,
# which needs variety too.
#
# Here is the GAN's scorecard, and then the four models side by side.

# %%
SHOWN = {
    "fid": "FID (lower is better)",
    "inception_score": "Inception Score (higher)",
    "per_class_fid": "Per-class FID (lower)",
    "precision": "Precision (higher)",
    "recall": "Recall (higher)",
    "coverage": "Coverage (higher)",
    "gan_test": "GAN-test accuracy (higher)",
    "gan_train": "GAN-train accuracy (higher)",
    "authenticity": "Authenticity, % (0 is copying)",
}
cards = {
    name: ge.evaluate(
        test.rows,
        digits.rows,
        metrics=list(SHOWN),
        train=train.rows,
        real_labels=test.labels,
        fake_labels=digits.labels,
        probabilities=reader.predict_proba(digits.rows),
        rng=seed,
    )
    for name, digits in models.items()
}
cards["GAN"]

# %%
panels = {name: {SHOWN[key]: card[key] for key in SHOWN} for name, card in cards.items()}
notebook.figure(estimate_panels(panels), "scores")

values = pd.DataFrame({name: card.to_frame()["value"] for name, card in cards.items()})
notebook.table(values.loc[list(SHOWN)].round(2), "scores")
notebook.record(scores=values.to_dict())

# %% [markdown]
# The memoriser looks as good as real digits on everything but authenticity. The mode-dropper keeps
# its precision, and loses recall, coverage and GAN-train. The blurred copy loses nearly all its
# recall, yet passes as authentic.
#
# ## The reverse KL beside FID
#
# Images have too many pixels for a density to be fitted, so `reverse_kl` learns the few directions
# in which the sets differ most, and gives a lower bound. Unlike FID it has a unit, the nat, and a
# perfect model scores about 0 at any sample size.

# %%
bounds = {
    name: {
        "FID": cards[name]["fid"].value,
        "reverse KL, at least": ge.reverse_kl(test.rows, digits.rows, rng=seed).value,
    }
    for name, digits in models.items()
}
notebook.table(pd.DataFrame(bounds).T.rename_axis("model"), "reverse_kl")

# %% [markdown]
# Dropping half of the classes truly costs $\ln 2 = 0.69$ nats, and the bound stays below that. The
# GAN and the blurred copy score far higher, because in some directions their pictures vary much
# less than real ones do. Like FID, the reverse KL has no objection to copying.
#
# ## Is the GAN copying?
#
# Averages can hide a few copies. So look at the worst case of each class: the sample that lies
# nearest of all to a training digit. A copy would be at distance 0.

# %%
distances = cards["GAN"].details["nearest_training_rows"].distances
suspects = fake.images[pd.Series(distances).groupby(fake.labels).idxmin()]
notebook.figure(nearest_neighbour_panel(train.images, suspects, k=9), "nearest")
unseen = nearest_training_rows(train.rows, test.rows).distances
notebook.record(nearest_training_distance=distances.min(), nearest_held_out_distance=unseen.min())
notebook.say(
    f"The closest sample lies at a distance of {distances.min():.2f}, and the median one at "
    f"{np.median(distances):.2f}. For held-out real digits, which copy nothing, the two figures "
    f"are {unseen.min():.2f} and {np.median(unseen):.2f}."
)

# %% [markdown]
# ## Do DRS and MH-GAN help on images?
#
# These are the two samplers of [notebook 12](12_twenty_five_gaussians.ipynb). Both read the
# discriminator's logit $\ell(x)$ as $\log p_r(x) - \log p_g(x)$. Discriminator Rejection Sampling
# (DRS) keeps a sample with a probability that rises with $e^{\ell}$. The Metropolis-Hastings GAN
# (MH-GAN) runs a chain from a real digit, and keeps its last state. A chain that never leaves that
# digit is run again from a generated one.
#
# As their authors advise, we first train the discriminator further, and calibrate it on digits that
# it has not seen. We run each sampler in two ways: free to choose among all classes, and within
# each class, which keeps the classes' shares as they were.


# %%
def calibrated_logits(gan: DigitGAN) -> Callable:
    """Train the discriminator further, and return its logits as corrected on unseen digits."""
    refined = DigitGAN(
        refine_discriminator(gan.gan, train.rows, labels=train.labels, steps=refine_steps, rng=rng)
    )
    on_real = refined.logits(calibration.labelled_rows)
    correct = calibrate(on_real, refined.logits(gan.sample(2000, rng)))
    return lambda rows: correct(refined.logits(rows))


def resample(gan: DigitGAN, logits: Callable, n: int, label: int | None = None) -> dict:
    """Draw `n` digits with each sampler, from one class or from all."""
    sample = partial(gan.sample, label=label)
    real = (calibration if label is None else drop_modes(calibration, [label])).labelled_rows
    return {
        "DRS": discriminator_rejection_sample(sample, logits, n, gamma_percentile=95, rng=rng),
        "MH-GAN": mh_gan_sample(sample, logits, real, n, steps=chain_steps, rng=rng),
    }


def score(digits: Digits) -> dict[str, float]:
    balls = ge.prdc(test.rows, digits.rows)
    shares = np.bincount(digits.labels, minlength=10) / len(digits)
    return {
        "FID": ge.fid(test.rows, digits.rows).value,
        "precision": balls.precision,
        "recall": balls.recall,
        "coverage": balls.coverage,
        "GAN-train": gan_train(test.rows, digits.rows, test.labels, digits.labels).value,
        "class imbalance": np.abs(shares - 0.1).sum() / 2,
    }


# %% [markdown]
# We train several GANs from different seeds, resample each in all four ways, and average the
# scores. *Class imbalance* is the share of the samples that would have to change class to make the
# ten classes equally common.

# %%
scores, restarted = {}, []
for run in range(runs):
    gan = learn(train, run)
    logits = calibrated_logits(gan)
    drawn = {"GAN": gan.sample(len(test), rng)}
    pooled = resample(gan, logits, len(test))
    classes, counts = np.unique(drawn["GAN"][:, -1], return_counts=True)
    by_class = [resample(gan, logits, n, label) for label, n in zip(classes, counts, strict=True)]
    for method, result in pooled.items():
        drawn[method] = result.samples
        drawn[f"{method} by class"] = np.vstack([own[method].samples for own in by_class])
    scores |= {(method, run): score(gan.as_digits(rows)) for method, rows in drawn.items()}
    restarted.append(pooled["MH-GAN"].restarted.mean())
scores = pd.DataFrame(scores).T
notebook.table(scores.groupby(level=0, sort=False).mean().round(3), "resampling")

# %% [markdown]
# GANs differ from seed to seed, so we compare each sampler with the GAN that it resampled. The
# intervals are over the seeds, for this one split of the digits.

# %%
changes = {
    method: {
        measure: mean_estimate(change.to_numpy())
        for measure, change in (scores.loc[method] - scores.loc["GAN"]).items()
    }
    for method in list(drawn)[1:]
}
LOWER_IS_BETTER = {"FID", "class imbalance"}
figure = estimate_panels(changes)
for axes, measure in zip(figure.axes, scores, strict=True):
    better = "lower" if measure in LOWER_IS_BETTER else "higher"
    axes.set_xlabel(f"Change in {measure}\n({better} is better)")
    axes.ticklabel_format(axis="x", style="plain")
    axes.locator_params(axis="x", nbins=4)
    axes.axvline(0, color="grey", linewidth=1)
notebook.figure(figure, "resampling")


# %%
def verdict(measure: str, change: ge.Estimate) -> str:
    low, high = change.interval
    if low <= 0 <= high:
        return "no clear change"
    return "better" if (high < 0) == (measure in LOWER_IS_BETTER) else "worse"


verdicts = {
    method: {measure: verdict(measure, change) for measure, change in own.items()}
    for method, own in changes.items()
}
notebook.table(pd.DataFrame(verdicts).T, "verdicts")
cost = {method: result.proposals / len(test) for method, result in pooled.items()}
tally = Counter(outcome for own in verdicts.values() for outcome in own.values())
notebook.say(
    f"Of these {tally.total()} comparisons, {tally['better']} come out better and "
    f"{tally['worse']} worse. DRS drew {cost['DRS']:.0f} samples for each that it kept, and "
    f"MH-GAN {cost['MH-GAN']:.0f}. Of the chains, {np.mean(restarted):.0%} never left the real "
    "digit that they started from."
)
notebook.record(
    changes={
        method: {name: [change.value, *change.interval] for name, change in own.items()}
        for method, own in changes.items()
    },
    chains_restarted=np.mean(restarted),
)

# %% [markdown]
# Resampling can only reweight what the generator already draws. It also inherits the
# discriminator's preference for some classes, which puts them out of balance unless it runs by
# class. Among this many intervals, expect about one to exclude zero by chance.
#
# ## How many digits does it take?
#
# To measure a model's *sample efficiency*, we train it on fewer digits and score it again. Each row
# is one GAN, so the intervals leave out the luck of training.

# %%
efficiency = {}
for size in [*smaller_sizes, train_size]:
    seen = train if size == train_size else train.split(size)[0]
    drawn = learn(seen).draw(rng.choice(seen.labels, len(test)), rng)
    labelled = (test.rows, drawn.rows, test.labels, drawn.labels)
    efficiency[f"{size:,} digits"] = {
        "FID (lower is better)": ge.fid(test.rows, drawn.rows, intervals=True),
        "GAN-test accuracy (higher)": gan_test(*labelled),
        "GAN-train accuracy (higher)": gan_train(*labelled),
    }
notebook.figure(estimate_panels(efficiency), "sample_efficiency")

# %%
by_size = pd.DataFrame(efficiency).map(float).set_axis(["fid", "gan_test", "gan_train"])
notebook.record(fid_by_size=by_size.loc["fid"].to_dict())
first, full = by_size.iloc[:, 0], by_size.iloc[:, -1]
notebook.say(
    f"From {first.name} to {full.name}, FID goes from {first['fid']:.2f} to {full['fid']:.2f} and "
    f"GAN-train from {first['gan_train']:.2f} to {full['gan_train']:.2f}. GAN-test goes from "
    f"{first['gan_test']:.2f} to {full['gan_test']:.2f}."
)

# %% [markdown]
# With few digits to learn from, FID and GAN-train get worse, but GAN-test does not. A GAN that
# draws only a few typical digits is easy to read.
#
# Next, [notebook 19](19_latent_space.ipynb) looks inside this GAN.
