"""What the pretrained extractors share: a fingerprint of their files, and a way to run them."""

import hashlib
import json
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any

import numpy as np

from ganeval_numba.base.concurrency import exclusive
from ganeval_numba.base.errors import InputError, MissingExtraError, require
from ganeval_numba.data.extractors.features import Extracted
from ganeval_numba.data.images.pixels import Pixels

CPU_PASS_SIZE = 4


class Network(ABC):
    """A pretrained model in evaluation mode, in float32 on the best device."""

    def __init__(self, name: str, model: Any) -> None:
        self.name, self.torch = name, require("torch", "vision")
        self._device = best_device(self.torch)
        self.model = model.float().eval().to(self._device)

    @abstractmethod
    def prepare(self, pixels: Pixels) -> dict[str, Any]:
        """Return the arrays that the model takes for one image."""

    @abstractmethod
    def one_pass(self, inputs: dict[str, Any]) -> Extracted:
        """Return the model's tensors for a few prepared images."""

    def forward(self, batch: list[dict[str, Any]]) -> Iterator[Extracted]:
        """Yield the features of prepared images."""
        keys = list(batch[0])
        if len({image[keys[0]].shape for image in batch}) > 1:
            raise InputError(f"The preprocessing of {self.name} leaves images at different sizes.")
        stacks = (self.torch.from_numpy(np.stack([image[key] for image in batch])) for key in keys)
        for parts in zip(*(in_passes(stack, self._device) for stack in stacks), strict=True):
            try:
                with self.torch.inference_mode(), own_precision(self._device):
                    output: Any = self.one_pass(dict(zip(keys, parts, strict=True)))
            except (RuntimeError, ValueError, TypeError) as error:
                raise InputError(f"The model {self.name} failed: {first_line(error)}") from error
            yield Extracted(*(part.flatten(1).cpu().numpy() for part in output if part is not None))


@contextmanager
def loading(model: str, extra: str) -> Iterator[None]:
    """Load quietly, and report a failure as a fault of the model's files."""
    logging = require("transformers.utils.logging", extra)
    had_bars = logging.is_progress_bar_enabled()
    logging.disable_progress_bar()
    try:
        with exclusive("model loading"):  # transformers patches PyTorch while it loads
            yield
    except MissingExtraError:
        raise
    except Exception as error:  # each library and file format fails in ways of its own
        raise InputError(f"Cannot load the model {model}: {first_line(error)}") from error
    finally:
        if had_bars:
            logging.enable_progress_bar()


def fingerprint(files: Iterable[Path], method: str = "") -> str:
    """Return a short hash of the files' contents, wherever they lie, and of how they are used."""
    combined = hashlib.sha256(method.encode())
    for path in files:
        try:
            with path.open("rb") as file:
                combined.update(hashlib.file_digest(file, "sha256").digest())
        except OSError as error:
            raise InputError(f"Cannot read the model file {path}: {error.strerror}.") from error
    return combined.hexdigest()[:16]


def best_device(torch: Any) -> str:
    """Return a GPU if PyTorch sees one, and otherwise the CPU."""
    if torch.cuda.is_available():
        return "cuda"
    return "mps" if torch.backends.mps.is_available() else "cpu"


@contextmanager
def own_precision(device: str) -> Iterator[None]:
    """Suspend a training loop's mixed precision, and CUDA's TF32, which round the features."""
    torch = require("torch", "vision")
    flags = (torch.backends.cuda.matmul, torch.backends.cudnn) if device.startswith("cuda") else ()
    allowed = [flag.allow_tf32 for flag in flags]
    try:
        for flag in flags:
            flag.allow_tf32 = False
        with torch.autocast(device, enabled=False):
            yield
    finally:
        for flag, was in zip(flags, allowed, strict=True):
            flag.allow_tf32 = was


def in_passes(images: Any, device: str) -> Iterable[Any]:
    """Split a batch for the CPU, which is a quarter faster when activations stay small."""
    return images.split(CPU_PASS_SIZE) if device == "cpu" else [images.to(device)]


def first_line(error: BaseException) -> str:
    """Return the gist of another library's error."""
    return str(error).strip().partition("\n")[0][:300] or type(error).__name__


# Configuration and vocabulary; sentence-transformers keeps later stages in 1_Name/.
_SETTINGS = ("*.json", "*.txt", "*.model", "[0-9]_*/*.json")
_SAFETENSORS = ("model*.safetensors", "[0-9]_*/*.safetensors")
_TORCH_FILE = ("pytorch_model.bin",)
_OTHER_FORMATS = ("onnx/*", "openvino/*", "coreml/*")


def names_a_model(spec: str) -> bool:
    """Whether ``spec`` is a folder, ``owner/name`` or ``owner/name@revision``."""
    repository = spec.partition("@")[0]
    is_folder = bool(spec) and Path(spec).expanduser().is_dir()
    return is_folder or (repository.count("/") == 1 and spec[0] not in "./~")


class ModelFiles:
    """The small files of a model, which show whether its weights are worth fetching."""

    def __init__(self, spec: str) -> None:
        self.name, folder = spec, Path(spec).expanduser()
        self._is_local = folder.is_dir()
        revision = spec.partition("@")[2] or None
        self.folder = folder.absolute() if self._is_local else self._download(_SETTINGS, revision)

    def settings(self, file: str, kind: type = dict) -> Any:
        """Return what one of the model's JSON files holds, which is empty if there is none."""
        try:
            content = json.loads((self.folder / file).read_bytes())
        except FileNotFoundError:
            return kind()
        except (OSError, ValueError) as error:
            raise InputError(f"Cannot read {file} of {self.name}: {first_line(error)}") from error
        if not isinstance(content, kind):
            raise InputError(f"{file} of {self.name} is damaged. Fetch or save the model again.")
        return content

    def complete(self, check: Callable[[], object], *, or_torch_file: bool = False) -> list[Path]:
        """Return all the files. Weights that are not here yet are fetched if ``check`` passes.

        With ``or_torch_file``, a model without safetensors may have a ``pytorch_model.bin``.
        """
        formats = [_SAFETENSORS, _TORCH_FILE] if or_torch_file else [_SAFETENSORS]
        is_new = not any(map(self._find, formats))
        if is_new and not self._is_local:
            check()
        for patterns in formats:
            if not self._is_local:  # its folder is named by the commit
                self._download(patterns, self.folder.name, shows_progress=is_new)
            if self._find(patterns):
                return self._find([*_SETTINGS, *patterns])
        raise InputError(
            f"{self.name} has no model.safetensors. Pickled weights are never loaded: save the "
            "model again with save_pretrained."
            + " If its download was cut short, run again with a connection."
            * (not self._is_local)
        )

    def _find(self, patterns: Sequence[str]) -> list[Path]:
        return sorted(file for pattern in patterns for file in self.folder.glob(pattern))

    def _download(
        self, patterns: Sequence[str], revision: str | None, *, shows_progress: bool = False
    ) -> Path:
        extra = "text" if self.name.startswith("sentence-") else "vision"
        hub, helpers = require("huggingface_hub", extra), require("huggingface_hub.utils", extra)
        try:
            with nullcontext() if shows_progress else helpers.disable_progress_bars():
                folder = hub.snapshot_download(
                    self.name.partition("@")[0],
                    revision=revision,
                    allow_patterns=list(patterns),
                    ignore_patterns=list(_OTHER_FORMATS),
                )
        except Exception as error:  # each of its transports fails in ways of its own
            errors = require("huggingface_hub.errors", extra)
            raise InputError(_explain(self.name, error, errors)) from error
        return Path(folder)


def _explain(model: str, error: Exception, errors: Any) -> str:
    """Return one line on why the Hub did not supply a model, with the remedy."""
    repository, _, revision = model.partition("@")
    cause = error.__cause__ if isinstance(error, errors.LocalEntryNotFoundError) else None
    # A mirror of the Hub may give a bare status, without the header that names the fault.
    status = getattr(getattr(cause or error, "response", None), "status_code", None)
    if isinstance(error, errors.GatedRepoError):
        return (
            f"{repository} is gated. Accept its terms on its page of the Hugging Face Hub, and "
            "then log in with 'hf auth login' or set HF_TOKEN."
        )
    if isinstance(error, errors.RevisionNotFoundError):
        return f"{repository} has no revision {revision!r}. Give a commit, tag or branch of it."
    if status == 404 or isinstance(
        error, errors.RepositoryNotFoundError | errors.HFValidationError
    ):
        return (
            f"{model} is not a folder, and the Hugging Face Hub shows no such model. Check the "
            "name. For a private model, log in with 'hf auth login' or set HF_TOKEN."
        )
    if status in (401, 403):
        return (
            f"The Hugging Face Hub, or a proxy on the way to it, denied access to {repository}. "
            "Log in with 'hf auth login' or set HF_TOKEN, or give a local folder of the model."
        )
    return (
        f"The download of {model} failed ({first_line(cause or error).rstrip('.')}). Check the "
        "connection and the free disk space and run again, or give a local folder of the model."
    )
