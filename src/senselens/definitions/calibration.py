"""The few numbers that turn a matcher's cosines into probabilities."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from senselens.definitions.results import Ranking


@dataclass(frozen=True, kw_only=True)
class Calibration:
    """The defaults suit the untrained matcher, and are where fitting starts from."""

    sharpness: float = 14.0
    """The weight of the cosine among a word's own senses."""
    clue_weights: Sequence[float] = (0.6, -0.4, -2.0, 1.0)
    """The weight of each of `candidates.PRIOR_FEATURES`. Saved matchers use this name."""
    open_sharpness: float = 20.0
    """The weight of the cosine in the whole dictionary."""
    poor_fit: float = 0.2
    """The cosine that a word's best sense should reach."""
    same_weights: Sequence[float] = (-5.0, 7.0, 3.0)
    """A logistic model on `pair_features`."""


def pair_features(
    cosines: np.ndarray, rankings: Sequence[Ranking], others: Sequence[Ranking]
) -> np.ndarray:
    """One, the cosine of two queries, and the chance that their definitions agree: (pairs, 3)."""
    overlaps = [_overlap(one, other) for one, other in zip(rankings, others, strict=True)]
    return np.stack([np.ones_like(cosines), cosines, overlaps], axis=1)


def _overlap(one: Ranking, other: Ranking) -> float:
    """The probability that two uses have one concept, given that both senses are listed."""
    probabilities: dict[int, float] = defaultdict(float)
    for definition in one.definitions:
        probabilities[definition.concept] += definition.probability
    shared = sum(probabilities[d.concept] * d.probability for d in other.definitions)
    return shared and shared / ((1 - (one.unlisted or 0)) * (1 - (other.unlisted or 0)))
