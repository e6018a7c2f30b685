"""Whose answers count together in a score, and the notes that say so."""

from collections.abc import Iterable

import pandas as pd

from ganeval_numba.base.errors import InputError
from ganeval_numba.studies.design import REAL, UNNAMED, plain_name
from ganeval_numba.studies.tables import is_summary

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
