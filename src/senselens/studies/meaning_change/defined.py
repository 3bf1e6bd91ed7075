"""Both readings of many uses, as arrays."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from senselens.definitions import Definition, Ranking
from senselens.encoder import resumable_vectors
from senselens.encoder.vectors import PIECE
from senselens.pipeline import Pipeline
from senselens.progress import progress
from senselens.scales.space import Space
from senselens.text.uses import Use

UNLISTED = -1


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
        arrays = ("scores", "queries", "senses", "probabilities")
        return replace(self, **{name: getattr(self, name)[rows] for name in arrays})


def define_uses(lens: Pipeline, uses: Sequence[Use], space: Space) -> DefinedUses:
    """One pass serves the scales and the definitions. It is cached, so a second run needs none."""
    definer, layers = lens.definer, sorted({*lens.layers, *lens.definer.layers})
    for_scales, for_senses = (np.searchsorted(layers, own) for own in (lens.layers, definer.layers))
    order = np.array(
        sorted(range(len(uses)), key=lambda row: uses[row].text)
    )  # a text is read once
    scores, queries = [], []
    known: dict[str, tuple[int, Definition]] = {}
    senses, probabilities = np.full(len(uses), UNLISTED), np.zeros(len(uses))
    with progress("Reading uses", len(uses)) as advance:
        for rows in np.split(order, range(PIECE, len(order), PIECE)):
            some = [uses[row] for row in rows]
            states = resumable_vectors(lens.encoder, some, layers, label="").astype(np.float32)
            scores.append(space.scores(states[:, for_scales].mean(axis=1)))
            queries.append(definer.matcher.queries(some, states[:, for_senses]))
            for row, ranking in zip(
                rows, definer.rank(some, states[:, for_senses], top=1), strict=True
            ):
                if best := _listed(ranking):
                    senses[row] = known.setdefault(best.sense_key, (len(known), best))[0]
                    probabilities[row] = best.probability
            advance(len(rows))
    definitions = [definition for _, definition in known.values()]
    categories = [lens.dictionary.category(each.concept) or each.sense_key for each in definitions]
    back = np.argsort(order)
    return DefinedUses(
        np.vstack(scores)[back],
        np.vstack(queries)[back],
        senses,
        probabilities,
        definitions,
        categories,
    )


def _listed(ranking: Ranking) -> Definition | None:
    """The sense that `define` gives, unless it is likelier than not that none fits."""
    fits = ranking.definitions and not (ranking.open or ranking.poor_fit)
    return ranking.definitions[0] if fits else None
