import re
import signal
import socket
import subprocess
import sys

import httpx
import pytest


def test_one_command_serves_the_real_model_on_loopback(lens):
    text = "She sat on the bank of the river."
    command = [sys.executable, "-m", "senselens", "serve", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as up:
        try:
            (address,) = re.findall(r"http://127\.0\.0\.1:\d+/", up.stdout.readline())
            with httpx.Client(base_url=address, trust_env=False, timeout=60) as client:
                answer = client.post("api/explain", json={"text": text, "word": "bank"}).json()
                assert client.get("", headers={"host": "other.example"}).status_code == 403
        finally:
            up.send_signal(signal.SIGINT)
        assert "Traceback" not in up.stderr.read()
    assert up.returncode == 0
    expected = lens.explain(text, "bank")
    assert answer["definitions"][0]["sense"] == expected.definitions[0].sense == "bank.n.01"
    scores = {scale["scale"]: scale["score"] for scale in answer["scales"]}
    assert scores == pytest.approx({s.scale: s.score for s in expected.scales}, abs=0.02)


def test_a_port_in_use_is_refused_before_the_model_loads(run):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        ran = run("serve", "--port", taken.getsockname()[1], "--model", "no/such-model")
    assert ran.code == 2
    assert "choose another --port" in ran.err


def test_a_missing_extra_is_named(run, monkeypatch):
    monkeypatch.setitem(sys.modules, "fastapi", None)
    ran = run("serve")
    assert ran.code == 2
    assert "pip install '.[web]'" in ran.err
