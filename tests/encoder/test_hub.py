"""First use from an empty cache, against a small stand-in for the hub on this machine."""

import hashlib
import shutil
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from huggingface_hub import constants

from senselens import Lens
from senselens.encoder import Encoder
from senselens.errors import ModelError
from senselens.settings import Settings

NEW, OLD = "a" * 40, "b" * 40


class Hub(BaseHTTPRequestHandler):
    """Serves `/owner/name/resolve/revision/file` from `server.commits[name][commit]`."""

    def answer(self):
        self.server.requests.append(f"{self.command} {self.path}")
        *_, name, _, revision, file = ["", "", "", *self.path.split("/")]
        commit = {"main": NEW, "step100": OLD}.get(revision, revision)
        commits, body, status = self.server.commits.get(name), b"", 404
        if name == "gated":
            status, headers = 403, {"X-Error-Code": "GatedRepo"}
        elif commits is None:
            headers = {"X-Error-Code": "RepoNotFound"}
        elif commit not in commits:
            headers = {"X-Error-Code": "RevisionNotFound"}
        elif not (path := Path(commits[commit], file)).is_file():
            headers = {"X-Error-Code": "EntryNotFound", "X-Repo-Commit": commit}
            if name == "decoder":  # as a mirror answers
                headers = {}
        else:
            status, body = 200, path.read_bytes()
            headers = {"X-Repo-Commit": commit, "ETag": hashlib.sha256(body).hexdigest()}
        self.send_response(status)
        for key, value in (headers | {"Content-Length": len(body)}).items():
            self.send_header(key, str(value))
        self.end_headers()
        self.wfile.write(body if self.command == "GET" else b"")

    do_GET = do_HEAD = do_POST = answer

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(tiny_model, tmp_path, monkeypatch):
    pickled = shutil.copytree(tiny_model(), tmp_path / "pickled")
    (pickled / "model.safetensors").rename(pickled / "pytorch_model.bin")
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.requests = []
        server.commits = {
            "model": {NEW: tiny_model(), OLD: tiny_model(seed=1)},
            "decoder": {NEW: tiny_model("gpt2")},
            "pickled": {NEW: pickled},
        }
        address = f"http://127.0.0.1:{server.server_port}"
        template = constants.HUGGINGFACE_CO_URL_TEMPLATE.replace(constants.ENDPOINT, address)
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(constants, "ENDPOINT", address)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
        # transformers' request for a conversion would go to another host, so it is cut off here.
        monkeypatch.setattr(
            "transformers.modeling_utils.auto_conversion",
            lambda *_, **__: server.requests.append("CONVERT") or (None, None, None),
        )
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


@pytest.mark.parametrize(("name", "family"), [("model", "bert"), ("decoder", "gpt2")])
def test_first_use_downloads_all_and_the_second_nothing(hub, tiny_model, name, family):
    assert Encoder(f"lab/{name}").fingerprint == Encoder(tiny_model(family)).fingerprint
    hub.requests.clear()
    assert Encoder(f"lab/{name}").revision == NEW
    assert not hub.requests


def test_a_revision_is_loaded_and_recorded(hub, tiny_model):
    Encoder("lab/model")
    wanted = {"model": "lab/model", "revision": OLD}
    wanted["weights"] = Encoder(tiny_model(seed=1)).fingerprint
    for lens in (Lens("lab/model@step100"), Lens("lab/model", revision=OLD)):
        assert wanted.items() <= lens.record.items()


def test_stored_scores_are_read_again_with_their_revision(hub, tmp_path, run):
    texts, scored = tmp_path / "texts.csv", tmp_path / "scored.csv"
    rows = [f"{'ab'[n % 2]},the [bank] {'of ' * n}day" for n in range(12)]
    texts.write_text("\n".join(["group,text", *rows]))
    options = "--model", "lab/model", "--revision", "step100", "-s", "bad.a.01:good.a.01"
    assert run("score", texts, *options, "-o", scored).code == 0
    again = Lens.from_settings(Settings()).contrast(scored, by="group", rescore=True)
    assert again.record["revision"] == OLD


def test_no_conversion_of_pickled_weights_is_asked_for(hub):
    with pytest.raises(ModelError, match="no safetensors weights"):
        Encoder("lab/pickled")
    assert all(request.split()[0] in ("GET", "HEAD") for request in hub.requests)
    assert all("/resolve/" in request and ".bin" not in request for request in hub.requests)


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("lab/gated", "is gated"),
        ("lab/absent", "no model or folder"),
        ("lab/model@step7", "no revision 'step7'"),
    ],
)
def test_the_cause_is_named(hub, name, message):
    with pytest.raises(ModelError, match=message):
        Encoder(name)
