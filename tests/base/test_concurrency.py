import os
import re
import socket
import subprocess
import sys
import threading
import time
import warnings
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from threadpoolctl import threadpool_info

import ganeval_numba as ge
from ganeval_numba.base import concurrency
from ganeval_numba.base.concurrency import ignoring, one_thread
from ganeval_numba.base.errors import InputError


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks its workers")
@pytest.mark.parametrize("calls", [[], ["torch"]], ids=["core", "torch"])
def test_threads_and_forked_workers_get_the_same_results(calls):
    if calls:
        pytest.importorskip("torch", reason="needs the vision extra")
    pools = {f"{pool}_NUM_THREADS": "2" for pool in ("NUMBA", "OMP", "OPENBLAS", "MKL")}
    command = [sys.executable, Path(__file__).with_name("concurrent_calls.py"), *calls]

    done = subprocess.run(
        command, env=os.environ | pools, capture_output=True, text=True, timeout=600
    )

    assert done.returncode == 0, done.stdout + done.stderr


def blas_threads():
    return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}


def test_overlapping_threads_each_get_the_blas_limit_and_leave_none_behind():
    def look(seconds):
        with one_thread():
            time.sleep(seconds)
            return blas_threads()

    with ThreadPoolExecutor(2) as pool:
        before = blas_threads()
        assert set.union(*pool.map(look, [0.02, 0.05])) <= {1}
    assert blas_threads() == before


@pytest.mark.filterwarnings("error")
def test_a_warning_is_ignored_only_by_the_thread_that_asks_and_only_meanwhile():
    def warn(category=UserWarning):
        warnings.warn(threading.current_thread().name, category, stacklevel=1)

    with ignoring(UserWarning), ThreadPoolExecutor(1) as pool:
        warn()
        with pytest.raises(RuntimeWarning):
            warn(RuntimeWarning)
        with pytest.raises(UserWarning):
            pool.submit(warn).result()
    with pytest.raises(UserWarning):
        warn()


def test_the_library_saves_and_restores_no_setting_of_the_whole_process():
    package = Path(ge.__file__).parent
    unsafe = re.compile(r"catch_warnings\(|threadpool_limits\(|parallel=True")
    users = {
        path.relative_to(package).parts[0]
        for path in package.rglob("*.py")
        if unsafe.search(path.read_text("utf-8"))
    }
    assert users <= {"cli"}  # a command has its process to itself


def test_local_processes_return_every_result_under_its_index():
    def task(base, power):
        return base**power, os.getpid()

    results = dict(concurrency.run_tasks(task, [3, 1, 2], shared=10, jobs=2))

    assert [results[index][0] for index in range(3)] == [1000, 10, 100]
    assert os.getpid() not in {process for _, process in results.values()}


@pytest.mark.slow
def test_an_absent_scheduler_is_named(monkeypatch):
    pytest.importorskip("distributed", reason="needs the cluster extra")
    monkeypatch.setattr(concurrency, "_CONNECT_SECONDS", 1)
    with socket.socket() as reserved:  # bound but not listening, so connections are refused
        reserved.bind(("127.0.0.1", 0))
        address = "tcp://{}:{}".format(*reserved.getsockname())

        with pytest.raises(InputError, match=f"Cannot reach a Dask scheduler at {address}"):
            list(concurrency.run_tasks(pow, [1], shared=2, scheduler=address))
