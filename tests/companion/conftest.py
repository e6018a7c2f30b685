"""A copy of the project, and a real Jupyter server on loopback to play with it in."""

import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import nbformat
import pytest
import requests
from jupyter_client.blocking import BlockingKernelClient

ROOT = Path(__file__).parents[2]
NAME = "01_dataset"


class Checkout:
    """A git repository with the library, notebook 01 and the committed results."""

    def __init__(self, root):
        self.root = root
        self.source, self.twin = (root / "notebooks" / f"{NAME}.{end}" for end in ("py", "ipynb"))
        shutil.copytree(
            ROOT / "ganeval_numba",
            root / "ganeval_numba",
            ignore=shutil.ignore_patterns("*.nb[ci]"),
        )
        patterns = ["tasks.py", "pyproject.toml", ".gitignore", "figures/results.json"]
        for pattern in [*patterns, "figures/01_*", "notebooks/01_*"]:
            for file in ROOT.glob(pattern):
                (root / file.relative_to(ROOT)).parent.mkdir(exist_ok=True)
                shutil.copy(file, root / file.relative_to(ROOT))
        for command in ("init", "add .", "commit --no-gpg-sign -m Start"):
            self.git(command)
        self.environment = os.environ | {"PYTHONPATH": str(root)}

    def git(self, command):
        identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
        arguments = ["git", *identity, *command.split()]
        return subprocess.check_output(arguments, cwd=self.root, text=True, stderr=subprocess.PIPE)

    def invoke(self, command, **environment):
        return subprocess.run(
            [sys.executable, "-m", "invoke", *command.split()],
            cwd=self.root,
            env=self.environment | environment,
            capture_output=True,
            text=True,
        )

    def reset(self):
        self.git("reset --hard")
        self.git("clean -fdx -- notebooks figures")


class Lab:
    """Makes the requests that JupyterLab's page makes."""

    def __init__(self, server, runtime):
        self.url, self.token, self._runtime = server["url"], server["token"], runtime
        self._http = requests.Session()
        self._http.trust_env = False  # no proxy for loopback
        self._http.headers["Authorization"] = f"token {self.token}"
        self._sessions = []

    def request(self, method, path, body=None):
        response = self._http.request(method, f"{self.url}api/{path}", json=body, timeout=120)
        assert response.ok, response.text
        return response.json() if response.content else None

    def open(self, name=NAME, edits=()):
        """Open a notebook and make ``(old, new)`` edits in it, without saving."""
        model = self.request("GET", f"contents/notebooks/{name}.ipynb?type=notebook")
        notebook = nbformat.from_dict(model["content"])
        for old, new in edits:
            cell = next(cell for cell in notebook.cells if old in cell.source)
            cell.source = cell.source.replace(old, new)
        return notebook

    def save(self, notebook, name=NAME):
        model = {"type": "notebook", "format": "json", "content": notebook}
        self.request("PUT", f"contents/notebooks/{name}.ipynb", model)

    def kernel(self, name=NAME):
        """Start the notebook's kernel, and return a function that runs cells until one fails."""
        path = f"notebooks/{name}.ipynb"
        wanted = {"path": path, "name": f"{name}.ipynb", "type": "notebook", "kernel": {}}
        session = self.request("POST", "sessions", wanted)
        client = BlockingKernelClient()
        client.load_connection_file(self._runtime / f"kernel-{session['kernel']['id']}.json")
        client.start_channels(hb=False)
        client.wait_for_ready(timeout=120)
        self._sessions.append((session["id"], client))

        def run(cells):
            printed = ""
            for cell in (cell for cell in cells if cell.cell_type == "code"):
                content = {"code": cell.source, "silent": False, "allow_stdin": True}
                content["stop_on_error"] = False
                sent = client.session.msg("execute_request", content, metadata={"cellId": cell.id})
                client.shell_channel.send(sent)
                failed, idle = False, False
                while not idle:
                    message = client.get_iopub_msg(timeout=300)
                    if message["parent_header"].get("msg_id") == sent["header"]["msg_id"]:
                        shown = message["content"]
                        printed += shown.get("text", "") + shown.get("evalue", "")
                        failed |= "evalue" in shown
                        idle = shown.get("execution_state") == "idle"
                if failed:
                    break
            return printed

        return run

    def close_kernels(self):
        while self._sessions:
            session, client = self._sessions.pop()
            client.stop_channels()
            self.request("DELETE", f"sessions/{session}")


@pytest.fixture(scope="session")
def _checkout(tmp_path_factory):
    if shutil.which("git") is None:
        pytest.skip("needs git")
    return Checkout(tmp_path_factory.mktemp("checkout"))


@pytest.fixture
def checkout(_checkout):
    _checkout.reset()
    return _checkout


@pytest.fixture(scope="module")
def _lab(_checkout, tmp_path_factory):
    """The server that `invoke lab` starts, with settings of its own."""
    home = tmp_path_factory.mktemp("jupyter")
    settings = {
        "ServerApp": {"ip": "127.0.0.1", "port": 0, "allow_root": True, "open_browser": False},
        "LabApp": {
            "open_browser": False,
            "news_url": None,
            "check_for_updates_class": "jupyterlab.NeverCheckForUpdate",
            "extension_manager": "readonly",
        },
    }
    for file in ("jupyter_server_config.json", "jupyter_lab_config.json"):
        (home / file).write_text(json.dumps(settings))
    folders = ["JUPYTER_CONFIG_DIR", "JUPYTER_RUNTIME_DIR", "JUPYTER_DATA_DIR", "IPYTHONDIR"]
    environment = _checkout.environment | dict.fromkeys(folders, str(home))
    command = [sys.executable, "-m", "invoke", "lab"]
    with subprocess.Popen(command, cwd=_checkout.root, env=environment) as server:
        while not (announced := [f for f in home.glob("jpserver-*.json") if f.stat().st_size]):
            assert server.poll() is None, "the server stopped"
            time.sleep(0.1)
        lab = Lab(json.loads(announced[0].read_text()), home)
        yield lab
        lab.request("POST", "shutdown")


@pytest.fixture
def lab(_lab, checkout):
    yield _lab
    _lab.close_kernels()
