"""Words without context, as the model's input embeddings have them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch.nn import functional as F

from senselens.arrays import unit
from senselens.encoder import Encoder

_RIDGE = 0.02


def word_pieces(encoder: Encoder, words: Sequence[str]) -> list[list[int]]:
    """The pieces that each word has inside a sentence, where a space comes before it."""
    spaced = [f" {word}" for word in words]
    encoded = encoder.windower.tokenizer.encode_batch_fast(spaced, add_special_tokens=False)
    return [each.ids for each in encoded]


def row_means(table: torch.Tensor, groups: Sequence[Sequence[int]]) -> torch.Tensor:
    """The mean of each group's rows, or zero for an empty one: (groups, width)."""
    starts = torch.tensor([0, *map(len, groups)]).cumsum(0)[:-1]
    flat = torch.tensor([row for group in groups for row in group], dtype=torch.long)
    rows, places = flat.unique(return_inverse=True)  # only these need converting
    return F.embedding_bag(places, table.detach()[rows].cpu().float(), starts)


class Headwords:
    def __init__(self, encoder: Encoder) -> None:
        self._encoder = encoder
        self._mean = encoder.word_vectors.detach().cpu().float().mean(dim=0)

    def __call__(self, words: Sequence[str]) -> torch.Tensor:
        """Each word's mean piece, as a direction from the vocabulary's mean: (words, width)."""
        means = row_means(self._encoder.word_vectors, word_pieces(self._encoder, words))
        return F.normalize(means.sub_(self._mean), dim=1)


@dataclass(frozen=True)
class Readout:
    """A linear map from a use's lowest layer to its lemma's vector in `Headwords`.

    A 256-number key cannot identify one of 150,000 lemmas, but the use's own state can.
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
