"""The vision models of transformers, and which of each one's outputs are its features."""

from typing import Any

import numpy as np

from ganeval_numba.base.errors import InputError, require
from ganeval_numba.data.extractors.extracted import Extracted
from ganeval_numba.data.extractors.model_files import ModelFiles
from ganeval_numba.data.extractors.weights import Network, loading
from ganeval_numba.data.images.pictures import Pixels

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
