"""The vectors of terms: which sentences stand for a term, and where its vector is kept."""

import math
from collections.abc import Mapping, Sequence
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

import numpy as np

from senselens import store
from senselens.arrays import dequantise, quantise
from senselens.errors import InputError
from senselens.lexicon.dictionary import Dictionary
from senselens.lexicon.examples import example_uses
from senselens.scales.embedder import Embedder
from senselens.scales.reference import ReferenceStatistics, load_reference
from senselens.scales.scale import Pole, Scale, Term
from senselens.scales.words import word_offsets
from senselens.text.targets import quote
from senselens.text.uses import Use

MANY_TERMS = 4
"""A pole with fewer terms than this also takes in the near-synonyms of its senses."""

Wanted = Mapping[str, tuple[Term, bool]]
"""The terms to embed by key, each with whether its near-synonyms are taken in."""

# These were tuned on WordNet's antonym pairs. A definition counts as several
# examples because opposites' definitions are parallel, while their examples differ in much else.
_DEFINITION_WEIGHT = 4.0
_SIMILAR_WEIGHT = 0.7
_HEAD_START = 0.03


class Evidence(NamedTuple):
    """One sentence that stands for a term, and its weight in the term's mean."""

    use: Use
    weight: float
    is_template: bool


class TermVectors:
    """Vectors are offsets from the reference mean."""

    def __init__(self, embedder: Embedder, dictionary: Dictionary, method: str) -> None:
        self.embedder, self.dictionary, self._method = embedder, dictionary, method
        self._known: dict[str, np.ndarray] = {}
        self._unopened = {True: "poles", False: "composites"}

    @property
    def source(self) -> dict[str, Any]:
        built_from = {"dictionary": self.dictionary.identity, "method": self._method}
        return self.embedder.source | built_from

    @cached_property
    def reference(self) -> ReferenceStatistics:
        return load_reference(self.embedder, self.dictionary)

    def adopt(self, space: store.Stored) -> None:
        """Take a saved space's vectors and reference sample."""
        self.reference = ReferenceStatistics.of(space)
        self._known.update(zip(space.info["terms"], space.arrays["offsets"], strict=True))

    def stored(
        self, scales: Sequence[Scale], *, fresh: bool = True, compress: bool = False
    ) -> store.Stored:
        """The scales' vectors, by default `fresh` from the model, as the package ships them."""
        wanted = self.wanted(scales)
        offsets = self.embed(wanted) if fresh else np.array(list(self.find(wanted).values()))
        return store.Stored(quantise(offsets, compress=compress), {"terms": list(wanted)})

    def take(self, stored: store.Stored) -> None:
        """Take vectors that `stored` made, except where a saved space has given its own."""
        shipped = zip(stored.info["terms"], dequantise(stored.arrays), strict=True)
        self._known = dict(shipped) | self._known

    def of_scales(self, scales: Sequence[Scale]) -> list[np.ndarray]:
        """For each scale, (terms, width) in the order of `Scale.terms`."""
        known = self.find(self.wanted(scales))
        return [
            np.array(
                [self._vector(term, pole, known) for pole in (s.low, s.high) for term in pole.terms]
            )
            for s in scales
        ]

    def of_terms(self, terms: Sequence[Term]) -> np.ndarray:
        """Terms as members of a long list: (terms, width)."""
        keys = [term_key(term, widen=False) for term in terms]
        known = self.find({key: (term, False) for key, term in zip(keys, terms, strict=True)})
        return np.array([known[key] for key in keys]).reshape(-1, self.embedder.encoder.width)

    def wanted(self, scales: Sequence[Scale]) -> Wanted:
        poles = (pole for s in scales if self._has_terms(s) for pole in (s.low, s.high))
        parts = (part for pole in poles for term in pole.terms for part in self._parts(term, pole))
        return {term_key(term, widen=widen): (term, widen) for term, widen in parts}

    def is_ready(self, scales: Sequence[Scale]) -> bool:
        """Whether the scales' vectors are at hand without the model."""
        return not self._missing(self.wanted(scales))

    def find(self, wanted: Wanted) -> dict[str, np.ndarray]:
        if missing := self._missing(wanted):
            stored = self.embedder.encoder.cached(
                "terms",
                self.source | {"terms": store.digest(list(missing))},
                lambda: store.Stored({"offsets": self.embed(missing)}),
            )
            self._known.update(zip(missing, stored.arrays["offsets"], strict=True))
        return {key: self._known[key] for key in wanted}

    def embed(self, wanted: Wanted) -> np.ndarray:
        """Straight from the model: (terms, width)."""
        terms = list(wanted.values())
        bare = np.array([term.is_bare for term, _ in terms])
        evidence = [
            (widened if widen else examples_alone)(self.embedder, self.dictionary, term)
            for term, widen in terms
            if not term.is_bare
        ]
        offsets = np.empty((len(terms), self.embedder.encoder.width), np.float32)
        if evidence:
            offsets[~bare] = term_offsets(self.embedder, self.reference, evidence)
        if bare.any():
            offsets[bare] = word_offsets(self, [term.word for term, _ in terms if term.is_bare])
        for row in np.flatnonzero(np.isnan(offsets[:, 0])):
            raise InputError(f"The model cannot read {quote(terms[row][0].word)}; leave it out.")
        return offsets

    def _has_terms(self, scale: Scale) -> bool:
        """A core scale's direction is fitted. Only as an axis of a basis are its poles read."""
        return not scale.core or self._method == "basis"

    def _parts(self, term: Term, pole: Pole) -> list[tuple[Term, bool]]:
        """The term and, where examples are all that is known of it, its bare word.

        With only one or two examples, the vector would mostly reflect their syntax.
        """
        if self._method == "basis":
            return [(term, False)]
        own = term, len(pole.terms) < MANY_TERMS
        only_examples = (
            term.examples and not (term.sense or term.definition) and term.rating is None
        )
        return [own, (Term(term.word), False)] if only_examples else [own]

    def _vector(self, term: Term, pole: Pole, known: Mapping[str, np.ndarray]) -> np.ndarray:
        """The bare word counts as one more example."""
        own, *bare = (known[term_key(part, widen=widen)] for part, widen in self._parts(term, pole))
        return own + (bare[0] - own) / (len(term.examples) + 1) if bare else own

    def _missing(self, wanted: Wanted) -> Wanted:
        for widen in {widen for key, (_, widen) in wanted.items() if key not in self._known}:
            kind = self._unopened.get(widen)
            identity = self.embedder.encoder.identity
            if kind and (stored := store.at_hand(kind, self.source, key=identity)):
                self.take(stored)
            self._unopened.pop(widen, None)
        return {key: wanted[key] for key in sorted(wanted.keys() - self._known.keys())}


def term_key(term: Term, *, widen: bool = True) -> str:
    """Names all that a term's vector depends on."""
    if term.sense and term.is_plain_sense:
        key = term.sense.key
    else:
        examples = [(use.text, use.start, use.end) for use in term.examples]
        key = store.digest([term.word, term.sense and term.sense.key, term.definition, examples])
    return key if widen else f"{key} alone"


def term_offsets(
    embedder: Embedder, reference: ReferenceStatistics, evidence: Sequence[Sequence[Evidence]]
) -> np.ndarray:
    """Each term's weighted mean, as an offset from the reference mean: (terms, width)."""
    uses = list(dict.fromkeys(piece.use for pieces in evidence for piece in pieces))
    vectors = dict(zip(uses, embedder(uses, "Building scales"), strict=True))
    offsets = np.empty((len(evidence), embedder.encoder.width), np.float32)
    for offset, pieces in zip(offsets, evidence, strict=True):
        readable = [piece for piece in pieces if not np.isnan(vectors[piece.use][0])]
        if not readable:
            example = quote(pieces[0].use.marked)
            raise InputError(f"The model cannot read {example}; give its pole another example.")
        centred = [
            vectors[use] - (reference.template_mean if is_template else reference.mean)
            for use, _, is_template in readable
        ]
        offset[:] = np.average(centred, axis=0, weights=[piece.weight for piece in readable])
    return offsets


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
