import socket
import threading
import time

import pytest
import uvicorn
from fastapi.testclient import TestClient

from senselens import Lens
from senselens.web.app import create_app
from tests.browser import chromium, watched_page

SCALES = "low,high\nbad,good\ncold,hot\nsmall,big\nsad,happy\nweak,strong\nslow,fast\ndark,light\n"


@pytest.fixture(scope="session")
def small_lens(tiny_model, tmp_path_factory):
    """With seven scales, where the dictionary's thousands would take long to build."""
    path = tmp_path_factory.mktemp("scales") / "seven.csv"
    path.write_text(SCALES)
    return Lens(tiny_model(), scales=path, precision="fp32")


class Client(TestClient):
    def answer(self, path, **body):
        response = self.post(f"/api/{path}", json=body)
        assert response.is_success, response.text
        return response.json()

    def refusal(self, path, **body):
        response = self.post(f"/api/{path}", json=body)
        assert response.status_code == 422
        return response.json()["detail"]

    def upload(self, content, name="uses.csv"):
        return self.post("/api/tables", params={"name": name}, content=content)

    def finished(self, job):
        while (status := self.get(f"/api/jobs/{job}").json())["state"] in ("waiting", "running"):
            time.sleep(0.01)
        return status


@pytest.fixture
def client(small_lens):
    with Client(create_app(small_lens), base_url="http://127.0.0.1:8765") as opened:
        yield opened


@pytest.fixture
def passes(small_lens, monkeypatch):
    """Collects the windows of each pass of the model."""
    seen, run = [], small_lens.encoder.run

    def counted(windows, *rest, **options):
        seen.extend([windows] * bool(windows))
        return run(windows, *rest, **options)

    monkeypatch.setattr(small_lens.encoder, "run", counted)
    return seen


@pytest.fixture(scope="module")
def address(small_lens):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        server = uvicorn.Server(uvicorn.Config(create_app(small_lens), log_level="warning"))
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        server.should_exit = True
        thread.join()


@pytest.fixture(scope="module")
def browser():
    with chromium() as opened:
        yield opened


@pytest.fixture
def page(browser, address):
    with watched_page(browser, base_url=address) as opened:
        yield opened


@pytest.fixture
def refused_page(browser, address):
    """A page whose requests may fail."""
    with watched_page(browser, base_url=address, refusals=True) as opened:
        yield opened
