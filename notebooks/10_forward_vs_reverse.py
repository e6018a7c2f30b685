# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3 (ipykernel)
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Forward against reverse KL: two ways to examine a student
#
# **Question.** The KL divergence between two distributions can be taken in either direction. How do
# the two directions differ, and which one does a GAN's training lower?
#
# **Answer.** They reward opposite mistakes. A single Gaussian fitted to the report's two clusters
# covers both under the forward KL, and picks one under the reverse KL. The first fit scores 0.78
# nats forward and 2.45 in reverse, while the second scores 17.3 and 0.69. Against an ideal
# discriminator, a GAN's generator mostly lowers the reverse KL. We confirm the report's Eq. 2,
# which says so, to about six decimal places.
#
# Section 4 of the report pictures the data, with density $p_r$, as a teacher, and the model, with
# density $p_g$, as a student. The teacher can set questions on any topic that the teacher knows.
# That exam is the *forward* Kullback-Leibler (KL) divergence, which is the same as scoring by
# likelihood. Or the student can choose the topic, and be marked on what they say. That exam is the
# *reverse* KL. In that order, they are
#
# $$\mathrm{KL}(p_r \,\Vert\, p_g) = E_{x \sim p_r}\Big[\ln \frac{p_r(x)}{p_g(x)}\Big]$$
#
# $$\mathrm{KL}(p_g \,\Vert\, p_r) = E_{x \sim p_g}\Big[\ln \frac{p_g(x)}{p_r(x)}\Big]$$
#
# A third exam, the Jensen-Shannon divergence (JSD), compares each density with their average $m$:
# $\mathrm{JSD} = \tfrac12 \mathrm{KL}(p_r \,\Vert\, m) + \tfrac12 \mathrm{KL}(p_g \,\Vert\, m)$.
#
# A student who could learn everything would pass all three. They differ only for one who cannot. So
# our student is a single Gaussian, and the teacher is the report's pair of Gaussians, which we call
# its two *modes*. Both densities are known, and every integral here is done on a grid, with no
# sampling noise.

# %% tags=["parameters"]
separations = [2, 4, 5, 6, 7, 8, 9, 10, 12]  # distances between two modes, in their own σ
n_checks = 8  # generators at which Eq. 2 is checked
grid_size = 160  # integration points along each axis
seed = 0  # for those generators
output_dir = ""  # folder for figures and results.json; empty only shows them
pdf = False  # also save figures as PDF

# %%
import numpy as np
import pandas as pd

import ganeval_numba as ge
from ganeval_numba.companion.experiments.single_gaussian import SingleGaussianFit, as_gaussian
from ganeval_numba.companion.figures.mixtures import fit_panels, fit_width_plot, gradient_check_plot
from ganeval_numba.companion.notebook import Notebook

notebook = Notebook("10_forward_vs_reverse", globals())
exams = {"forward_kl": "Forward KL", "reverse_kl": "Reverse KL", "js_divergence": "JSD"}

# %% [markdown]
# ## One student for each exam
#
# We fit the Gaussian that does best in each exam, and draw its contours over the data. JSD has two
# local minima, so we search from two starting points: one that covers both modes, and one that sits
# on a single mode.

# %%
teacher = ge.report_mixture()
fit = SingleGaussianFit(teacher, grid_size)
students = {
    "Forward KL": fit.best("forward_kl"),
    "Reverse KL": fit.best("reverse_kl"),
    "JSD, from both modes": fit.descend("js_divergence", fit.moment_match),
    "JSD, from one mode": fit.descend("js_divergence", fit.components[0]),
}
gaussians = {name: as_gaussian(theta) for name, theta in students.items()}
notebook.figure(fit_panels(ge.report_dataset(), gaussians), "students")

# %% [markdown]
# Forward KL charges without limit for real data that the model leaves out, so its student stretches
# over both modes and peaks in the gap, where there are none. Reverse KL charges without limit for
# output that is not real, and only $\ln 2$ for leaving out half of the data, so its student learns
# one mode perfectly. Now each sits all three exams; the marks are in nats, and lower is better.

# %%
marks = pd.DataFrame(
    {
        title: [fit.divergence(exam, theta) for theta in students.values()]
        for exam, title in exams.items()
    },
    index=pd.Index(students, name="Trained under"),
)
notebook.table(marks.round(4), "marks")

# %%
js_both, js_one = marks["JSD"].iloc[2:]
notebook.record(
    forward_student=dict(zip(exams, marks.loc["Forward KL"], strict=True)),
    reverse_student=dict(zip(exams, marks.loc["Reverse KL"], strict=True)),
    js_both_modes=js_both,
    js_one_mode=js_one,
)
notebook.say(f"JSD gives {js_both:.4f} for covering both modes, and {js_one:.4f} for choosing one.")

# %% [markdown]
# So on these data JSD hardly has a preference. The two KL divergences rank the students in opposite
# orders, which is a good reason to report both.
#
# ## When does a student give up on a mode?
#
# We move two round modes apart, and measure the length of the best fit along the line between them.
# Distances are in $\sigma$, the standard deviation of one mode, so a length of 1 means that the
# student covers a single mode.

# %%
lengths = {title: [] for title in exams.values()}
for separation in separations:
    pair = SingleGaussianFit(ge.GaussianMixture([1, 1], [[0, 0], [separation, 0]], 1), grid_size)
    for exam, title in exams.items():
        lengths[title].append(np.sqrt(as_gaussian(pair.best(exam)).covariances[0, 0, 0]))

report_separation = teacher.mahalanobis(teacher.means)[0, 1]
notebook.figure(fit_width_plot(separations, lengths, report_separation), "separation")

# %%
gives_up_at = {}
for exam, title in exams.items():
    fits = zip(separations, lengths[title], strict=True)
    # The fit is as short as one mode, though the two are well apart.
    on_one_mode = [gap for gap, length in fits if length < 1.2 < gap / 2]
    gives_up_at[exam] = min(on_one_mode, default=None)

notebook.record(gives_up_at=gives_up_at, report_separation=report_separation)
outcomes = [
    f"{exams[exam]} keeps both modes throughout."
    if gap is None
    else f"{exams[exam]} has dropped a mode by {gap}σ."
    for exam, gap in gives_up_at.items()
]
notebook.say(f"{' '.join(outcomes)} The report's modes are {report_separation:.1f}σ apart.")

# %% [markdown]
# ## Which exam does a GAN study for?
#
# The report's Eq. 2, from Arjovsky and Bottou (2017), says that against the optimal discriminator
# $D^* = p_r / (p_r + p_g)$ the usual generator loss has this gradient:
#
# $$\nabla_\theta\, E_z[-\ln D^*(G_\theta(z))]
#   = \nabla_\theta\, [\mathrm{KL}(p_g \,\|\, p_r) - 2\,\mathrm{JSD}(p_g \,\|\, p_r)]$$
#
# Our student is a generator, $G_\theta(z) = \mu + Lz$, whose five parameters $\theta$ are the mean
# $\mu$ and the triangular matrix $L$. We compute both sides of the equation at random generators
# that lie between the two students, holding $D^*$ fixed on the left. To show that this check can
# fail, we also try two tempting alternatives for the right side: the reverse KL alone, and the
# gradient of the original minimax game. A candidate is right if its points lie on the diagonal of
# the figure.

# %%
rng = np.random.default_rng(seed)
shares = rng.random((n_checks, 1))
thetas = shares * fit.moment_match + (1 - shares) * fit.components[0]
thetas += rng.normal(0, 0.05, thetas.shape)

wide = SingleGaussianFit(teacher, 2 * grid_size, reach=14)  # some of these spread far
training = np.array([wide.generator_gradient(theta) for theta in thetas])
reverse, js = (
    np.array([wide.divergence_gradient(exam, theta) for theta in thetas])
    for exam in ("reverse_kl", "js_divergence")
)
candidates = {
    "Reverse KL − 2 JSD (Eq. 2)": reverse - 2 * js,
    "Reverse KL alone": reverse,
    "2 JSD, the minimax game": 2 * js,
}
notebook.figure(gradient_check_plot(training, candidates), "equation_2")

# %%
equation_error, reverse_error, js_error = (
    np.abs(candidate - training).max() for candidate in candidates.values()
)
notebook.record(equation_2_error=equation_error, reverse_kl_alone_error=reverse_error)
notebook.say(
    f"Over {training.size} partial derivatives, up to {np.abs(training).max():.0f} in size, the "
    f"two sides of Eq. 2 differ by at most {equation_error:.0e}. Reverse KL alone is off by up to "
    f"{reverse_error:.1f}, and the minimax gradient by up to {js_error:.0f}."
)

# %% [markdown]
# So a GAN studies mostly for the reverse exam. That is why the report wants it marked by that one,
# and it is one reason why GANs drop modes.
#
# Next, [notebook 11](11_monitoring.ipynb) watches both divergences while a GAN trains.
