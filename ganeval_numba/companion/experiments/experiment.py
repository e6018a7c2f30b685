"""The set-up that notebooks 01 to 07 share: the data, the trained GAN, and what is known."""

import os
import re
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence, Sized
from functools import cached_property
from typing import Any

import numpy as np
from scipy.spatial import KDTree

from ganeval_numba.base.checks import BoolArray, FloatArray, as_count
from ganeval_numba.base.concurrency import ignoring
from ganeval_numba.base.errors import GanevalWarning, InputError
from ganeval_numba.base.intervals import mean_estimate
from ganeval_numba.base.results import Estimate
from ganeval_numba.companion.experiments import report_checks
from ganeval_numba.companion.experiments.own_table import find_columns, hold_out, read_table
from ganeval_numba.companion.experiments.report_checks import correction_ladder
from ganeval_numba.companion.experiments.trained import cached_model, converged_gan
from ganeval_numba.data.loading import Source
from ganeval_numba.datasets.report_data import report_dataset, report_mixture
from ganeval_numba.display.plots.view import View
from ganeval_numba.models.gan import GAN, GANConfig
from ganeval_numba.models.mixture import GaussianMixture

#: The parameters that concern only the report's experiment, with the notebooks' defaults.
REPORT_ONLY: dict[str, Any] = {
    "fresh_rows": 100_000,
    "max_tries": 40,
    "hidden_units": 30,
    "initialisation": "truncated_normal",
    "pretrain_steps": 10_000,
    "steps": 15_000,
}
#: Those that concern only a table.
TABLE_ONLY = ("columns", "drop_gaps", "shown")

_NEIGHBOURS = 5
_NEAR_SHARE = 0.9
_MOST_SEARCHED = 5000


class Experiment(ABC):
    """The report's experiment, or the same on a user's table.

    Attributes
    ----------
    data
        Every row, in the data's units.
    training, held_out
        The rows that the GAN learns from, and those kept back to judge it. The report keeps none.
    truth
        The exact p_r of the report's data. None for a table.
    view
        The columns and ranges that the figures show.
    description
        Where the rows come from, in Markdown.
    near, near_means
        What :meth:`is_near` finds, in a few words and in full.
    """

    data: FloatArray
    training: FloatArray
    held_out: FloatArray
    truth: GaussianMixture | None = None
    view: View
    description: str
    near: str
    near_means: str

    two_state_share = staticmethod(report_checks.two_state_share)

    @abstractmethod
    def train(self) -> tuple[GAN, str, dict[str, Any]]:
        """Return the GAN, from the cache if it is there, with a sentence and numbers about it."""

    @abstractmethod
    def is_near(self, points: FloatArray) -> BoolArray:
        """Return which points lie where most of the data do."""

    def ladder(
        self, gan: GAN, proposals: int, repeats: int, rng: np.random.Generator
    ) -> dict[str, Estimate]:
        """Return each rung of :func:`correction_ladder`, as its mean over fresh batches."""
        batches = [
            correction_ladder(gan, self.truth, proposals, rng)
            for _ in range(as_count(repeats, "repeats"))
        ]
        return {rung: mean_estimate(np.array([b[rung] for b in batches])) for rung in batches[0]}


class ReportExperiment(Experiment):
    """The authors' points and their recipe. ``settings`` holds any of ``REPORT_ONLY``."""

    truth: GaussianMixture
    near = "near a mode"
    near_means = f"within {report_checks.NEAR:g} standard deviations of a mode"

    def __init__(self, seed: int, settings: Mapping[str, Any]) -> None:
        self.data = self.training = report_dataset()
        self.held_out, self.truth, self.view = self.data[:0], report_mixture(), View.unit_square()
        self.description = f"The data are the report's own {len(self.data):,} points."
        self._seed, self._settings = seed, {**REPORT_ONLY, **settings}

    def train(self) -> tuple[GAN, str, dict[str, Any]]:
        """Take the first seed whose run converges."""
        hidden = (self._settings["hidden_units"],)
        config = GANConfig(
            generator_hidden=hidden,
            discriminator_hidden=hidden,
            **{key: self._settings[key] for key in ("initialisation", "pretrain_steps", "steps")},
        )
        run = converged_gan(config, seed=self._seed, max_tries=self._settings["max_tries"])
        return run.gan, str(run), {"trained_seed": run.seed, "tries": run.tries}

    def is_near(self, points: FloatArray) -> BoolArray:
        """Return which points lie near a mode."""
        return report_checks.near_a_mode(self.truth, points)

    def streak_width(self, points: FloatArray) -> float:
        """Return how wide the points are across a mode, as a share of the data's width."""
        own, data = (report_checks.streak_width(self.truth, rows) for rows in (points, self.data))
        return own / data


class TableExperiment(Experiment):
    """A user's table, with ``fit_gan`` and held-out rows in place of the recipe and the truth.

    Attributes
    ----------
    table
        ``data`` as a DataFrame.
    """

    near = "near real rows"
    near_means = f"near the training rows (in a region that has {_NEAR_SHARE:.0%} of held-out rows)"

    def __init__(
        self,
        data: Source,
        seed: int = 0,
        columns: Sequence[str] = (),
        drop_gaps: bool = True,
        shown: Sequence[str] = (),
    ) -> None:
        self._seed = as_count(seed, "seed", minimum=0)
        self.table, notes = read_table(data, columns, drop_gaps=drop_gaps)
        self.view = View.of(self.table, shown=find_columns(shown, list(self.table), "shown"))
        # A stream of its own, since the fit and the proposals start from the same seed.
        self._training, held_out = hold_out(self.table, np.random.default_rng([self._seed, 1]))
        self.data, self.training, self.held_out = (
            np.ascontiguousarray(rows) for rows in (self.table, self._training, held_out)
        )
        self.description = self._describe(data, notes, chosen=len(shown) > 0)

    def train(self) -> tuple[GAN, str, dict[str, Any]]:
        """Fit once for each set of training rows and seed."""
        from ganeval_numba.models.fitting import fit_gan  # scikit-learn is slow to import

        def fit() -> GAN:
            # The verdict is told below, as it must be of a cached model too.
            with ignoring(GanevalWarning):
                return fit_gan(self._training, rng=self._seed, progress=True)

        key = ["fit_gan", self.training, self.view.names, self._seed]
        gan = cached_model(key, fit, GAN.load)
        check = gan.held_out
        assert check is not None  # fit_gan always judges itself
        told = (
            f"`ge.fit_gan` was given the {len(self.training):,} training rows, and kept some of "
            f"those back to check itself. {'**Warning.** ' * check.poor}{check}"
        )
        return gan, told, {"fit_accuracy": check.accuracy, "poor_fit": bool(check.poor)}

    def is_near(self, points: FloatArray) -> BoolArray:
        """Return which points have training rows as close by as most held-out rows have."""
        return self._remoteness(points) <= np.quantile(self._remoteness(self.held_out), _NEAR_SHARE)

    def _remoteness(self, points: FloatArray) -> FloatArray:
        return self._search.query(points / self.training.std(axis=0), [_NEIGHBOURS])[0][:, 0]

    @cached_property
    def _search(self) -> KDTree:
        return KDTree(self.training[:_MOST_SEARCHED] / self.training.std(axis=0))

    def _describe(self, data: Source, notes: list[str], chosen: bool) -> str:
        names = [_as_code(name) for name in self.view.names]
        source = _as_code(str(data)) if isinstance(data, str | os.PathLike) else "your table"
        text = (
            f"The data are {len(self.data):,} rows of {source}, with the "
            f"column{'s' * (len(names) > 1)} {', '.join(names)}. Of these, {len(self.held_out):,} "
            "random rows are held out: the GAN never sees them, and they stand in for $p_r$."
        )
        if len(names) > len(self.view.shown):
            why = ", the pair that tells most about the table; `shown` chooses others"
            text += (
                f" The model and the divergences use all {len(names)} columns. The figures show "
                f"{' and '.join(names[j] for j in self.view.shown)}{why * (not chosen)}."
            )
        return "\n\n".join([text, *(f"Note: {_as_code(note)}" for note in notes)])


def choose_experiment(parameters: Mapping[str, Any]) -> Experiment:
    """Set up what a notebook's parameters ask for, and refuse any that would have no effect."""
    data, seed = parameters["data"], parameters["seed"]
    report, table = (
        {name: parameters[name] for name in names if name in parameters}
        for names in (REPORT_ONLY, TABLE_ONLY)
    )
    if data is None or (isinstance(data, str) and not data):
        for name, value in table.items():
            if isinstance(value, Sized) and len(value):
                raise InputError(f"{name}={value!r} concerns a table of your own. Set data= too.")
        return ReportExperiment(seed, report)
    for name, value in report.items():
        if value != REPORT_ONLY[name]:
            raise InputError(
                f"{name}={value!r} concerns only the report's own data and recipe, and would have "
                f"no effect beside data. Leave it at {REPORT_ONLY[name]!r}."
            )
    return TableExperiment(data, seed, **table)


def _as_code(text: str) -> str:
    """Return Markdown in which a user's text stays text: no markup, HTML or mathematics."""
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    padding = " " * (len(fence) > 1)
    return f"{fence}{padding}{' '.join(text.split())}{padding}{fence}"
