import os
import subprocess
import sys
import threading

import numpy as np
import pytest

from ganeval_numba.kernels import threads


@pytest.mark.parametrize("items", [0, 1, 7, 1000])
def test_slices_cover_each_item_once_and_no_thread_outlives_the_call(monkeypatch, items):
    monkeypatch.setattr(threads, "thread_count", lambda: 3)
    runs, before = [], threading.active_count()

    threads.in_threads(runs.append, items, steps_each=10**7)

    covered = np.concatenate([np.arange(run.start, run.stop) for run in runs])
    assert sorted(covered) == list(range(items))
    assert (len(runs) > 1) == (items > 1)
    assert threading.active_count() == before


def test_an_error_in_a_thread_reaches_the_caller(monkeypatch):
    monkeypatch.setattr(threads, "thread_count", lambda: 2)
    with pytest.raises(ZeroDivisionError):
        threads.in_threads(lambda run: 1 / run.start, 8, steps_each=10**7)


def test_numbas_limits_are_respected():
    script = (
        "import numba; from ganeval_numba.kernels.threads import thread_count\n"
        "first = thread_count(); numba.set_num_threads(2); print(first, thread_count())"
    )
    environment = {**os.environ, "NUMBA_NUM_THREADS": "5"}
    output = subprocess.check_output([sys.executable, "-c", script], env=environment, text=True)
    assert output.split() == ["5", "2"]
