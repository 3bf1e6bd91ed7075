import subprocess
import sys

import numpy as np
import pytest

from senselens import store
from senselens.errors import StoreError

THING = store.Stored({"a": np.arange(600, dtype=np.float32).reshape(20, 30).T}, {"name": "é"})


def test_what_is_saved_comes_back(tmp_path):
    store.save(tmp_path / "f", "thing", {"layers": (1, 2)}, THING)
    loaded = store.load(tmp_path / "f", "thing", {"layers": (1, 2)})
    np.testing.assert_array_equal(loaded.arrays["a"], THING.arrays["a"])
    assert loaded.info == THING.info


def test_another_source_kind_or_format_is_refused(tmp_path, monkeypatch):
    store.save(tmp_path / "f", "thing", {"layers": [1]}, THING)
    with pytest.raises(StoreError, match=r"built for layers \[1\], not \[2\]"):
        store.load(tmp_path / "f", "thing", {"layers": [2]})
    with pytest.raises(StoreError, match="holds a thing"):
        store.load(tmp_path / "f", "space", {})
    monkeypatch.setattr(store, "FORMAT", 0)
    with pytest.raises(StoreError, match="newer senselens"):
        store.load(tmp_path / "f", "thing", {})


@pytest.mark.parametrize(
    "damage", [lambda b: b"", lambda b: b[:-9], lambda b: b[:-1] + b"\x01", lambda b: b[::-1]]
)
def test_a_damaged_cache_is_built_again(tmp_path, monkeypatch, caplog, damage):
    monkeypatch.setenv("SENSELENS_CACHE", str(tmp_path))
    store.cached("thing", {}, lambda: THING)
    (file,) = tmp_path.glob("*.safetensors")
    file.write_bytes(damage(file.read_bytes()))
    assert store.cached("thing", {}, lambda: THING) is THING
    assert "damaged" in caplog.text
    assert store.cached("thing", {}, pytest.fail).info == THING.info


def test_two_processes_build_once(tmp_path, monkeypatch):
    monkeypatch.setenv("SENSELENS_CACHE", str(tmp_path))
    program = """
import time, numpy
from senselens import store
def build():
    print("built")
    time.sleep(0.5)
    return store.Stored({"a": numpy.ones(3)})
print(store.cached("thing", {}, build).arrays["a"].sum())
"""
    command = [sys.executable, "-c", program]
    both = [subprocess.Popen(command, stdout=subprocess.PIPE, text=True) for _ in range(2)]
    assert sorted(process.communicate()[0] for process in both) == ["3.0\n", "built\n3.0\n"]


def test_a_failed_write_leaves_the_old_file(tmp_path):
    path = tmp_path / "out.csv"
    path.write_text("old")
    with pytest.raises(StoreError, match="No space"), store.atomic(path) as draft:
        draft.write_text("half")
        raise OSError(28, "No space left on device")
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_a_cache_that_cannot_be_made_stops_nothing(tmp_path, monkeypatch, caplog):
    (tmp_path / "file").touch()
    monkeypatch.setenv("SENSELENS_CACHE", str(tmp_path / "file" / "cache"))
    assert store.cached("thing", {}, lambda: THING) is THING
    assert store.cached("thing", {}, pytest.fail).info == THING.info
    (message,) = caplog.messages
    assert "SENSELENS_CACHE" in message


def test_a_read_only_cache_still_serves_what_it_holds(tmp_path, monkeypatch):
    def refuse(*_, **__):
        raise PermissionError(13, "Permission denied")

    monkeypatch.setenv("SENSELENS_CACHE", str(tmp_path))
    store.cached("thing", {}, lambda: THING)
    monkeypatch.setattr("pathlib.Path.touch", refuse)
    assert store.cached("thing", {}, pytest.fail).info == THING.info
    assert store.cached("other", {}, lambda: THING) is THING
