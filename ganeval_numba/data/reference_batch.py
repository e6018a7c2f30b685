"""An npz file that holds statistics beside its samples, as guided-diffusion's references do.

There ``arr_0`` holds some images of a data set, for precision and recall. ``mu`` and ``sigma`` are
the Inception statistics of the whole data set, for FID.
"""

from dataclasses import replace
from pathlib import Path

import numpy as np

from ganeval_numba.base.errors import InputError
from ganeval_numba.data.arrays import StoredArray
from ganeval_numba.data.extractors.choice import ExtractorLike, load_extractor
from ganeval_numba.data.extractors.torch_module import MODULE_MARK
from ganeval_numba.data.matching import is_extractor
from ganeval_numba.data.samples import Samples
from ganeval_numba.data.statistics import read_statistics

# The statistics for sFID, which mark a file as guided-diffusion's.
_SIGNATURE = {"mu_s", "sigma_s"}
# A random part's mean lies tr Σ / rows from the whole's, squared. Chance never gives this multiple.
_FAR = 25


def statistics_alone(path: Path, keys: list[str], extractor: ExtractorLike | None) -> Samples:
    """Read only ``mu`` and ``sigma``, and refuse an extractor that cannot have made them."""
    samples = read_statistics(path, keys)
    if not set(keys) >= _SIGNATURE:
        return samples
    origin = f"The mu and sigma of {path} come from the FID Inception network."
    if extractor is not None:
        chosen = load_extractor(extractor)
        if is_extractor(chosen.name, chosen.fingerprint, "inception"):
            return replace(samples, extractor=chosen.name, fingerprint=chosen.fingerprint)
        # A user's own function or module may be that network.
        if chosen.takes is not None and MODULE_MARK not in chosen.name:
            raise InputError(
                f"{origin} They do not compare with features from {chosen.name}. Use the extractor "
                "inception, or leave out key (--key) to score the file's images."
            )
    return samples.noted(f"{origin} FID is right only if the other set's features do too.")


def with_statistics(samples: Samples, path: Path, keys: list[str]) -> Samples:
    """Give a file's images its statistics for FID if both are Inception's, and else say why not."""
    is_inception = is_extractor(samples.extractor, samples.fingerprint, "inception")
    if is_inception and StoredArray.find(path, "sigma").shape == (samples.width,) * 2:
        stored = read_statistics(path, keys).statistics
        assert stored is not None
        offset = np.asarray(samples).mean(axis=0, dtype=np.float64) - stored.mean
        if offset @ offset <= _FAR * stored.covariance.trace() / (samples.rows or 1):
            return replace(samples, whole_set=stored)
        return samples.noted(
            f"The mu and sigma of {path} do not match its images, so FID uses the images and does "
            f"not compare with published values. Check that {samples.extractor} has the weights of "
            "the FID Inception network. To use mu and sigma all the same, pass key='mu' (--key mu)."
        )
    if samples.medium and not is_inception and set(keys) >= _SIGNATURE:
        return samples.noted(
            f"{path} also holds Inception's mu and sigma, which were not used, since these "
            f"features come from {samples.extractor}. Published FID needs the extractor inception."
        )
    return samples.noted(
        f"{path} also holds mu and sigma. To use those instead, pass key='mu' (--key mu)."
    )
