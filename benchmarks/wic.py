"""Word-in-Context: does a word have the same sense in two sentences?"""

import re
from pathlib import Path
from typing import NamedTuple

import numpy as np

from senselens.definitions import Definer
from senselens.encoder import Encoder, resumable_vectors
from senselens.text.uses import Use, parse_pos

PARTS = ("train", "dev", "test")


class Pairs(NamedTuple):
    first: list[Use]
    second: list[Use]
    same: np.ndarray


def read_wic(data: Path, part: str) -> Pairs:
    folder, sides = data / "wic" / part, ([], [])
    for line in (folder / f"{part}.data.txt").read_text("utf-8").splitlines():
        lemma, pos, places, *texts = line.split("\t")
        for side, text, place in zip(sides, texts, places.split("-"), strict=True):
            span = list(re.finditer(r"\S+", text))[int(place)].span()
            side.append(Use(text, *span, lemma, parse_pos(pos)))
    return Pairs(*sides, np.array((folder / f"{part}.gold.txt").read_text().split()) == "T")


def sentences(data: Path) -> set[str]:
    """Most are WordNet's examples, so a matcher must be trained without them."""
    return {use.text for part in PARTS for side in read_wic(data, part)[:2] for use in side}


def accuracies(data: Path, encoder: Encoder, definer: Definer) -> dict[str, float]:
    """By the probability of the same sense, with the threshold that is best on dev."""
    dev, test = read_wic(data, "dev"), read_wic(data, "test")
    dev_chances, test_chances = (_chances(encoder, definer, pairs) for pairs in (dev, test))
    threshold = max(dev_chances, key=lambda t: np.mean((dev_chances >= t) == dev.same))
    return {
        "dev": np.mean((dev_chances >= threshold) == dev.same),
        "test": np.mean((test_chances >= threshold) == test.same),
        "test, at one half": np.mean((test_chances >= 0.5) == test.same),
    }


def _chances(encoder: Encoder, definer: Definer, pairs: Pairs) -> np.ndarray:
    first, second = (
        resumable_vectors(encoder, side, definer.layers, label="WiC") for side in pairs[:2]
    )
    return definer.same_sense(pairs.first, first, pairs.second, second)
