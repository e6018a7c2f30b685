"""Numba's cache of machine code, such that a damaged file costs only a recompilation."""

import pickle
import sys
import zlib
from contextlib import suppress
from functools import cache
from typing import Any

from numba.core.caching import CompileResultCacheImpl, FunctionCache
from numba.core.serialize import dumps
from tqdm import tqdm


class _Checksummed(CompileResultCacheImpl):
    """Damaged machine code can load without complaint and then crash the process."""

    def reduce(self, compiled: Any) -> tuple[bytes, int]:
        content = dumps(super().reduce(compiled))
        return content, zlib.crc32(content)

    def rebuild(self, context: Any, stored: tuple[bytes, int]) -> Any:
        content, checksum = stored
        if zlib.crc32(content) != checksum:
            return None
        return super().rebuild(context, pickle.loads(content))


class CheckedCache(FunctionCache):
    """Treats whatever it cannot use as absent."""

    _impl_class = _Checksummed

    def load_overload(self, signature: Any, context: Any) -> Any:
        """Return the stored code for these argument types, or None to have it compiled."""
        try:
            compiled = super().load_overload(signature, context)
        except Exception:  # a damaged file can fail in many ways
            compiled = None
            with suppress(OSError):
                self.flush()
        # Two processes that compile for different types at once can pick the same file name.
        if compiled is not None and compiled.signature.args == tuple(signature):
            return compiled
        _announce_compiling()
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        """Store the code, unless the disk is full or a damaged index cannot be replaced."""
        with suppress(Exception):
            super().save_overload(signature, compiled)


@cache
def _announce_compiling() -> None:
    if sys.stderr and sys.stderr.isatty():
        tqdm.write("Compiling for a few seconds. Later runs reuse the result.", file=sys.stderr)
