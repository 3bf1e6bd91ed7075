"""Each row's most telling scales, as columns."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from senselens.scales.ranking import ScaleRanker
from senselens.scales.space import Space
from senselens.text.uses import Use

if TYPE_CHECKING:
    from senselens.explainer import Explainer

_BLOCK = 256

Top = list[tuple[str, float]]
"""One row's scales, by name and score."""


def as_explained(explainer: "Explainer", uses: Sequence[Use], states: np.ndarray) -> list[Top]:
    """The scales that `explain` shows, which leave out those of the word's other senses."""
    return [[(s.scale, s.score) for s in scales] for scales in explainer.scales(uses, states)]


def by_vector(space: Space, vectors: np.ndarray, count: int, method: str) -> list[Top]:
    """For a vector that stands for no word in one sense, such as a whole text's."""
    names, tops = space.names, []
    for first in range(0, len(vectors), _BLOCK):
        placed = ScaleRanker(space, vectors[first : first + _BLOCK], method)
        tops += [
            [(names[row], scores[row]) for row in placed.telling(use, count)]
            for use, scores in enumerate(placed.scores)
        ]
    return tops


def top_columns(tops: Sequence[Top], count: int) -> dict[str, pl.Series]:
    columns = {}
    for place in range(count):
        names, scores = ([top[place][part] for top in tops] for part in (0, 1))
        columns[f"top_{place + 1}"] = pl.Series(names, dtype=pl.String)
        columns[f"top_{place + 1}_score"] = pl.Series(scores, dtype=pl.Float32)
    return columns
