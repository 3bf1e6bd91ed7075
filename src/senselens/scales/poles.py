"""From the evidence for terms to their vectors."""

from collections.abc import Sequence

import numpy as np

from senselens.errors import InputError
from senselens.scales.embedder import Embedder
from senselens.scales.evidence import Evidence
from senselens.scales.reference import Reference
from senselens.text.targets import quote


def term_offsets(
    embedder: Embedder, reference: Reference, evidence: Sequence[Sequence[Evidence]]
) -> np.ndarray:
    """Each term's weighted mean, as an offset from the reference mean: (terms, width)."""
    uses = list(dict.fromkeys(piece.use for pieces in evidence for piece in pieces))
    vectors = dict(zip(uses, embedder(uses, "Building scales"), strict=True))
    offsets = np.empty((len(evidence), embedder.encoder.width), np.float32)
    for offset, pieces in zip(offsets, evidence, strict=True):
        readable = [piece for piece in pieces if not np.isnan(vectors[piece.use][0])]
        if not readable:
            example = quote(pieces[0].use.marked)
            raise InputError(f"The model cannot read {example}; give its pole another example.")
        centred = [
            vectors[use] - (reference.template_mean if is_template else reference.mean)
            for use, _, is_template in readable
        ]
        offset[:] = np.average(centred, axis=0, weights=[piece.weight for piece in readable])
    return offsets


def quantise(vectors: np.ndarray) -> dict[str, np.ndarray]:
    """A byte a number, so that the poles of every antonym pair fit in the package."""
    steps = np.maximum(np.abs(vectors).max(axis=1, keepdims=True), 1e-12) / 127
    return {"codes": np.rint(vectors / steps).astype(np.int8), "steps": steps}


def dequantise(arrays: dict[str, np.ndarray]) -> np.ndarray:
    return arrays["codes"] * arrays["steps"]
