"""The two networks of the contrastive matcher: one encodes a use, the other a concept."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import nn
from torch.nn import functional as F

from senselens import store
from senselens.text.uses import Use

ARCHITECTURE = "contrastive"
LENGTH = 256
"""The length of a query or key. At four bits a number, WordNet's keys take 15 MB."""

_HIDDEN = 512
_USE_DROPOUT = 0.2
_DROPOUT = 0.1
_USES_AT_ONCE = 2048


def _correction(inputs: int) -> nn.Sequential:
    """A residual MLP. It starts at zero, so with little data the matcher stays nearly linear."""
    last = nn.Linear(_HIDDEN, LENGTH)
    nn.init.zeros_(last.weight)
    nn.init.zeros_(last.bias)
    return nn.Sequential(nn.Linear(inputs, _HIDDEN), nn.GELU(), nn.Dropout(_DROPOUT), last)


class UseNetwork(nn.Module):
    moments: torch.Tensor

    def __init__(self, moments: np.ndarray) -> None:
        """`moments` is `StateMoments.uses`: (2, layers, width)."""
        super().__init__()
        _, layers, width = moments.shape
        self.register_buffer("moments", torch.tensor(moments))
        self.projection = nn.Linear(width, LENGTH, bias=False)
        self.correction = _correction(layers * width)

    def forward(self, states: torch.Tensor) -> torch.Tensor:
        """(uses, layers, width) to unit vectors."""
        states = F.dropout(
            (states - self.moments[0]) / self.moments[1], _USE_DROPOUT, self.training
        )
        queries = self.projection(states.mean(dim=1)) + self.correction(states.flatten(1))
        return F.normalize(queries.float(), dim=1)


class Towers(nn.Module):
    """Both towers share one projection, of a use's states and of a concept's anchor."""

    def __init__(self, moments: np.ndarray, gloss_width: int, features: int) -> None:
        super().__init__()
        self.uses = UseNetwork(moments)
        self.gloss = nn.Linear(gloss_width, LENGTH, bias=False)
        nn.init.zeros_(self.gloss.weight)
        self.correction = _correction(features)
        self.log_sharpness = nn.Parameter(torch.full((2,), 3.0))
        """Log inverse temperatures: among a word's own senses, and among all concepts."""

    def keys(self, features: torch.Tensor) -> torch.Tensor:
        """From rows of `concept_features` to unit vectors."""
        # One mask for the whole batch: drawing one for each concept costs as much as the products.
        features = features * F.dropout(torch.ones_like(features[0]), _DROPOUT, self.training)
        width = self.uses.projection.in_features
        anchor, gloss, _ = features.tensor_split([width, width + self.gloss.in_features], dim=1)
        keys = self.uses.projection(anchor) + self.gloss(gloss) + self.correction(features)
        return F.normalize(keys.float(), dim=1)


class UseTower:
    """The trained `UseNetwork`, which is all of the towers that a matcher keeps."""

    def __init__(self, network: UseNetwork, layers: Sequence[int]) -> None:
        self.layers = tuple(layers)
        self._network = network.cpu().eval()
        self.moments = self._network.moments.numpy()

    def __call__(self, uses: Sequence[Use], states: np.ndarray) -> np.ndarray:
        queries = np.empty((len(states), LENGTH), np.float32)
        for first in range(0, len(states), _USES_AT_ONCE):
            rows = slice(first, first + _USES_AT_ONCE)
            with torch.no_grad():
                queries[rows] = self._network(torch.tensor(states[rows]).float()).numpy()
        return queries

    def stored(self) -> store.Stored:
        weights = {name: w.detach().half().numpy() for name, w in self._network.named_parameters()}
        info = {"architecture": ARCHITECTURE, "layers": self.layers}
        return store.Stored(weights | {"usual": self.moments}, info)

    @classmethod
    def restore(cls, stored: store.Stored) -> "UseTower":
        with torch.device("meta"):  # no random weights are drawn only to be replaced
            network = UseNetwork(stored.arrays["usual"])
        weights = {name: torch.tensor(array).float() for name, array in stored.arrays.items()}
        weights["moments"] = weights.pop("usual")
        network.load_state_dict(weights, assign=True)
        return cls(network, stored.info["layers"])
