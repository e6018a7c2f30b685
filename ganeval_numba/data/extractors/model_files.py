"""A model's files, from a local folder or the Hugging Face Hub, where the weights come last."""

import json
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from ganeval_numba.base.errors import InputError, require
from ganeval_numba.data.extractors.weights import first_line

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
