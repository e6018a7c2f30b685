"""Scores of human studies: error rate, exposure threshold, response time and preference.

Each function takes a table from :func:`~ganeval_numba.inputs.read_study_answers` and uses the
trials of its own mode. One person's answers resemble each other, so every interval is taken over
participants, not over trials. The images count as fixed: show many, so that their choice matters
little.
"""

import math
from collections.abc import Mapping

import numpy as np
import pandas as pd
from scipy.special import ndtri, stdtrit

from ganeval_numba.base.checks import as_choice
from ganeval_numba.base.errors import InputError
from ganeval_numba.base.intervals import mean_estimate
from ganeval_numba.studies.paired_strengths import fit_strengths
from ganeval_numba.studies.pooling import PERSON, provenance, without_early_stops
from ganeval_numba.studies.results import ModelScore, StudyScores
from ganeval_numba.studies.tables import KINDS, as_answers, is_summary

_IMAGES = ("all", *KINDS)
# Two frames of a 60 Hz screen: rounding to whole frames cannot explain a larger error.
_EXPOSURE_TOLERANCE_MS = 34


def hype_infinity(answers: pd.DataFrame, *, images: str = "all") -> StudyScores:
    """Score an untimed real-or-generated study by how often people are wrong (HYPE∞).

    A participant's error rate is the mean of their rates on real and on generated images; a
    model's is the mean over participants. The range is 0 to 1 and higher is better: 0.5 means that
    people cannot tell, and more that samples look more real than the data. It is blind to lost
    diversity and to copying, and it falls when people get feedback. Source: Zhou et al. (2019),
    *HYPE: A Benchmark for Human eYe Perceptual Evaluation of Generative Models*.

    Those who stopped at or before half of a model's trials are left out of its score, with a note.

    Parameters
    ----------
    answers
        Untimed trials, or one summary row for each participant and model.
    images
        "all", or "real" or "generated" for the error rate on that kind alone.

    Returns
    -------
    StudyScores
        Each model's mean, standard error and 95 % t interval over participants.
    """
    as_choice(images, "images", _IMAGES)
    table = as_answers(answers)
    notes: list[str] = []
    if is_summary(table):
        rates = _summary_column(table, "error_rate", images)
    else:
        table, notes = without_early_stops(_trials_of(table, "untimed"))
        wrong = table.assign(wrong=table["answer"] != table["truth"])
        by_kind = wrong.groupby([*PERSON, "truth"])["wrong"].mean().unstack()
        kinds = KINDS if images == "all" else [images]
        rates = by_kind.reindex(columns=kinds).mean(axis=1, skipna=False)
    return _participant_means(
        f"Error rate on {images} images", rates, table, maximum=1, notes=notes
    )


def hype_time(answers: pd.DataFrame) -> StudyScores:
    """Score a timed study by the exposure that people need to tell real from generated (HYPE-time).

    A block's threshold is its most frequent exposure, or the mean of several that tie. Thresholds
    are averaged over a participant's complete blocks, then over participants. The result lies
    within the staircase's bounds and higher is better. Models that are obvious at the shortest
    exposure, or hidden at the longest, all tie there. Like :func:`hype_infinity`, it is blind to
    lost diversity and to copying. Source: Zhou et al. (2019).

    Parameters
    ----------
    answers
        Timed trials.

    Returns
    -------
    StudyScores
        Each model's threshold in milliseconds, with a 95 % t interval over participants.
    """
    table = _trials_of(as_answers(answers), "timed")
    blocks = table.groupby([*PERSON, "session", "block"])
    unfinished = blocks.size() < blocks["block_size"].max()
    modes = blocks["exposure_ms"].agg(lambda exposures: exposures.mode().mean())
    notes = []
    if unfinished.any():
        notes.append(f"Unfinished blocks were left out: {unfinished.sum()} of {len(unfinished)}.")
    mistimed = (table["shown_ms"] - table["exposure_ms"]).abs() > _EXPOSURE_TOLERANCE_MS
    if mistimed.any():
        notes.append(
            f"The screen missed the exposure by over {_EXPOSURE_TOLERANCE_MS} ms in "
            f"{mistimed.sum()} of {len(table)} trials; compare shown_ms with exposure_ms."
        )
    thresholds = modes.mask(unfinished).groupby(PERSON).mean()
    # Only a bound of the staircase can hold the exposure still from one trial to the next.
    in_order = table.sort_values("trial", kind="stable")
    held = in_order.groupby([*PERSON, "session", "block"])["exposure_ms"].diff() == 0
    own_notes = {
        model: f"{share:.0%} of trials stayed at a bound of the staircase, so the true threshold "
        "may lie beyond it."
        for model, share in held.groupby(table["model"]).mean().items()
        if share > 0.1
    }
    return _participant_means(
        "Exposure threshold (ms)", thresholds, table, notes=notes, own_notes=own_notes
    )


def response_times(answers: pd.DataFrame, *, images: str = "all") -> StudyScores:
    """Measure how long people take to call an image real or generated.

    This is each participant's mean time a trial, right or wrong, averaged over participants. It is
    positive, and longer suggests samples that are harder to spot. It also reflects diligence and
    pauses, so read it beside :func:`hype_infinity`. In a timed study the clock starts after the
    masks. Early stops are treated as in :func:`hype_infinity`. Source: Beigy's lecture (2024).

    Parameters
    ----------
    answers
        Untimed trials, timed trials, or one summary row for each participant and model.
    images
        "all", or "real" or "generated" for the time on that kind alone.

    Returns
    -------
    StudyScores
        Each model's time in milliseconds, with a 95 % t interval over participants.
    """
    as_choice(images, "images", _IMAGES)
    table = as_answers(answers)
    notes: list[str] = []
    if is_summary(table):
        times = _summary_column(table, "response_ms", images)
    else:
        modes = set(table["mode"])
        if {"timed", "untimed"} <= modes:
            raise InputError(
                "answers holds timed and untimed trials, whose response times do not compare. "
                "Select one, as in answers[answers['mode'] == 'untimed']."
            )
        mode = "timed" if "timed" in modes else "untimed"
        table, notes = without_early_stops(_trials_of(table, mode))
        chosen = table["truth"].isin(KINDS if images == "all" else [images])
        times = table.assign(time=table["response_ms"].where(chosen)).groupby(PERSON)["time"].mean()
    return _participant_means(f"Response time on {images} images (ms)", times, table, notes=notes)


def bradley_terry(answers: pd.DataFrame) -> StudyScores:
    """Rank the sources of a pairwise study by their Bradley-Terry strength.

    The model is P(i is preferred to j) = 1 / (1 + exp(s_j − s_i)), fitted by maximum likelihood
    with the strengths summing to zero. Higher is better, and a gap of 1 means being preferred 73 %
    of the time. Strengths compare only within one study, and one scale cannot express preferences
    that run in a circle. Origin: Bradley and Terry (1952).

    Parameters
    ----------
    answers
        Pairwise trials.

    Returns
    -------
    StudyScores
        Each source's strength, best first. Its standard error is clustered by participant, and
        never below that of independent trials.
    """
    table = _trials_of(as_answers(answers), "pairwise")
    simulated, notes = provenance(table)
    names, sides = np.unique(table[["left", "right"]].to_numpy(), return_inverse=True)
    left_won = (table["answer"] == "left").to_numpy()[:, np.newaxis]
    winners, losers = np.where(left_won, sides, sides[:, ::-1]).T
    judges = pd.factorize(table["participant"])[0]
    fit = fit_strengths(winners, losers, judges, list(names))
    if fit.padded:
        notes.append(
            "Some sources never lost to the rest, so their lead has no finite estimate. Half a win "
            "was added each way to every compared pair, which understates that lead."
        )
    if judges.max() == 0:
        notes.append("One participant: the intervals describe that participant alone.")
    quantile = stdtrit(judges.max(), 0.975) if judges.max() else ndtri(0.975)
    judged = pd.Series(judges.repeat(2)).groupby(sides.ravel()).nunique()
    scores = {
        name: ModelScore(
            value, (value - quantile * error, value + quantile * error), tuple(notes), error, count
        )
        for name, value, error, count in zip(
            names, fit.values, fit.standard_errors.tolist(), judged.tolist(), strict=True
        )
    }
    return StudyScores("Bradley-Terry strength", _highest_first(scores), simulated, tuple(notes))


def _trials_of(table: pd.DataFrame, mode: str) -> pd.DataFrame:
    found = ["summaries"] if is_summary(table) else sorted(set(table["mode"]))
    if mode not in found:
        raise InputError(f"This score needs {mode} trials, but answers holds only {found}.")
    return table[table["mode"] == mode]


def _summary_column(table: pd.DataFrame, measure: str, images: str) -> pd.Series:
    return table.set_index(PERSON)[measure if images == "all" else f"{images}_{measure}"]


def _participant_means(
    measure: str,
    values: pd.Series,
    table: pd.DataFrame,
    *,
    maximum: float = math.inf,
    notes: list[str] | None = None,
    own_notes: Mapping[str, str] | None = None,
) -> StudyScores:
    """Average ``values``, indexed by model and participant and NaN where one has no value."""
    simulated, shared = provenance(table)
    shared += notes or []
    if values.isna().all():
        raise InputError(
            f"No participant in answers has what {measure!r} needs: a column is missing or empty, "
            "or everyone stopped too early."
        )
    for model, missing in values.isna().groupby("model"):
        if missing.any():
            shared.append(
                f"{model}: {missing.sum()} of {len(missing)} participants were left out for lack "
                "of answers."
            )
    models = {}
    for model, known in values.dropna().groupby("model"):
        remarks = [own_notes[model]] if own_notes and model in own_notes else []
        if len(known) == 1:
            remarks.append("One participant gives no interval over participants.")
        elif known.nunique() == 1:
            remarks.append("All participants agree exactly, so the interval is too narrow.")
        mean = mean_estimate(known.to_numpy(float), bounds=(0, maximum))
        error = float(known.sem()) if len(known) > 1 else None
        models[model] = ModelScore(
            mean.value, mean.interval, (*shared, *remarks), error, len(known)
        )
    return StudyScores(measure, _highest_first(models), simulated, tuple(shared))


def _highest_first(scores: dict[str, ModelScore]) -> dict[str, ModelScore]:
    return dict(sorted(scores.items(), key=lambda item: -item[1].value))
