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
# **Question.** Some scores look at the pixels of an image, and some ask whether generated images
# can do a job. What does each catch, and what does it miss?
#
# **Answer.** Scores that compare pixel with pixel prefer a blurred picture to a sharp one that has
# moved by one pixel: 31 dB against 24. The power spectrum sees the blur and ignores the move. FID
# does not change at all when a model ignores half of the requests for a given digit, while a
# classifier's accuracy on its samples falls from 0.96 to about 0.5.
#
# We try the first kind of score on photographs, and the second on handwritten digits.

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
from ganeval_numba.companion.experiments.trained import trained_gan
from ganeval_numba.companion.figures.scores import estimate_panels
from ganeval_numba.companion.notebook import Notebook
from ganeval_numba.datasets.digits import DigitGAN, digit_gan_config, measure_shapes
from ganeval_numba.datasets.faults import blur, drop_modes, memorise, mislabel
from ganeval_numba.datasets.image_tasks import (
    StripSegmenter,
    halve_and_restore,
    join_digits,
    photograph_patches,
)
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
# restore a patch from a copy of half its size. Three methods enlarge it as a generator's last layer
# might: by *cubic* interpolation, by repeating the *nearest* pixel, or by a *transposed*
# convolution, which leaves a chequered pattern. A fourth, *shifted*, cheats: it returns the
# original, moved by one pixel.
#
# For pixels $x$ and $y$ between 0 and 1, the *mean squared error* and the *peak signal-to-noise
# ratio*, in decibels (dB), are
#
# $$\mathrm{MSE} = \overline{(x - y)^2}, \qquad \mathrm{PSNR} = -10 \log_{10} \mathrm{MSE}$$
#
# The *structural similarity* (SSIM) compares means, variances and covariance in small windows. The
# photographs are scikit-image's, and in the public domain. Patches of one photograph are alike, so
# intervals speak for these four scenes only.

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
    f"The shifted patches, which keep every detail, have a PSNR of {decibels['Shifted']:.1f} dB. "
    f"The soft cubic ones have {decibels['Cubic']:.1f} dB."
)

# %% [markdown]
# So these scores punish a harmless shift more than a real loss of detail.
#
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
listed = ", ".join(f"{gap:.1f} dB for {name.lower()}" for name, gap in gaps.items())
notebook.say(f"The distances from the real spectrum are {listed}.")

# %% [markdown]
# Cubic enlargement, the best by its pixels, is the worst here, because it lacks fine detail. The
# transposed convolution's chequered pattern shows as sharp spikes.
#
# ## Can the samples do a job?
#
# Now we take the GAN of [notebook 18](18_real_digits.ipynb), which draws a digit on request. We
# score it beside real digits and three faulty versions of itself. One ignores half of its requests,
# one draws only 0 to 4, and one is blurred.
#
# - **GAN-train** trains a classifier on samples and tests it on real digits. **GAN-test** trains on
#   real digits and tests on samples.
# - **Retrieval** finds the 10 real digits nearest to each sample. Its *precision* is the share of
#   those that have the sample's class. Its *recall* is the share of that whole class that they make
#   up, so it is always small.
# - **Per-class FID** is the mean of one FID ([notebook 15](15_fid_bias.ipynb)) for each class.
# - The **between-class Inception Score** (IS) is high if different requests give different digits.
#   The **within-class** one is low if the same request always gives the same digit.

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

# %%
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
notebook.table(values.round(2), "tasks")
notebook.record(tasks=values.to_dict())

# %% [markdown]
# FID never sees the labels, so it cannot tell that they are ignored. GAN-test and retrieval judge
# only the samples that are drawn, so they miss the dropped classes. GAN-train notices all three
# faults.
#
# ## The FCN score
#
# Some models paint a picture from a *layout*, which gives each pixel a class. To score one, we run
# a *segmenter*, a network that labels each pixel, and see whether the layout comes back. The score
# is named after the fully convolutional network (FCN) that usually does this. Its strictest form is
# the mean *intersection over union* (IoU): for each class, the pixels that both layouts give to it,
# as a share of those that either does.
#
# Our layouts say which digit goes in each quarter of a strip. The segmenter is a small network,
# trained on strips of real digits.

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

# %%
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
notebook.say(f"Mean IoU is {iou['GAN']:.2f} for the GAN and {iou['Real']:.2f} for real digits.")

# %% [markdown]
# The GAN scores at least as well as real digits do. That does not make it better than real: this
# score rewards tidy, typical digits, and does not ask for variety.
#
# ## Measurements against the population
#
# Faces can be checked by the distances between their landmarks, and digits by their ink, width and
# slant. Any such measurements make a table that every score for samples accepts. Here we compare
# each measurement with that of real digits by the *Wasserstein distance*, which is how far its
# values must move on average to match. The unit is the real standard deviation.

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
    f"{shapes['Blurred'].max():.2f}."
)

# %% [markdown]
# Next, [notebook 24](24_your_own_table.ipynb) turns from images to tables.
