"""Downloads, against a small imitation of the Hugging Face Hub on the loopback address."""

import hashlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest

import ganeval_numba as ge
from ganeval_numba.inputs import load_extractor

pytestmark = pytest.mark.slow

COMMITS = {"main": "a" * 40, "v1": "b" * 40}
WEIGHTS = "model.safetensors"


class Hub(BaseHTTPRequestHandler):
    """Serves me/model, whose weights differ from one commit to the next."""

    def do_GET(self):
        state, parts = self.server.state, self.path.partition("?")[0].strip("/").split("/")
        is_listing = parts[0] == "api"
        owner, name, action, revision, *file = [*parts[2 * is_listing :], "revision", "main"]
        commit = COMMITS.get(revision, revision)
        files = {key: json.dumps(value).encode() for key, value in state.settings.items()}
        files[WEIGHTS] = commit.encode() * 100
        if (owner, name) != ("me", "model"):
            self.reply(404, headers={"X-Error-Code": "RepoNotFound"})
        elif commit not in COMMITS.values():
            self.reply(404, headers={"X-Error-Code": "RevisionNotFound"})
        elif state.fault in (403, 404):
            self.reply(state.fault)
        elif action == "revision":
            siblings = [{"rfilename": key} for key in files]
            info = {"id": "me/model", "sha": commit, "siblings": siblings}
            self.reply(200, json.dumps(info).encode())
        elif action == "tree":
            tree = [
                {"type": "file", "path": key, "size": len(body), "oid": sha(body)}
                for key, body in files.items()
            ]
            self.reply(200, json.dumps(tree).encode())
        elif state.fault == "gated":
            self.reply(401, headers={"X-Error-Code": "GatedRepo"})
        else:
            state.asked.add(file[0])
            body = files[file[0]]
            headers = {"X-Repo-Commit": commit, "ETag": f'"{sha(body)}"'}
            self.reply(200, body, headers, drops=state.fault == "dropped" and file[0] == WEIGHTS)

    do_HEAD = do_GET  # noqa: N815

    def reply(self, status, body=b"", headers=(), drops=False):
        self.send_response(status)
        for key, value in {"Content-Length": len(body), **dict(headers)}.items():
            self.send_header(key, value)
        self.end_headers()
        if self.command == "GET" and not drops:
            self.wfile.write(body)

    def log_message(self, *_):
        pass


def sha(body):
    return hashlib.sha1(body).hexdigest()


@pytest.fixture
def hub(transformers, tmp_path, monkeypatch):
    from huggingface_hub import constants, file_download

    server = ThreadingHTTPServer(("127.0.0.1", 0), Hub)
    settings = {"config.json": {"model_type": "vit"}, "preprocessor_config.json": {}}
    settings["preprocessor_config.json"]["image_processor_type"] = "ViTImageProcessor"
    server.state = SimpleNamespace(settings=settings, fault=None, asked=set())
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    address = f"http://127.0.0.1:{server.server_port}"
    template = constants.HUGGINGFACE_CO_URL_TEMPLATE.replace(constants.ENDPOINT, address)
    monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
    monkeypatch.setattr(constants, "ENDPOINT", address)
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
    monkeypatch.setattr(file_download.time, "sleep", lambda _: None)  # between its retries
    server.state.close = lambda: (server.shutdown(), server.server_close())
    yield server.state
    server.state.close()


def refusal(name):
    with pytest.raises(ge.InputError) as caught:
        load_extractor(name)
    assert "\n" not in str(caught.value)
    return str(caught.value)


def test_a_revision_is_pinned_by_tag_or_commit(hub):
    newest, tagged, exact = (load_extractor(f"me/model{r}") for r in ("", "@v1", "@" + "b" * 40))
    assert newest.fingerprint != tagged.fingerprint == exact.fingerprint
    assert tagged.name == "me/model@v1"
    assert "has no revision 'v2'" in refusal("me/model@v2")


def test_a_gated_or_unknown_model_gets_its_remedy(hub):
    hub.fault = "gated"
    assert "is gated. Accept its terms" in refusal("me/model")
    assert "no such model. Check the name" in refusal("me/other")
    hub.fault = 403
    assert "denied access to me/model. Log in" in refusal("me/model@v1")
    hub.fault = 404
    assert "no such model" in refusal("me/model@v1")


def test_a_dropped_download_succeeds_when_it_is_run_again(hub):
    hub.fault = "dropped"
    assert "download of me/model failed" in refusal("me/model")
    hub.fault = None
    fingerprint = load_extractor("me/model").fingerprint
    hub.close()
    assert load_extractor("me/model").fingerprint == fingerprint
    assert "Check the connection" in refusal("me/model@v1")


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"config.json": {"model_type": "detr"}}, "'detr', which is not supported"),
        ({"config.json": {"model_type": "new", "auto_map": {}}}, "custom code"),
        ({"config.json": {"architecture": "no_such_net"}}, "timm"),
        ({"preprocessor_config.json": {"image_processor_type": "Unknown"}}, "Cannot load"),
        ({"modules.json": [{"type": "custom.Stage"}]}, "custom code"),
    ],
)
def test_an_unusable_model_is_refused_before_its_weights_are_fetched(hub, settings, message):
    hub.settings |= settings
    assert message in refusal("me/model")
    assert "config.json" in hub.asked
    assert WEIGHTS not in hub.asked
