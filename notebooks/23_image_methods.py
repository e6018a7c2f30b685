# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3 (ipykernel)
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Methods made for images
#
# Some scores look at the pixels themselves, and some ask whether generated images can do a job.
# We try the first kind on photographs and the second on handwritten digits, each time beside a
# fault that the method should catch and one that it misses.

# %% tags=["parameters"]
patch_side = 64  # pixels along each side of a patch of a photograph; even, and at least 12
train_size = 1000  # digits to train on
steps = 8000  # training steps of the GAN
segmenter_epochs = 40  # passes of the segmenter over the training digits
seed = 0  # for the split, the models and the samples
output_dir = ""  # folder for figures and results.json; empty only shows them
pdf = False  # also save each figure as PDF

# %%
import numpy as np
import pandas as pd
from matplotlib import colormaps
from sklearn.linear_model import LogisticRegression

import ganeval_numba as ge
from ganeval_numba.companion.experiments.digit_gan import DigitGAN, digit_gan_config
from ganeval_numba.companion.experiments.trained import trained_gan
from ganeval_numba.companion.figures.estimates import estimate_panels
from ganeval_numba.companion.notebook import Notebook
from ganeval_numba.datasets.digits import measure_shapes
from ganeval_numba.datasets.faults import blur, drop_modes, memorise, mislabel
from ganeval_numba.datasets.photographs import halve_and_restore, photograph_patches
from ganeval_numba.datasets.strips import StripSegmenter, join_digits
from ganeval_numba.metrics import (
    class_inception_scores,
    fcn_score,
    gan_test,
    gan_train,
    mse,
    per_class_fid,
    power_spectrum,
    psnr,
    retrieval_precision_recall,
    sliced_wasserstein,
    spectral_distance,
    ssim,
)
from ganeval_numba.models import load_digits
from ganeval_numba.plots import sample_grid, spectrum_plot

notebook = Notebook("23_image_methods", globals())
rng = np.random.default_rng(seed)

# %% [markdown]
# ## Paired pixels
#
# When each output has one right answer, we can compare the two directly. The task here is to
# restore a patch from a copy of half its size. Three methods enlarge it as a generator's last
# layer might. A fourth cheats: it returns the original, moved by one pixel.
#
# $$\mathrm{MSE} = \overline{(x - y)^2}, \qquad \mathrm{PSNR} = -10 \log_{10} \mathrm{MSE}$$
#
# SSIM compares means, variances and covariance in small windows. The photographs are
# scikit-image's, and in the public domain. Patches of one photograph are alike, so intervals
# speak for these four scenes only.

# %%
photos = photograph_patches(patch_side)
restored = {
    method.capitalize(): halve_and_restore(photos, method)
    for method in ("cubic", "nearest", "transposed")
}
restored["Shifted"] = np.roll(photos, 1, axis=2)

busiest = np.argsort(-photos[:, :16, :16].std(axis=(1, 2)))
corners = {name: images[busiest, :16, :16] for name, images in {"Real": photos, **restored}.items()}
notebook.figure(sample_grid(corners, columns=12, title="Corners of patches, enlarged"), "patches")

# %%
paired = {
    name: {
        "MSE (lower is better)": mse(photos, images),
        "PSNR, dB (higher)": psnr(photos, images),
        "SSIM (higher)": ssim(photos, images),
    }
    for name, images in restored.items()
}
notebook.figure(estimate_panels(paired), "pixels")

values = pd.DataFrame(paired).map(float)
notebook.record(pixels=values.to_dict())
decibels = values.loc["PSNR, dB (higher)"]
notebook.say(
    f"By PSNR the best is **{decibels.idxmax()}** and the worst **{decibels.idxmin()}**. The "
    f"shifted patch, which keeps every detail, scores {decibels['Shifted']:.1f} dB against "
    f"{decibels['Cubic']:.1f} dB for the soft cubic one. Pixel scores measure alignment first."
)

# %% [markdown]
# ## The spectrum
#
# The power spectrum asks a different question, and needs no pairs: is there the right amount of
# detail at each scale? It averages the squared Fourier transform over rings of equal frequency.
# Power below −60 dB, the rounding noise of 8-bit pixels, counts as −60.

# %%
spectra = {name: power_spectrum(images) for name, images in {"Real": photos, **restored}.items()}
del spectra["Shifted"]  # it would lie exactly under the real one
notebook.figure(spectrum_plot(spectra), "spectrum")

gaps = {name: spectral_distance(photos, images).value for name, images in restored.items()}
notebook.record(spectral_distance=gaps)
notebook.say(
    "The spectral distances are "
    + ", ".join(f"{gap:.1f} dB for {name.lower()}" for name, gap in gaps.items())
    + ". Interpolation loses the fine detail. The transposed convolution adds spikes at 0.5 and "
    "0.71 cycles per pixel: the stripes and the checkerboard that give many generators away. A "
    "shift changes only the phase, which the spectrum cannot see."
)

# %% [markdown]
# ## Can the samples do a job?
#
# Now the class-conditional GAN of `18_real_digits`, beside real digits and three faulty versions
# of it: one ignores half of its requests, one draws only 0 to 4, and one is blurred.
#
# - **GAN-train** trains a classifier on samples and scores it on real digits; **GAN-test** is the
#   reverse.
# - **Retrieval** uses each sample as a query, and counts its class among the 10 nearest real
#   digits.
# - **Per-class FID** and the **between- and within-class Inception Scores** are the usual scores,
#   made to respect the label.

# %%
train, test = load_digits(rng=seed).split(train_size)
model = DigitGAN(trained_gan(train.rows, digit_gan_config(steps), seed, labels=train.labels))
fake = model.draw(rng.permutation(test.labels), rng)
sets = {
    "Real (training set)": memorise(train, len(test), rng=rng),
    "GAN": fake,
    "Ignores labels": mislabel(fake, 0.5, rng=rng),
    "Drops classes": model.draw(rng.choice(drop_modes(test, range(5)).labels, len(test)), rng),
    "Blurred": blur(fake, 1.0),
}
reader = LogisticRegression(max_iter=1000).fit(train.rows, train.labels)

tasks = {}
for name, digits in sets.items():
    labelled = (test.rows, digits.rows, test.labels, digits.labels)
    retrieval = retrieval_precision_recall(*labelled)
    inception = class_inception_scores(reader.predict_proba(digits.rows), digits.labels)
    tasks[name] = {
        "FID (lower is better)": ge.fid(test.rows, digits.rows, intervals=True),
        "Per-class FID (lower)": per_class_fid(*labelled).mean,
        "GAN-train accuracy (higher)": gan_train(*labelled),
        "GAN-test accuracy (higher)": gan_test(*labelled),
        "Retrieval precision (higher)": retrieval.precision,
        "Retrieval recall (higher)": retrieval.recall,
        "Between-class IS (higher)": inception.between,
        "Within-class IS (lower)": inception.within,
    }
notebook.figure(estimate_panels(tasks), "tasks")

values = pd.DataFrame(tasks).map(float).rename(lambda measure: measure.split(" (")[0])
notebook.record(tasks=values.to_dict())
gan, ignores, drops = values["GAN"], values["Ignores labels"], values["Drops classes"]
notebook.say(
    f"FID cannot see labels: it is {gan['FID']:.2f} for the GAN and {ignores['FID']:.2f} when half "
    f"the requests are ignored, while per-class FID goes from {gan['Per-class FID']:.2f} to "
    f"{ignores['Per-class FID']:.2f}. Dropping five classes leaves GAN-test at "
    f"{drops['GAN-test accuracy']:.2f}, and takes GAN-train to {drops['GAN-train accuracy']:.2f}. "
    f"Per-class FID, at {drops['Per-class FID']:.2f}, averages only the classes that are left."
)

# %% [markdown]
# ## The FCN score
#
# For a model that paints a picture from a layout, run a segmenter on the picture and see whether
# the layout comes back. Our layouts say which digit goes in each quarter of a strip. The segmenter
# is a small sliding network, trained on strips of real digits; its score on held-out real strips
# is the figure to reach.

# %%
segment = StripSegmenter(*join_digits(train, 4), epochs=segmenter_epochs, rng=seed)
candidates = {"Real": test} | {name: sets[name] for name in ("GAN", "Ignores labels", "Blurred")}
segmentation = {}
for name, digits in candidates.items():
    strips, layouts = join_digits(digits, 4)
    score = fcn_score(layouts, segment(strips), classes=10, rng=seed)
    segmentation[name] = {
        "Pixel accuracy": score.pixel_accuracy,
        "Class accuracy": score.class_accuracy,
        "Mean IoU": score.mean_iou,
    }

strips, layouts = join_digits(fake, 4)
stages = {
    "Layout": colormaps["plasma"](layouts / 9),
    "Generated": colormaps["gray"](strips),
    "Segmented": colormaps["plasma"](segment(strips) / 9),
}
title = "Colour is the digit, from 0 (dark) to 9 (light)"
notebook.figure(sample_grid(stages, columns=3, title=title), "segmentation")

# %%
notebook.figure(estimate_panels(segmentation), "fcn_score")
iou = {name: own["Mean IoU"] for name, own in segmentation.items()}
notebook.record(mean_iou={name: estimate.value for name, estimate in iou.items()})
notebook.say(
    f"Mean IoU is {iou['GAN']:.2f} for the GAN and {iou['Real']:.2f} for real digits. Matching or "
    "beating real data shows that samples are easy to read, not that they are as varied."
)

# %% [markdown]
# ## Measurements against the population
#
# Faces can be checked by the distances between their landmarks, and digits by their ink, width and
# slant. Any such measurements make a table that every score for samples accepts. Here each is
# compared with the real digits by transport distance, in real standard deviations.

# %%
norm = pd.DataFrame(measure_shapes(test.images))
shapes = {}
for name in ("Real (training set)", "GAN", "Blurred"):
    measured = pd.DataFrame(measure_shapes(sets[name].images))
    shapes[name] = {
        shape: sliced_wasserstein(norm[shape], measured[shape]).value / norm[shape].std()
        for shape in norm
    }
shapes = pd.DataFrame(shapes)
notebook.table(shapes.T.round(2), "shapes")
notebook.say(
    f"Two sets of real digits differ by up to {shapes['Real (training set)'].max():.2f}, and the "
    f"GAN by up to {shapes['GAN'].max():.2f}. Blur shows most in {shapes['Blurred'].idxmax()}, at "
    f"{shapes['Blurred'].max():.2f}. Unlike FID, a measurement says what is wrong."
)
