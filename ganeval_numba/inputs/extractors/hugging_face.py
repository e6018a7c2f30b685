"""Vision and sentence-embedding models from the Hugging Face Hub or a local folder.

Only safetensors weights are read, and code that comes with a model is never run.
"""

import unicodedata
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from ganeval_numba.core.concurrency import exclusive
from ganeval_numba.core.errors import GanevalWarning, InputError, MissingExtraError
from ganeval_numba.core.extras import require
from ganeval_numba.inputs.extractors.extracted import Extracted
from ganeval_numba.inputs.extractors.extraction import Extractor
from ganeval_numba.inputs.extractors.weights import best_device, fingerprint, first_line, in_passes
from ganeval_numba.inputs.images.pictures import Pixels

# Weights, configuration and vocabulary; sentence-transformers keeps later stages in 1_Name/.
_MODEL_FILES = (
    "*.json",
    "*.txt",
    "*.model",
    "model*.safetensors",
    "[0-9]_*/*.json",
    "[0-9]_*/*.safetensors",
)
_OTHER_FORMATS = ("onnx/*", "openvino/*", "coreml/*")
# French loses about 3 % to a tokeniser that strips accents, and Hindi or Vietnamese over 15 %.
_LEAST_SHARE_READ = 0.9


def hugging_face_extractor(model: str) -> Extractor:
    """Return the extractor for a model's name or folder; its files show what kind it is."""
    folder = Path(model).expanduser()
    folder = folder.absolute() if folder.is_dir() else _download(model)
    files = sorted(file for pattern in _MODEL_FILES for file in folder.glob(pattern))
    if not any(file.suffix == ".safetensors" for file in files):
        raise InputError(
            f"{model} has no model.safetensors. Pickled weights are never loaded: save the model "
            "again with save_pretrained."
        )
    if (folder / "modules.json").exists():
        return Extractor(model, fingerprint(files), "texts", _sentence_forward(model, folder))
    if not any(folder.glob("*processor_config.json")):
        raise InputError(
            f"{model} has neither the preprocessor_config.json of a vision model nor the "
            "modules.json of a sentence-transformers model."
        )
    vision = cache(lambda: _VisionModel(model, folder))
    return Extractor(
        model,
        fingerprint(files),
        "images",
        lambda batch: vision().forward(batch),
        lambda: vision().prepare,
    )


def _download(model: str) -> Path:
    extra = "text" if model.startswith("sentence-") else "vision"
    hub, helpers = require("huggingface_hub", extra), require("huggingface_hub.utils", extra)
    try:
        with helpers.disable_progress_bars():
            return Path(
                hub.snapshot_download(
                    model, allow_patterns=list(_MODEL_FILES), ignore_patterns=list(_OTHER_FORMATS)
                )
            )
    except (OSError, ValueError) as error:
        raise InputError(
            f"{model} is not a folder, and the Hugging Face Hub did not supply it: "
            f"{first_line(error)} Check the name and the connection, or give a local folder."
        ) from error


@contextmanager
def _loading(model: str, extra: str) -> Iterator[None]:
    """Load quietly, and report a failure as a fault of the model's files."""
    logging = require("transformers.utils.logging", extra)
    damaged = require("safetensors", extra).SafetensorError
    had_bars = logging.is_progress_bar_enabled()
    logging.disable_progress_bar()
    try:
        with exclusive("model loading"):  # transformers patches PyTorch while it loads
            yield
    except MissingExtraError:
        raise
    except (OSError, ValueError, RuntimeError, ImportError, damaged) as error:
        raise InputError(f"Cannot load the model {model}: {first_line(error)}") from error
    finally:
        if had_bars:
            logging.enable_progress_bar()


def _sentence_forward(model: str, folder: Path) -> Callable[[list[str]], list[Extracted]]:
    @cache
    def encoder() -> Any:
        library = require("sentence_transformers", "text")
        with _loading(model, "text"):
            return library.SentenceTransformer(
                str(folder), trust_remote_code=False, model_kwargs={"use_safetensors": True}
            )

    def forward(texts: list[str]) -> list[Extracted]:
        if _loses_letters(encoder().tokenizer, texts):
            warnings.warn(
                f"The tokeniser of {model} does not suit these texts: it drops many of their "
                "letters or marks, so different texts can look the same. Use a multilingual model, "
                "such as sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2.",
                GanevalWarning,
                stacklevel=1,
            )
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


class _VisionModel:
    """A transformers model with its own preprocessing."""

    def __init__(self, model: str, folder: Path) -> None:
        self._torch = require("torch", "vision")
        require("torchvision", "vision")
        transformers = require("transformers", "vision")
        safely = {"trust_remote_code": False}
        with _loading(model, "vision"):
            config = transformers.AutoConfig.from_pretrained(folder, **safely)
            self._classifies = any(
                name.endswith("ForImageClassification") for name in config.architectures or ()
            )
            loader = "AutoModelForImageClassification" if self._classifies else "AutoModel"
            # With PyTorch operations, each decoding thread would start its own pool of threads
            # and slow the forward pass down.
            self._processor = transformers.AutoImageProcessor.from_pretrained(
                folder, backend="pil", **safely
            )
            network, report = getattr(transformers, loader).from_pretrained(
                folder, use_safetensors=True, output_loading_info=True, **safely
            )
        # transformers fills missing weights at random, which would give meaningless features.
        missing = sorted(report["missing_keys"])
        if needed := [key for key in missing if "pooler" not in key]:
            raise InputError(f"The model {model} lacks some of its weights, such as {needed[0]}.")
        if self._classifies and not hasattr(network, "classifier"):
            raise InputError(f"Cannot find the classifier head of {model}. Wrap it in a function.")
        self._pools = not missing
        self._device = best_device(self._torch)
        self._network = network.float().eval().to(self._device)

    def prepare(self, pixels: Pixels) -> Any:
        """Resize, crop and normalise one image as the model's own configuration says."""
        prepared = self._processor(pixels, input_data_format="channels_last", return_tensors="np")
        return prepared["pixel_values"][0]

    def forward(self, batch: list[Any]) -> list[Extracted]:
        """Return a classifier's penultimate layer and probabilities, or a backbone's embedding."""
        if len({image.shape for image in batch}) > 1:
            raise InputError("The model's preprocessing leaves images at different sizes.")
        images = self._torch.from_numpy(np.stack(batch))
        return [self._one_pass(part) for part in in_passes(images, self._device)]

    def _one_pass(self, images: Any) -> Extracted:
        with self._torch.inference_mode():
            if not self._classifies:
                return Extracted(self._embed(images).flatten(1).cpu().numpy())
            inputs: list[Any] = []
            head = self._network.classifier
            with head.register_forward_pre_hook(lambda _, given: inputs.append(given[0])):
                logits = self._network(pixel_values=images).logits
        return Extracted(inputs[0].flatten(1).cpu().numpy(), logits.softmax(dim=1).cpu().numpy())

    def _embed(self, images: Any) -> Any:
        # Models with a text tower, such as CLIP, have a separate entry point for images.
        output = getattr(self._network, "get_image_features", self._network)(pixel_values=images)
        if self._torch.is_tensor(output):
            return output
        if self._pools and getattr(output, "pooler_output", None) is not None:
            return output.pooler_output
        hidden = output.last_hidden_state
        return hidden[:, 0] if hidden.ndim == 3 else hidden.mean(dim=(2, 3))
