"""The vision models of timm, with the preprocessing that each was evaluated with."""

from typing import Any

from PIL import Image

from ganeval_numba.base.errors import InputError, require
from ganeval_numba.data.extractors.extracted import Extracted
from ganeval_numba.data.extractors.model_files import ModelFiles
from ganeval_numba.data.extractors.weights import Network, loading
from ganeval_numba.data.images.pictures import Pixels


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
