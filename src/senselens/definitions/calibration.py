"""The few numbers that turn a matcher's cosines into probabilities."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from senselens.lexicon.senses import Sense

CLUES = ("count", "number", "capital")


@dataclass(frozen=True, kw_only=True)
class Calibration:
    sharpness: float
    """The weight of the cosine among a word's own senses."""
    clue_weights: Sequence[float]
    """The weight of each of `CLUES` beside it."""
    open_sharpness: float
    """The weight of the cosine in the whole dictionary."""
    poor_fit: float
    """The cosine that a word's best sense should reach."""
    same_weights: Sequence[float]
    """A logistic model of two uses: see `pair_features`."""


def clues(target: str, senses: Sequence[Sense]) -> np.ndarray:
    """What speaks for each sense before its context is read: (senses, `CLUES`)."""
    rows = [
        (np.log1p(sense.count), np.log(sense.number), target.islower() > sense.lemma.islower())
        for sense in senses
    ]
    return np.array(rows, np.float32).reshape(len(senses), len(CLUES))


def pair_features(cosines: np.ndarray, overlaps: np.ndarray) -> np.ndarray:
    """From the cosine of two queries, and the chance that their definitions agree: (pairs, 3)."""
    return np.stack([np.ones_like(cosines), cosines, overlaps], axis=1)
