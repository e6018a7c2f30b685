# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3 (ipykernel)
#     language: python
#     name: python3
# ---

# %% [markdown]
# # The failure atlas: which metric sees which fault?
#
# **Question.** Which metric notices which fault of a generative model, and is any one metric
# enough?
#
# **Answer.** No one metric is enough. We plant nine faults in each of two data sets, and FID
# reliably detects 8 of those 18 at moderate strength. The best single metrics, the reverse KL among
# them, detect 15. Some metrics even reward a fault: precision prefers a model that has collapsed.
# The scorecard's default metrics together detect all 18, and with 400 rows its diagnosis names the
# right fault about 99 % of the time, although its rules were designed on faults like these.
#
# A trained GAN has several faults at once, and nobody knows how large they are. So we build models
# with one known fault, from real digits and from a mixture of Gaussians, and count how often each
# metric notices. Then we test the scorecard's *diagnosis*, the sentences in which it names a fault,
# in the same way. [Notebook 14](14_metric_tour.ipynb) introduces the main metrics, and the
# [list of metrics](../docs/metrics.md) defines them all.
#
# At its default size this is the slowest notebook, at about twenty minutes on two cores. Setting
# `slow_repeats` and `slowest_repeats` to 0 leaves out the slowest metrics.

# %% tags=["parameters"]
data = ["digits", "mixture"]  # also "mnist" (28 × 28 pixels; needs the mnist extra)
sizes = [50, 100, 200, 400]  # rows in each of the training, real and generated sets; at most 400
repeats = 30  # cases of each fault, strength and size
null_repeats = 119  # cases of a perfect model at each size; at least 39
slow_repeats = 10  # for PRD, the classifier test and the divergences; 0, or at least 5
slowest_repeats = 5  # for the neural net divergence and the Geometry Score; 0, or at least 5
diagnosis_repeats = 60  # cases of each moderate fault for the diagnosis
table_repeats = 20  # cases of each fault in a table
jobs = 0  # processes; 0 starts one per core. The results do not depend on it
seed = 0  # for every case
output_dir = ""  # folder for figures and results.json; empty only shows them
pdf = False  # also save each figure as PDF

# %%
import math

import numpy as np
import pandas as pd

import ganeval_numba as ge
from ganeval_numba.base.intervals import share_estimate
from ganeval_numba.companion.experiments import atlas, table_atlas
from ganeval_numba.companion.experiments.atlas_cases import FAULTS, NO_FAULT, STRENGTHS, load_source
from ganeval_numba.companion.figures.atlas import power_map, rows_map
from ganeval_numba.companion.notebook import Notebook
from ganeval_numba.datasets.penguins import load_penguins
from ganeval_numba.datasets.table_faults import TABLE_FAULTS, plant
from ganeval_numba.diagnosis.chance import LEVEL
from ganeval_numba.metrics.catalogue import METRICS
from ganeval_numba.plots import sample_grid

notebook = Notebook("22_failure_atlas", globals())

# %% [markdown]
# ## Nine faults
#
# The digits are 8 × 8 pixels, scored as they are. The mixture is ten Gaussians on a ring in the
# plane. So each has ten *modes*, or clusters. A *case* is three sets that share no row: training
# rows, real rows to score against, and rows that pose as a model's samples. A fault then spoils the
# last:
#
# - **dropped modes**: some modes are never drawn;
# - **collapse**: every row moves toward the centre of its mode;
# - **invented mode**: some rows gather round a new centre, a 4 on its side or the hub of the ring;
# - **outliers**: some rows are uniformly random;
# - **noise**, **blur**, **shift**: every row moves, at random, toward its blurred self, or all in
#   one direction;
# - **memorised**, **noisy copies**: some rows are training rows, as they are or under faint noise.
#
# Each fault comes in three strengths, which the table lists. Distances are in *mode radii*: the
# root mean square distance from a row to its mode's centre.

# %%
sources = {name: load_source(name) for name in data}
largest = max(sizes)
strengths = {
    fault: {name: factor * about.moderate for name, factor in STRENGTHS.items()}
    | {"unit": about.unit, "family": about.family}
    for fault, about in FAULTS.items()
}
notebook.table(pd.DataFrame(strengths).T, "strengths")

# %% [markdown]
# This is how the moderate faults look on the digits.

# %%
digits = load_source("digits")
pictures = {
    fault: digits.draw(fault, 1, 20, np.random.default_rng(seed)).fake.images.clip(0, 1)
    for fault in (NO_FAULT, *FAULTS)
}
notebook.figure(sample_grid(pictures, columns=20, title="Moderate faults"), "faults")

# %% [markdown]
# ## Power at a 5 % false-alarm rate
#
# Metrics have different scales, and most have no p-value. So each is held against its own scores
# $s_1, \dots, s_N$ for a perfect model at the same sample size. A score $s$ *detects* a fault if
#
# $$\frac{1 + \#\{i : s_i \text{ is at least as bad as } s\}}{1 + N} \le 0.05,$$
#
# and the metric's *power* is the share of cases in which it does. For some metrics a value can be
# too high as well as too low, and those are tested on both sides, at 2.5 % each. We also count the
# opposite, a faulty model that scores significantly *better* than a perfect one: there the metric
# *rewards* the fault.
#
# In the figure, blue means that a fault is detected and orange that it is rewarded. The scorecard's
# default metrics are in bold. The slow metrics, including the divergences, get fewer cases than the
# others, so their power is measured more roughly.

# %%
general = [metric for metric in METRICS.values() if metric.group != "table"]
efforts = {metric.family: atlas.Effort(repeats, null_repeats) for metric in general}
for family in ("prd", "classifier_test", "divergences"):
    efforts[family] = atlas.Effort(slow_repeats, 4 * slow_repeats - 1)
for family in ("neural_net_divergence", "geometry_score"):
    efforts[family] = atlas.Effort(slowest_repeats, 4 * slowest_repeats - 1, everywhere=False)
efforts = {family: effort for family, effort in efforts.items() if effort.repeats}

scores = atlas.score_cases(sources, sizes, efforts, seed=seed, jobs=jobs or None)
rates = atlas.detection_rates(scores)

# %%
names = [name for name, metric in METRICS.items() if metric.family in efforts]
groups = {name: METRICS[name].group for name in names}
defaults = [name for name in names if METRICS[name].default]
cells = pd.MultiIndex.from_product([data, FAULTS, STRENGTHS], names=["data", "fault", "strength"])


def at_largest_size(shares: pd.Series) -> pd.DataFrame:
    """Return a row for each metric, and a column for each data set, fault and strength."""
    return shares.xs(largest, level="rows").unstack("metric").T.reindex(names, columns=cells)


def by_metric(table: pd.DataFrame) -> dict:
    return {name: row.tolist() for name, row in table.iterrows()}


power, rewarded = at_largest_size(rates["power"]), at_largest_size(rates["rewarded"])
notebook.record(cells=list(map(list, cells)), power=by_metric(power), rewarded=by_metric(rewarded))
notebook.figure(power_map(power.where(power >= rewarded, -rewarded), groups, defaults), "atlas")

# %% [markdown]
# Here is the power of the scorecard's default metrics against the moderate faults, in numbers.

# %%
moderate = power.xs("moderate", axis=1, level="strength")
notebook.table(moderate.loc[defaults].T.rename_axis(columns=None).round(2), "moderate_power")

# %%
detected = moderate >= atlas.ENOUGH_POWER
fooled = rewarded.xs("moderate", axis=1, level="strength") >= atlas.ENOUGH_POWER
counts = detected.sum(axis=1)
notebook.record(detected=counts.to_dict(), fooled=fooled.sum(axis=1).to_dict())
notebook.say(
    f"Of the {detected.shape[1]} moderate faults, FID detects {counts['fid']} with a power of "
    f"{atlas.ENOUGH_POWER:.0%} or more, and KID {counts['kid']}. The most that any metric detects "
    f"is {counts.max()} (`{counts.idxmax()}`). Of the {len(names)} metrics, "
    f"{fooled.any(axis=1).sum()} reward at least one fault just as reliably."
)

# %% [markdown]
# FID sees only the mean and the covariance, and KID little more. A ring keeps much the same mean
# and covariance whatever happens inside its modes, while in 64 dimensions almost any fault disturbs
# them. Precision and recall fail in another way. They draw a ball round each row of one set, and
# count the rows of the other that fall inside. A collapsed model keeps to the safest places, which
# raises its precision. A noisy one gets such large balls that they hold every real row, which
# raises its recall.
#
# ## How many rows does it take?
#
# The same experiment on smaller sets gives the least size at which the power reaches 80 %. A metric
# that refuses so few rows counts as missing the fault. The two slowest ran at the largest size
# only.

# %%
needed = atlas.rows_needed(rates["power"]).unstack("metric").T
needed = needed.reindex(names, columns=moderate.columns)
notebook.figure(rows_map(needed, groups, defaults), "rows_needed")
notebook.record(rows_needed=by_metric(needed))

# %% [markdown]
# ## Borji's seven desiderata
#
# The report quotes seven *desiderata*, the properties that Borji (2019) asks of a measure. The
# atlas puts a number on five of them:
#
# | Desideratum | Measured here as |
# |---|---|
# | Discriminability | dropped modes, collapse, invented modes and outliers detected |
# | Detecting overfitting | memorised rows and noisy copies detected |
# | Sensitivity to distortions | noise, blur and shift detected |
# | Well-defined bounds | whether the value has a least and a greatest |
# | Low sample and computational complexity | the median rows for the faults it detects; its time |
# | Disentangled latent spaces | not here: it needs the generator (notebook 19) |
# | Agreement with perceptual judgements | not here: it needs people (notebook 21) |

# %%
FAMILIES_OF = {
    "discriminability": {"missing", "narrow", "unrealistic"},
    "overfitting": {"copies"},
    "distortions": {"distorted"},
}
families = detected.columns.get_level_values("fault").map(lambda fault: FAULTS[fault].family)
desiderata = pd.DataFrame(
    {name: detected.loc[:, families.isin(own)].mean(axis=1) for name, own in FAMILIES_OF.items()}
)
meets_all = desiderata.index[(desiderata == 1).all(axis=1)]
desiderata["bounded"] = [bool(np.isfinite(METRICS[name].bounds).all()) for name in names]
desiderata["median rows"] = needed.median(axis=1)
desiderata["faults detected"], desiderata["faults rewarded"] = counts, fooled.sum(axis=1)
notebook.table(desiderata.round(2), "desiderata")
notebook.say(f"Metrics that reach 1 in the first three columns: {', '.join(meets_all) or 'none'}.")

# %% [markdown]
# Borji likewise thought it unlikely that one score could cover everything. The time that each
# metric takes depends on the machine, so `invoke bench -n metric_costs` measures it separately.

# %% [markdown]
# ## The default set
#
# No one metric will do, so the scorecard runs several. For each fault, here is the best default
# metric beside the best of the others. The Inception Score is left out of the first, since it runs
# only with a classifier. Taking the best of many flatters both columns at weak strength.

# %%
always = [name for name in defaults if "probabilities" not in METRICS[name].needs]
best = pd.DataFrame(
    {
        (label, column): values
        for label, table in {"default": power.loc[always], "other": power.drop(always)}.items()
        for column, values in {"metric": table.idxmax(), "power": table.max().round(2)}.items()
    }
)
notebook.table(best.drop("strong", level="strength"), "default_set")
covered = detected.loc[always].any()
notebook.record(covered_by_defaults=int(covered.sum()))
notebook.say(
    f"Together the defaults detect {covered.sum()} of the {len(covered)} moderate faults. FID and "
    f"KID alone detect {detected.loc[['fid', 'kid']].any().sum()}."
)

# %% [markdown]
# ## The diagnosis
#
# A table of metrics still leaves the reader to work out what is wrong, and the orange cells show
# how easily that misleads. So a scorecard also names the fault. It pools the real and generated
# rows, and looks for one sign of each family: regions with only real rows, regions with only
# generated ones, samples crowded into the modes' cores or scattered round them, and so on.
# Shuffling the labels tells how strong the strongest sign gets by chance, so no threshold is fitted
# to any data. Single columns and pairs of columns take part in the same test, and no column's unit
# matters.

# %%
case = digits.draw("dropped modes", 1, largest, np.random.default_rng(seed))
ge.evaluate(case.real.rows, case.fake.rows, train=case.train.rows)

# %% [markdown]
# The signs, their rules and the moderate sizes were settled on other seeds than the default one. An
# answer is right only if it names the fault's family **and nothing else**. The other strengths and
# sizes get a tenth as many cases, and the perfect model five times as many.

# %%
plan = {}
for setting in atlas.settings(sources, sizes):
    if (setting.strength, setting.rows) == ("moderate", largest):
        plan[setting] = diagnosis_repeats * (5 if setting.fault == NO_FAULT else 1)
    elif setting.fault != NO_FAULT:
        plan[setting] = math.ceil(diagnosis_repeats / 10)

answers = atlas.diagnose_cases(sources, plan, seed=seed, jobs=jobs or None)
perfect, faulty = answers[answers["fault"] == NO_FAULT], answers[answers["fault"] != NO_FAULT]
central = faulty[(faulty["strength"] == "moderate") & (faulty["rows"] == largest)]
by_fault = central.groupby(["fault", "data"], sort=False)["right"].mean().unstack().reindex(FAULTS)
notebook.table(by_fault.round(3), "diagnosis_right")

# %%
named = share_estimate(central["right"].sum(), len(central))
alarms = share_estimate(perfect["alarm"].sum(), len(perfect))
notebook.record(
    named_rightly=[named.value, *named.interval],
    false_alarms=[alarms.value, *alarms.interval],
    false_alarms_by_data=perfect.groupby("data")["alarm"].mean().to_dict(),
)
notebook.say(
    f"Of {len(central):,} moderate faults, the diagnosis names {named:.1%} rightly. Of "
    f"{len(perfect):,} perfect models, it accuses {alarms:.1%}; by design that chance is at most "
    f"{LEVEL:.0%}."
)

# %% [markdown]
# Weaker faults and smaller sets are harder. In the next table, `alarm` is the share of cases in
# which the diagnosis finds any fault, and `right` is the share in which it names the right one
# alone.

# %%
trend = faulty.groupby(["strength", "rows"])[["alarm", "right"]].mean()
notebook.table(trend.reindex(STRENGTHS, level="strength").round(3), "diagnosis_by_strength")

# %% [markdown]
# ## Faults in a table
#
# A table's columns have names and units of their own, so its faults are of another kind: one column
# is shifted, a category is lost, or two columns stop going together. We split 344 real penguins in
# two, and spoil one column of the half that poses as a model's samples. The reading should name
# that column first, and say what is wrong in the data's own terms.

# %%
penguins = load_penguins()
real, fake = table_atlas.split(penguins, len(penguins), np.random.default_rng(seed))
examples = {
    "shifted": "body_mass_g",
    "narrow": "bill_length_mm",
    "gaps": "flipper_length_mm",
    "lost category": "species",
    "lost relation": "bill_depth_mm",
}
findings = []
for fault, column in examples.items():
    card = ge.evaluate(real, plant(fake, fault, column, rng=seed), metrics="column_shapes")
    findings.append(f"- **Planted in `{column}`: {fault}.** {card.reading[0]}")
notebook.say("\n".join(findings))

# %% [markdown]
# Each of ten faults is now planted in random columns that it suits. The first finding has the
# *right column* if it names it, and the *right fault* if it also gives the fault's name. *Nothing
# else* means that no finding blames other columns.

# %%
planted = table_atlas.diagnose_planted(penguins, len(penguins), table_repeats, seed=seed)
shares = planted.drop(columns="column").groupby("fault", sort=False).mean()
shares.insert(
    0, "size", [f"{TABLE_FAULTS[f].moderate:g} {TABLE_FAULTS[f].unit}" for f in shares.index]
)
notebook.table(shares.round(2), "table_faults")
located = share_estimate(planted["right column"].sum(), len(planted))
notebook.record(right_column=[located.value, *located.interval])
notebook.say(
    f"With only {len(real)} rows a side, the first finding names the right column in "
    f"{located:.1%} of {len(planted):,} cases."
)

# %% [markdown]
# ## What this does not show
#
# Each case has one fault, and a real model has several: [Accuracy](../docs/accuracy.md#the-reading)
# has the results on those. The features are pixels and points in a plane; a
# network's features make some faults larger and hide others. And detection is not importance: with
# enough rows, a fault too small to matter is found too.
#
# Next, [notebook 23](23_image_methods.ipynb) tries the methods that are made for images alone.
