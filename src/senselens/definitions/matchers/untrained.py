"""The matcher that needs no training: a use is compared with the dictionary's own texts."""

import threading
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from functools import cached_property

import numpy as np

from senselens import store
from senselens.arrays import unit
from senselens.definitions.calibration import Calibration
from senselens.definitions.matchers import GroupScores, cosine_scores
from senselens.definitions.matchers.index import (
    CONCEPTS_AT_ONCE,
    SMALL_DICTIONARY,
    Index,
    resumable_keys,
)
from senselens.definitions.matchers.standardise import StateMoments, standardise, state_moments
from senselens.definitions.templates import Concept, example_readings, member_readings
from senselens.encoder import Encoder, Reading, read_vectors
from senselens.lexicon.dictionary import Dictionary
from senselens.lexicon.senses import Sense
from senselens.progress import progress
from senselens.text.uses import Use

_EXAMPLES = 3
_LINKS = ("hypernym", "similar", "verb_group", "derivation", "also", "pertainym")
_BORROWED_WEIGHT = 0.7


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
                for first in range(0, len(lacking), CONCEPTS_AT_ONCE):
                    some = lacking[first : first + CONCEPTS_AT_ONCE]
                    concepts = [self._dictionary.members(concept) for concept in some]
                    for concept, keys in zip(concepts, self._make(concepts), strict=True):
                        names = (sense.key for sense in concept)
                        self._keys.update(zip(names, keys.astype(np.float16), strict=True))
                    advance(len(some))
        return unit(np.stack([self._keys[sense.key] for sense in senses]))

    def scores(
        self, dictionary: Dictionary, uses: Sequence[Use], states: np.ndarray, queries: np.ndarray
    ) -> Iterator[GroupScores]:
        return cosine_scores(self, dictionary, uses, queries)

    def index(self, *, build: bool) -> Index | None:
        size = self._dictionary.size
        return self._index if size and (build or size <= SMALL_DICTIONARY) else None

    @cached_property
    def _index(self) -> Index:
        def make(concepts: range) -> np.ndarray:
            made = self._make([self._dictionary.members(concept) for concept in concepts])
            return np.stack([keys.mean(axis=0) for keys in made])

        def build() -> store.Stored:
            concepts = range(self._dictionary.size)
            keys = resumable_keys(self._encoder, "untrained-keys", self._source, concepts, make)
            return store.Stored(asdict(Index.of(keys)))

        return Index(**self._encoder.cached("untrained-index", self._source, build).arrays)

    def _make(self, concepts: Sequence[Concept]) -> list[np.ndarray]:
        """For each concept, its members' keys: (members, width)."""
        causal, moments = self._encoder.sees_only_left, self._moments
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
