"""Vision and sentence-embedding models from the Hugging Face Hub or a local folder.

Weights are read as plain tensors only, and code that comes with a model is never run.
"""

import math
import unicodedata
import warnings
from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from PIL import Image

from ganeval_numba.base.errors import GanevalWarning, InputError, require
from ganeval_numba.data.extractors.extraction import Extractor
from ganeval_numba.data.extractors.features import Extracted
from ganeval_numba.data.extractors.networks import (
    ModelFiles,
    Network,
    fingerprint,
    loading,
    names_a_model,
    own_precision,
)
from ganeval_numba.data.extractors.torch_module import MODULE_MARK
from ganeval_numba.data.images.pixels import Pixels, resize

# A classifier gives the input of its head, and other models their own pooled output. Where there
# is none, nothing in the output says whether the first token is a summary or just a corner of the
# image. So each kind of model is listed, by its model_type, and any other is refused.
CLASS_TOKEN = (
    *("beit", "chinese_clip_vision_model", "clip_vision_model", "data2vec-vision", "deit"),
    *("dinov2", "dinov2_with_registers", "dinov3_vit", "mlcd_vision_model", "pixio", "pvt"),
    *("vit", "vit_mae", "vit_msn"),
)
MEAN_OF_PATCHES = (
    *("aimv2_vision_model", "bit", "convnext", "convnextv2", "cvt", "dinov3_convnext"),
    *("donut-swin", "efficientnet", "focalnet", "hgnet_v2", "hiera", "ijepa", "levit"),
    *("mobilenet_v1", "mobilenet_v2", "mobilevit", "mobilevitv2", "poolformer", "pvt_v2"),
    *("regnet", "resnet", "segformer", "siglip_vision_model", "siglip2_vision_model"),
    *("swiftformer", "swin", "swinv2", "textnet"),
)
WITH_TEXT_TOWER = (
    *("aimv2", "align", "altclip", "blip", "chinese_clip", "clip", "clipseg", "groupvit"),
    *("metaclip_2", "owlv2", "owlvit", "siglip", "siglip2", "vision-text-dual-encoder"),
)
_HEADS = {"hgnet_v2": "fc", "swiftformer": "head", "textnet": "fc"}
# SigLIP 2 NaFlex keeps an image's proportions, and needs to be told how its patches lie.
_INPUTS = ("pixel_values", "pixel_attention_mask", "spatial_shapes")


def backbone_type(files: ModelFiles) -> str:
    """Return the model's ``model_type``, if it is known which outputs are its features."""
    config = files.settings("config.json")
    model_type = config.get("model_type")
    if model_type in (*CLASS_TOKEN, *MEAN_OF_PATCHES, *WITH_TEXT_TOWER):
        return model_type
    why = "needs custom code, which is never run" if "auto_map" in config else "is not supported"
    raise InputError(
        f"{files.name} is a model of the type {model_type!r:.60}, which {why}. In Python, give a "
        "PyTorch module or a function that returns its features."
    )


def load_settings(files: ModelFiles) -> tuple[Any, Any]:
    """Return the model's configuration and its preprocessing, for which no weights are needed."""
    require("torchvision", "vision")
    transformers = require("transformers", "vision")
    with loading(files.name, "vision"):
        config = transformers.AutoConfig.from_pretrained(files.folder, trust_remote_code=False)
        # With PyTorch operations, each decoding thread would start its own pool of threads
        # and slow the forward pass down.
        processor = transformers.AutoImageProcessor.from_pretrained(
            files.folder, backend="pil", trust_remote_code=False
        )
    return config, processor


def load_weights(files: ModelFiles, loader: str, config: Any = None) -> tuple[Any, bool]:
    """Return the model that a class of transformers builds, and whether its pooler has weights."""
    require("torch", "vision")
    with loading(files.name, "vision"):
        model, report = getattr(require("transformers", "vision"), loader).from_pretrained(
            files.folder,
            config=config,
            use_safetensors=any(files.folder.glob("model*.safetensors")),
            weights_only=True,
            trust_remote_code=False,
            output_loading_info=True,
            ignore_mismatched_sizes=True,  # refused below, with the weight's name
        )
    if misfits := sorted(name for name, *_ in report["mismatched_keys"]):
        raise InputError(
            f"The weights of {files.name} do not fit its config.json, starting with {misfits[0]}. "
            "Fetch or save the model again."
        )
    # transformers fills missing weights at random, which would give meaningless features.
    missing = sorted(report["missing_keys"])
    if needed := [key for key in missing if "pooler" not in key]:
        raise InputError(f"The model {files.name} lacks some of its weights, such as {needed[0]}.")
    return model, not missing


def image_embedding(model: Any, inputs: dict[str, Any]) -> Any:
    """Return the projected embedding of a model with a text tower, such as CLIP."""
    output = model.get_image_features(**inputs)
    return getattr(output, "pooler_output", output)


class Backbone(Network):
    """A transformers model with its own preprocessing."""

    def __init__(self, files: ModelFiles) -> None:
        self._type = backbone_type(files)
        config, self._processor = load_settings(files)
        if self._type == "vit_mae":  # it would hide three quarters of the patches, at random
            config.mask_ratio = 0.0
        self._classifies = any(
            name.endswith("ForImageClassification") for name in config.architectures or ()
        )
        loader = "AutoModelForImageClassification" if self._classifies else "AutoModel"
        model, self._pools = load_weights(files, loader, config)
        super().__init__(files.name, model)

    def prepare(self, pixels: Pixels) -> dict[str, Any]:
        """Resize, crop and normalise one image as the model's own configuration says."""
        prepared = self._processor(pixels, input_data_format="channels_last", return_tensors="np")
        return {key: np.asarray(prepared[key][0]) for key in _INPUTS if key in prepared}

    def one_pass(self, inputs: dict[str, Any]) -> Extracted:
        """Return a classifier's penultimate layer and probabilities, or a backbone's embedding."""
        if not self._classifies:
            return Extracted(self._embed(inputs))
        given: list[Any] = []
        head = getattr(self.model, _HEADS.get(self._type, "classifier"))
        with head.register_forward_pre_hook(lambda _, arguments: given.append(arguments[0])):
            logits = self.model(**inputs).logits
        return Extracted(given[0], logits.softmax(dim=1))

    def _embed(self, inputs: dict[str, Any]) -> Any:
        if self._type in WITH_TEXT_TOWER:
            return image_embedding(self.model, inputs)
        if self._type == "vit_mae":  # it shuffles the patches by this, even when none is hidden
            images = inputs["pixel_values"]
            order = self.torch.arange(self.model.embeddings.patch_embeddings.num_patches)
            inputs = {**inputs, "noise": order.to(images).expand(len(images), -1)}
        output = self.model(**inputs)
        if self._pools and getattr(output, "pooler_output", None) is not None:
            return output.pooler_output
        hidden = output.feature_maps[-1] if "feature_maps" in output else output.last_hidden_state
        if self._type in CLASS_TOKEN:
            return hidden[:, 0]
        if (mask := inputs.get("pixel_attention_mask")) is not None:
            return (hidden * mask[..., None]).sum(dim=1) / mask.sum(dim=1, keepdim=True)
        return hidden.mean(dim=1 if hidden.ndim == 3 else (2, 3))


def is_timm(files: ModelFiles) -> bool:
    """Whether timm saved the model. Its files name an architecture where others have a type."""
    config = files.settings("config.json")
    return "architecture" in config and "model_type" not in config


def check_timm(files: ModelFiles) -> None:
    """Refuse an architecture that the installed timm lacks."""
    architecture = str(files.settings("config.json")["architecture"])
    if not require("timm", "vision").is_model(architecture):
        raise InputError(
            f"{files.name} needs the architecture {architecture!r:.60}, which this release of "
            "timm lacks. Upgrade it with: pip install --upgrade timm"
        )


class TimmModel(Network):
    """A timm model, whose features are the input of its last layer."""

    def __init__(self, files: ModelFiles) -> None:
        check_timm(files)
        if not (weights := files.folder / "model.safetensors").exists():
            raise InputError(f"The weights of {files.name} must be in one model.safetensors.")
        timm = require("timm", "vision")
        # Left to search the folder, some releases of timm unpickle whatever they find there.
        source = {"source": None, "file": str(weights), "custom_load": False}
        with loading(files.name, "vision"), require("torch", "vision").random.fork_rng([]):
            model = timm.create_model(
                f"local-dir:{files.folder}", pretrained=True, pretrained_cfg_overlay=source
            )
            settings = timm.data.resolve_model_data_config(model)
            self._transform = timm.data.create_transform(**settings, is_training=False)
        # The last layer of a CLIP tower has "classes" too, but it only projects the embedding.
        self._classifies = bool(model.num_classes) and bool(
            timm.data.infer_imagenet_subset(model) or model.pretrained_cfg.get("label_names")
        )
        super().__init__(files.name, model)

    def prepare(self, pixels: Pixels) -> dict[str, Any]:
        """Resize, crop and normalise one image."""
        return {"images": self._transform(Image.fromarray(pixels)).numpy()}

    def one_pass(self, inputs: dict[str, Any]) -> Extracted:
        """Return the pooled features, and class probabilities if the model has known classes."""
        maps = self.model.forward_features(inputs["images"])
        probabilities = self.model.forward_head(maps).softmax(dim=1) if self._classifies else None
        return Extracted(self.model.forward_head(maps, pre_logits=True), probabilities)


# French loses about 3 % to a tokeniser that strips accents, and Hindi or Vietnamese over 15 %.
_LEAST_SHARE_READ = 0.9


def check_stages(files: ModelFiles) -> None:
    """Refuse a model with a stage that is not the library's own."""
    for stage in files.settings("modules.json", list):
        kind = stage.get("type") if isinstance(stage, dict) else stage
        if not str(kind).startswith("sentence_transformers."):
            raise InputError(
                f"{files.name} needs custom code ({kind!r:.60}), which is never run. If you trust "
                "it, load the model yourself and give its encode method as the extractor."
            )


def sentence_forward(files: ModelFiles) -> Callable[[list[str]], list[Extracted]]:
    """Return the function from texts to embeddings, which builds the model on its first call."""

    @cache
    def encoder() -> Any:
        library = require("sentence_transformers", "text")
        with loading(files.name, "text"):
            return library.SentenceTransformer(
                str(files.folder), trust_remote_code=False, model_kwargs={"use_safetensors": True}
            )

    def forward(texts: list[str]) -> list[Extracted]:
        if _loses_letters(encoder().tokenizer, texts):
            warnings.warn(
                f"The tokeniser of {files.name} does not suit these texts: it drops many of their "
                "letters or marks, so different texts can look the same. Use a multilingual model, "
                "such as sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2.",
                GanevalWarning,
                stacklevel=1,
            )
        with own_precision(encoder().device.type):
            return [Extracted(encoder().encode(texts, show_progress_bar=False))]

    return forward


def _loses_letters(tokenizer: Any, texts: list[str]) -> bool:
    def letters(parts: list[str]) -> int:
        characters = unicodedata.normalize("NFD", "".join(parts))
        return sum(unicodedata.category(character)[0] in "LM" for character in characters)

    # Models of static embeddings have a bare tokeniser, with another interface.
    if all(map(str.isascii, texts)) or not hasattr(tokenizer, "batch_decode"):
        return False
    tokens = tokenizer(texts, verbose=False)["input_ids"]
    read = tokenizer.batch_decode(tokens, skip_special_tokens=True)
    return letters(read) < _LEAST_SHARE_READ * letters(texts)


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


# Release 0.1.0 gave wrong features of these, so its cached ones and statistics must not match.
_CORRECTED = ("aimv2_vision_model", "ijepa", "vit_mae")


def hugging_face_extractor(model: str) -> Extractor:
    """Return the extractor for a model's name or folder; its files show what kind it is."""
    files = ModelFiles(model)
    if (files.folder / "modules.json").exists():
        check_stages(files)
        every = files.complete(lambda: require("sentence_transformers", "text"))
        return Extractor(model, fingerprint(every), "texts", sentence_forward(files))
    if is_timm(files):
        every = files.complete(lambda: check_timm(files))
        return _of_network(model, fingerprint(every), lambda: TimmModel(files))
    if not any(files.folder.glob("*processor_config.json")):
        raise InputError(
            f"{model} has neither the preprocessor_config.json of a vision model nor the "
            "modules.json of a sentence-transformers model, and timm did not save it."
        )
    method = "corrected" if backbone_type(files) in _CORRECTED else ""
    every = files.complete(lambda: load_settings(files))
    return _of_network(model, fingerprint(every, method), lambda: Backbone(files))


def protocol_extractor(name: str, other_model: str) -> Extractor:
    """Return the extractor of a published score, with its own model or another of that type."""
    protocol = PROTOCOLS[name]
    if other_model and not names_a_model(other_model):
        raise InputError(
            f"There is no model folder {other_model!r}. Give {name} alone, or follow the colon "
            "with a folder or with a Hugging Face model as owner/name."
        )
    files = ModelFiles(other_model or f"{protocol.model}@{protocol.revision}")
    if (found := files.settings("config.json").get("model_type")) != protocol.model_type:
        raise InputError(
            f"{name} needs a model of the type {protocol.model_type!r}, such as {protocol.model}, "
            f"but {files.name} has the type {found!r:.60}."
        )
    # Some of the published weights exist only as a PyTorch file.
    every = files.complete(lambda: require("transformers", "vision"), or_torch_file=True)
    return _of_network(
        f"{name}:{other_model}" if other_model else name,
        fingerprint(every, f"{protocol.side} {protocol.crops_to_square} {protocol.normalisation}"),
        lambda: ProtocolNetwork(protocol, files),
    )


def _of_network(name: str, identity: str, build: Callable[[], Network]) -> Extractor:
    network = cache(build)
    return Extractor(
        name, identity, "images", lambda batch: network().forward(batch), lambda: network().prepare
    )
