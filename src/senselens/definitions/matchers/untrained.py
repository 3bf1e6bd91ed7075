"""The matcher that needs no training: a use is compared with the dictionary's own texts."""

import threading
from collections.abc import Sequence
from dataclasses import asdict
from functools import cached_property

import numpy as np

from senselens import store
from senselens.arrays import unit
from senselens.definitions.calibration import Calibration
from senselens.definitions.matchers.index import Index
from senselens.definitions.matchers.standardise import StateMoments, standardise, state_moments
from senselens.definitions.templates import Concept, example_readings, member_readings
from senselens.encoder import Encoder, Reading, read_vectors
from senselens.lexicon.dictionary import Dictionary
from senselens.lexicon.senses import Sense
from senselens.progress import progress
from senselens.text.uses import Use

SMALL_DICTIONARY = 300
"""Up to this many concepts, an index takes seconds and is built unasked."""

_EXAMPLES = 3
_LINKS = ("hypernym", "similar", "verb_group", "derivation", "also", "pertainym")
_BORROWED_WEIGHT = 0.7
_CONCEPTS_AT_ONCE = 2048


class UntrainedMatcher:
    """A sense's key is its word in `word : definition`, plus its examples and its neighbours'."""

    calibration = Calibration()
    readout = None

    def __init__(self, encoder: Encoder, dictionary: Dictionary, layers: Sequence[int]) -> None:
        self.layers = tuple(layers)
        self._encoder, self._dictionary = encoder, dictionary
        self._source = {"layers": self.layers, "dictionary": dictionary.identity}
        self._keys: dict[str, np.ndarray] = {}
        self._lock = threading.Lock()

    def queries(self, uses: Sequence[Use], states: np.ndarray) -> np.ndarray:
        return _direction(states, self._moments.uses)

    def keys(self, senses: Sequence[Sense]) -> np.ndarray:
        with self._lock:
            lacking = sorted({sense.concept for sense in senses if sense.key not in self._keys})
            with progress("Reading definitions" if lacking else None, len(lacking)) as advance:
                for first in range(0, len(lacking), _CONCEPTS_AT_ONCE):
                    some = lacking[first : first + _CONCEPTS_AT_ONCE]
                    concepts = [self._dictionary.members(concept) for concept in some]
                    for concept, keys in zip(concepts, self._make(concepts), strict=True):
                        names = (sense.key for sense in concept)
                        self._keys.update(zip(names, keys.astype(np.float16), strict=True))
                    advance(len(some))
        return unit(np.stack([self._keys[sense.key] for sense in senses]))

    def index(self, *, build: bool) -> Index | None:
        size = self._dictionary.size
        return self._index if size and (build or size <= SMALL_DICTIONARY) else None

    @cached_property
    def _index(self) -> Index:
        def build() -> store.Stored:
            size, pieces = self._dictionary.size, []
            with progress("Indexing the dictionary", size) as advance:
                for first in range(0, size, _CONCEPTS_AT_ONCE):
                    pieces.append(self._piece(range(first, min(first + _CONCEPTS_AT_ONCE, size))))
                    advance(len(pieces[-1]))
            return store.Stored(asdict(Index.of(np.concatenate(pieces))))

        return Index(**self._encoder.cached("untrained-index", self._source, build).arrays)

    def _piece(self, concepts: range) -> np.ndarray:
        """Pieces of the index are cached too, so that an interrupted build resumes."""

        def build() -> store.Stored:
            made = self._make([self._dictionary.members(concept) for concept in concepts])
            return store.Stored(
                {"keys": np.stack([k.mean(axis=0) for k in made], dtype=np.float16)}
            )

        source = self._source | {"concepts": [concepts.start, concepts.stop]}
        return self._encoder.cached("untrained-keys", source, build).arrays["keys"]

    def _make(self, concepts: Sequence[Concept]) -> list[np.ndarray]:
        """For each concept, its members' keys: (members, width)."""
        causal, moments = self._encoder.causal, self._moments
        members = self._read(
            [member_readings(c, causal=causal) for c in concepts], moments.templates
        )
        examples = [example_readings(self._dictionary, c)[:_EXAMPLES] for c in concepts]
        borrowed = [self._borrowed(concept) for concept in concepts]
        uses = self._read(examples + borrowed, moments.uses)
        return [
            unit(
                (own + unit(own.sum(axis=0))) / 2
                + _shrunk(shown)
                + _BORROWED_WEIGHT * _shrunk(near)
            )
            for own, shown, near in zip(members, uses, uses[len(concepts) :], strict=False)
        ]

    def _borrowed(self, concept: Concept) -> list[Reading]:
        """One example each from a few closely linked concepts."""
        linked = self._dictionary.related(concept[0], *_LINKS)
        shown = list({sense.concept: sense for sense in linked if sense.examples}.values())
        return [r for s in shown[:_EXAMPLES] for r in example_readings(self._dictionary, [s])[:1]]

    def _read(self, groups: list[list[Reading]], moments: np.ndarray) -> list[np.ndarray]:
        readings = [reading for group in groups for reading in group]
        vectors = np.nan_to_num(
            _direction(read_vectors(self._encoder, readings, self.layers).vectors, moments)
        )
        return np.split(vectors, np.cumsum([len(group) for group in groups])[:-1])

    @cached_property
    def _moments(self) -> StateMoments:
        return state_moments(self._encoder, self._dictionary, self.layers)


def _direction(states: np.ndarray, moments: np.ndarray) -> np.ndarray:
    return unit(standardise(states, moments).mean(axis=1))


def _shrunk(vectors: np.ndarray) -> np.ndarray:
    """The mean, which counts for less where there are few vectors."""
    return vectors.sum(axis=0) / (len(vectors) + 1)
