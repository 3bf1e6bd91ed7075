"""One linear map from any scale's direction for words to its direction for framing.

A ridge regression predicts, from a sentence's framing vector, the vector of the adjectives that the
sentence says of its target. A scale scores that prediction as it would score a word. So a further
scale needs no further sentences.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

import numpy as np

from senselens import store
from senselens.arrays import unit
from senselens.encoder import Encoder, read_vectors
from senselens.errors import ModelError
from senselens.lexicon.languages import ENGLISH
from senselens.progress import progress
from senselens.scales.framing import sentences
from senselens.scales.framing.vectors import SPANS, STAND_IN, WEIGHTS, framing_vectors
from senselens.scales.reference import ReferenceStatistics
from senselens.scales.words import neutral_frames
from senselens.text.uses import Use

KIND = "framing"

# These were chosen on the development third of benchmarks/framing.py and on held-out implied
# sentences. The penalty is relative to the mean variance of a dimension.
_PENALTY = 3.0
# The map is shrunk toward this multiple of the identity, and not toward zero. The words around a
# target lie in the space of words, so a quality that no example shows is still read from them.
_IDENTITY = 1.5
# Natural sentences count for more than filled frames.
_NATURAL_WEIGHT = 2.0
# The share of neutral sentences for which no pole is evident.
_SILENT = 0.9
_BLOCK = 512


@dataclass(frozen=True)
class FramingMap:
    """`matrix` is (width, width). A word direction times it is the framing direction."""

    matrix: np.ndarray
    reference: ReferenceStatistics
    """Its mean is that of the sentences that say nothing, and its covariance that of them all."""
    neutral: ReferenceStatistics
    """The sentences that say nothing of their target. Their spread is the reading's noise."""
    poles: np.ndarray
    """The unit vector of each group of `sentences.synonyms`: (groups, width)."""
    threshold: float
    """Few neutral sentences have a prediction that reaches this far toward any pole."""

    @classmethod
    def of(cls, stored: store.Stored) -> "FramingMap":
        arrays = stored.arrays
        origin = {"mean": arrays["mean"], "template_mean": arrays["mean"]}
        reference, neutral = (
            ReferenceStatistics.of(store.Stored(origin | {"covariance": arrays[name]}))
            for name in ("covariance", "neutral_covariance")
        )
        matrix, poles = (arrays[name].astype(np.float32) for name in ("matrix", "poles"))
        return cls(matrix, reference, neutral, poles, stored.info["threshold"])

    @cached_property
    def pole_rows(self) -> dict[str, int]:
        """Each adjective's row in `poles`. One that heads a group belongs to that group."""
        groups = list(enumerate(sentences.synonyms()))
        rows = {word: row for row, group in groups for word in group}
        return rows | {group[0]: row for row, group in groups}

    def said(self, vector: np.ndarray) -> np.ndarray:
        """The predicted vector of what is said of the target, with `threshold` as its unit."""
        return self.matrix @ (vector - self.reference.mean) / self.threshold

    def weights(self, word_weights: np.ndarray) -> np.ndarray:
        """(scales, width) to the same shape, with the reference sample's spread as the unit."""
        return self.reference.standardise(word_weights @ self.matrix)


def load_maps(encoder: Encoder, mixes: Sequence[tuple[int, ...]]) -> list[FramingMap]:
    """The map for each mix of layers. Those that are not stored share one pass of the model."""
    read = cache(lambda: FramingExamples.read(encoder, mixes))

    def load(place: int) -> store.Stored:
        return encoder.cached(KIND, source(encoder, mixes[place]), lambda: read().fit(place))

    return [FramingMap.of(load(place)) for place in range(len(mixes))]


def source(encoder: Encoder, layers: Sequence[int]) -> dict[str, Any]:
    """All that a map depends on."""
    return {
        "model": encoder.fingerprint,
        "layers": layers,
        "sentences": sentences.checksum(),
        "pooling": [STAND_IN, SPANS, WEIGHTS],
    }


@dataclass(frozen=True)
class FramingExamples:
    """The examples as one model has them. The graded ones come first."""

    vectors: np.ndarray
    """(examples, mixes of layers, width)"""
    adjectives: np.ndarray
    """(adjectives, mixes of layers, width), as offsets from their mean."""
    words: list[str]
    said: np.ndarray
    """(examples, adjectives)"""
    weights: np.ndarray
    graded: int

    @classmethod
    def read(cls, encoder: Encoder, mixes: Sequence[tuple[int, ...]]) -> "FramingExamples":
        graded = sentences.graded()
        natural = graded + sentences.implied()
        examples = [*natural, *sentences.filled_frames()]
        words = sorted({word for example in examples for word in example.said})
        columns = {word: column for column, word in enumerate(words)}
        said = np.zeros((len(examples), len(words)), np.float32)
        for row, example in zip(said, examples, strict=True):
            row[[columns[word] for word in example.said]] = list(example.said.values())
        vectors, adjectives = _read(encoder, [example.use for example in examples], words, mixes)
        if not (np.isfinite(vectors).all() and np.isfinite(adjectives).all()):
            raise ModelError(
                f"{encoder.name} cannot read the English sentences from which framing is learnt; "
                "use `reading='word'`, `precision='fp32'` or another model."
            )
        weights = np.where(np.arange(len(examples)) < len(natural), _NATURAL_WEIGHT, 1.0)
        return cls(vectors, adjectives - adjectives.mean(axis=0), words, said, weights, len(graded))

    def fit(self, mix: int) -> store.Stored:
        vectors = self.vectors[:, mix].astype(np.float64)
        offsets = vectors - np.average(vectors, axis=0, weights=self.weights)
        weighted = offsets.T * self.weights
        gram, identity = weighted @ offsets, np.eye(offsets.shape[1])
        rest = self.said @ self.adjectives[:, mix] - _IDENTITY * offsets
        penalty = _PENALTY * gram.diagonal().mean()
        matrix = _IDENTITY * identity + np.linalg.solve(gram + penalty * identity, weighted @ rest)

        sample = vectors[: self.graded]
        neutral = sample[~self.said[: self.graded].any(axis=1)]
        upper = np.triu_indices_from(identity)
        arrays = {
            "mean": neutral.mean(axis=0),
            "covariance": np.cov(sample, rowvar=False)[upper],
            "neutral_covariance": np.cov(neutral, rowvar=False)[upper],
        }
        arrays = {name: array.astype(np.float32) for name, array in arrays.items()}
        by_word = dict(zip(self.words, self.adjectives[:, mix], strict=True))
        poles = unit(np.array([sum(by_word[w] for w in ws) for ws in sentences.synonyms()]))
        reach = ((neutral - arrays["mean"]) @ matrix @ poles.T).max(axis=1)
        arrays |= {"matrix": matrix.T.astype(np.float16), "poles": poles.astype(np.float16)}
        return store.Stored(arrays, {"threshold": float(np.quantile(reach, _SILENT)) or 1.0})


def _read(
    encoder: Encoder, uses: Sequence[Use], words: Sequence[str], mixes: Sequence[tuple[int, ...]]
) -> tuple[np.ndarray, np.ndarray]:
    """The uses' framing vectors and the adjectives' own vectors: each (count, mixes, width)."""
    layers = sorted({layer for mix in mixes for layer in mix})
    shares = np.array(
        [[(layer in mix) / len(mix) for layer in layers] for mix in mixes], np.float32
    )
    frames = neutral_frames(ENGLISH, "a")
    vectors = np.empty((len(uses), len(mixes), encoder.width), np.float32)
    adjectives = np.zeros((len(words), len(mixes), encoder.width), np.float32)
    with progress("Learning to read framing", len(uses) + len(frames) * len(words)) as advance:
        for first in range(0, len(uses), _BLOCK):
            block = uses[first : first + _BLOCK]
            vectors[first : first + _BLOCK] = (
                shares @ framing_vectors(encoder, block, layers).vectors
            )
            advance(len(block))
        for frame in frames:
            at = frame.index("{")
            plain = [Use(frame.format(word), at, at + len(word)) for word in words]
            adjectives += shares @ read_vectors(encoder, plain, layers).vectors / len(frames)
            advance(len(words))
    return vectors, adjectives
