"""Words without context, as the model's input embeddings have them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch.nn import functional as F

from senselens.arrays import unit
from senselens.encoder import Encoder

_RIDGE = 0.02


class Headwords:
    def __init__(self, encoder: Encoder) -> None:
        self._tokenizer = encoder.windower.tokenizer
        self._table = encoder.word_vectors.detach().cpu().float()
        self._mean = self._table.mean(dim=0)

    def __call__(self, words: Sequence[str]) -> torch.Tensor:
        """Each word's mean piece, as a direction from the vocabulary's mean: (words, width)."""
        # With a space before it, a word has the pieces that it has inside a sentence.
        spaced = [f" {word}" for word in words]
        pieces = [
            e.ids for e in self._tokenizer.encode_batch_fast(spaced, add_special_tokens=False)
        ]
        starts = torch.tensor([0, *map(len, pieces)]).cumsum(0)[:-1]
        flat = torch.tensor([piece for own in pieces for piece in own], dtype=torch.long)
        return F.normalize(F.embedding_bag(flat, self._table, starts).sub_(self._mean), dim=1)


@dataclass(frozen=True)
class Readout:
    """A linear map from a use's lowest layer to its lemma's vector in `Headwords`.

    A short key cannot spell out which of 150,000 words its concept has. The use still can.
    """

    centre: np.ndarray
    weights: np.ndarray

    @classmethod
    def fit(cls, states: np.ndarray, lemmas: torch.Tensor) -> "Readout":
        """Ridge regression from states of shape (uses, layers, width)."""
        inputs = torch.tensor(states[:, 0]).float()
        centre = inputs.mean(dim=0)
        spread = inputs.sub_(centre).std().clamp(min=1e-6)
        gram = inputs.div_(spread).T @ inputs + _RIDGE * len(inputs) * torch.eye(len(centre))
        weights = torch.linalg.solve(gram, inputs.T @ lemmas)
        return cls(centre.numpy(), weights.half().numpy())

    def __call__(self, states: np.ndarray) -> np.ndarray:
        return unit((states[:, 0] - self.centre) @ self.weights.astype(np.float32))
