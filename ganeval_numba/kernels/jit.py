"""The decorators that compile kernels.

Of the fast-math flags only ``contract`` (fused multiply-add) is on. The others reorder sums or
assume that NaN and infinity never occur. Numba's ``parallel`` is never on: see ``threads.py``.
"""

import os
import signal
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba
from numba.core import event
from numba.core.compiler_lock import global_compiler_lock
from numba.extending import register_jitable

from ganeval_numba.kernels.cache import CheckedCache

_Function = TypeVar("_Function", bound=Callable[..., Any])

if hasattr(os, "register_at_fork"):
    # A child forked while another thread compiles would wait for that thread for ever.
    os.register_at_fork(
        before=global_compiler_lock.acquire,
        after_in_parent=global_compiler_lock.release,
        after_in_child=global_compiler_lock.release,
    )


class _InterruptKeeper(event.Listener):
    """Holds Ctrl-C back while Numba compiles, since LLVM's callbacks would swallow it."""

    def __init__(self) -> None:
        self._depth, self._was_pressed = 0, False

    def on_start(self, _: event.Event) -> None:
        if threading.current_thread() is not threading.main_thread():
            return
        if self._depth or signal.getsignal(signal.SIGINT) is signal.default_int_handler:
            self._depth += 1
            signal.signal(signal.SIGINT, self._press)

    def on_end(self, _: event.Event) -> None:
        if self._depth and threading.current_thread() is threading.main_thread():
            self._depth -= 1
            if not self._depth:
                signal.signal(signal.SIGINT, signal.default_int_handler)
                was_pressed, self._was_pressed = self._was_pressed, False
                if was_pressed:
                    raise KeyboardInterrupt

    def _press(self, *_: Any) -> None:
        self._was_pressed = True


event.register("numba:compiler_lock", _InterruptKeeper())


def kernel(*, allocates: bool = True) -> Callable[[_Function], _Function]:
    """Compile a function that Python calls. It releases the GIL, and is cached where possible.

    One that ``allocates`` no array needs no reference counts, and compiles faster.
    """

    def compile_function(function: _Function) -> _Function:
        compiled = numba.njit(nogil=True, _nrt=allocates, **_options(fused=True))(function)
        with suppress(RuntimeError):  # a read-only install and a read-only home
            compiled._cache = CheckedCache(function)
        return cast(_Function, compiled)

    return compile_function


def subroutine(*, inline: bool = False, fused: bool = True) -> Callable[[_Function], _Function]:
    """Compile a function that only kernels call, and that allocates no array.

    Unless ``fused``, each product is rounded before it is added, as in NumPy.
    """
    return register_jitable(forceinline=inline, _nrt=False, **_options(fused=fused))


def _options(*, fused: bool) -> dict[str, Any]:
    return {
        "fastmath": {"contract"} if fused else False,
        "error_model": "numpy",
        "no_cfunc_wrapper": True,
    }
