"""Choose a feature extractor by name, or wrap a function or a PyTorch module as one."""

import os
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from ganeval_numba.base.checks import as_count
from ganeval_numba.base.errors import InputError
from ganeval_numba.base.storage import PathLike
from ganeval_numba.data.drawing import is_module
from ganeval_numba.data.extractors.extraction import Extractor, stacks_of_one_size
from ganeval_numba.data.extractors.features import Extracted, as_extracted
from ganeval_numba.data.extractors.hugging_face import (
    DINOV2_SMALL,
    PROTOCOLS,
    hugging_face_extractor,
    protocol_extractor,
)
from ganeval_numba.data.extractors.inception import inception_extractor
from ganeval_numba.data.extractors.networks import names_a_model
from ganeval_numba.data.extractors.torch_module import (
    explaining_tensors,
    is_module_class,
    module_extractor,
)
from ganeval_numba.data.images.pixels import Pixels, resize

ExtractorLike: TypeAlias = PathLike | Extractor | Callable[[Any], Any]

DEFAULT_FOR_IMAGES = "pixels"
DEFAULT_FOR_TEXTS = "sentence-transformers/all-MiniLM-L6-v2"


def load_extractor(
    extractor: ExtractorLike,
    *,
    name: str | None = None,
    input_range: tuple[float, float] | None = None,
    channels: int | None = None,
) -> Extractor:
    """Return a feature extractor, to call on images or texts or to pass to ``load_samples``.

    A model's files are fetched and fingerprinted here. It is built on first use, so features
    that are in the cache cost no model.

    Parameters
    ----------
    extractor
        One of:

        - ``"pixels"``, RGB values from 0 to 1 at 32 × 32, or ``"pixels:16"`` for another size;
        - ``"inception"``, the network of published FID values, or ``"inception:FILE"``;
        - ``"fd-dinov2"``, ``"fld-dinov2"`` or ``"cmmd-clip"``, the model and preprocessing of
          published FD-DINOv2, FLD or CMMD values. ``"fd-dinov2:FOLDER"`` takes other weights;
        - ``"dinov2"``, short for ``"facebook/dinov2-small"``. It is the small model with a centre
          crop, which is quicker but does not compare with published figures;
        - a transformers, timm or sentence-transformers model, as a folder, or on the Hugging Face
          Hub as ``"owner/name"`` or ``"owner/name@revision"``;
        - a function from RGB bytes of shape (n, height, width, 3), or from a list of n strings,
          to n rows of features, or to a pair of features and class probabilities. Features that
          are a DataFrame of named measurements may have gaps, and are scored as a table;
        - a PyTorch module, which gets a tensor of shape (n, channels, height, width) on its own
          device and in its own precision, in evaluation mode and without gradients.
    name
        For a function or a module, the name that identifies it in results and in the cache.
        Change it when the code changes. Without one, the features are not cached.
    input_range
        For a module, the values of black and white that it expects. The default is (0, 1).
    channels
        For a module, 3 for RGB or 1 for grey. The default is 3, unless its first convolution
        takes one channel.
    """
    if isinstance(extractor, Extractor) and input_range is None and channels is None:
        return extractor
    options: dict[str, Any] = {"name": name, "input_range": input_range, "channels": channels}
    is_named = isinstance(extractor, str)
    is_protocol = is_named and str(extractor).partition(":")[0].lower() in ("inception", *PROTOCOLS)
    recipe = partial(load_extractor, extractor, **options)
    return replace(
        _build(extractor, name, input_range, channels), _is_protocol=is_protocol, _recipe=recipe
    )


def _build(
    extractor: ExtractorLike,
    name: str | None,
    input_range: tuple[float, float] | None,
    channels: int | None,
) -> Extractor:
    if is_module_class(extractor):
        raise InputError(
            f"The extractor is the class {extractor.__name__}. Build the module, load its "
            "weights, and pass that."
        )
    if is_module(extractor):
        return module_extractor(extractor, name, input_range, channels)
    if input_range is not None or channels is not None:
        raise InputError("input_range and channels apply only to a PyTorch module. Leave them out.")
    if callable(extractor):
        return _function_extractor(extractor, name)
    if not isinstance(extractor, str | os.PathLike):
        raise InputError(
            f"extractor must be a name, a folder, a function or a PyTorch module, "
            f"not {extractor!r:.60}."
        )
    spec = os.fspath(extractor)
    family, _, argument = spec.partition(":")
    if family.lower() == "pixels":
        side = int(argument) if argument.isdecimal() else argument or 32
        return _pixel_extractor(as_count(side, "The size in pixels:SIZE", maximum=1024))
    if family.lower() == "inception":
        return inception_extractor(Path(argument).expanduser() if argument else None)
    if family.lower() in PROTOCOLS:
        return protocol_extractor(family.lower(), argument)
    if spec.partition("@")[0].lower() == "dinov2":
        spec = DINOV2_SMALL + spec[len("dinov2") :]
    if names_a_model(spec):
        return hugging_face_extractor(spec)
    raise InputError(
        f"There is no extractor or model folder {spec!r}. Use pixels, inception, "
        f"inception:WEIGHTS_FILE, {', '.join(PROTOCOLS)}, dinov2 (the small model with a centre "
        "crop, not the published protocol), or a Hugging Face model as owner/name or as a folder."
    )


def _pixel_extractor(side: int) -> Extractor:
    def shrink(pixels: Pixels) -> Pixels:
        return resize(pixels, side, side).ravel()

    def forward(batch: list[Pixels]) -> Iterator[Extracted]:
        yield Extracted(np.stack(batch) / np.float32(255))

    return Extractor(f"pixels:{side}", f"pixels:{side}", "images", forward, lambda: shrink)


def _function_extractor(function: Callable[[Any], Any], name: str | None) -> Extractor:
    own_name = getattr(function, "__qualname__", type(function).__qualname__)
    label = name or own_name

    def forward(batch: list[Any]) -> Iterator[Extracted]:
        for stack in [batch] if isinstance(batch[0], str) else stacks_of_one_size(batch):
            with explaining_tensors(label):
                output = function(stack)
            yield as_extracted(output, len(stack), label)

    # Nothing reveals what a function computes, so only a name given on purpose is trusted to cache.
    return Extractor(label, f"function:{label}", None, forward, _cacheable=name is not None)
