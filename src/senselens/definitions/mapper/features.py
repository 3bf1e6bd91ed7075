"""What the mapper reads of a use's context."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from senselens.arrays import unit
from senselens.encoder import Encoder, Reading, reading_of
from senselens.text.uses import Use

INPUTS = ("pieces", "layers", "sentence", "word")
"""Beside the static word vector: convolved pieces, weighted layers, the sentence, or nothing."""
PIECES = 3

Embed = Callable[[Encoder, Sequence[Reading], Sequence[int]], np.ndarray]
"""Gives vectors of shape (readings, layers, width)."""


@dataclass(frozen=True)
class Contexts:
    """Uses share a sentence and most targets have one piece, so vectors are held apart."""

    vectors: np.ndarray
    """(vectors, layers, width)"""
    rows: np.ndarray
    """Each use's rows in `vectors`, padded with -1: (uses, at most `PIECES`)."""

    @classmethod
    def of(cls, vectors: np.ndarray) -> "Contexts":
        """One vector for each use."""
        return cls(vectors, np.arange(len(vectors))[:, None])

    def take(self, uses: np.ndarray | slice) -> "Contexts":
        return Contexts(self.vectors, self.rows[uses])

    def readable(self) -> np.ndarray:
        finite = np.append(np.isfinite(self.vectors[..., :1]).all(axis=(1, 2)), True)
        return finite[self.rows].all(axis=1)


def read_contexts(
    inputs: str, encoder: Encoder, uses: Sequence[Use], layers: Sequence[int], embed: Embed
) -> Contexts:
    """For `sentence`, the encoder is the one that embeds definitions."""
    if inputs == "word":
        return Contexts.of(np.empty((len(uses), 0, 0), np.float32))
    if inputs == "sentence":
        texts, rows = np.unique(np.array([use.text for use in uses], object), return_inverse=True)
        return Contexts(sentence_vectors(encoder, texts.tolist(), embed)[:, None], rows[:, None])
    if inputs == "layers":
        return Contexts.of(embed(encoder, list(map(reading_of, uses)), layers))
    pieces = piece_readings(encoder, uses)
    present = np.arange(PIECES) < np.array([len(own) for own in pieces])[:, None]
    rows = np.where(present, present.cumsum().reshape(present.shape) - 1, -1)
    return Contexts(embed(encoder, [piece for own in pieces for piece in own], layers), rows)


def sentence_vectors(encoder: Encoder, texts: Sequence[str], embed: Embed) -> np.ndarray:
    """Unit vectors, pooled as sentence-transformers models are: (texts, width)."""
    return unit(embed(encoder, [Reading(text, "mean") for text in texts], [encoder.depth])[:, 0])


def piece_readings(encoder: Encoder, uses: Sequence[Use]) -> list[list[Reading]]:
    """Each target's first pieces. A target of one piece is read as itself."""
    pieces = [[reading_of(use)] for use in uses]
    by_text: dict[str, list[int]] = {}
    for row, use in enumerate(uses):
        by_text.setdefault(use.text, []).append(row)
    for text, rows in by_text.items():
        offsets = np.array(encoder.windower.tokenizer.encode(text).offsets, int).reshape(-1, 2)
        for row in rows:
            inside = offsets.clip(uses[row].start, uses[row].end)
            if len(spans := inside[inside[:, 0] < inside[:, 1]][:PIECES].tolist()) > 1:
                pieces[row] = [Reading(text, (start, end)) for start, end in spans]
    return pieces
