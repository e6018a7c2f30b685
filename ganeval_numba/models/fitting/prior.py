"""The latent prior: a mixture of Gaussians with one component for each cluster of the data.

A continuous generator cannot tear one Gaussian into separate modes. It either drops some or joins
them by a bridge, as the report's does. A prior that already has the modes spares it that.
"""

import numpy as np
from sklearn import mixture
from sklearn.exceptions import ConvergenceWarning

from ganeval_numba.base.checks import FloatArray
from ganeval_numba.base.concurrency import ignoring
from ganeval_numba.models.mixture import GaussianMixture

_COMPONENTS = (1, 2, 3, 4, 6, 9, 14, 22, 34, 52)
_ROWS = 3000
_ROWS_PER_COMPONENT = 15
# Each component is widened as if it also had this many rows of an average one. Else a component
# could shrink onto a row or two, and the GAN would copy them.
_BORROWED_ROWS = 3


def fit_prior(codes: FloatArray, rng: np.random.Generator) -> GaussianMixture:
    """Return the mixture of shuffled codes with the best penalised likelihood."""
    rows, features = codes[:_ROWS], codes.shape[1]
    parameters = (features + 1) * (features + 2) // 2  # of one component
    most = max(1, len(rows) // max(parameters, _ROWS_PER_COMPONENT))

    def criterion(prior: GaussianMixture) -> float:
        # Half of the Bayesian criterion's: a spare component harms less than a missing one.
        penalty = len(prior.weights) * parameters * np.log(len(rows)) / 4
        return float(prior.log_density(rows).sum() - penalty)

    return max((_mixture(rows, size, rng) for size in _COMPONENTS if size <= most), key=criterion)


def _mixture(rows: FloatArray, components: int, rng: np.random.Generator) -> GaussianMixture:
    model = mixture.GaussianMixture(
        components,
        max_iter=max(8, 120 // components),
        tol=2e-3,
        random_state=int(rng.integers(2**31)),
    )
    with ignoring(ConvergenceWarning):
        model.fit(rows)  # only a start: adversarial training does the rest
    counts = (model.weights_ * len(rows))[:, np.newaxis, np.newaxis]
    average = (counts * model.covariances_).sum(axis=0) / len(rows)
    widened = (counts * model.covariances_ + _BORROWED_ROWS * average) / (counts + _BORROWED_ROWS)
    return GaussianMixture(model.weights_, model.means_, widened)
