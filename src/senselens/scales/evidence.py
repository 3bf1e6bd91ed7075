"""Which sentences stand for a term of a pole, and how much each counts."""

from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from senselens.lexicon.dictionary import Dictionary
from senselens.lexicon.examples import example_uses
from senselens.lexicon.senses import Sense
from senselens.scales.embedder import Embedder
from senselens.scales.scale import Term
from senselens.text.uses import Use

RELATIONS = ("similar",)
RELATED_WEIGHT = 1.0
MAX_RELATED = 30


class Evidence(NamedTuple):
    use: Use
    weight: float
    is_template: bool


def examples_alone(embedder: Embedder, dictionary: Dictionary, term: Term) -> list[Evidence]:
    """SensePOLAR's equation 1. Only a term with no usable example falls back on its definition."""
    own = _own(embedder, dictionary, term)
    return _weighing([piece for piece in own if not piece.is_template] or own, 1.0)


def widened(
    embedder: Embedder, dictionary: Dictionary, term: Term, without: Collection[int] = ()
) -> list[Evidence]:
    """A term's examples and definition, and those of related concepts that are not in `without`."""
    related = [
        piece
        for sense in (_related(dictionary, term.sense, without) if term.sense else ())
        for piece in _weighing(_own(embedder, dictionary, Term.of(sense)), 1.0)
    ]
    own = _weighing(_own(embedder, dictionary, term), 1.0)
    return _weighing(own + _weighing(related, RELATED_WEIGHT), 1.0)


def _own(embedder: Embedder, dictionary: Dictionary, term: Term) -> list[Evidence]:
    examples = term.examples or (example_uses(dictionary, term.sense) if term.sense else ())
    evidence = [Evidence(use, 1.0, False) for use in examples if embedder.sees_context(use)]
    if term.definition:
        evidence.append(Evidence(embedder.template(term.word, term.definition), 1.0, True))
    return evidence or [Evidence(use, 1.0, False) for use in examples]


def _related(dictionary: Dictionary, sense: Sense, without: Collection[int]) -> Iterator[Sense]:
    concepts = dict.fromkeys(other.concept for other in dictionary.related(sense, *RELATIONS))
    for concept in [concept for concept in concepts if concept not in without][:MAX_RELATED]:
        yield dictionary.members(concept)[0]


def _weighing(evidence: Sequence[Evidence], total: float) -> list[Evidence]:
    factor = total / (sum(piece.weight for piece in evidence) or 1)
    return [piece._replace(weight=piece.weight * factor) for piece in evidence]
