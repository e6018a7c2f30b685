# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3 (ipykernel)
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Can people tell?
#
# **Question.** Every automatic score stands in for a simpler question: would a person notice that a
# sample is generated? How can that be measured?
#
# **Answer.** We show people real and generated images, and count their mistakes, find how long a
# look they need, or let them choose between two. This notebook writes all three studies as pages
# for a browser, and scores the answers. With 30 simulated observers, all three put our generators
# in the same order. The observers are wrong about 30 % of the time with the best and 7 % with the
# worst, where a perfect generator would leave them guessing, at 50 %.
#
# **No person took part in the default run.** Its answers come from simulated observers. To score
# real ones, take a study, save your answers, and set `answers_path`.

# %% tags=["parameters"]
answers_path = ""  # a CSV file or a folder of them; empty simulates observers
components = [1, 10, 40]  # the generators: Gaussian mixtures of these sizes
page_trials = 20  # trials for each model on the pages; HYPE uses 100 or more
participants = 30  # simulated observers
seed = 0  # for the data, the generators and the observers
output_dir = ""  # folder for figures and results.json; empty only shows them
pdf = False  # also save figures as PDF

# %%
import numpy as np
from scipy.stats import norm
from sklearn.mixture import GaussianMixture

from ganeval_numba.base.storage import cache_directory
from ganeval_numba.companion.notebook import Notebook
from ganeval_numba.inputs import read_study_answers
from ganeval_numba.metrics import (
    Staircase,
    bradley_terry,
    classifier_test,
    hype_infinity,
    hype_time,
    response_times,
    simulate_study,
)
from ganeval_numba.models import load_digits
from ganeval_numba.plots import sample_grid, staircase_plot, study_plot, write_study

notebook = Notebook("21_human_studies", globals())

# %% [markdown]
# ## The images
#
# The generators are mixtures of Gaussians, which draw better digits as they get more components. We
# fit each to some of the handwritten digits, and keep the rest as the real images. Real digits have
# only 17 grey levels, so we round the samples to those: a study should measure the model, and not a
# clue that the pipeline left behind.

# %%
train, real = load_digits(rng=seed).split(1200)
rng = np.random.default_rng(seed)
fake = {}
for count in components:
    mixture = GaussianMixture(count, reg_covar=1e-4, random_state=seed).fit(train.rows)
    rows = rng.permutation(mixture.sample(len(real))[0])
    fake[f"Mixture of {count}"] = np.round(16 * rows.clip(0, 1)).reshape(real.images.shape) / 16

notebook.figure(sample_grid({"Real": real.images, **fake}, columns=12), "digits")

# %% [markdown]
# ## Take a study
#
# Each page is one file that needs no server. Open it in a browser of its own, as JupyterLab's
# preview blocks the download of your answers. The untimed and the timed study follow HYPE, the
# *Human eYe Perceptual Evaluation* of Zhou et al. (2019). As there, people are told whether each
# answer was right. That feedback teaches people what to look for, so turning it off flatters a
# model.

# %%
pages = []
for mode in ("untimed", "timed", "pairwise"):
    file_name = f"study_{mode}.html"
    page = write_study(
        real.images,
        {name: images[:200] for name, images in fake.items()},
        notebook.output_path(file_name) or cache_directory("studies") / file_name,
        mode=mode,
        trials=page_trials * len(fake) if mode == "pairwise" else page_trials,
        blocks=1,
        feedback=mode != "pairwise",
        title="Which digits were written by hand?",
        rng=seed,
    )
    pages.append(f"`{page.name if output_dir else page}`")
notebook.say(f"The pages are {', '.join(pages)}.")

# %% [markdown]
# ## The answers
#
# A simulated observer gets a noisy impression of each image: a number drawn from $N(0, 1)$ if the
# image is real, and from $N(d, 1)$ if it is generated. The larger $d$ is, the easier the task. The
# observer is right with probability $\Phi(d/2)$, where $\Phi$ is the standard normal distribution
# function. To tie $d$ to these images, we make the median observer as accurate as a classifier
# trained to tell them apart. People look for other things than a classifier does, so what follows
# shows the scoring, and does not predict their answers.

# %%
if answers_path:
    table = read_study_answers(answers_path)
    # A file of per-participant summaries has no modes, and is scored as an untimed study.
    answers = dict(list(table.groupby("mode"))) if "mode" in table else {"untimed": table}
    notebook.say(f"Read {len(table):,} rows of answers.")
else:
    separations = {}
    for name, images in fake.items():
        accuracy = classifier_test(real.rows, images.reshape(len(images), -1), rng=seed).statistic
        separations[name] = 2 * norm.ppf(np.clip(accuracy, 0.5, 0.999))
    answers = {
        mode: simulate_study(separations, mode=mode, participants=participants, rng=rng)
        for mode in ("untimed", "timed", "pairwise")
    }
    listed = "\n".join(f"- {name}: d = {gap:.2f}" for name, gap in separations.items())
    notebook.say(f"**These {participants} observers are simulated.**\n\n{listed}")
    notebook.record(separations=separations)

results = {}

# %% [markdown]
# ## With unlimited time: HYPE∞
#
# The score is the error rate, averaged over the two kinds of image and then over people:
#
# $$\mathrm{HYPE}_\infty = \tfrac12 \big(P(\text{called real} \mid \text{generated})
# + P(\text{called generated} \mid \text{real})\big).$$
#
# At 0.5 people cannot tell. One person's answers resemble each other, so the interval is taken over
# people, not over trials. We also score the time that they take to answer, since people hesitate
# over a hard case.

# %%
if "untimed" in answers:
    results["error_rate"] = hype_infinity(answers["untimed"])
    if answers["untimed"]["response_ms"].notna().any():
        results["response_ms"] = response_times(answers["untimed"])
    best, score = next(iter(results["error_rate"].models.items()))
    notebook.say(f"`{best}` causes the most errors, at a rate of {score:.3f}.")

# %% [markdown]
# ## Against the clock: HYPE-time
#
# Each image appears briefly, and scrambled images follow to wipe out its afterimage. The
# *exposure*, or time on screen, falls by 10 ms after a right answer and rises by 30 ms after a
# wrong one. This rule is called a *staircase*. It stops drifting when the share $p$ of right
# answers has $10p = 30(1 - p)$, that is, at 75 %. The score is the exposure that occurs most often
# in a block of trials, and a better model needs a longer look. A model that holds people below 75 %
# even at one second pushes the staircase to its ceiling, where all such models tie.

# %%
if "timed" in answers:
    results["threshold_ms"] = hype_time(answers["timed"])
    notebook.figure(staircase_plot(answers["timed"]), "staircases")

# %% [markdown]
# It is easy to swap the two steps by mistake. Falling by 30 ms and rising by 10 aims at 25 % right,
# which is worse than guessing. Here is what that would do to a perfect model, about which a
# simulated observer can only guess:

# %%
staircases = {"default": Staircase(), "swapped": Staircase(down_ms=30, up_ms=10)}
perfect = {}
for name, staircase in staircases.items():
    guesses = simulate_study(
        {"perfect": 0}, mode="timed", participants=participants, staircase=staircase, rng=rng
    )
    perfect[name] = hype_time(guesses)["perfect"].value
notebook.record(perfect_model_ms=perfect)
notebook.say(
    f"It scores {perfect['default']:.0f} ms with our default, and {perfect['swapped']:.0f} ms with "
    "the steps swapped, on a scale from 100 (worst) to 1,000 (best)."
)

# %% [markdown]
# ## Side by side: Bradley-Terry
#
# People choose the more real of two images. Each source gets a strength $s$, fitted so that
#
# $$P(i \text{ is preferred to } j) = \frac{1}{1 + e^{s_j - s_i}}.$$
#
# The real images take part as one more source, which shows how far the best model has to go.

# %%
if "pairwise" in answers:
    results["strength"] = bradley_terry(answers["pairwise"])
    (first, top), (second, runner_up), *_ = results["strength"].models.items()
    chance = 1 / (1 + np.exp(runner_up.value - top.value))
    notebook.say(f"By this fit, `{first}` is preferred to `{second}` {chance:.0%} of the time.")

# %% [markdown]
# ## All together
#
# Further right is better in every panel, and the bars are 95 % intervals. None of these scores
# sees lost diversity or copying: a model that repeats one training image would do very well.

# %%
notebook.figure(study_plot(*results.values()), "scores")
notebook.record(
    simulated=any(scores.simulated for scores in results.values()),
    **{measure: scores.to_frame()["value"].to_dict() for measure, scores in results.items()},
)

# %% [markdown]
# Here are the same scores as numbers. `low` and `high` are the ends of each interval.

# %%
for scores in results.values():
    print(scores, end="\n\n")

# %% [markdown]
# Next, [notebook 22](22_failure_atlas.ipynb) returns to the automatic metrics, and maps which of
# them sees which fault.
