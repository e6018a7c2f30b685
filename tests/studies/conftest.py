"""One small set of actions on a tab, so that the study page takes the same tests in two browsers.

Playwright drives only its own build of Firefox, so the system's is driven by WebDriver BiDi.
"""

import json
import shutil
import subprocess
import time
from contextlib import closing

import pytest

WEBDRIVER_KEYS = {
    "Enter": "\ue007", "Shift": "\ue008", "Control": "\ue009", "Alt": "\ue00a", "Meta": "\ue03d",
    "ArrowLeft": "\ue012", "ArrowRight": "\ue014",
}  # fmt: skip


def eventually(look, seconds=60):
    deadline = time.monotonic() + seconds
    while not (found := look()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)
    return found


class Tab:
    """Keys and clicks are the browser's own events, and every dialog is accepted."""

    def wait_for(self, expression):
        return eventually(lambda: self.run(expression))

    def text(self, selector):
        return self.run(f"document.querySelector('{selector}').innerText.trim()")

    def box(self, selector):
        return self.run(f"document.querySelector('{selector}').getBoundingClientRect().toJSON()")

    def click(self, selector):
        self.wait_for(f"document.querySelector('{selector}:not(:disabled)')?.checkVisibility()")
        box = self.box(selector)
        self.click_at(round(box["x"] + box["width"] / 2), round(box["y"] + box["height"] / 2))

    def saved_files(self):
        return [path for path in self.downloads.glob("*.csv") if path.stat().st_size]

    def next_download(self):
        (path,) = eventually(self.saved_files)
        return path.rename(self.downloads.with_name(path.name))


class ChromiumTab(Tab):
    def __init__(self, page, downloads):
        self.page, self.downloads, self.pending = page, downloads, []
        self.open, self.run, self.click_at = page.goto, page.evaluate, page.mouse.click
        self.press = page.keyboard.press
        page.on("dialog", lambda dialog: dialog.accept())
        page.on("download", lambda download: self.pending.append(download))

    def resize(self, width, height):
        self.page.set_viewport_size({"width": width, "height": height})

    def saved_files(self):
        self.run("0")  # Playwright hands over events only during a call
        while self.pending:
            download = self.pending.pop()
            download.save_as(self.downloads / download.suggested_filename)
        return super().saved_files()


class FirefoxTab(Tab):
    def __init__(self, socket, downloads):
        self.socket, self.downloads, self.faults = socket, downloads, []
        self.context = self.send("browsingContext.create", type="tab")["context"]

    def send(self, method, **params):
        self.socket.send(json.dumps({"id": 1, "method": method, "params": params}))
        while (reply := json.loads(self.socket.recv()))["type"] == "event":
            if reply["params"]["level"] == "error":
                self.faults.append(reply["params"]["text"])
        assert reply["type"] == "success", reply
        return reply["result"]

    def open(self, url):
        self.send("browsingContext.navigate", context=self.context, url=url, wait="complete")

    def run(self, expression):
        reply = self.send(
            "script.evaluate",
            expression=f"(async () => JSON.stringify(await ({expression}) ?? null))()",
            target={"context": self.context},
            awaitPromise=True,
        )
        assert reply["type"] == "success", reply
        return json.loads(reply["result"]["value"])

    def act(self, device, actions):
        source = {"type": device, "id": device, "actions": actions}
        self.send("input.performActions", context=self.context, actions=[source])

    def press(self, chord):
        keys = [WEBDRIVER_KEYS[key] for key in chord.split("+")]
        down = [{"type": "keyDown", "value": key} for key in keys]
        self.act("key", down + [{"type": "keyUp", "value": key} for key in reversed(keys)])

    def click_at(self, x, y):
        press = [{"type": kind, "button": 0} for kind in ("pointerDown", "pointerUp")]
        self.act("pointer", [{"type": "pointerMove", "x": x, "y": y}, *press])

    def resize(self, width, height):
        size = {"width": width, "height": height}
        self.send("browsingContext.setViewport", context=self.context, viewport=size)


@pytest.fixture(scope="module")
def firefox(tmp_path_factory):
    """A socket to a headless Firefox on loopback, and the folder that it downloads to."""
    websocket = pytest.importorskip("websocket", reason="needs websocket-client")
    program = shutil.which("firefox-esr") or pytest.skip("needs firefox-esr on PATH")
    profile, downloads = tmp_path_factory.mktemp("firefox"), tmp_path_factory.mktemp("downloads")
    preferences = {
        "browser.download.folderList": 2,
        "browser.download.dir": str(downloads),
        "browser.download.alwaysOpenPanel": False,
    }
    (profile / "user.js").write_text(
        "".join(f'user_pref("{key}", {json.dumps(value)});\n' for key, value in preferences.items())
    )
    command = [program, "--headless", "--profile", profile, "--remote-debugging-port=0"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            notice = profile / "WebDriverBiDiServer.json"
            port = json.loads(eventually(lambda: notice.exists() and notice.read_text()))["ws_port"]
            url = f"ws://127.0.0.1:{port}/session"
            with closing(websocket.create_connection(url, 60, suppress_origin=True)) as socket:
                accept = {"alwaysMatch": {"unhandledPromptBehavior": "accept"}}
                for method, params in [
                    ("session.new", {"capabilities": accept}),
                    ("session.subscribe", {"events": ["log.entryAdded"]}),
                ]:
                    socket.send(json.dumps({"id": 1, "method": method, "params": params}))
                    assert json.loads(socket.recv())["type"] == "success"
                yield socket, downloads
        finally:
            process.terminate()


@pytest.fixture(params=["chromium", "firefox"])
def tab(request, tmp_path):
    """A tab in each browser, in which any script error fails the test."""
    if request.param == "chromium":
        yield ChromiumTab(request.getfixturevalue("page"), tmp_path / "downloads")
        return
    tab = FirefoxTab(*request.getfixturevalue("firefox"))
    yield tab
    tab.send("browsingContext.close", context=tab.context)
    assert tab.faults == []
