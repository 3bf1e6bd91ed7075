import shlex

import polars as pl
import pytest

from senselens.scales.check import check

MOOD = {
    "name": "mood",
    "low": ["sad", "angry", "afraid", "bored", "lonely"],
    "high": ["happy", "calm", "proud", "hopeful", "amused"],
}


def found(client, query):
    return client.get("/api/scales", params={"query": query}).json()


def test_without_a_query_the_users_own_scales_are_listed(client, small_lens):
    names = [scale["scale"] for scale in found(client, "")["scales"]]
    assert names == client.get("/api/about").json()["scales"] == small_lens.space().names


def test_search_goes_by_word_and_else_by_meaning(client):
    by_word, by_meaning = found(client, "tame"), found(client, "zzgrowly")
    assert {by_word["scales"][0]["low"], by_word["scales"][0]["high"]} == {"wild", "tame"}
    assert (by_word["by_meaning"], by_meaning["by_meaning"]) == (False, True)
    assert by_meaning["scales"]
    assert by_meaning["command"].endswith("--meaning")


def test_a_check_is_that_of_the_shown_command(client, run, tmp_path, monkeypatch):
    checked = client.answer("scales/check", scale=MOOD)
    assert {row["word"] for row in checked["evidence"]} == {*MOOD["low"], *MOOD["high"]}
    monkeypatch.chdir(tmp_path)
    exported = client.post("/api/scales/export", json={"scales": [MOOD]})
    (tmp_path / "scales.csv").write_bytes(exported.content)
    assert run(*shlex.split(checked["command"])[1:], "-o", "check.csv").code == 0
    assert checked["summary"] == pytest.approx(
        pl.read_csv("check.csv").row(0, named=True), abs=1e-4
    )


def test_a_plain_pair_is_not_assessable(client, small_lens):
    summary = client.answer("scales/check", scale="bad:good")["summary"]
    assert summary["accuracy"] is None
    assert summary["verdict"] == check(small_lens, "bad:good").table["verdict"][0]
    assert "several scales" in client.refusal("scales/check", scale="all")
