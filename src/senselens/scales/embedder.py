"""The vectors that a space is made of: one model, one mix of layers, one way of pooling."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from senselens.encoder import Encoder, Reading, pool
from senselens.encoder.windows import Part
from senselens.text.uses import Use


@dataclass(frozen=True)
class Embedder:
    """`pooling` is `target`, or for whole texts `mean` or `first`."""

    encoder: Encoder
    layers: tuple[int, ...]
    pooling: str = "target"
    shared: "SharedPass | None" = None
    """Where an embedder of one layer gets its states, if others need the same uses."""

    @property
    def source(self) -> dict[str, Any]:
        return {"model": self.encoder.fingerprint, "layers": self.layers, "pooling": self.pooling}

    def __call__(self, uses: Sequence[Use], label: str | None = None) -> np.ndarray:
        """(uses, width). A use that the model cannot read is NaN."""
        readings = [Reading(use.text, self._part(use)) for use in uses]
        if self.shared and readings:
            return self.shared.read(readings, self.layers[0], label)
        return pool(self.encoder, readings, self.layers, average=True, label=label).vectors

    def sees_context(self, use: Use) -> bool:
        """A left-to-right model's first token has seen nothing, and is far out of scale."""
        return use.start > 0 or self.pooling != "target" or not self.encoder.causal

    def template(self, word: str, definition: str) -> Use:
        """A word beside its definition, placed so that the model sees both."""
        if self.encoder.causal:
            return Use(f"{definition} : {word}", len(definition) + 3, len(definition + word) + 3)
        return Use(f"{word} : {definition}", 0, len(word))

    def _part(self, use: Use) -> Part:
        if self.pooling == "target":
            return use.start, use.end
        return "first" if self.pooling == "first" else "mean"


@dataclass
class SharedPass:
    """Remembers the states of several layers, so that their embedders read each use once."""

    encoder: Encoder
    layers: tuple[int, ...]
    states: dict[Reading, np.ndarray] = field(default_factory=dict)

    def read(self, readings: Sequence[Reading], layer: int, label: str | None) -> np.ndarray:
        if new := [reading for reading in dict.fromkeys(readings) if reading not in self.states]:
            vectors = pool(self.encoder, new, self.layers, label=label).vectors
            self.states.update(zip(new, vectors, strict=True))
        place = self.layers.index(layer)
        return np.array([self.states[reading][place] for reading in readings])
