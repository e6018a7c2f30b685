"""The design of a human study, shared by the study page and the simulated observers."""

import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from ganeval_numba.base.checks import BoolArray, IntArray, as_choice, as_count
from ganeval_numba.base.errors import InputError

#: Each mode's default (trials per block, blocks); the first two are those of Zhou et al. (2019).
MODES = {"untimed": (100, 1), "timed": (150, 3), "pairwise": (60, 1)}

#: The name of the real images among the sources of a pairwise study.
REAL = "real"

#: The name of a model whose images were passed as a plain array.
UNNAMED = "model"


@dataclass(frozen=True)
class Staircase:
    """How a timed study adapts the exposure to the participant, in milliseconds.

    The exposure stops drifting where the share of right answers is ``up / (up + down)``: 75 % by
    default, the aim of HYPE (Zhou et al., 2019). The two steps are easily swapped: 30 down and 10
    up settle at 25 %, below chance, so even a participant who guesses sinks to the lower bound.

    Attributes
    ----------
    start_ms
        The first exposure of every block.
    down_ms, up_ms
        The step after a right answer, and after a wrong one.
    shortest_ms, longest_ms
        The bounds of the exposure.
    """

    start_ms: int = 500
    down_ms: int = 10
    up_ms: int = 30
    shortest_ms: int = 100
    longest_ms: int = 1000

    def __post_init__(self) -> None:
        for name, value in list(vars(self).items()):
            object.__setattr__(self, name, as_count(value, name, maximum=60_000))
        if not self.shortest_ms <= self.start_ms <= self.longest_ms:
            raise InputError(
                f"start_ms ({self.start_ms}) must lie between shortest_ms ({self.shortest_ms}) "
                f"and longest_ms ({self.longest_ms})."
            )

    def step(self, exposures_ms: IntArray, correct: BoolArray) -> IntArray:
        """Return the exposures that follow these answers."""
        moved = exposures_ms + np.where(correct, -self.down_ms, self.up_ms)
        return np.clip(moved, self.shortest_ms, self.longest_ms)


@dataclass(frozen=True)
class StudyDesign:
    """A checked design: build it with :func:`study_design`."""

    mode: str
    trials: int
    blocks: int
    staircase: Staircase


def study_design(
    mode: str, trials: int | None, blocks: int | None, staircase: Staircase | None
) -> StudyDesign:
    """Check a study's options, and fill in the defaults of its mode."""
    usual_trials, usual_blocks = MODES[as_choice(mode, "mode", MODES)]
    trials = as_count(usual_trials if trials is None else trials, "trials", maximum=10_000)
    blocks = as_count(usual_blocks if blocks is None else blocks, "blocks", maximum=100)
    if mode != "pairwise" and trials % 2:
        raise InputError(f"trials must be even, so that half can be real, not {trials}.")
    if staircase is not None and (mode != "timed" or not isinstance(staircase, Staircase)):
        raise InputError("staircase must be a Staircase, and applies only with mode='timed'.")
    return StudyDesign(mode, trials, blocks, staircase or Staircase())


def check_model_names(names: list[str], argument: str) -> None:
    """Refuse names that would not come back unchanged from an answers file."""
    if not names:
        raise InputError(f"{argument} holds no model.")
    for name in names:
        if not (isinstance(name, str) and name and name.isprintable() and name == name.strip()):
            raise InputError(
                f"{argument} has a model named {name!r}. Use one line of text, with no space at "
                "either end."
            )
        if name == REAL:
            raise InputError(f"{argument} has a model named {REAL!r}, which means the real images.")
    refuse_lookalikes([REAL, *names], argument)


def plain_name(name: str) -> str:
    """Return a name without the differences of case, spacing and full stop that people overlook."""
    return "".join(unicodedata.normalize("NFKC", name).casefold().split()).rstrip(".")


def refuse_lookalikes(names: Iterable[str], argument: str) -> None:
    """Refuse two spellings of one name, which would silently split a model's answers in two."""
    spellings: dict[str, str] = {}
    for name in names:
        plain = plain_name(name)
        if spellings.setdefault(plain, name) != name:
            raise InputError(
                f"{argument} has the names {spellings[plain]!r} and {name!r}. Spell them the same "
                "if they are one model, and more differently if they are two."
            )
