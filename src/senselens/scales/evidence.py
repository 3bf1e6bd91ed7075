"""Which sentences stand for a term of a pole, and how much each counts."""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from senselens.lexicon.dictionary import Dictionary
from senselens.lexicon.examples import example_uses
from senselens.scales.embedder import Embedder
from senselens.scales.scale import Scale, Term
from senselens.text.uses import Use

# Chosen on the development half of benchmarks/top_scales.py. A definition counts as several
# examples because opposites' definitions are parallel, while their examples differ in much else.
_DEFINITION_WEIGHT = 4.0
_SIMILAR_WEIGHT = 0.7
_HEAD_START = 0.03


class Evidence(NamedTuple):
    use: Use
    weight: float
    is_template: bool


def examples_alone(embedder: Embedder, dictionary: Dictionary, term: Term) -> list[Evidence]:
    """SensePOLAR's equation 1. Only a term with no usable example falls back on its definition."""
    own = _own(embedder, dictionary, term)
    return _weighing([piece for piece in own if not piece.is_template] or own, 1.0)


def widened(embedder: Embedder, dictionary: Dictionary, term: Term) -> list[Evidence]:
    """A term's examples and definition, and those of the near-synonyms that it heads."""
    concepts = _similar(dictionary).get(term.sense.concept, []) if term.sense else []
    similar = [
        piece
        for concept in concepts
        for piece in _weighing(
            _own(embedder, dictionary, Term.of(dictionary.members(concept)[0])), 1.0
        )
    ]
    own = _weighing(_own(embedder, dictionary, term, _DEFINITION_WEIGHT), 1.0)
    return _weighing(own + _weighing(similar, _SIMILAR_WEIGHT * math.sqrt(len(concepts))), 1.0)


def head_starts(dictionary: Dictionary, scales: Sequence[Scale]) -> np.ndarray:
    """What each pole's likeness is raised by: (scales, 2).

    A pole with many near-synonyms applies to more words, and their mean is further from each.
    """
    similar = _similar(dictionary)
    counts = [
        [max((len(similar.get(s.concept, ())) for s in pole.senses), default=0) for pole in poles]
        for poles in ((scale.low, scale.high) for scale in scales)
    ]
    return _HEAD_START * np.log1p(np.array(counts, np.float32))


def _own(
    embedder: Embedder, dictionary: Dictionary, term: Term, definition_weight: float = 1.0
) -> list[Evidence]:
    examples = term.examples or (example_uses(dictionary, term.sense) if term.sense else ())
    evidence = [Evidence(use, 1.0, False) for use in examples if embedder.sees_context(use)]
    if term.definition:
        template = embedder.template(term.word, term.definition)
        evidence.append(Evidence(template, definition_weight, True))
    return evidence or [Evidence(use, 1.0, False) for use in examples]


@lru_cache(maxsize=4)
def _similar(dictionary: Dictionary) -> dict[int, list[int]]:
    similar: dict[int, list[int]] = {}
    for concept, other in dictionary.concept_links("similar"):
        similar.setdefault(concept, []).append(other)
    return similar


def _weighing(evidence: Sequence[Evidence], total: float) -> list[Evidence]:
    factor = total / (sum(piece.weight for piece in evidence) or 1)
    return [piece._replace(weight=piece.weight * factor) for piece in evidence]
