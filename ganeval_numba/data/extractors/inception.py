"""The Inception network of published FID, KID and Inception Score values, from torch-fidelity."""

import io
import pickle
from collections.abc import Iterator
from functools import cache
from http.client import HTTPException
from pathlib import Path
from types import ModuleType
from typing import Any

from ganeval_numba.base.errors import InputError, require
from ganeval_numba.base.storage import atomic_path
from ganeval_numba.data.extractors.extraction import Extractor, stacks_of_one_size
from ganeval_numba.data.extractors.features import Extracted
from ganeval_numba.data.extractors.networks import (
    best_device,
    fingerprint,
    first_line,
    in_passes,
    own_precision,
)
from ganeval_numba.data.images.pixels import Pixels


def inception_extractor(weights: Path | None) -> Extractor:
    """Return the 2,048 pooled features and 1,008 class probabilities, from any weights file."""
    file = weights or _usual_weights()
    network = cache(lambda: _build(file))

    def forward(batch: list[Pixels]) -> Iterator[Extracted]:
        torch = require("torch", "vision")
        # The network resizes for itself, as TensorFlow did; any other filter changes the FID.
        for stack in stacks_of_one_size(batch):
            images = torch.from_numpy(stack).permute(0, 3, 1, 2)
            for part in in_passes(images, best_device(torch)):
                with torch.inference_mode(), own_precision(part.device.type):
                    features, logits = network()(part)
                yield Extracted(features.cpu().numpy(), logits.softmax(dim=1).cpu().numpy())

    name = "inception" if weights is None else f"inception:{weights.name}"
    # The first edition may hold features from training mode, where torch-fidelity 0.3 left it.
    return Extractor(name, fingerprint([file]), "images", forward, _cache_edition=1)


def _torch_fidelity() -> ModuleType:
    return require("torch_fidelity.feature_extractor_inceptionv3", "vision")


def _usual_weights() -> Path:
    """Return the file where torch-fidelity keeps its download, fetching it if it is absent."""
    hub, url = require("torch.hub", "vision"), _torch_fidelity().URL_INCEPTION_V3
    file = Path(hub.get_dir()) / "checkpoints" / url.rpartition("/")[2]
    if not file.exists():
        with atomic_path(file) as temporary:
            try:
                hub.download_url_to_file(url, str(temporary))
                _read_state(temporary)  # PyTorch takes a dropped connection for the file's end
            except (OSError, HTTPException, InputError) as error:
                cause = "it was cut short" if isinstance(error, InputError) else first_line(error)
                raise InputError(
                    f"The download of the Inception weights failed ({cause}). Run again, or fetch "
                    f"{url} elsewhere and give the extractor as inception:FILE."
                ) from error
    return file


def _read_state(file: Path) -> Any:
    try:
        return require("torch", "vision").load(file, map_location="cpu", weights_only=True)
    except (pickle.UnpicklingError, RuntimeError, EOFError, OSError, LookupError) as error:
        raise InputError(
            f"{file} is damaged, or holds more than plain tensors. Files that could run code are "
            "never loaded: give a saved state dict, or delete a download to fetch it again."
        ) from error


def _build(file: Path) -> Any:
    torch = require("torch", "vision")
    # torch-fidelity unpickles without restriction, so it only ever sees this checked copy.
    checked = io.BytesIO()
    torch.save(_read_state(file), checked)
    checked.seek(0)
    try:
        with torch.random.fork_rng([]):  # its first weights must not use up the caller's draws
            network = _torch_fidelity().FeatureExtractorInceptionV3(
                "inception-v3-compat", ["2048", "logits_unbiased"], checked
            )
    except (RuntimeError, TypeError) as error:
        raise InputError(
            f"{file} does not hold the weights of the FID Inception network, which differs from "
            "torchvision's Inception v3."
        ) from error
    return network.eval().to(best_device(torch))
