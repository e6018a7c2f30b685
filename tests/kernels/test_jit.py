import numba.core.caching
import pytest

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
