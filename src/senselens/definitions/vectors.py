"""Long embedding jobs, kept in the cache piece by piece so that they resume."""

from collections.abc import Sequence

import numpy as np

from senselens import store
from senselens.encoder import Encoder, Reading, pool
from senselens.progress import progress
from senselens.text.uses import Use

PIECE = 8192


def use_readings(uses: Sequence[Use]) -> list[Reading]:
    return [Reading(use.text, (use.start, use.end)) for use in uses]


def cached_vectors(
    encoder: Encoder, readings: Sequence[Reading], layers: Sequence[int], *, label: str
) -> np.ndarray:
    """Float16 vectors of shape (readings, layers, width); NaN for what cannot be read."""
    vectors = np.empty((len(readings), len(layers), encoder.width), np.float16)
    with progress(label, len(readings)) as advance:
        for first in range(0, len(readings), PIECE):
            piece = readings[first : first + PIECE]
            vectors[first : first + PIECE] = _piece(encoder, piece, layers)
            advance(len(piece))
    return vectors


def _piece(encoder: Encoder, readings: Sequence[Reading], layers: Sequence[int]) -> np.ndarray:
    def build() -> store.Stored:
        limit = np.finfo(np.float16).max
        vectors = pool(encoder, readings, layers).vectors.clip(-limit, limit)
        return store.Stored({"vectors": vectors.astype(np.float16)})

    source = {"model": encoder.fingerprint, "layers": layers, "texts": store.digest(readings)}
    return store.cached("vectors", source, build).arrays["vectors"]
