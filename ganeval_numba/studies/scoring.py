"""Scores of human studies: error rate, exposure threshold, response time and preference.

Each function takes a table from :func:`~ganeval_numba.inputs.read_study_answers` and uses the
trials of its own mode. One person's answers resemble each other, so every interval is taken over
participants, not over trials. The images count as fixed: show many, so that their choice matters
little.
"""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.optimize import minimize
from scipy.sparse.csgraph import connected_components
from scipy.special import expit, log_expit, ndtri, stdtrit

from ganeval_numba.base.checks import FloatArray, IntArray, as_choice
from ganeval_numba.base.errors import InputError
from ganeval_numba.base.intervals import mean_estimate
from ganeval_numba.base.results import Estimate, ShowsAsText
from ganeval_numba.studies.answers import KINDS, as_answers, is_summary
from ganeval_numba.studies.design import REAL, UNNAMED, plain_name


@dataclass(frozen=True)
class ModelScore(Estimate):
    """One model's score in a study: an `Estimate` that also knows how it was obtained.

    Attributes
    ----------
    standard_error
        The standard error of ``value``, or None where there is no interval.
    participants
        How many participants judged the model.
    """

    standard_error: float | None = None
    participants: int = 0


@dataclass(frozen=True)
class StudyScores(ShowsAsText):
    """One score for each model of a study; ``scores["name"]`` gives one of them.

    Attributes
    ----------
    measure
        What was measured, with its unit.
    models
        Each model's score, highest first.
    simulated
        Whether the answers came from simulated observers rather than people.
    notes
        Sentences that apply to every model. Each model's own notes repeat them.
    """

    measure: str
    models: dict[str, ModelScore]
    simulated: bool
    notes: tuple[str, ...] = ()

    def __getitem__(self, model: str) -> ModelScore:
        if model not in self.models:
            raise InputError(f"The study has no model {model!r}; it has {list(self.models)}.")
        return self.models[model]

    @property
    def title(self) -> str:
        """The measure, marked if the observers were simulated."""
        return self.measure + (", simulated observers" if self.simulated else "")

    def to_frame(self) -> pd.DataFrame:
        """Return one row a model, highest score first."""
        rows = [
            (score.value, score.standard_error, *(score.interval or (None, None)))
            for score in self.models.values()
        ]
        frame = pd.DataFrame(
            rows,
            index=pd.Index(list(self.models), name="model"),
            columns=["value", "standard_error", "low", "high"],
            dtype=float,
        )
        return frame.assign(
            participants=[score.participants for score in self.models.values()],
            observer="simulated" if self.simulated else "person",
        )

    def __str__(self) -> str:
        table = self.to_frame().drop(columns="observer").reset_index()
        own_notes = [
            f"{model}: {note}"
            for model, score in self.models.items()
            for note in score.notes
            if note not in self.notes
        ]
        return "\n".join(
            [
                self.title,
                table.to_string(index=False, float_format="{:.4g}".format, na_rep="-"),
                *(f"Note: {note}" for note in [*self.notes, *own_notes]),
            ]
        )


PERSON = ["model", "participant"]

_LISTED = 5


def provenance(table: pd.DataFrame) -> tuple[bool, list[str]]:
    """Return whether the observers were simulated, and the notes on who answered and how."""
    if table["observer"].nunique() > 1:
        raise InputError(
            "answers mixes people with simulated observers. Select one, as in "
            "answers[answers['observer'] == 'person']."
        )
    simulated = bool(table["observer"].iloc[0] == "simulated")
    notes = ["These observers are simulated: no person gave these answers."] if simulated else []
    if is_summary(table):
        return simulated, notes
    if table["feedback"].nunique() > 1:
        notes.append("Trials with and without feedback are pooled, though feedback lowers errors.")
    if shrunk := (table["shown_scale"] < 1).sum():
        notes.append(
            f"A small screen showed {shrunk} of {len(table)} trials below full resolution, which "
            "can hide flaws; see shown_scale."
        )
    sittings = _sittings(table)
    return simulated, [*notes, *_on_pages(sittings), *_on_names(sittings)]


def without_early_stops(table: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """Leave out, model by model, those who got through no more than half of its trials.

    A score is a mean over people, in which two answers would weigh as much as a hundred.
    """
    blocks = table.groupby([*PERSON, "session", "block"], dropna=False)
    # The last trial's number shows how far someone got, even if the caller has filtered rows.
    reached = blocks["trial"].max().clip(upper=blocks["block_size"].max()).fillna(blocks.size())
    planned = table["block_size"] * table["blocks"].fillna(1)
    share = reached.groupby(PERSON).sum() / planned.groupby([table[key] for key in PERSON]).max()
    early = share <= 0.5
    left_out = early & ~early.groupby("model").transform("all")
    kept = table[~pd.MultiIndex.from_frame(table[PERSON]).isin(share.index[left_out])]

    notes = []
    for model, counts in kept.groupby(PERSON).size().groupby("model"):
        gone, unfinished = left_out[model], (share[model] < 1) & ~left_out[model]
        if gone.any():
            notes.append(
                f"{model}: {gone.sum()} of {len(gone)} participants were left out for stopping at "
                f"or before halfway: {_listed(gone.index[gone])}."
            )
        if early[model].all():
            notes.append(f"{model}: nobody got past halfway, so the score rests on few answers.")
        elif unfinished.any():
            notes.append(
                f"{model}: those who stopped after halfway count in full: "
                f"{_listed(unfinished.index[unfinished])}."
            )
        if 2 * counts.min() <= counts.max():
            notes.append(
                f"{model}: participants count equally, though they gave from {counts.min()} to "
                f"{counts.max()} answers."
            )
    return kept, notes


def _sittings(table: pd.DataFrame) -> pd.DataFrame:
    """Return one row for each sitting and each model that was judged in it."""
    about = ["participant", "session", "page", "fingerprint", "format_version"]
    sides = ["left", "right"] if table["mode"].iloc[0] == "pairwise" else ["model"]
    judged = pd.concat(table[about].assign(model=table[side]) for side in sides)
    return judged[judged["model"] != REAL].drop_duplicates(ignore_index=True)


def _on_pages(sittings: pd.DataFrame) -> list[str]:
    notes = []
    known = sittings["fingerprint"] != ""
    for model, pages in sittings[known].drop_duplicates(["model", "fingerprint"]).groupby("model"):
        if len(pages) > 1:
            notes.append(
                f"{model}: answers are pooled from pages that hold different images: "
                f"{_listed(pages['page'])}. If those are different models, score them apart."
            )
    unnamed = sittings[sittings["model"] == UNNAMED]
    if unnamed["session"].nunique() > 1 and (unnamed["format_version"] == 1).any():
        notes.append(
            f"Answer files of version 1 do not record their page, so all answers about {UNNAMED!r} "
            "are pooled. If the pages showed different models, read each page's files separately."
        )
    return notes


def _on_names(sittings: pd.DataFrame) -> list[str]:
    notes = []
    counts = sittings.groupby(PERSON)["session"].nunique().groupby("participant").max()
    if (counts > 1).any():
        notes.append(
            "Several sittings under one name count as one participant: "
            f"{_listed(counts.index[counts > 1])}. If they are different people, score "
            "answers.assign(participant=answers['session'])."
        )
    alike = counts.index.map(plain_name).duplicated(keep=False)
    if alike.any():
        notes.append(
            f"These names look alike but count as different people: {_listed(counts.index[alike])}."
        )
    return notes


def _listed(names: Iterable[str]) -> str:
    quoted = list(map(repr, names))
    more = f" and {len(quoted) - _LISTED:,} more" if len(quoted) > _LISTED else ""
    return ", ".join(quoted[:_LISTED]) + more


MAX_SOURCES = 1000


@dataclass(frozen=True)
class Strengths:
    """Log-strengths that sum to zero, their standard errors, and whether wins had to be added."""

    values: FloatArray
    standard_errors: FloatArray
    padded: bool


def fit_strengths(
    winners: IntArray, losers: IntArray, judges: IntArray, names: list[str]
) -> Strengths:
    """Fit P(i beats j) = sigmoid(s_i − s_j) by maximum likelihood; each array has a row a trial."""
    count = len(names)
    if count > MAX_SOURCES:
        raise InputError(f"answers compares {count:,} sources; the limit is {MAX_SOURCES:,}.")
    wins = np.zeros((count, count))
    np.add.at(wins, (winners, losers), 1)
    groups, group = connected_components(wins, connection="weak")
    if groups > 1:
        raise InputError(
            f"No chain of comparisons links {names[0]!r} with {names[np.argmax(group)]!r}, so "
            "they cannot be ranked together. Compare them, or score the groups separately."
        )
    # If some group never loses to the rest, the likelihood has no maximum.
    padded = connected_components(wins, connection="strong")[0] > 1
    if padded:
        wins += 0.5 * (wins + wins.T > 0)
    values = _maximise_likelihood(wins)

    covariance = np.linalg.inv(_information(values, wins) + 1 / count) - 1 / count
    variances = np.diag(covariance)
    judge_count = judges.max() + 1
    if judge_count > 1:
        surprise = expit(values[losers] - values[winners])
        scores = np.zeros((judge_count, count))
        np.add.at(scores, (judges, winners), surprise)
        np.add.at(scores, (judges, losers), -surprise)
        clustered = judge_count * np.var(scores @ covariance, axis=0, ddof=1)
        # A few judges can agree by luck, which must not look more precise than independent trials.
        variances = np.maximum(variances, clustered)
    return Strengths(values, np.sqrt(variances), padded)


def _maximise_likelihood(wins: FloatArray) -> FloatArray:
    shares = wins / wins.sum()

    # The likelihood ignores a common shift; the squared sum pins it at zero.
    def loss(values: FloatArray) -> tuple[float, FloatArray]:
        gaps = values[:, np.newaxis] - values
        surprise = shares * expit(-gaps)
        gradient = surprise.sum(axis=0) - surprise.sum(axis=1) + values.sum()
        return float(values.sum() ** 2 / 2 - np.sum(shares * log_expit(gaps))), gradient

    return minimize(
        loss,
        np.zeros(len(wins)),
        jac=True,
        hess=lambda values: _information(values, shares) + 1,
        method="trust-exact",
        options={"gtol": 1e-12},
    ).x


def _information(values: FloatArray, wins: FloatArray) -> FloatArray:
    chances = expit(values[:, np.newaxis] - values)
    weights = (wins + wins.T) * chances * chances.T
    return np.diag(weights.sum(axis=1)) - weights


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
