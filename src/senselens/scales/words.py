"""Words without a text. Alone, a word gives the model a poor vector, so it gets sentences."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from senselens import store
from senselens.lexicon.languages import ENGLISH
from senselens.reference_sample import reference_sample
from senselens.text.uses import Use

if TYPE_CHECKING:
    from senselens.scales.builder import SpaceBuilder
    from senselens.scales.terms import TermVectors

NOTICE = "Words without a text are read in neutral sentences, so their senses are not told apart."

_SAMPLE_WORDS = 300
_NEUTRAL = ('The word "{}" is used.', "It is about {}.", "They are {}.")
_BY_POS = {
    "n": ("It is about the {}.", "This is the {}.", "They know the {}."),
    "v": ("They want to {}.", "They will {} it.", "It is time to {}."),
    "a": ("It is {}.", "They are {}.", "It is a {} one."),
    "r": ("They did it {}.", "It was {} done.", "They speak {}."),
}
_ANY_LANGUAGE = ("{}.", '"{}"', "({})")


def neutral_frames(language: str, pos: str | None) -> tuple[str, ...]:
    """Sentences with {} for a word."""
    return _BY_POS.get(pos or "", _NEUTRAL) if language == ENGLISH else _ANY_LANGUAGE


def word_vectors(
    builder: "SpaceBuilder", words: Sequence[str], pos: Sequence[str | None] | None = None
) -> np.ndarray:
    """Vectors that a space can score: (words, width). A word that cannot be read is NaN.

    `pos` gives each word's part of speech (n, v, a or r), where it is known.
    """
    return word_offsets(builder.terms, words, pos) + builder.terms.reference.mean


def word_offsets(
    terms: "TermVectors", words: Sequence[str], pos: Sequence[str | None] | None = None
) -> np.ndarray:
    """Offsets from an average word in the same frames, which removes the frames' own effect."""
    frames = [neutral_frames(terms.dictionary.language, tag) for tag in pos or [None] * len(words)]
    origins = {each: _origin(terms, each) for each in set(frames)}
    offsets = _read(terms, words, frames)
    for offset, each in zip(offsets, frames, strict=True):
        offset -= origins[each]
    return offsets


def _origin(terms: "TermVectors", frames: tuple[str, ...]) -> np.ndarray:
    """How far these frames move a word of their class from where it lies in real sentences."""

    def measure() -> store.Stored:
        embedder = terms.embedder
        sample, _ = reference_sample(embedder.encoder, terms.dictionary, embedder.pooling)
        fitting = [use for use in sample if _BY_POS.get(use.pos or "") == frames] or sample
        uses = fitting[:_SAMPLE_WORDS]
        framed = _read(terms, [use.lemma or use.target for use in uses], [frames] * len(uses))
        in_use = terms.embedder(uses) - terms.reference.mean
        return store.Stored({"origin": np.nanmean(framed - in_use, axis=0)})

    source = terms.embedder.source | {"dictionary": terms.dictionary.identity, "frames": frames}
    return terms.embedder.encoder.cached("word-origin", source, measure).arrays["origin"]


def _read(
    terms: "TermVectors", words: Sequence[str], frames: Sequence[Sequence[str]]
) -> np.ndarray:
    """The mean over each word's sentences: (words, width)."""
    uses = [
        Use(frame.format(word), frame.index("{"), frame.index("{") + len(word))
        for word, its_frames in zip(words, frames, strict=True)
        for frame in its_frames
    ]
    shape = len(words), len(_NEUTRAL), terms.embedder.encoder.width
    vectors = terms.embedder(uses, "Reading words").reshape(shape)
    seen = np.array([terms.embedder.sees_context(use) for use in uses], np.float32)
    weights = seen.reshape(*shape[:2], 1)
    return (vectors * weights).sum(axis=1) / weights.sum(axis=1)
