"""Scores of a GAN on held-out rows, which choose its best state and judge the result."""

import numpy as np
from sklearn.neighbors import NearestNeighbors

from ganeval_numba.base.checks import BoolArray, FloatArray
from ganeval_numba.models.gan import GAN
from ganeval_numba.models.losses import discriminator_loss

_NEIGHBOURS = 15
_GENERATED_ROWS = 2000
_MOST_DRAWS = 20
_SHRINKAGES = (1.0, 0.8, 0.6, 0.4, 0.2, 0.05)


class Judge:
    """Compares held-out rows with generated ones, always from the same latents.

    Few held-out rows face several equally large generated sets, which takes out some noise.
    """

    def __init__(self, gan: GAN, held_out: FloatArray, rng: np.random.Generator) -> None:
        self._real = gan.encode(held_out)
        self._draws = min(max(1, _GENERATED_ROWS // len(held_out)), _MOST_DRAWS)
        self._latents = gan.sample_latents(self._draws * len(held_out), rng)
        # Without this the search would break ties by position, and so by side.
        self._tie_breaks = rng.normal(0, 1e-4, (2 * len(held_out), self._real.shape[1]))

    def segregation(self, gan: GAN) -> float:
        """Return how often neighbours come from a row's own side, counting near ones most.

        This varies less than an accuracy does, so it is better at ranking similar states.
        """
        shares = self._same_side(gan).mean(axis=0)
        return float(np.average(shares, weights=1 / np.arange(1, len(shares) + 1)))

    def neighbour_accuracy(self, gan: GAN) -> float:
        """Return the accuracy of the nearest neighbour or of the vote, whichever is higher."""
        same = self._same_side(gan)
        return float(max(same[:, 0].mean(), (same.mean(axis=1) > 0.5).mean()))

    def logits(self, gan: GAN) -> FloatArray:
        """Return D's logits of the held-out rows, and then of as many generated ones."""
        real = np.tile(self._real, (self._draws, 1))
        return gan.discriminator(np.concatenate([real, self._generated(gan)]))[:, 0]

    def best_shrinkage(self, gan: GAN) -> tuple[float, float]:
        """Return D's lowest loss if its logits may be scaled down, and the factor that gives it.

        A D that has learnt its training rows by heart is too sure of itself on any others.
        """
        logits = self.logits(gan)
        return min((discriminator_loss(factor * logits)[0], factor) for factor in _SHRINKAGES)

    def discriminator_accuracy(self, gan: GAN) -> float:
        """Return the share of rows, real and generated, whose logit has the right sign."""
        real, fake = np.split(self.logits(gan), 2)
        return float((real > 0).mean() + (fake <= 0).mean()) / 2

    def _same_side(self, gan: GAN) -> BoolArray:
        """Return, for each real and generated row, whether each neighbour is from its side."""
        rows = len(self._real)
        search = NearestNeighbors(n_neighbors=min(_NEIGHBOURS, rows // 2 | 1))
        is_real, same = np.arange(2 * rows) < rows, []
        for fake in np.split(self._generated(gan), self._draws):
            search.fit(np.concatenate([self._real, fake]) + self._tie_breaks)
            same.append(is_real[search.kneighbors(return_distance=False)] == is_real[:, np.newaxis])
        return np.concatenate(same)

    def _generated(self, gan: GAN) -> FloatArray:
        return gan.encode(gan.generate(self._latents))
