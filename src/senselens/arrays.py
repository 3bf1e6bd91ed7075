"""Arithmetic on vectors that both readings share."""

import numpy as np


def unit(vectors: np.ndarray) -> np.ndarray:
    """Float32 vectors of length one along the last axis. Zero stays zero."""
    vectors = np.asarray(vectors, np.float32)
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12)


def softmax(logits: np.ndarray) -> np.ndarray:
    weights = np.exp(logits - logits.max(axis=-1, keepdims=True))
    return weights / weights.sum(axis=-1, keepdims=True)


def quantise(rows: np.ndarray, name: str = "") -> dict[str, np.ndarray]:
    """A matrix as int8 with a step for each row. `name` tells apart several in one file."""
    steps = np.maximum(np.abs(rows).max(axis=1, keepdims=True), 1e-12) / 127
    return {f"{name}codes": np.rint(rows / steps).astype(np.int8), f"{name}steps": steps}


def dequantise(arrays: dict[str, np.ndarray], name: str = "") -> np.ndarray:
    return arrays[f"{name}codes"] * arrays[f"{name}steps"]
