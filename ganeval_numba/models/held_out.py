"""How well real rows that a GAN never trained on can be told from its own."""

import math
from dataclasses import dataclass

_POOR_ACCURACY = 0.65
# D also finds fine detail, such as a liking for round numbers, in fits that serve well.
_POOR_DISCRIMINATOR_ACCURACY = 0.75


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
