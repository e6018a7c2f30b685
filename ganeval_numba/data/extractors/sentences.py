"""Sentence-embedding models of sentence-transformers."""

import unicodedata
import warnings
from collections.abc import Callable
from functools import cache
from typing import Any

from ganeval_numba.base.errors import GanevalWarning, InputError, require
from ganeval_numba.data.extractors.extracted import Extracted
from ganeval_numba.data.extractors.model_files import ModelFiles
from ganeval_numba.data.extractors.weights import loading, own_precision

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
