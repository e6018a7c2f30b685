"""What the pretrained extractors share: a fingerprint of their files, and a way to run them."""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from ganeval_numba.base.concurrency import exclusive
from ganeval_numba.base.errors import InputError, MissingExtraError, require
from ganeval_numba.data.extractors.extracted import Extracted
from ganeval_numba.data.images.pictures import Pixels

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


def own_precision(device: str) -> AbstractContextManager[Any]:
    """Suspend a training loop's mixed precision, which would round the features of one side."""
    return require("torch", "vision").autocast(device, enabled=False)


def in_passes(images: Any, device: str) -> Iterable[Any]:
    """Split a batch for the CPU, which is a quarter faster when activations stay small."""
    return images.split(CPU_PASS_SIZE) if device == "cpu" else [images.to(device)]


def first_line(error: BaseException) -> str:
    """Return the gist of another library's error."""
    return str(error).strip().partition("\n")[0][:300] or type(error).__name__
