"""The extractors that published scores prescribe, and any extractor's preprocessing in words."""

from typing import NamedTuple

from ganeval_numba.inputs.extractors.torch_module import MODULE_MARK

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
    model_types: tuple[str, ...]
    features: str
    side: int
    crops_to_square: bool
    normalisation: Normalisation
    unit_length: bool = False


_IMAGENET = Normalisation("ImageNet", (0.485, 0.456, 0.406), (0.229, 0.224, 0.225))
_CLIP = Normalisation(
    "CLIP", (0.48145466, 0.4578275, 0.40821073), (0.26862954, 0.26130258, 0.27577711)
)

PROTOCOLS = {
    "fd-dinov2": Protocol(
        "FD-DINOv2 (Stein et al., 2023)",
        "facebook/dinov2-large",
        ("dinov2",),
        "the class token",
        side=224,
        crops_to_square=False,
        normalisation=_IMAGENET,
    ),
    "fld-dinov2": Protocol(
        "FLD (Jiralerspong et al., 2023)",
        "facebook/dinov2-base",
        ("dinov2",),
        "the class token",
        side=224,
        crops_to_square=False,
        normalisation=_IMAGENET,
    ),
    "cmmd-clip": Protocol(
        "CMMD (Jayasumana et al., 2024)",
        "openai/clip-vit-large-patch14-336",
        ("clip", "clip_vision_model"),
        "the unit-length image embedding",
        side=336,
        crops_to_square=True,
        normalisation=_CLIP,
        unit_length=True,
    ),
}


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
