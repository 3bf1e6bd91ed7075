"""The network of the paper's figure 1."""

from dataclasses import dataclass
from typing import cast

import numpy as np
import torch
from torch import nn

from senselens.definitions.mapper.features import PIECES, Contexts

HIDDEN = 512
FILTERS = 256
BLOCKS = 6


@dataclass(frozen=True, kw_only=True)
class NetworkShape:
    inputs: str
    layers: int
    width: int
    """The length of a context vector."""
    word_width: int
    """Zero leaves the static word vector out."""
    length: int
    """The length of a definition's embedding."""


class Network(nn.Module):
    def __init__(self, shape: NetworkShape) -> None:
        super().__init__()
        self.shape = shape
        self.mix = nn.Parameter(torch.zeros(shape.layers))
        joined = shape.word_width + (2 * FILTERS if shape.inputs == "pieces" else shape.width)
        if shape.inputs == "pieces":
            self.narrow = nn.Conv1d(shape.width, FILTERS, 1)
            self.wide = nn.Conv1d(shape.width, FILTERS, PIECES)
        self.mlp = nn.Sequential()
        if shape.inputs in ("word", "sentence"):  # their transformation net is one dense layer
            self.mlp.extend([nn.Linear(joined, HIDDEN), nn.ReLU()])
            joined = HIDDEN
        self.mlp.append(nn.Linear(joined, HIDDEN))
        for width in [HIDDEN] * (BLOCKS - 1) + [shape.length]:
            self.mlp.extend([nn.ReLU(), nn.Linear(HIDDEN, width), nn.BatchNorm1d(width)])

    def start_at(self, keys: np.ndarray) -> None:
        """Give the output the keys' mean and spread, which take thousands of steps to learn."""
        spread = {"weight": self._tensor(keys.std(axis=0)), "bias": self._tensor(keys.mean(axis=0))}
        self.mlp[-1].load_state_dict(self.mlp[-1].state_dict() | spread)

    def update_batch_norms(self, words: np.ndarray, contexts: Contexts) -> None:
        """Measure the batch norms' statistics anew, since running means lag behind the weights."""
        torch.optim.swa_utils.update_bn([self._join(words, self.transform(contexts))], self.mlp)

    def forward(self, words: np.ndarray, contexts: Contexts) -> torch.Tensor:
        """From static vectors (uses, word width) to definition embeddings (uses, length)."""
        return self.map(words, self.transform(contexts))

    def transform(self, contexts: Contexts) -> torch.Tensor:
        """The context-dependent component: (uses, width, or twice `FILTERS`)."""
        if self.shape.inputs == "pieces":
            by_layer = self._convolve(contexts)
        else:
            by_layer = self._tensor(contexts.vectors[contexts.rows[:, 0]])
        return (by_layer * self.mix.softmax(0)[:, None]).sum(dim=1)

    def map(self, words: np.ndarray, transformed: torch.Tensor) -> torch.Tensor:
        return self.mlp(self._join(words, transformed)).float()

    def _join(self, words: np.ndarray, transformed: torch.Tensor) -> torch.Tensor:
        return torch.cat([self._tensor(words[:, : self.shape.word_width]), transformed], dim=1)

    def _convolve(self, contexts: Contexts) -> torch.Tensor:
        """Both convolutions, piece by piece to skip the padding: (uses, layers, 2 * filters)."""
        narrow = self.mix.new_zeros(len(contexts.rows), self.shape.layers, FILTERS)
        wide = narrow + cast(torch.Tensor, self.wide.bias)
        for place, rows in enumerate(contexts.rows.T):
            present = torch.from_numpy(np.flatnonzero(rows >= 0)).to(self.mix.device)
            pieces = self._tensor(contexts.vectors[rows[rows >= 0]])
            single = nn.functional.linear(pieces, self.narrow.weight[..., 0], self.narrow.bias)
            # A maximum that starts from zero is the ReLU and the pooling in one.
            narrow = narrow.index_copy(0, present, narrow[present].maximum(single))
            joint = nn.functional.linear(pieces, self.wide.weight[..., place].contiguous())
            wide = wide.index_add(0, present, joint.float())
        return torch.cat([narrow, wide], dim=2)

    def _tensor(self, array: np.ndarray) -> torch.Tensor:
        return torch.tensor(array, device=self.mix.device).float()
