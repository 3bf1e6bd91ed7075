"""From texts to a model's vectors: tokens, windows, batches and devices."""

from senselens.encoder.cache import VectorCache
from senselens.encoder.encoder import Encoder
from senselens.encoder.vectors import Pooled, read_vectors, resumable_vectors
from senselens.encoder.windows import Reading, Window, reading_of

__all__ = [
    "Encoder",
    "Pooled",
    "Reading",
    "VectorCache",
    "Window",
    "read_vectors",
    "reading_of",
    "resumable_vectors",
]
