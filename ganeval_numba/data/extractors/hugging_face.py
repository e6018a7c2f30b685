"""Vision and sentence-embedding models from the Hugging Face Hub or a local folder.

Weights are read as plain tensors only, and code that comes with a model is never run.
"""

from collections.abc import Callable
from functools import cache

from ganeval_numba.base.errors import InputError, require
from ganeval_numba.data.extractors.backbones import Backbone, backbone_type, load_settings
from ganeval_numba.data.extractors.extraction import Extractor
from ganeval_numba.data.extractors.model_files import ModelFiles, names_a_model
from ganeval_numba.data.extractors.protocols import PROTOCOLS, ProtocolNetwork
from ganeval_numba.data.extractors.sentences import check_stages, sentence_forward
from ganeval_numba.data.extractors.timm_models import TimmModel, check_timm, is_timm
from ganeval_numba.data.extractors.weights import Network, fingerprint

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
