"""SQuAD's development sets, split by article into a part to train on and a part to test on."""

import json
from pathlib import Path

import numpy as np

MODEL = "distilbert/distilbert-base-cased-distilled-squad"


def read_halves(data: Path, version: str, size: int | None) -> list[tuple[list, list]]:
    """For every other article, then for the rest: (question, passage) pairs and their answers.

    Each half is a seeded sample of `size` questions. An unanswerable question has the answer "".
    """
    path = next((data / "squad").rglob(f"dev-v{version}.json"))
    articles = json.loads(path.read_bytes())["data"]
    halves = []
    for half in (articles[0::2], articles[1::2]):
        rows = [
            ((item["question"], part["context"]), [a["text"] for a in item["answers"]] or [""])
            for article in half
            for part in article["paragraphs"]
            for item in part["qas"]
        ]
        chosen = np.random.default_rng(0).permutation(len(rows))[:size]
        halves.append(([rows[row][0] for row in chosen], [rows[row][1] for row in chosen]))
    return halves
