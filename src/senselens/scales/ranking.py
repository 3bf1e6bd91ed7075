"""Choose the few scales that a person is shown."""

from collections.abc import Collection

import numpy as np

from senselens.scales.scale import Scale
from senselens.scales.space import Space


def telling(
    space: Space, vector: np.ndarray, count: int, *, wrong_concepts: Collection[int] = ()
) -> list[int]:
    """The scales that apply to a use and place it far from the middle."""
    strength = np.maximum(space.relevance(vector), 0) * np.abs(space.scores(vector))
    return _distinct(space, strength, count)


def differing(space: Space, vectors: np.ndarray, count: int) -> list[int]:
    """The scales that apply to either of (2, width) and set the two furthest apart."""
    first, second = space.scores(vectors)
    strength = np.maximum(space.relevance(vectors).max(axis=0), 0) * np.abs(first - second)
    return _distinct(space, strength, count)


def largest(values: np.ndarray, count: int) -> list[int]:
    """SensePOLAR's ranking, by absolute value alone."""
    return np.argsort(-np.abs(values), kind="stable")[:count].tolist()


def _distinct(space: Space, strength: np.ndarray, count: int) -> list[int]:
    chosen: list[int] = []
    for row in largest(strength, len(strength)):
        if not any(_words(space.scales[row]) & _words(space.scales[other]) for other in chosen):
            chosen.append(row)
        if len(chosen) == count:
            break
    return chosen


def _words(scale: Scale) -> set[str]:
    return {scale.low.label, scale.high.label}
