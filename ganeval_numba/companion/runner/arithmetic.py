"""Making every AVX2 or AVX-512 processor round alike.

OpenBLAS, NumPy, Numba and PyTorch each choose their machine code by processor. The choices differ
in the last bits of a result, and training a GAN magnifies those until a seed gives another model.
The libraries read these settings as they load, so a process can only pin those that it starts.
"""

import os
import platform
from collections.abc import Mapping
from typing import Any

import numpy as np
from threadpoolctl import threadpool_info

_ONE_BLAS_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1"
)
_AVX2 = {
    "OPENBLAS_CORETYPE": "Haswell",
    "NUMBA_CPU_NAME": "x86-64-v3",
    "NUMBA_CPU_FEATURES": "+avx2,+fma",  # without it Numba adds all of the host's features
    "ATEN_CPU_CAPABILITY": "avx2",
    "MKL_ENABLE_INSTRUCTIONS": "AVX2",
    "ONEDNN_MAX_CPU_ISA": "AVX2",
}
_NUMPY_DISABLE, _NUMPY_ENABLE = "NPY_DISABLE_CPU_FEATURES", "NPY_ENABLE_CPU_FEATURES"


def pinned_environment() -> dict[str, str]:
    """Return this process's environment with the pins. A user's own choice of code stands."""
    pins = _processor_pins()
    if _NUMPY_ENABLE in os.environ:  # NumPy refuses to load with both
        pins.pop(_NUMPY_DISABLE, None)
    if "NUMBA_CPU_NAME" in os.environ:
        pins.pop("NUMBA_CPU_FEATURES", None)
    own = {name: value for name, value in os.environ.items() if value or name not in pins}
    return pins | own | _ONE_BLAS_THREAD


def departures(environment: Mapping[str, str]) -> list[str]:
    """Say how arithmetic here, under ``environment``, departs from that of the committed run."""
    reasons = []
    if platform.system() != "Linux":
        reasons.append(f"{platform.system()} has other mathematical functions than Linux")
    if {name for name, _ in _blas()} != {"openblas"}:
        found = " and ".join(name for name, _ in _blas()) or "another library"
        reasons.append(f"matrices are multiplied by {found}, not by OpenBLAS alone")
    pins = _processor_pins()
    own = [
        f"{name}={value}"
        for name in (*_AVX2, _NUMPY_DISABLE, _NUMPY_ENABLE)
        if (value := environment.get(name)) and value.lower() != pins.get(name, "").lower()
    ]
    if own:
        reasons.append(f"you have set {' and '.join(own)}")
    if not pins:
        reasons.append(f"NumPy finds no AVX2 instructions on this processor ({platform.machine()})")
    elif not {"OPENBLAS_CORETYPE", "NUMBA_CPU_NAME"} <= set(environment):
        reasons.append(
            "this kernel chooses its arithmetic by processor, since it was not started by "
            "`invoke lab` or `ganeval figures`"
        )
    return reasons


def fingerprint() -> list[Any]:
    """Describe the machine code that this process really uses, for the key of a cached result."""
    numba = [os.environ.get(name) for name in ("NUMBA_CPU_NAME", "NUMBA_CPU_FEATURES")]
    return [platform.system(), platform.machine(), _blas(), _simd("baseline", "found"), numba]


def _processor_pins() -> dict[str, str]:
    """Return the AVX2 settings, or none where such code would crash."""
    found = set(_simd("baseline", "found"))
    if not ("X86_V3" in found or {"AVX2", "FMA3"} <= found):  # NumPy's names from 2.4, and before
        return {}
    beyond = [name for name in _simd("found", "not found") if name.startswith(("AVX512", "X86_V4"))]
    return _AVX2 | {_NUMPY_DISABLE: " ".join(sorted(beyond))}


def _simd(*kinds: str) -> list[str]:
    extensions: Mapping[str, Any] = np.show_config(mode="dicts").get("SIMD Extensions", {})
    return [name for kind in kinds for name in extensions.get(kind, [])]


def _blas() -> list[tuple[str, str]]:
    pools = [pool for pool in threadpool_info() if pool["user_api"] == "blas"]
    return sorted({(pool["internal_api"], str(pool.get("architecture"))) for pool in pools})
