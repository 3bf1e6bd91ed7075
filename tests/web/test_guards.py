import pytest
from fastapi.testclient import TestClient

from senselens.web.app import create_app
from senselens.web.bodies import MAX_BODY_BYTES
from senselens.web.uploads import MAX_BYTES


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"host": "localhost:9000", "origin": "http://localhost:9000"}, 200),
        ({"host": "[::1]:8765"}, 200),
        ({"host": "[::1]"}, 200),
        ({"sec-fetch-site": "same-origin"}, 200),
        ({"host": "other.example"}, 403),
        ({"host": "localhost.other.example:8765"}, 403),
        ({"host": "other.example", "origin": "http://other.example"}, 403),
        ({"host": ""}, 403),
        ({"origin": "http://other.example"}, 403),
        ({"origin": "http://127.0.0.1:3000"}, 403),
        ({"origin": "null"}, 403),
        ({"sec-fetch-site": "cross-site"}, 403),
    ],
)
def test_only_our_own_page_may_ask(client, headers, status):
    assert client.get("/api/about", headers=headers).status_code == status


def test_a_link_from_another_site_opens_the_page(client):
    response = client.get("/", headers={"sec-fetch-site": "cross-site"})
    assert response.status_code == 200
    policy = response.headers["content-security-policy"]
    assert "default-src 'none'" in policy
    assert "unsafe" not in policy


def test_another_name_can_be_allowed(small_lens):
    client = TestClient(create_app(small_lens, hosts=["Lab.example"]), "http://lab.example")
    proxied = {"host": "127.0.0.1:8765", "origin": "https://lab.example"}
    assert client.get("/").status_code == client.get("/", headers=proxied).status_code == 200
    assert client.get("/", headers={"host": "other.example"}).status_code == 403


@pytest.mark.parametrize(("path", "limit"), [("explain", MAX_BODY_BYTES), ("tables", MAX_BYTES)])
def test_an_oversized_body_is_refused_unread(client, path, limit):
    def body():
        pytest.fail("The body was read.")
        yield b""

    headers = {"content-length": str(limit + 1)}
    assert client.post(f"/api/{path}", content=body(), headers=headers).status_code == 413


def test_a_body_of_unstated_size_is_refused_past_the_limit(client):
    assert client.post("/api/explain", content=iter([b" " * MAX_BODY_BYTES] * 2)).status_code == 413
