"""Both readings of many uses, as arrays."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from senselens.definitions import Definition, Ranking
from senselens.encoder import read_vectors
from senselens.pipeline import Pipeline
from senselens.progress import progress
from senselens.scales.space import Space
from senselens.text.uses import Use

UNLISTED = -1
_USES_AT_ONCE = 2048


@dataclass(frozen=True)
class DefinedUses:
    """A row per use. One that the model cannot read has NaN scores."""

    scores: np.ndarray
    """(uses, scales)"""
    queries: np.ndarray
    """Unit vectors in the matcher's space: (uses, length)."""
    senses: np.ndarray
    """The likeliest sense, as an index into `definitions`, or `UNLISTED`: (uses,)."""
    probabilities: np.ndarray
    """That sense's probability: (uses,)."""
    definitions: Sequence[Definition]
    categories: Sequence[str]
    """Each definition's broad class, such as `noun.animal`, or its own key if it has none."""

    def take(self, rows: np.ndarray) -> "DefinedUses":
        arrays = self.scores, self.queries, self.senses, self.probabilities
        scores, queries, senses, probabilities = (array[rows] for array in arrays)
        return DefinedUses(
            scores, queries, senses, probabilities, self.definitions, self.categories
        )


def define_uses(lens: Pipeline, uses: Sequence[Use], space: Space) -> DefinedUses:
    """One pass of the model serves the scales and the definitions."""
    definer, layers = lens.definer, sorted({*lens.layers, *lens.definer.layers})
    for_scales, for_senses = (np.searchsorted(layers, own) for own in (lens.layers, definer.layers))
    scores, queries = [], []
    known: dict[str, tuple[int, Definition]] = {}
    senses, probabilities = np.full(len(uses), UNLISTED), np.zeros(len(uses))
    for part, states in _states(lens, uses, layers):
        scores.append(space.scores(states[:, for_scales].mean(axis=1)))
        queries.append(definer.matcher.queries(uses[part], states[:, for_senses]))
        rankings = definer.rank(uses[part], states[:, for_senses], top=1)
        for row, best in enumerate(map(_listed, rankings), part.start):
            if best:
                senses[row] = known.setdefault(best.sense_key, (len(known), best))[0]
                probabilities[row] = best.probability
    definitions = [definition for _, definition in known.values()]
    categories = [lens.dictionary.category(each.concept) or each.sense_key for each in definitions]
    return DefinedUses(
        np.vstack(scores), np.vstack(queries), senses, probabilities, definitions, categories
    )


def _states(
    lens: Pipeline, uses: Sequence[Use], layers: Sequence[int]
) -> Iterator[tuple[slice, np.ndarray]]:
    with progress("Reading uses", len(uses)) as advance:
        for first in range(0, len(uses), _USES_AT_ONCE):
            part = slice(first, first + _USES_AT_ONCE)
            yield part, read_vectors(lens.encoder, uses[part], layers).vectors
            advance(len(uses[part]))


def _listed(ranking: Ranking) -> Definition | None:
    fits = ranking.definitions and not (ranking.open or ranking.poor_fit)
    return ranking.definitions[0] if fits else None
