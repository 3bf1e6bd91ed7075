"""Keys for any English sense: the shipped ones where there are any, and else made on demand."""

import re
import threading
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np
import torch

from senselens import store
from senselens.arrays import unit
from senselens.definitions.matchers.index import (
    CONCEPTS_AT_ONCE,
    SMALL_DICTIONARY,
    Index,
    quantise,
    resumable_keys,
)
from senselens.definitions.matchers.projection import Projection
from senselens.definitions.matchers.towers import LENGTH
from senselens.definitions.templates import read_templates
from senselens.encoder import Encoder, read_vectors
from senselens.lexicon.database import MEMO_SIZE
from senselens.lexicon.dictionary import Dictionary, Part, open_dictionary
from senselens.lexicon.examples import concept_examples
from senselens.lexicon.senses import SUPPLEMENT_SOURCE, Sense
from senselens.progress import progress
from senselens.settings import WORDNET

SUPPLEMENT_KIND = "supplement-keys"
EXAMPLES = 5
"""How many of a concept's examples go into a made key."""

_PRINCETON_KEY = re.compile(r"%[1-5]:\d\d:\d\d:")
_TEMPLATE_WEIGHT = 2.0  # in examples
_MADE_KEY_MARGIN = 0.08


class KeyPair(NamedTuple):
    """Unit vectors in the two spaces that `projection` describes: (n, length) each."""

    trained: np.ndarray
    gloss: np.ndarray


@dataclass(frozen=True)
class ShippedKeys:
    trained: Index
    """A key for every concept of WordNet."""
    gloss: Index
    """Keys for the concepts of common words only, to keep the package small."""
    gloss_concepts: np.ndarray
    """The concept of each row of `gloss`, in rising order."""
    sizes: np.ndarray
    """How many words each concept of WordNet has, which would be slow to look up."""

    def gloss_rows(self, concepts: np.ndarray) -> np.ndarray:
        """Each concept's row in `gloss`, or -1."""
        rows = np.searchsorted(self.gloss_concepts, concepts).clip(max=len(self.gloss_concepts) - 1)
        return np.where(self.gloss_concepts[rows] == concepts, rows, -1)


@dataclass(frozen=True)
class _MixedIndex(Index):
    """A made key lies nearer the mean than a trained one, and so nearer to every query.

    Its cosines are lowered by a margin, or a few added senses would win most open retrievals.
    """

    made: np.ndarray

    def similarities(self, queries: np.ndarray) -> torch.Tensor:
        return super().similarities(queries).sub_(torch.from_numpy(_MADE_KEY_MARGIN * self.made))


class SenseKeys:
    """The keys of one dictionary's senses. Safe from any thread."""

    def __init__(
        self, encoder: Encoder, dictionary: Dictionary, projection: Projection, shipped: ShippedKeys
    ) -> None:
        self.wordnet = (
            dictionary.base if dictionary.parts[0].source == WORDNET else open_dictionary()
        )
        self.shipped = shipped
        self._encoder, self._dictionary, self._projection = encoder, dictionary, projection
        self._by_key = lru_cache(MEMO_SIZE)(self.wordnet.keyed)
        self._index = lru_cache(self._build_index)
        self._made: dict[int, np.ndarray] = {}
        self._read: dict[int, np.ndarray] = {}
        self._lock = threading.Lock()

    def in_wordnet(self, sense: Sense) -> Sense | None:
        """The same sense in WordNet 3.0. Its successors, such as OEWN, keep its sense keys."""
        if sense.source == WORDNET:
            return sense
        return self._by_key(sense.key) if _PRINCETON_KEY.search(sense.key) else None

    def keys(self, senses: Sequence[Sense], with_gloss: np.ndarray) -> KeyPair:
        """`with_gloss` says which senses need a gloss key. The others may get zeros."""
        known = np.array([own.concept if (own := self.in_wordnet(s)) else -1 for s in senses], int)
        keys = np.zeros((2, len(senses), LENGTH), np.float32)
        keys[0, known >= 0] = self.shipped.trained.keys(known[known >= 0])
        rows = np.where(with_gloss, self.shipped.gloss_rows(known), -1)
        keys[1, rows >= 0] = self.shipped.gloss.keys(rows[rows >= 0])
        with self._lock:
            if (rare := with_gloss & (known >= 0) & (rows < 0)).any():
                keys[1, rare] = self._rare_gloss_keys(known[rare].tolist())
            if new := np.flatnonzero(known < 0).tolist():
                keys[:, new] = self._made_keys([senses[at].concept for at in new]).swapaxes(0, 1)
        return KeyPair(*keys)

    def index(self, *, build: bool) -> Index | None:
        """Without `build`, the index ends before the first part that would take long to read."""
        parts = self._dictionary.parts
        slow = [not self._is_shipped(p) and len(p.concepts) > SMALL_DICTIONARY for p in parts]
        count = slow.index(True) if any(slow) and not build else len(parts)
        return self._index(count) if count else None

    def _build_index(self, count: int) -> Index:
        parts, shipped = self._dictionary.parts[:count], self.shipped.trained
        if [part.source for part in parts] == [WORDNET]:
            return shipped
        codes, made = zip(*map(self._part_codes, parts), strict=True)
        flags = np.concatenate(made)
        if flags.all():
            return Index(np.concatenate(codes), shipped.mean, shipped.step)
        return _MixedIndex(np.concatenate(codes), shipped.mean, shipped.step, flags)

    def _part_codes(self, part: Part) -> tuple[np.ndarray, np.ndarray]:
        """A part's rows of the index, and for each whether its key was made."""
        shipped = self.shipped.trained
        if part.source == WORDNET:
            return shipped.codes, np.zeros(len(part.concepts), bool)

        def make(concepts: range) -> np.ndarray:
            senses = [self._dictionary.members(concept)[0] for concept in concepts]
            keys = self.keys(senses, np.zeros(len(senses), bool)).trained
            return np.column_stack([keys, [self.in_wordnet(sense) is None for sense in senses]])

        if self._is_shipped(part) and self._supplement:
            rows = np.pad(
                self._supplement[0].keys(slice(None)), [(0, 0), (0, 1)], constant_values=1
            )
        else:
            source = {"layers": self._projection.layers, "dictionary": part.identity}
            rows = resumable_keys(self._encoder, "made-keys", source, part.concepts, make)
        return quantise(rows[:, :-1], shipped.mean, shipped.step), rows[:, -1] > 0

    def _is_shipped(self, part: Part) -> bool:
        is_supplement = part.source == SUPPLEMENT_SOURCE
        return part.source == WORDNET or (is_supplement and self._supplement is not None)

    @cached_property
    def _supplement_part(self) -> Part | None:
        return next((p for p in self._dictionary.parts if p.source == SUPPLEMENT_SOURCE), None)

    @cached_property
    def _supplement(self) -> tuple[Index, Index] | None:
        """The supplement's shipped keys, unless it has been edited since they were made."""
        part = self._supplement_part
        if not (part and (stored := store.shipped(SUPPLEMENT_KIND, {"dictionary": part.identity}))):
            return None
        return Index.named("trained", stored.arrays), Index.named("gloss", stored.arrays)

    def _rare_gloss_keys(self, concepts: list[int]) -> np.ndarray:
        """The gloss keys of WordNet concepts that have no shipped one."""
        lacking = sorted(set(concepts) - self._read.keys())
        for first in range(0, len(lacking), CONCEPTS_AT_ONCE):
            some = lacking[first : first + CONCEPTS_AT_ONCE]
            members = [self.wordnet.members(concept) for concept in some]
            templates = read_templates(self._encoder, members, self._projection.layers)
            keys = self._projection.gloss_keys(templates).astype(np.float16)
            self._read.update(zip(some, keys, strict=True))
        return np.stack([self._read[concept] for concept in concepts])

    def _made_keys(self, concepts: list[int]) -> np.ndarray:
        """Both keys of concepts that WordNet lacks: (concepts, 2, length)."""
        lacking = sorted(set(concepts) - self._made.keys())
        if (part := self._supplement_part) and self._supplement:
            shipped = [concept for concept in lacking if concept in part.concepts]
            rows = np.array(shipped, int) - part.concepts.start
            keys = np.stack([index.keys(rows) for index in self._supplement], axis=1)
            self._made.update(zip(shipped, keys, strict=True))
            lacking = [concept for concept in lacking if concept not in part.concepts]
        with progress("Reading definitions" if lacking else None, len(lacking)) as advance:
            for first in range(0, len(lacking), CONCEPTS_AT_ONCE):
                some = lacking[first : first + CONCEPTS_AT_ONCE]
                keys = make_keys(self._encoder, self._dictionary, self._projection, some)
                self._made.update(zip(some, keys.astype(np.float16), strict=True))
                advance(len(some))
        return np.stack([self._made[concept] for concept in concepts])


def make_keys(
    encoder: Encoder, dictionary: Dictionary, projection: Projection, concepts: Sequence[int]
) -> np.ndarray:
    """Both keys of each concept, from its template and examples: (concepts, 2, length)."""
    templates = read_templates(encoder, list(map(dictionary.members, concepts)), projection.layers)
    keys = np.stack([projection.trained_keys(templates), projection.gloss_keys(templates)], axis=1)
    shown = [concept_examples(dictionary, concept)[:EXAMPLES] for concept in concepts]
    uses = [use for own in shown for _, use in own]
    states = read_vectors(encoder, uses, projection.layers).vectors
    queries = np.stack([projection.trained_queries(uses, states), projection.gloss_queries(states)])
    owners = np.repeat(np.arange(len(concepts)), [len(own) for own in shown])
    return with_examples(keys, queries.swapaxes(0, 1), owners)


def with_examples(keys: np.ndarray, queries: np.ndarray, owners: np.ndarray) -> np.ndarray:
    """Move each key toward the queries of its examples. `owners` is each query's key."""
    sums = _TEMPLATE_WEIGHT * keys
    np.add.at(sums, owners, np.nan_to_num(queries))
    return unit(sums)
