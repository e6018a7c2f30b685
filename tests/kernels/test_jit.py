import signal

import numba.core.caching
import pytest
from numba.core.compiler_lock import global_compiler_lock

from ganeval_numba.kernels.jit import kernel


@pytest.mark.skipif(numba.config.DISABLE_JIT, reason="nothing is compiled")
def test_kernels_run_uncached_where_no_cache_folder_is_writable(monkeypatch):
    def refuse(self):
        raise PermissionError

    # Root can write anywhere, so permissions on a real folder would prove nothing.
    monkeypatch.setattr(numba.core.caching._CacheLocator, "ensure_cache_path", refuse)

    @kernel()
    def double(x):
        return 2 * x

    assert double(21) == 42
    assert double.stats.cache_path is None


def test_ctrl_c_during_a_compilation_is_raised_when_it_ends():
    reached = []

    def compile_and_press():
        with global_compiler_lock:
            signal.raise_signal(signal.SIGINT)
            reached.append(True)

    with pytest.raises(KeyboardInterrupt):
        compile_and_press()
    assert reached
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler
