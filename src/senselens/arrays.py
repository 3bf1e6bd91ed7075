"""Arithmetic on vectors that both readings share."""

import zlib

import numpy as np


def unit(vectors: np.ndarray) -> np.ndarray:
    """Float32 vectors of length one along the last axis. Zero stays zero."""
    vectors = np.asarray(vectors, np.float32)
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12)


def softmax(logits: np.ndarray) -> np.ndarray:
    weights = np.exp(logits - logits.max(axis=-1, keepdims=True))
    return weights / weights.sum(axis=-1, keepdims=True)


def quantise(rows: np.ndarray, name: str = "", *, compress: bool = False) -> dict[str, np.ndarray]:
    """A matrix as int8 with a step for each row. `name` tells apart several in one file.

    Compression pays where most values are far smaller than their row's largest.
    """
    steps = np.maximum(np.abs(rows).max(axis=1, keepdims=True), 1e-12) / 127
    codes = np.rint(rows / steps).astype(np.int8)
    if compress:
        packer = zlib.compressobj(strategy=zlib.Z_HUFFMAN_ONLY)
        codes = np.frombuffer(packer.compress(codes.tobytes()) + packer.flush(), np.uint8)
    return {f"{name}codes": codes, f"{name}steps": steps}


def dequantise(arrays: dict[str, np.ndarray], name: str = "") -> np.ndarray:
    codes, steps = arrays[f"{name}codes"], arrays[f"{name}steps"]
    if codes.dtype == np.uint8:
        codes = np.frombuffer(zlib.decompress(codes.data), np.int8).reshape(len(steps), -1)
    return codes * steps
