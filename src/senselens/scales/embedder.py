"""The vectors that a space is made of: one model, one mix of layers, one way of pooling."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from senselens.encoder import Encoder, VectorCache, read_vectors
from senselens.reference_sample import sees_context, template_use
from senselens.text.uses import Use


@dataclass(frozen=True)
class Embedder:
    """`pooling` is `target`, or for whole texts `mean` or `first`."""

    encoder: Encoder
    layers: tuple[int, ...]
    pooling: str = "target"
    together: tuple[int, ...] = ()
    """Layers to read in one pass and keep in `cache`, for the embedders of those layers."""
    cache: VectorCache | None = None

    @property
    def source(self) -> dict[str, Any]:
        return {"model": self.encoder.fingerprint, "layers": self.layers, "pooling": self.pooling}

    def __call__(self, uses: Sequence[Use], label: str | None = None) -> np.ndarray:
        """(uses, width). A use that the model cannot read is NaN."""
        read = partial(read_vectors, self.encoder, uses, pooling=self.pooling, label=label)
        if not self.together:
            return read(self.layers, average=True).vectors
        own = [self.together.index(layer) for layer in self.layers]
        return read(self.together, cache=self.cache).vectors[:, own].mean(axis=1)

    def sample(self, uses: Sequence[Use], label: str | None = None) -> np.ndarray:
        """As a call, for a shipped sample whose states the definitions are fitted to as well."""
        if self.together or self.pooling != "target":
            return self(uses, label)
        pooled = read_vectors(
            self.encoder, uses, self.layers, label=label, cache=self.encoder.samples
        )
        return pooled.vectors.mean(axis=1)

    def sees_context(self, use: Use) -> bool:
        return sees_context(self.encoder, use, self.pooling)

    def template(self, word: str, definition: str) -> Use:
        return template_use(self.encoder, word, definition)
