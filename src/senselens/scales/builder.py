"""Build the space that a request needs, from shipped, cached or fresh vectors."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from senselens import store
from senselens.scales.catalogue import Catalogue
from senselens.scales.embedder import Embedder
from senselens.scales.evidence import examples_alone, widened
from senselens.scales.poles import dequantise, term_offsets
from senselens.scales.reference import Reference, load_reference
from senselens.scales.scale import Scale, Term
from senselens.scales.space import Space


class SpaceBuilder:
    def __init__(self, embedder: Embedder, catalogue: Catalogue, method: str) -> None:
        self.embedder = embedder
        self.catalogue = catalogue
        self.method = method

    @property
    def source(self) -> dict[str, Any]:
        dictionary = self.catalogue.dictionary.identity
        return self.embedder.source | {"dictionary": dictionary, "method": self.method}

    @cached_property
    def reference(self) -> Reference:
        return load_reference(self.embedder, self.catalogue.dictionary)

    @cached_property
    def whole(self) -> Space:
        """The space of all the catalogue's scales."""
        return self.build(self.catalogue.all(self.method))

    def space(self, scales: Sequence[Scale]) -> Space:
        """Basis coordinates depend on every axis, so there the scales only pick columns."""
        return self.whole.columns(scales) if self.method == "basis" else self.build(scales)

    def build(self, scales: Sequence[Scale]) -> Space:
        """A space of these scales alone. Each pole is the mean of its terms."""
        poles = [pole for scale in scales for pole in (scale.low, scale.high)]
        offsets = self.offsets([term for pole in poles for term in pole.terms])
        sizes = np.array([len(pole.terms) for pole in poles])
        means = np.add.reduceat(offsets, sizes.cumsum() - sizes) / sizes[:, None].astype(np.float32)
        return Space.of(scales, means.reshape(len(scales), 2, -1), self.reference, self.method)

    def offsets(self, terms: Sequence[Term]) -> np.ndarray:
        """The terms' vectors, as offsets from the reference mean: (terms, width)."""
        keys = [term_key(term) for term in terms]
        known = self._shipped
        if missing := {k: term for k, term in zip(keys, terms, strict=True) if k not in known}:
            order = sorted(missing)
            stored = store.cached(
                "terms",
                self.source | {"terms": store.digest(order)},
                lambda: store.Stored({"offsets": self.embed([missing[key] for key in order])}),
            )
            known = known | dict(zip(order, stored.arrays["offsets"], strict=True))
        return np.array([known[key] for key in keys])

    def embed(self, terms: Sequence[Term]) -> np.ndarray:
        """`offsets`, straight from the model."""
        gather = examples_alone if self.method == "basis" else widened
        evidence = [gather(self.embedder, self.catalogue.dictionary, term) for term in terms]
        return term_offsets(self.embedder, self.reference, evidence)

    @cached_property
    def _shipped(self) -> dict[str, np.ndarray]:
        if (stored := store.shipped("poles", self.source)) is None:
            return {}
        return dict(zip(stored.info["terms"], dequantise(stored.arrays), strict=True))


def term_key(term: Term) -> str:
    """Names all that a term's vector depends on."""
    if term.sense and term == Term.of(term.sense):
        return term.sense.key
    examples = [use.marked for use in term.examples]
    return store.digest([term.word, term.sense and term.sense.key, term.definition, examples])
