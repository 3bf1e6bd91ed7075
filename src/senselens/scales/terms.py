"""The vectors of terms: shipped, saved, cached or fresh from the model."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from senselens import store
from senselens.errors import InputError
from senselens.lexicon.dictionary import Dictionary
from senselens.scales.embedder import Embedder
from senselens.scales.evidence import examples_alone, widened
from senselens.scales.poles import dequantise, quantise, term_offsets
from senselens.scales.reference import Reference, load_reference
from senselens.scales.scale import Pole, Scale, Term
from senselens.scales.words import word_offsets
from senselens.text.targets import quote

MANY_TERMS = 4
"""A pole with fewer is widened by near-synonyms. One with this many speaks for itself."""

Wanted = Mapping[str, tuple[Term, bool]]
"""By key, a term and whether it is widened."""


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
    def reference(self) -> Reference:
        return load_reference(self.embedder, self.dictionary)

    def adopt(self, space: store.Stored) -> None:
        """Take a saved space's vectors and reference sample."""
        self.reference = Reference.of(space)
        self._known.update(zip(space.info["terms"], space.arrays["offsets"], strict=True))

    def ship(self, kind: str, scales: Sequence[Scale]) -> None:
        """Write the scales' vectors into the package, as its `poles` or its `composites`."""
        wanted = self.wanted(scales)
        stored = store.Stored(quantise(self.embed(wanted)), {"terms": list(wanted)})
        store.save(store.shipped_path(kind), kind, self.source, stored)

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
        poles = (pole for scale in scales for pole in (scale.low, scale.high))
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

    def _parts(self, term: Term, pole: Pole) -> list[tuple[Term, bool]]:
        """The term and, where examples are all that is known of it, its bare word.

        One or two examples say as much about their grammar as about their word.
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
            if kind and (stored := store.shipped(kind, self.source)):
                shipped = dict(zip(stored.info["terms"], dequantise(stored.arrays), strict=True))
                self._known = shipped | self._known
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
