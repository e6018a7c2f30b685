import runpy
import sys

import numba
import pytest

from ganeval_numba.kernels import cache
from ganeval_numba.kernels.jit import kernel

pytestmark = pytest.mark.skipif(numba.config.DISABLE_JIT, reason="nothing is compiled")


@pytest.fixture
def fresh_kernel(tmp_path, monkeypatch):
    """Makes the same kernel again and again, as each new process would."""
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path / "cache"))
    (tmp_path / "source.py").write_text("def double(x):\n    return 2 * x\n")
    function = runpy.run_path(str(tmp_path / "source.py"), run_name=__name__)["double"]
    return lambda: kernel()(function)


def flip_a_bit_of_the_code(content):
    at = min(content.find(b"ELF") % len(content) + 200, len(content) // 2)
    return content[:at] + bytes([content[at] ^ 1]) + content[at + 1 :]


@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
@pytest.mark.parametrize(
    "damage", [lambda _: b"", lambda old: old[: len(old) // 2], lambda old: bytes(len(old))]
)
def test_a_damaged_file_is_compiled_again_and_replaced(fresh_kernel, tmp_path, suffix, damage):
    fresh_kernel()(21)
    (file,) = tmp_path.rglob(f"*.{suffix}")
    file.write_bytes(damage(file.read_bytes()))

    repairing, later = fresh_kernel(), fresh_kernel()

    assert repairing(21) == later(21) == 42
    assert (len(repairing.stats.cache_hits), len(later.stats.cache_hits)) == (0, 1)


def test_damaged_machine_code_is_never_run(fresh_kernel, tmp_path):
    fresh_kernel()(21)
    (file,) = tmp_path.rglob("*.nbc")
    file.write_bytes(flip_a_bit_of_the_code(file.read_bytes()))

    double = fresh_kernel()

    assert (double(21), len(double.stats.cache_hits)) == (42, 0)


def test_code_for_other_types_is_never_run(fresh_kernel, tmp_path):
    double = fresh_kernel()
    double(1), double(1.0)
    for_integers, for_floats = sorted(tmp_path.rglob("*.nbc"))
    for_floats.write_bytes(for_integers.read_bytes())

    assert fresh_kernel()(0.25) == 0.5


@pytest.mark.parametrize("terminal", [True, False])
def test_a_terminal_is_told_once_of_compiling(fresh_kernel, capsys, monkeypatch, terminal):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: terminal)
    cache._announce_compiling.cache_clear()
    fresh_kernel()(1), fresh_kernel()(1.0)
    cache._announce_compiling.cache_clear()
    fresh_kernel()(1)

    printed = capsys.readouterr()
    assert (printed.out, printed.err.count("Compiling")) == ("", terminal)
