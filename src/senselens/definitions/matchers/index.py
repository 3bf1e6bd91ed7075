"""Every concept's key at four bits a number, and the search through them."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import torch

from senselens import store
from senselens.arrays import unit
from senselens.encoder import Encoder
from senselens.progress import progress

SMALL_DICTIONARY = 300
"""Up to this many concepts, an index takes seconds and is built unasked."""
CONCEPTS_AT_ONCE = 2048

_STEP = 0.335  # in standard deviations: the best of 16 even levels for a normal variable
_KEYS_AT_ONCE = 256  # larger blocks may be mapped afresh each time, which costs more than the sums
_QUERIES_AT_ONCE = 256
_LEVELS = np.stack([np.arange(256) >> 4, np.arange(256) & 15], axis=1).astype(np.float32) - 7.5


class Neighbours(NamedTuple):
    """The best concepts for each query, best first. Both are (queries, top)."""

    concepts: np.ndarray
    probabilities: np.ndarray


@dataclass(frozen=True)
class Index:
    codes: np.ndarray
    """Two numbers a byte: (concepts, half the key's length)."""
    mean: np.ndarray
    step: np.ndarray

    @classmethod
    def of(cls, keys: np.ndarray) -> "Index":
        """From keys of shape (concepts, length)."""
        keys = unit(keys)
        mean, step = keys.mean(axis=0), np.maximum(_STEP * keys.std(axis=0), 1e-9)
        return cls(quantise(keys, mean, step), mean, step)

    @classmethod
    def named(cls, name: str, arrays: dict[str, np.ndarray]) -> "Index":
        """Take out of `arrays` the index that was stored under `name`."""
        return cls(*(arrays.pop(f"{name}.{part}") for part in ("codes", "mean", "step")))

    def arrays(self, name: str) -> dict[str, np.ndarray]:
        return {f"{name}.codes": self.codes, f"{name}.mean": self.mean, f"{name}.step": self.step}

    def keys(self, concepts: np.ndarray | slice) -> np.ndarray:
        """Unit vectors: (concepts, length)."""
        return unit(self._levels(concepts) * self.step + self.mean)

    def search(
        self,
        queries: np.ndarray,
        top: int,
        *,
        sharpness: float = 1.0,
        bonuses: Sequence[Mapping[int, float]] = (),
    ) -> Neighbours:
        """Probabilities are a softmax over all concepts, of `sharpness` times the cosine.

        `bonuses` gives, for each query, what to add for some concepts before the softmax.
        """
        top = min(top, len(self.codes))
        hits = Neighbours(np.empty((len(queries), top), np.int64), np.empty((len(queries), top)))
        for first in range(0, len(queries), _QUERIES_AT_ONCE):
            rows = slice(first, first + _QUERIES_AT_ONCE)
            logits = self.similarities(queries[rows]).mul_(sharpness)
            for row, bonus in zip(logits, bonuses[rows], strict=False):
                row[list(bonus)] += torch.tensor(list(bonus.values()))
            best, concepts = logits.topk(top)
            hits.concepts[rows] = concepts.numpy()
            hits.probabilities[rows] = (best - logits.logsumexp(1, keepdim=True)).exp().numpy()
        return hits

    def similarities(self, queries: np.ndarray) -> torch.Tensor:
        """Cosines: (queries, concepts)."""
        # The step and the mean go to the query's side, so that no key has to be rebuilt.
        queries = np.asarray(queries, np.float32)
        products = np.empty((len(queries), len(self.codes)), np.float32)
        stepped = queries * self.step
        for block in self._blocks():
            products[:, block] = stepped @ self._levels(block).T
        products += (queries @ self.mean)[:, None]
        products /= self._lengths
        return torch.from_numpy(products)

    @cached_property
    def _lengths(self) -> np.ndarray:
        keys = (self._levels(block) * self.step + self.mean for block in self._blocks())
        return np.concatenate([np.sqrt(np.einsum("ij,ij->i", k, k)) for k in keys]).clip(1e-12)

    def _blocks(self) -> Iterator[slice]:
        return (slice(at, at + _KEYS_AT_ONCE) for at in range(0, len(self.codes), _KEYS_AT_ONCE))

    def _levels(self, concepts: np.ndarray | slice) -> np.ndarray:
        codes = self.codes[concepts]
        levels = _LEVELS.take(codes, axis=0).reshape(len(codes), 2 * codes.shape[1])
        return levels[:, : len(self.mean)]


def quantise(keys: np.ndarray, mean: np.ndarray, step: np.ndarray) -> np.ndarray:
    """The `Index.codes` of unit vectors."""
    levels = np.clip(np.floor((keys - mean) / step + 8), 0, 15).astype(np.uint8)
    levels = np.pad(levels, [(0, 0), (0, len(mean) % 2)])
    return levels[:, ::2] << 4 | levels[:, 1::2]


def resumable_keys(
    encoder: Encoder,
    kind: str,
    source: store.Source,
    concepts: range,
    make: Callable[[range], np.ndarray],
) -> np.ndarray:
    """Keys for many concepts, cached in pieces so that an interrupted build resumes."""

    def piece(some: range) -> np.ndarray:
        def build() -> store.Stored:
            return store.Stored({"keys": make(some).astype(np.float16)})

        named = {**source, "concepts": [some.start, some.stop]}
        return encoder.cached(kind, named, build).arrays["keys"]

    pieces = []
    with progress("Indexing the dictionary", len(concepts)) as advance:
        for first in range(0, len(concepts), CONCEPTS_AT_ONCE):
            pieces.append(piece(concepts[first : first + CONCEPTS_AT_ONCE]))
            advance(len(pieces[-1]))
    return np.concatenate(pieces)
