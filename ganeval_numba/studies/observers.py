"""Simulated observers, for planning a study and for checking its scoring."""

from collections.abc import Mapping
from itertools import combinations

import numpy as np
import pandas as pd

from ganeval_numba.base.checks import FloatArray, Seed, as_count, as_number, as_rng
from ganeval_numba.base.errors import InputError
from ganeval_numba.studies.answers import FORMAT_VERSION, as_answers
from ganeval_numba.studies.design import (
    REAL,
    Staircase,
    StudyDesign,
    check_model_names,
    study_design,
)

#: After this long, an observer has gathered 63 % of the evidence that unlimited time would give.
GATHERING_MS = 400
MAX_TRIALS = 5_000_000


def simulate_study(
    separations: Mapping[str, float],
    *,
    mode: str = "untimed",
    participants: int = 30,
    trials: int | None = None,
    blocks: int | None = None,
    staircase: Staircase | None = None,
    skill_spread: float = 0.25,
    rng: Seed = 0,
) -> pd.DataFrame:
    """Simulate the answers to a study. They are marked as simulated, and so is every score of them.

    An observer draws evidence from N(0, 1) for a real image and from N(d, 1) for a generated one,
    and answers "generated" above d / 2, so the error rate is Φ(−d / 2). An exposure of t ms scales
    d by 1 − exp(−t / 400). Of a pair, the image with less evidence is preferred. Answers take
    longer when the evidence is close to the boundary. These observers neither learn nor tire, and
    say nothing about what people would see.

    Parameters
    ----------
    separations
        Each model's d, the sensitivity index of signal detection theory; 0 is a perfect model.
    mode, trials, blocks, staircase
        As in :func:`~ganeval_numba.plots.write_study`. A pairwise study includes the real images.
    participants
        How many observers take the whole study.
    skill_spread
        Each observer's d is multiplied by a log-normal factor with median 1 and this log-spread.
    rng
        A seed or a Generator.

    Returns
    -------
    pandas.DataFrame
        One row a trial, like the table of :func:`~ganeval_numba.inputs.read_study_answers`.
    """
    design = study_design(mode, trials, blocks, staircase)
    if not isinstance(separations, Mapping):
        raise InputError("separations must map each model's name to a number, as in {'gan': 1.5}.")
    check_model_names(list(separations), "separations")
    gaps = {
        name: as_number(gap, f"separations[{name!r}]", minimum=0, maximum=100)
        for name, gap in separations.items()
    }
    block_count = design.blocks * (1 if mode == "pairwise" else len(gaps))
    shape = (as_count(participants, "participants"), block_count, design.trials)
    if shape[0] * block_count * design.trials > MAX_TRIALS:
        raise InputError(f"This study has over {MAX_TRIALS:,} trials. Use fewer participants.")
    rng = as_rng(rng)
    spread = as_number(skill_spread, "skill_spread", minimum=0, maximum=10)
    skill = np.broadcast_to(rng.lognormal(0, spread, (shape[0], 1, 1)), shape)
    columns, margin = (_prefer if mode == "pairwise" else _judge)(gaps, skill, design, rng)

    person, block, trial = np.indices(shape) + 1
    columns |= {
        "participant": np.char.add("simulated-", person.astype(str)),
        "block": block,
        "trial": trial,
        "response_ms": np.round((500 + 1500 / (1 + np.abs(margin))) * rng.lognormal(0, 0.3, shape)),
    }
    table = pd.DataFrame({name: np.broadcast_to(x, shape).ravel() for name, x in columns.items()})
    return as_answers(
        table.assign(
            format_version=FORMAT_VERSION,
            observer="simulated",
            mode=mode,
            block_size=design.trials,
            blocks=design.blocks,
        )
    )


def _judge(
    gaps: dict[str, float], skill: FloatArray, design: StudyDesign, rng: np.random.Generator
) -> tuple[dict[str, np.ndarray], FloatArray]:
    """Answer real-or-generated trials; also return how far the evidence was from the boundary."""
    gap = skill * np.repeat(list(gaps.values()), design.blocks)[:, np.newaxis]
    generated = rng.permuted(np.broadcast_to(np.arange(design.trials) % 2 == 1, gap.shape), axis=2)
    signal, noise = np.where(generated, gap, -gap) / 2, rng.standard_normal(gap.shape)
    columns = {"model": np.repeat(list(gaps), design.blocks)[:, np.newaxis]}
    if design.mode == "timed":
        exposures = np.empty(gap.shape, dtype=int)
        exposure = np.full(gap.shape[:2], design.staircase.start_ms)
        for trial in range(design.trials):
            exposures[..., trial] = exposure
            signal[..., trial] *= -np.expm1(-exposure / GATHERING_MS)
            correct = (signal[..., trial] + noise[..., trial] > 0) == generated[..., trial]
            exposure = design.staircase.step(exposure, correct)
        columns["exposure_ms"] = exposures
    margin = signal + noise
    columns["truth"] = np.where(generated, "generated", "real")
    columns["answer"] = np.where(margin > 0, "generated", "real")
    return columns, margin


def _prefer(
    gaps: dict[str, float], skill: FloatArray, design: StudyDesign, rng: np.random.Generator
) -> tuple[dict[str, np.ndarray], FloatArray]:
    """Answer pairwise trials; also return the difference in evidence."""
    names, gap = np.array([REAL, *gaps]), np.array([0, *gaps.values()])
    pairs = rng.permutation(list(combinations(range(len(names)), 2)))
    dealt = rng.permuted(np.arange(skill.size).reshape(skill.shape) % len(pairs), axis=2)
    left, right = np.moveaxis(rng.permuted(pairs[dealt], axis=3), 3, 0)
    margin = skill * (gap[right] - gap[left]) + np.sqrt(2) * rng.standard_normal(skill.shape)
    answer = np.where(margin > 0, "left", "right")
    return {"left": names[left], "right": names[right], "answer": answer}, margin
