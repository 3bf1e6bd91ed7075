"""How well definitions were found."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from senselens.definitions.results import Ranking
from senselens.definitions.splits import word_of
from senselens.lexicon.tagged import Tagged

_BINS = 10


@dataclass(frozen=True)
class Accuracy:
    """How the top definition fared. A use that got none counts as wrong."""

    uses: int
    right: float
    calibration_error: float


def accuracy(rankings: Sequence[Ranking], uses: Sequence[Tagged]) -> Accuracy:
    right = hits(rankings, uses)
    probabilities = np.array(
        [r.definitions[0].probability if r.definitions else 0.0 for r in rankings]
    )
    return Accuracy(len(uses), float(right.mean()), calibration_error(probabilities, right))


def hits(rankings: Sequence[Ranking], uses: Sequence[Tagged]) -> np.ndarray:
    """For each use, whether its top definition has one of the right sense keys."""
    return np.array(
        [
            any(
                d.sense_key == sense.key for d in ranking.definitions[:1] for sense in tagged.senses
            )
            for ranking, tagged in zip(rankings, uses, strict=True)
        ]
    )


def precision(
    retrieved: np.ndarray,
    uses: Sequence[Tagged],
    k: int,
    *,
    by: Literal["word", "definition"] = "word",
) -> float:
    """Chang and Chen's P@k for retrieved concepts of shape (uses, at least k).

    It is averaged within each word, or each pair of word and definition, and then over those.
    """
    right = [
        any(sense.concept in found for sense in tagged.senses)
        for tagged, found in zip(uses, retrieved[:, :k].tolist(), strict=True)
    ]
    names = [word_of(tagged) if by == "word" else tagged.senses[0].key for tagged in uses]
    groups = np.unique(names, return_inverse=True)[1]
    return float(np.mean(np.bincount(groups, right) / np.bincount(groups)))


def calibration_error(probabilities: np.ndarray, right: np.ndarray) -> float:
    """The expected gap between a stated probability and how often it is right, in even bins."""
    bins = np.minimum((probabilities * _BINS).astype(int), _BINS - 1)
    return float(np.abs(np.bincount(bins, probabilities - right)).sum() / len(right))
