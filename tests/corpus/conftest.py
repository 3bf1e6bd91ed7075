import random

import polars as pl
import pytest

WORDS = ["the", "river", "bank", "good", "bad", "money", "and", "a", "huge", "day", "hit", "beach"]


@pytest.fixture
def corpus_file(tmp_path):
    """Writes a CSV file of different texts, in which every 50th row has no target."""

    def write(height):
        rng = random.Random(0)
        texts = [
            " ".join(
                [*rng.choices(WORDS, k=6), "[wave]" if row % 50 else "", *rng.choices(WORDS, k=6)]
            )
            for row in range(height)
        ]
        path = tmp_path / "uses.csv"
        pl.DataFrame({"id": [f"{row:06}" for row in range(height)], "text": texts}).write_csv(path)
        return path

    return write


@pytest.fixture
def small_shards(monkeypatch):
    monkeypatch.setattr("senselens.corpus.uses.SHARD_BYTES", {"cpu": 2000})
    monkeypatch.setattr("senselens.corpus.uses._SPARSE_SHARD_BYTES", 2000)


@pytest.fixture
def tiny_options(tiny_model):
    return ["--model", tiny_model(), "--precision", "fp32"]
