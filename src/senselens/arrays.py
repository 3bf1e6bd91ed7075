"""Arithmetic on vectors that both readings share."""

import numpy as np


def unit(vectors: np.ndarray) -> np.ndarray:
    """Float32 vectors of length one along the last axis. Zero stays zero."""
    vectors = np.asarray(vectors, np.float32)
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12)


def softmax(logits: np.ndarray) -> np.ndarray:
    weights = np.exp(logits - logits.max(axis=-1, keepdims=True))
    return weights / weights.sum(axis=-1, keepdims=True)
