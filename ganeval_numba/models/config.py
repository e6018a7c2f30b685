"""Every setting of a GAN and its training."""

from dataclasses import dataclass
from typing import Any

from ganeval_numba.base.checks import as_choice, as_count, as_number, as_positive
from ganeval_numba.base.errors import InputError
from ganeval_numba.models.activations import ACTIVATIONS
from ganeval_numba.models.initialisations import INITIALISATIONS

MAX_STEPS = 100_000_000
MAX_BATCH_SIZE = 1_000_000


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
