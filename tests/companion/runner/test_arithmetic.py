import json
import os
import subprocess
import sys

import numpy as np
import pytest

from ganeval_numba.companion.runner import arithmetic
from ganeval_numba.companion.runner.arithmetic import departures, pinned_environment
from ganeval_numba.companion.runner.committed import why_different

AVX512 = {"baseline": ["X86_V2"], "found": ["X86_V3", "X86_V4"], "not found": ["AVX512_SPR"]}
OLDER_NUMPY = {"baseline": ["SSE2"], "found": ["FMA3", "AVX2"], "not found": ["AVX512F"]}
NO_AVX2 = {"baseline": ["X86_V2"], "not found": ["X86_V3", "X86_V4"]}
ARM = {"baseline": ["NEON", "ASIMD"], "found": ["ASIMDHP"]}
LOADED = """
import json, numba.core.registry
from ganeval_numba.companion.runner.arithmetic import fingerprint
print(json.dumps([fingerprint(), numba.core.registry.cpu_target.target_context.codegen().magic_tuple()]))
"""  # noqa: E501


@pytest.fixture
def processor(monkeypatch):
    monkeypatch.setattr(os, "environ", {"OPENBLAS_NUM_THREADS": "8"})
    return lambda simd: monkeypatch.setattr(
        np, "show_config", lambda mode: {"SIMD Extensions": simd}
    )


@pytest.mark.parametrize(
    ("simd", "disabled"), [(AVX512, "AVX512_SPR X86_V4"), (OLDER_NUMPY, "AVX512F")]
)
def test_avx2_processors_are_held_to_avx2(processor, simd, disabled):
    processor(simd)

    pinned = pinned_environment()

    assert pinned["OPENBLAS_CORETYPE"] == "Haswell"
    assert pinned["OPENBLAS_NUM_THREADS"] == "1"
    assert pinned["NPY_DISABLE_CPU_FEATURES"] == disabled
    assert "invoke lab" not in str(departures(pinned))
    assert "invoke lab" in departures({})[-1]


@pytest.mark.parametrize("simd", [NO_AVX2, ARM])
def test_other_processors_get_no_code_that_they_cannot_run(processor, simd):
    processor(simd)

    assert all(name.endswith("THREADS") for name in pinned_environment().keys() - os.environ.keys())
    assert "no AVX2" in departures(pinned_environment())[-1]


def test_a_users_own_choice_stands_and_is_named_with_the_versions(processor):
    processor(AVX512)
    os.environ.update(OPENBLAS_CORETYPE="SkylakeX", NPY_ENABLE_CPU_FEATURES="X86_V3")

    pinned = pinned_environment()
    cause = why_different({"versions": {"numpy": "1.0"}}, pinned)

    assert "NPY_DISABLE_CPU_FEATURES" not in pinned
    assert "OPENBLAS_CORETYPE=SkylakeX" in cause
    assert f"numpy {np.__version__} instead of 1.0" in cause


@pytest.mark.slow
@pytest.mark.skipif(bool(departures(pinned_environment())), reason="needs AVX2 and OpenBLAS")
def test_the_libraries_obey_the_pins():
    printed = subprocess.check_output([sys.executable, "-c", LOADED], env=pinned_environment())

    (_, _, blas, simd, _), numba_target = json.loads(printed)
    assert blas == [["openblas", "Haswell"]]
    assert not [name for name in simd if "512" in name or name == "X86_V4"]
    assert numba_target[1:] == [arithmetic._AVX2["NUMBA_CPU_NAME"], "+avx2,+fma"]
