"""The losses of training, each with its gradient with respect to D's logits."""

import numpy as np
from scipy.special import expit

from ganeval_numba.base.checks import FloatArray
from ganeval_numba.base.errors import DivergenceError

# A cross-entropy this large takes logits of the same size: nothing is being learnt any more.
_LARGEST_LOSS = 1e12


def histogram_loss(logits: FloatArray, targets: FloatArray) -> tuple[float, FloatArray]:
    """Return the mean squared error between D and a scaled histogram (Eq. 11)."""
    outputs = expit(logits)
    errors = outputs - targets
    loss = float(np.vdot(errors, errors)) / len(logits)
    return loss, errors * outputs * (1.0 - outputs) * (2 / len(logits))


def discriminator_loss(logits: FloatArray) -> tuple[float, FloatArray]:
    """Return ``−mean log D(real) − mean log(1 − D(fake))``; the real half comes first.

    This is Eq. 10 with its misprinted inner sign put right.
    """
    half = len(logits) // 2
    wrong_way = logits.copy()
    wrong_way[:half] *= -1.0
    gradient = expit(wrong_way)
    gradient /= half
    gradient[:half] *= -1.0
    return float(np.logaddexp(0.0, wrong_way).sum()) / half, gradient


def generator_loss(logits: FloatArray) -> tuple[float, FloatArray]:
    """Return the non-saturating loss ``−mean log D(fake)``."""
    wrong_way = -logits
    loss = float(np.logaddexp(0.0, wrong_way).sum()) / len(logits)
    return loss, expit(wrong_way) / -len(logits)


def minimax_gradient(logits: FloatArray) -> FloatArray:
    """Return the gradient of ``mean log(1 − D(fake))``, scaled so that it cannot vanish.

    The non-saturating loss pushes hardest on the least real rows, and so shrinks a G that cannot
    match the data. This one keeps more of the data's spread.
    """
    outputs = expit(logits.clip(min=-30))
    return outputs / (-2 * outputs.sum())


def checked_loss(loss: float, name: str, step: int) -> float:
    """Return ``loss``, unless it shows that training has diverged."""
    if not loss < _LARGEST_LOSS:  # NaN fails the comparison too
        raise DivergenceError(
            f"Training diverged at step {step}: the {name} loss is {loss:.3g}. Lower "
            "learning_rate or weight_scale, or scale the data to about unit range."
        )
    return loss
