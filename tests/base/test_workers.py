import os
import socket

import pytest

from ganeval_numba.base import workers
from ganeval_numba.base.errors import InputError


def test_local_processes_return_every_result_under_its_index():
    def task(base, power):
        return base**power, os.getpid()

    results = dict(workers.run_tasks(task, [3, 1, 2], shared=10, jobs=2))

    assert [results[index][0] for index in range(3)] == [1000, 10, 100]
    assert os.getpid() not in {process for _, process in results.values()}


@pytest.mark.slow
def test_an_absent_scheduler_is_named(monkeypatch):
    pytest.importorskip("distributed", reason="needs the cluster extra")
    monkeypatch.setattr(workers, "_CONNECT_SECONDS", 1)
    with socket.socket() as reserved:  # bound but not listening, so connections are refused
        reserved.bind(("127.0.0.1", 0))
        address = "tcp://{}:{}".format(*reserved.getsockname())

        with pytest.raises(InputError, match=f"Cannot reach a Dask scheduler at {address}"):
            list(workers.run_tasks(pow, [1], shared=2, scheduler=address))
