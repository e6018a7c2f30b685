"""A generator and a discriminator: their settings, their use and their file."""

import copy
import json
import math
import textwrap
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ganeval_numba.base.checks import (
    FloatArray,
    Seed,
    as_choice,
    as_count,
    as_labels,
    as_number,
    as_positive,
    as_rng,
    as_samples,
    check_same_columns,
)
from ganeval_numba.base.errors import InputError
from ganeval_numba.base.results import ShowsAsText, listed
from ganeval_numba.base.storage import PathLike, read_arrays, write_arrays
from ganeval_numba.models.affine_pieces import AffinePieces
from ganeval_numba.models.mixture import GaussianMixture
from ganeval_numba.models.mlp import ACTIVATIONS, INITIALISATIONS, MLP
from ganeval_numba.models.scales import TableScale

MAX_STEPS = 100_000_000
MAX_BATCH_SIZE = 1_000_000


_POOR_ACCURACY = 0.65
# D also finds fine detail, such as a liking for round numbers, in fits that serve well.
_POOR_DISCRIMINATOR_ACCURACY = 0.75


_FILE_KIND = "ganeval GAN"
_FORMAT_VERSION = 3
_PRIOR_ARRAYS = ("weights", "means", "covariances")


@dataclass(frozen=True, kw_only=True)
class GANConfig:
    """Architecture and training settings. The defaults are the report's.

    Attributes
    ----------
    generator_hidden, discriminator_hidden
        Units in each hidden layer.
    activation, output_activation
        Of both networks' hidden layers, and of G's output; see :class:`MLP`.
    latent_dim, latent_mean, latent_std
        The prior: independent normal coordinates.
    initialisation, weight_scale
        ``"truncated_normal"``, ``"normal"``, ``"uniform"`` or ``"xavier"``; see :meth:`MLP.random`.
    learning_rate, beta1, beta2, epsilon
        Adam's settings, with separate state for pre-training, D and G.
    pretrain_steps, histogram_bins
        Full-batch steps that fit D to a histogram of the data (Eq. 11), and its bins per axis.
        Beyond two dimensions the bins are coarsened to at most ``histogram_bins**2`` cells.
    steps, warmup_steps
        Adversarial steps, and how many of the first of them update D alone.
    batch_size, shuffle
        Rows per step: taken in order and cycling, or with ``shuffle`` drawn at random.
    """

    generator_hidden: tuple[int, ...] = (30,)
    discriminator_hidden: tuple[int, ...] = (30,)
    activation: str = "relu"
    output_activation: str = "identity"
    latent_dim: int = 2
    latent_mean: float = 0.5
    latent_std: float = 0.1
    initialisation: str = "truncated_normal"
    weight_scale: float = 2.0
    learning_rate: float = 1e-3
    beta1: float = 0.9
    beta2: float = 0.999
    epsilon: float = 1e-8
    pretrain_steps: int = 10_000
    histogram_bins: int = 30
    steps: int = 15_000
    warmup_steps: int = 500
    batch_size: int = 100
    shuffle: bool = False

    def __post_init__(self) -> None:
        # Checked values are stored in plain types, so that equal settings give equal JSON.
        checked: dict[str, Any] = {
            "latent_dim": as_count(self.latent_dim, "latent_dim"),
            "latent_mean": as_number(self.latent_mean, "latent_mean"),
            "histogram_bins": as_count(
                self.histogram_bins, "histogram_bins", minimum=2, maximum=1000
            ),
            "batch_size": as_count(self.batch_size, "batch_size", maximum=MAX_BATCH_SIZE),
            "shuffle": bool(as_choice(self.shuffle, "shuffle", (False, True))),
        }
        for name in ("generator_hidden", "discriminator_hidden"):
            widths = getattr(self, name)
            if not isinstance(widths, tuple | list):
                raise InputError(f"{name} must list the layers' widths, as (30,), not {widths!r}.")
            checked[name] = tuple(as_count(width, f"Each of {name}") for width in widths)
        for name in ("latent_std", "weight_scale", "learning_rate", "epsilon"):
            checked[name] = as_positive(getattr(self, name), name)
        for name in ("beta1", "beta2"):
            checked[name] = as_number(getattr(self, name), name, minimum=0)
            if checked[name] >= 1:
                raise InputError(f"{name} must be below 1, not {checked[name]}.")
        for name in ("pretrain_steps", "steps", "warmup_steps"):
            checked[name] = as_count(getattr(self, name), name, minimum=0, maximum=MAX_STEPS)
        as_choice(self.activation, "activation", ACTIVATIONS)
        as_choice(self.output_activation, "output_activation", ACTIVATIONS)
        as_choice(self.initialisation, "initialisation", INITIALISATIONS)
        for name, value in checked.items():
            object.__setattr__(self, name, value)


@dataclass(frozen=True)
class HeldOutFit:
    """The judgement of :func:`fit_gan` on its own result. An accuracy of 0.5 is perfect.

    The same rows chose the kept state, so the figures are slightly optimistic.

    Attributes
    ----------
    accuracy
        Of nearest neighbours between the held-out rows and as many generated ones, on scaled and
        whitened columns: the higher of one neighbour's and a vote of 15 (fewer in a small table).
    discriminator_accuracy
        Of the final D on the same task. It sees more than neighbours do among many columns.
    rows
        How many real rows were held out.
    step
        The training step whose generator was kept.
    """

    accuracy: float
    discriminator_accuracy: float
    rows: int
    step: int

    @property
    def stderr(self) -> float:
        """The approximate standard error of either accuracy."""
        return 0.5 / math.sqrt(2 * self.rows)

    @property
    def poor(self) -> bool:
        """Whether ``accuracy`` exceeds 0.65, or D's 0.75, by two standard errors.

        With few rows even a bad fit may not, so ``False`` is no proof of a good one.
        """
        excess = max(
            self.accuracy - _POOR_ACCURACY,
            self.discriminator_accuracy - _POOR_DISCRIMINATOR_ACCURACY,
        )
        return excess > 2 * self.stderr

    def __str__(self) -> str:
        figures = (
            f"On {self.rows:,} real rows that were held out from training, a nearest-neighbour "
            f"test tells real from generated with accuracy {self.accuracy:.2f}, and the "
            f"discriminator with {self.discriminator_accuracy:.2f} (each ± {self.stderr:.2f}). A "
            "perfect generator would leave both guessing, at 0.5."
        )
        if self.poor:
            return f"The fit is poor. {figures}"
        if self.stderr > 0.05:
            return f"{figures} So few rows can reveal only a gross fault."
        return figures


def column_names(table: Any) -> tuple[str, ...]:
    """Return a table's column names. Labels such as 0, 1, 2 may be made up, and do not count."""
    labels = list(getattr(table, "columns", ()))
    named = any(isinstance(label, str | tuple) for label in labels)
    return tuple(map(str, labels)) if named else ()


@dataclass(frozen=True, eq=False)
class LossHistory:
    """The loss at each step. The generator's is NaN while D trains alone."""

    pretraining: FloatArray = field(default_factory=lambda: np.empty(0))
    discriminator: FloatArray = field(default_factory=lambda: np.empty(0))
    generator: FloatArray = field(default_factory=lambda: np.empty(0))


@dataclass(eq=False)
class GAN(ShowsAsText):
    """A generator G and a discriminator D, as returned by :func:`fit_gan` or :func:`train_gan`.

    Attributes
    ----------
    generator, discriminator
        The networks. D ends in a logit, without its sigmoid.
    classes
        For a class-conditional GAN, the sorted labels. Both networks then take a one-hot label
        after their other inputs. Otherwise empty.
    columns
        The column names of the table that :func:`fit_gan` was given. Otherwise empty.
    held_out
        The judgement of :func:`fit_gan` on rows that it did not train on. Otherwise ``None``.
    prior
        From :func:`fit_gan`, a mixture that replaces the normal prior of ``config``. G then adds
        its network's output to the latent.
    scale
        From :func:`fit_gan`, the map between the data's units and what the networks see.
    """

    config: GANConfig
    generator: MLP
    discriminator: MLP
    classes: NDArray[Any] = field(default_factory=lambda: np.empty(0), repr=False)
    history: LossHistory = field(default_factory=LossHistory, repr=False)
    columns: tuple[str, ...] = ()
    held_out: HeldOutFit | None = None
    prior: GaussianMixture | None = None
    scale: TableScale | None = field(default=None, repr=False)

    def __str__(self) -> str:
        names = f": {listed([repr(name) for name in self.columns], 8)}" if self.columns else ""
        opening = f"A GAN of {self.features:,} column{'s' * (self.features > 1)}{names}."
        trained = f"It was trained for {len(self.history.discriminator):,} steps."
        return textwrap.fill(f"{opening} {self.held_out or trained}", 96)

    @classmethod
    def untrained(
        cls, features: int, config: GANConfig, rng: Seed = 0, *, classes: ArrayLike = ()
    ) -> "GAN":
        """Return a freshly initialised GAN for samples with ``features`` columns."""
        labels = np.unique(classes)
        settings: dict[str, Any] = {
            "initialisation": config.initialisation,
            "scale": config.weight_scale,
            "rng": as_rng(rng),
        }
        generator_sizes = (config.latent_dim + len(labels), *config.generator_hidden, features)
        discriminator_sizes = (features + len(labels), *config.discriminator_hidden, 1)
        return cls(
            config,
            MLP.random(generator_sizes, config.activation, config.output_activation, **settings),
            MLP.random(discriminator_sizes, config.activation, **settings),
            labels,
        )

    @property
    def features(self) -> int:
        """The number of columns in a sample."""
        return self.generator.sizes[-1] if self.scale is None else len(self.scale.columns)

    def sample_latents(self, n: int, rng: Seed = 0) -> FloatArray:
        """Draw ``n`` rows from the prior."""
        if self.prior is not None:
            return self.prior.sample(n, rng)
        shape = (as_count(n, "n", minimum=0), self.config.latent_dim)
        return as_rng(rng).normal(self.config.latent_mean, self.config.latent_std, shape)

    def sample(self, n: int, rng: Seed = 0, *, labels: ArrayLike | None = None) -> FloatArray:
        """Draw ``n`` rows from p_g. A conditional GAN without ``labels`` picks classes evenly."""
        generator = as_rng(rng)
        latents = self.sample_latents(n, generator)
        if labels is None and len(self.classes):
            labels = generator.choice(self.classes, n)
        return self.generate(latents, labels=labels)

    def generate(self, latents: ArrayLike, *, labels: ArrayLike | None = None) -> FloatArray:
        """Return G(z) for each row of ``latents``."""
        rows = as_samples(latents, "latents", min_rows=0, width=self.config.latent_dim)
        codes = self.generator(self.with_labels(rows, labels))
        if self.prior is not None:
            codes += rows
        return codes if self.scale is None else self.scale.decode(codes)

    def logits(self, points: ArrayLike, *, labels: ArrayLike | None = None) -> FloatArray:
        """Return D's logit for each row: its estimate of ``log p_r(x) − log p_g(x)``.

        A DataFrame's columns are matched to ``columns`` by name.
        """
        rows = self.as_rows(points, "points")
        return self.discriminator(self.with_labels(self.encode(rows), labels))[:, 0]

    def log_density(self, points: ArrayLike) -> FloatArray:
        """Return the exact ``log p_g(x)`` of each row; −∞ where G never goes.

        A ReLU generator is affine on each piece of the latent plane, so ``p_g(x)`` is the sum of
        ``p_z(z) / |det J|`` over the pieces that contain a preimage z of x. G must be
        unconditional, map the plane to the plane, and have one hidden layer of at most 256 units.

        Raises
        ------
        InputError
            For any other network, or if G flattens more than a millionth of the prior onto lines
            or points, where there is no density.
        """
        if self.scale is not None:
            raise InputError(
                "The exact density is not available for a model from fit_gan. Estimate it from "
                "samples, as with GaussianKDE(gan.sample(10_000))."
            )
        if len(self.classes):
            raise InputError("The exact density is not available for a class-conditional GAN.")
        pieces = AffinePieces(self.generator, self.config.latent_mean, self.config.latent_std)
        return pieces.log_density(as_samples(points, "points", min_rows=0, width=2))

    def as_rows(self, table: Any, name: str, *, min_rows: int = 0) -> FloatArray:
        """Check rows in the data's units, and put named columns in the model's order."""
        if self.columns and (names := column_names(table)):
            sides = ("the model", name)
            check_same_columns([*self.columns], [*names], sides, remedy="Pass gan.columns only.")
            rows = as_samples(table, name, min_rows=min_rows)
            return rows[:, [names.index(column) for column in self.columns]]
        return as_samples(table, name, min_rows=min_rows, width=self.features)

    def encode(self, rows: FloatArray) -> FloatArray:
        """Return checked rows as D's network sees them."""
        return rows if self.scale is None else self.scale.encode(rows)

    def with_labels(self, rows: FloatArray, labels: ArrayLike | None) -> FloatArray:
        """Append one-hot ``labels``, one per row or one for all, if this GAN is conditional."""
        if not len(self.classes):
            if labels is not None:
                raise InputError("labels were given, but this GAN was trained without any.")
            return rows
        if labels is None:
            raise InputError("This GAN is class-conditional: pass labels, one for each row.")
        each = np.full(len(rows), labels) if np.ndim(labels) == 0 else labels
        given = as_labels(each, "labels", size=len(rows))
        if len(unknown := given[~np.isin(given, self.classes)]):
            raise InputError(f"labels has {unknown[0]}, which is not one of {self.classes}.")
        return np.column_stack([rows, given[:, np.newaxis] == self.classes])

    def copy(self) -> "GAN":
        """Return an independent copy, such as a checkpoint during training."""
        return copy.deepcopy(self)

    def save(self, path: PathLike) -> None:
        """Write settings, weights and loss history to one npz file."""
        arrays = {
            "config": json.dumps(asdict(self.config)),
            "features": self.generator.sizes[-1],
            "classes": self.classes,
            "generator": self.generator.parameters,
            "discriminator": self.discriminator.parameters,
            **{f"{name}_loss": losses for name, losses in asdict(self.history).items()},
        }
        fitted = self._fitted_arrays()
        # Later versions only add to the first, so a model that needs none of it stays widely
        # readable.
        version = _FORMAT_VERSION if fitted else 1
        write_arrays(path, arrays | fitted, kind=_FILE_KIND, version=version)

    @classmethod
    def load(cls, path: PathLike) -> "GAN":
        """Read a file written by :meth:`save`."""
        arrays = read_arrays(path, kind=_FILE_KIND, version=_FORMAT_VERSION)
        try:
            config = GANConfig(**json.loads(str(arrays["config"])))
            gan = cls.untrained(int(arrays["features"]), config, classes=arrays["classes"])
            for name in ("generator", "discriminator"):
                blank = getattr(gan, name)
                sizes, activations = blank.sizes, (blank.activation, blank.output_activation)
                setattr(gan, name, MLP(sizes, *activations, parameters=arrays[name]))
            gan.history = LossHistory(*(arrays[f"{name}_loss"] for name in asdict(gan.history)))
            if arrays["format_version"] > 1:
                gan._restore_fitted(arrays)
        except (KeyError, TypeError, ValueError) as error:
            raise InputError(f"{path} is a damaged model file: {error!r}") from error
        return gan

    def _fitted_arrays(self) -> dict[str, Any]:
        if self.prior is None or self.scale is None or self.held_out is None:
            return {}
        return {
            "columns": json.dumps(self.columns),
            "held_out": json.dumps(asdict(self.held_out)),
            "scale": self.scale.to_json(),
            **{f"prior_{name}": getattr(self.prior, name) for name in _PRIOR_ARRAYS},
        }

    def _restore_fitted(self, arrays: dict[str, NDArray[Any]]) -> None:
        self.columns = tuple(json.loads(str(arrays["columns"])))
        self.held_out = HeldOutFit(**json.loads(str(arrays["held_out"])))
        self.scale = TableScale.from_json(str(arrays["scale"]))
        self.prior = GaussianMixture(*(arrays[f"prior_{name}"] for name in _PRIOR_ARRAYS))
