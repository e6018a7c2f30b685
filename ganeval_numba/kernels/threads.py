"""Running a kernel on several cores.

Numba's own ``parallel`` kills a forked child under GNU OpenMP, and aborts when two threads call
it under its work queue. Kernels release the GIL, so ordinary threads do as well. These end with
the call, which leaves no pool for a forked child to inherit.
"""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import numba

# Starting a thread takes about as long as a tenth of this many simple steps.
_STEPS_PER_THREAD = 1_000_000
# Several runs each, so that the threads finish together even if the items differ in cost.
_RUNS_PER_THREAD = 4


def thread_count() -> int:
    """Return the limit set by ``numba.set_num_threads`` or ``NUMBA_NUM_THREADS``, or the cores."""
    try:
        numba.threading_layer()
    except ValueError:  # asking Numba for the number would start its pool
        return numba.config.NUMBA_NUM_THREADS
    return numba.get_num_threads()


def in_threads(work: Callable[[slice], object], items: int, *, steps_each: int) -> None:
    """Call ``work`` on slices that together cover ``range(items)`` once.

    ``work`` should write one output per item, so that the slicing changes no result.
    ``steps_each`` is roughly an item's innermost steps: small jobs stay on the calling thread.
    """
    threads = min(thread_count(), items, items * steps_each // _STEPS_PER_THREAD)
    if threads < 2:
        work(slice(0, items))
        return
    size = -(-items // (threads * _RUNS_PER_THREAD))
    with ThreadPoolExecutor(threads) as pool:
        list(pool.map(work, (slice(at, min(at + size, items)) for at in range(0, items, size))))
