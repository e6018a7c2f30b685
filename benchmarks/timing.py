"""Timing and memory measurement shared by the benchmarks."""

import subprocess
import sys
import time
from collections.abc import Callable
from typing import Any

import numba
from threadpoolctl import threadpool_limits

_MEMORY_PROBE = """
import re, pathlib, time
def megabytes(field):
    status = pathlib.Path("/proc/self/status").read_text()
    return int(re.search(field + r":\\s+(\\d+)", status)[1]) * 1024 / 1e6
{setup}
pathlib.Path("/proc/self/clear_refs").write_text("5")  # restart the peak from here
before, started = megabytes("VmRSS"), time.perf_counter()
{work}
print(time.perf_counter() - started, megabytes("VmHWM") - before)
"""


def best_time(work: Callable[[], Any], repeats: int = 3) -> tuple[float, Any]:
    """Return the shortest of ``repeats`` runs in seconds, and the work's result."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - start)
    return min(times), result


def on_one_thread(*works: Callable[[], Any], rounds: int = 5) -> list[tuple[float, Any]]:
    """Return each work's shortest processor time on one thread, and its result.

    The works take turns, so that a slow spell of the machine falls on all alike.
    """
    best = [(float("inf"), None)] * len(works)
    threads = numba.get_num_threads()
    numba.set_num_threads(1)
    with threadpool_limits(1):
        for _ in range(rounds):
            for index, work in enumerate(works):
                start = time.process_time()
                result = work()
                best[index] = min(best[index][0], time.process_time() - start), result
    numba.set_num_threads(threads)
    return best


def extra_megabytes(setup: str, work: str) -> float:
    """Return the peak memory that ``work`` adds after ``setup``, in a new process (Linux only)."""
    return seconds_and_megabytes(setup, work)[1]


def seconds_and_megabytes(setup: str, work: str) -> tuple[float, float]:
    """Return the time as well, for work that is too long to run twice."""
    script = _MEMORY_PROBE.format(setup=setup, work=work)
    finished = subprocess.run([sys.executable, "-c", script], check=True, stdout=subprocess.PIPE)
    seconds, megabytes = map(float, finished.stdout.splitlines()[-1].split())
    return seconds, megabytes


def report_speedup(work: str, peer: str, ours: float, theirs: float, target: float = 0) -> None:
    """Print how many times faster than a peer we are."""
    ratio = theirs / ours
    verdict = _verdict(f"{target:g} ×", ratio >= target) if target else ""
    print(f"{work}: {ours:.3g} s; {peer} {theirs:.3g} s; {ratio:.1f} × faster{verdict}", flush=True)


def report_overhead(work: str, other: str, ours: float, bare: float, target: float = 0) -> None:
    """Print how close we come to work that no implementation can avoid."""
    verdict = _verdict(f"{target:g} ×", ours / bare <= target) if target else ""
    print(f"{work}: {ours:.3g} s; {other} {bare:.3g} s; {ours / bare:.2f} ×{verdict}", flush=True)


def report_memory(work: str, megabytes: float, target: float) -> None:
    """Print the memory that some work added."""
    print(f"{work}: {megabytes:.0f} MB{_verdict(f'{target:g} MB', megabytes < target)}", flush=True)


def _verdict(target: str, met: bool) -> str:
    return f" (target {target}: {'met' if met else 'MISSED'})"
