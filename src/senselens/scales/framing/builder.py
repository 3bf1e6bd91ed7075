"""Spaces for the framing reading, made from those of the word reading."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from senselens.arrays import unit
from senselens.encoder import Pooled
from senselens.errors import InputError
from senselens.lexicon.languages import ENGLISH
from senselens.progress import notice
from senselens.scales.builder import SpaceBuilder
from senselens.scales.framing.fit import FramingMap, load_maps
from senselens.scales.framing.ranking import FramingRanker
from senselens.scales.framing.vectors import framing_vectors
from senselens.scales.scale import Scale
from senselens.scales.space import Space
from senselens.text.uses import Use
from senselens.threads import numpy_on_one_core


class FramingBuilder:
    """Offers what `SpaceBuilder` does. Its spaces score the vectors of `framing_vectors`."""

    def __init__(self, words: SpaceBuilder) -> None:
        if words.method == "basis":
            raise InputError(
                "SensePOLAR's basis reads only the word; use `reading='word'` or "
                "`method='projection'`."
            )
        if words.catalogue.dictionary.language != ENGLISH:
            notice("Framing is learnt from English sentences, so the model must know English too.")
        self.words = words

    @cached_property
    def map(self) -> FramingMap:
        embedder = self.words.embedder
        return load_maps(embedder.encoder, [embedder.layers])[0]

    @cached_property
    def whole(self) -> Space:
        """The space of all the catalogue's scales."""
        return _framed(self.words.whole, self.map)

    @cached_property
    def offered(self) -> Space:
        """What `explain` chooses from: the user's own scales, or else the everyday ones."""
        catalogue = self.words.catalogue
        if catalogue.offers_core:
            return _framed(self.words.build(catalogue.core), self.map)
        return _framed(self.words.offered, self.map)

    def space(self, scales: Sequence[Scale]) -> Space:
        return _framed(self.words.space(scales), self.map)

    def vectors(self, uses: Sequence[Use], *, strict: bool = False) -> Pooled:
        """What this builder's spaces score: (uses, width)."""
        embedder = self.words.embedder
        return framing_vectors(embedder.encoder, uses, embedder.layers, average=True, strict=strict)

    def ranker(self, space: Space, vectors: np.ndarray) -> FramingRanker:
        """What scores some vectors, and chooses among the scales of `offered`."""
        return FramingRanker(space, vectors, self.map, by_poles=self.words.catalogue.offers_core)

    def resampled(self, scale: Scale, count: int, rng: np.random.Generator) -> np.ndarray | None:
        """The scale's weights with its poles' terms drawn again: (count, width), if it has any."""
        weights = self.words.resampled(scale, count, rng)
        return None if weights is None else self.map.weights(weights)

    def at_layers(self, scales: Sequence[Scale], layers: Sequence[int]) -> list[Space]:
        """The scales' space at each layer alone."""
        spaces = self.words.at_layers(scales, layers)
        maps = load_maps(self.words.embedder.encoder, [(layer,) for layer in layers])
        return list(map(_framed, spaces, maps))


def _framed(words: Space, framing: FramingMap) -> Space:
    """The poles are no means of terms here, so they lie opposite on the direction."""
    with numpy_on_one_core():
        weights = framing.weights(words.weights)
    poles = np.stack([-unit(weights), unit(weights)], axis=1)
    return Space(words.scales, poles, weights, framing.reference, np.zeros(poles.shape[:2]))
