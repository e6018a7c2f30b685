"""The extractors that published scores prescribe, and any extractor's preprocessing in words."""

import math
from typing import Any, NamedTuple

import numpy as np

from ganeval_numba.data.extractors.backbones import image_embedding, load_weights
from ganeval_numba.data.extractors.extracted import Extracted
from ganeval_numba.data.extractors.model_files import ModelFiles
from ganeval_numba.data.extractors.torch_module import MODULE_MARK
from ganeval_numba.data.extractors.weights import Network
from ganeval_numba.data.images.pictures import Pixels, resize

DINOV2_SMALL = "facebook/dinov2-small"


class Normalisation(NamedTuple):
    """What is taken from red, green and blue on a scale of 0 to 1, and what then divides them."""

    source: str
    mean: tuple[float, float, float]
    deviation: tuple[float, float, float]


class Protocol(NamedTuple):
    """A model, and how a paper prepares images for it whatever the model's own files say."""

    score: str
    model: str
    revision: str
    model_type: str
    features: str
    side: int
    crops_to_square: bool
    normalisation: Normalisation


_IMAGENET = Normalisation("ImageNet", (0.485, 0.456, 0.406), (0.229, 0.224, 0.225))
_CLIP = Normalisation(
    "CLIP", (0.48145466, 0.4578275, 0.40821073), (0.26862954, 0.26130258, 0.27577711)
)

PROTOCOLS = {
    "fd-dinov2": Protocol(
        "FD-DINOv2 (Stein et al., 2023)",
        "facebook/dinov2-large",
        "47b73eefe95e8d44ec3623f8890bd894b6ea2d6c",
        "dinov2",
        "the class token",
        side=224,
        crops_to_square=False,
        normalisation=_IMAGENET,
    ),
    "fld-dinov2": Protocol(
        "FLD (Jiralerspong et al., 2023)",
        "facebook/dinov2-base",
        "f9e44c814b77203eaa57a6bdbbd535f21ede1415",
        "dinov2",
        "the class token",
        side=224,
        crops_to_square=False,
        normalisation=_IMAGENET,
    ),
    "cmmd-clip": Protocol(
        "CMMD (Jayasumana et al., 2024)",
        "openai/clip-vit-large-patch14-336",
        "main",
        "clip",
        "the unit-length image embedding",
        side=336,
        crops_to_square=True,
        normalisation=_CLIP,
    ),
}


class ProtocolNetwork(Network):
    """A DINOv2 or CLIP model, used as a published score's own code uses it."""

    def __init__(self, protocol: Protocol, files: ModelFiles) -> None:
        self._protocol = protocol
        super().__init__(files.name, load_weights(files, "AutoModel")[0])
        if protocol.model_type == "dinov2":
            self._resample_positions()

    def prepare(self, pixels: Pixels) -> dict[str, Any]:
        """Resize one image in 8 bits, and normalise it."""
        if self._protocol.crops_to_square:
            side = min(pixels.shape[:2])
            top, left = ((length - side) // 2 for length in pixels.shape[:2])
            pixels = pixels[top : top + side, left : left + side]
        values = resize(pixels, self._protocol.side, self._protocol.side) / np.float32(255)
        _, mean, deviation = self._protocol.normalisation
        values = (values - np.array(mean, np.float32)) / np.array(deviation, np.float32)
        return {"pixel_values": np.ascontiguousarray(values.transpose(2, 0, 1))}

    def one_pass(self, inputs: dict[str, Any]) -> Extracted:
        """Return DINOv2's class token after its last LayerNorm, or CLIP's unit-length embedding."""
        if self._protocol.model_type == "dinov2":
            return Extracted(self.model(**inputs).last_hidden_state[:, 0])
        embedding = image_embedding(self.model, inputs)
        return Extracted(embedding / embedding.norm(dim=1, keepdim=True))

    def _resample_positions(self) -> None:
        """Fit the position embeddings to the protocol's grid of patches as DINOv2's authors do.

        The published scores run their code, which scales as if the grid were 0.1 patches wider.
        transformers does not, and would give slightly different features of the same weights.
        """
        table = self.model.embeddings.position_embeddings
        first, patches = table.data[:, :1], table.data[:, 1:]
        old, new = math.isqrt(patches.shape[1]), self._protocol.side // self.model.config.patch_size
        if old != new:
            grid = patches.unflatten(1, (old, old)).permute(0, 3, 1, 2)
            grid = self.torch.nn.functional.interpolate(
                grid.cpu(), scale_factor=(new + 0.1) / old, mode="bicubic"
            )
            table.data = self.torch.cat([first, grid.flatten(2).transpose(1, 2).to(first)], dim=1)


def describe_extractor(name: str) -> str:
    """Return what an extractor's features are and how samples were prepared, from its name alone.

    ``name`` is what a card or a set of samples records. The phrase is plain text that can follow
    "Features are", and has no full stop. Nothing is loaded.
    """
    label, is_module, given = name.rpartition(MODULE_MARK)
    if is_module:
        return (
            f"the output of the PyTorch module {label} in evaluation mode, with any images at "
            f"their own size, in 8 bits and {given.removesuffix(')')}"
        )
    family, _, argument = name.partition(":")
    if family in PROTOCOLS:
        return _describe_protocol(PROTOCOLS[family], argument)
    if family == "pixels":
        side = argument or "32"
        return (
            f"the RGB values, from 0 to 1, of 8-bit images resized to {side} × {side} by Pillow's "
            "bicubic filter without a crop"
        )
    if family == "inception":
        weights = f"the weights in {argument}" if argument else "its weights of 2015-12-05"
        return (
            f"the 2,048 pooled values of the FID Inception network with {weights}, on 8-bit RGB "
            "images resized to 299 × 299 by TensorFlow 1's bilinear filter without a crop"
        )
    if name.partition("@")[0] in (DINOV2_SMALL, "dinov2"):
        return (
            f"the class token of {DINOV2_SMALL if name == 'dinov2' else name}, on 8-bit RGB images "
            "resized to a shorter side of 256 by a bicubic filter, cropped to the central "
            "224 × 224 and normalised as for ImageNet, which is not the FD-DINOv2 protocol"
        )
    return f"the output of {name}, with its own preprocessing"


def _describe_protocol(protocol: Protocol, other_model: str) -> str:
    size = f"resized to {protocol.side} × {protocol.side} by Pillow's bicubic filter"
    steps = (
        f"cropped to the central square, {size}"
        if protocol.crops_to_square
        else f"{size} without a crop"
    )
    is_published = other_model.partition("@")[0] in ("", protocol.model)
    return (
        f"{protocol.features} of {other_model or protocol.model}, on 8-bit RGB images {steps} and "
        f"normalised as for {protocol.normalisation.source}, as in {protocol.score}"
        + ("" if is_published else f", whose own model is {protocol.model}")
    )
