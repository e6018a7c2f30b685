import json
import os
import shutil
import subprocess
import sys
import time
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import settings

settings.register_profile("repeatable", derandomize=True, deadline=None, max_examples=25)
settings.load_profile("repeatable")

CHROMIUM_FLAGS = [
    "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
    "--disable-component-update", "--disable-sync",
]  # fmt: skip


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    """Keep tests away from the user's cache, while parallel workers share one."""
    base = tmp_path_factory.getbasetemp()
    shared = base.parent if "PYTEST_XDIST_WORKER" in os.environ else base
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("GANEVAL_CACHE_DIR", str(shared / "cache"))
        yield


@pytest.fixture
def cluster(tmp_path_factory):
    """A Dask scheduler and two workers on loopback, each a process with a folder of its own."""
    distributed = pytest.importorskip("distributed", reason="needs the cluster extra")
    processes = []

    def start(*arguments):
        local = ["--host=127.0.0.1", "--no-dashboard", "--dashboard-address=127.0.0.1:0"]
        command = [sys.executable, "-m", "dask", *arguments, *local]
        processes.append(subprocess.Popen(command, cwd=tmp_path_factory.mktemp(arguments[0])))

    try:
        announcement = tmp_path_factory.mktemp("cluster") / "scheduler.json"
        start("scheduler", "--port=0", f"--scheduler-file={announcement}")
        while not (announcement.exists() and announcement.read_text().strip().endswith("}")):
            assert processes[0].poll() is None, "the scheduler stopped"
            time.sleep(0.1)
        address = json.loads(announcement.read_text())["address"]
        for _ in range(2):
            start("worker", address, "--nthreads=1", "--no-nanny")
        with distributed.Client(address, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=120)
        yield SimpleNamespace(address=address, kill_one_worker=processes[-1].kill)
    finally:
        for process in processes:
            process.kill()
            process.wait()


@pytest.fixture(scope="module")
def browser():
    api = pytest.importorskip("playwright.sync_api", reason="needs Playwright")
    chromium = shutil.which("chromium") or pytest.skip("needs chromium on PATH")
    with api.sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=CHROMIUM_FLAGS)
        yield browser
        browser.close()


@pytest.fixture
def page(browser):
    """A tab in which any script error or network request fails the test."""
    page, faults = browser.new_page(), []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("console", lambda message: message.type == "error" and faults.append(message))
    page.on("request", lambda sent: sent.url.startswith("http") and faults.append(sent))
    yield page
    page.close()
    assert faults == []


def _plain(rng, shape):
    return rng.normal(size=shape)


def _far_from_origin(rng, shape):
    return 1e4 + rng.normal(size=shape)


def _repeated_rows(rng, shape):
    return np.random.default_rng(0).normal(size=shape)[rng.geometric(0.02, shape[0]) % shape[0]]


def _tight_clusters(rng, shape):
    return 100.0 * rng.integers(-2, 3, size=(shape[0], 1)) + 1e-3 * rng.normal(size=shape)


def _decimal_grid(rng, shape):
    return 0.1 * rng.integers(4, size=shape)


def _tiny(rng, shape):
    return 1e-25 * rng.normal(size=shape)


def _huge(rng, shape):
    return 1e25 * rng.normal(size=shape)


_KINDS = [_plain, _far_from_origin, _repeated_rows, _tight_clusters, _decimal_grid, _tiny, _huge]
_FORMS = [(3, np.float64), (7, np.float32), (12, np.float32), (12, np.float64)]


@pytest.fixture(
    params=[(kind, *form) for kind in _KINDS for form in _FORMS],
    ids=lambda case: f"{case[0].__name__[1:]}-{case[1]}d-{case[2].__name__}",
)
def awkward_pair(request):
    """Two sets that span several tiles, of a kind that trips fast distance code."""
    kind, features, dtype = request.param
    rng = np.random.default_rng(1)
    return kind(rng, (600, features)).astype(dtype), kind(rng, (530, features)).astype(dtype)
