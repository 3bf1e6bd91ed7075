"""Keep outsized states out of vectors.

Many models park attention on a few tokens, whose states then grow up to two hundred times as long
as the others' and no longer tell of the word. One of them would outweigh a whole pole or sample.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import torch

from senselens.encoder.windows import Window

LIMIT = 3.0
"""In median lengths of a layer's states. Ordinary tokens stay below 1.7 in the models measured."""

Read = Callable[[Sequence[Window], Sequence[int]], torch.Tensor]
"""From windows and layers to the states of their rows: (rows, layers, width)."""


@dataclass(frozen=True)
class TypicalStates:
    """By layer, the median state, its median length, and the median distance from it."""

    centre: torch.Tensor
    length: torch.Tensor
    spread: torch.Tensor

    @classmethod
    def of(cls, states: torch.Tensor) -> "TypicalStates":
        """From the states of an ordinary text at every layer: (tokens, layers, width)."""
        centre = states.quantile(0.5, dim=0)
        length, spread = (
            each.norm(dim=-1).quantile(0.5, dim=0) for each in (states, states - centre)
        )
        return cls(centre, length, spread)

    def read(self, read: Read, windows: Sequence[Window], layers: Sequence[int]) -> torch.Tensor:
        """What `read` gives, with each outsized state replaced by its token's last ordinary one."""
        last = len(self.centre) - 1
        checked = sorted({*layers, last - 1} if last in layers else {*layers})
        states = read(windows, checked)
        is_hit = self._too_long(states, checked).any(dim=1).cpu()
        states = states[:, [checked.index(layer) for layer in layers]]
        if not is_hit.any():
            return states
        hits = is_hit.split([len(window.rows) for window in windows])
        again = [
            window._replace(rows=[row for row, hit in zip(window.rows, its, strict=True) if hit])
            for window, its in zip(windows, hits, strict=True)
            if its.any()
        ]
        is_first = torch.tensor([row == 0 for window in again for row in window.rows])
        mended = self._mended(read(again, range(last + 1)), is_first.to(states.device))
        states[is_hit.to(states.device)] = mended[:, list(layers)]
        return states

    def _too_long(self, states: torch.Tensor, layers: Sequence[int]) -> torch.Tensor:
        return states.norm(dim=-1) > LIMIT * self.length[list(layers)]

    def _mended(self, states: torch.Tensor, is_first: torch.Tensor) -> torch.Tensor:
        """Each stand-in keeps its offset from the centre: (rows, all layers, width)."""
        layers = torch.arange(len(self.centre), device=states.device)
        outsized = self._too_long(states, layers.tolist())
        # The last layer is normalised, which hides the size. A classifier's head reads the first
        # token there, so that one stays as it is.
        outsized[:, -1] = (outsized[:, -1] | outsized[:, -2]) & ~is_first
        source = (layers * ~outsized).cummax(dim=1).values
        offsets = (states - self.centre).take_along_dim(source[..., None], dim=1)
        shrink = (self.spread / self.spread[source]).nan_to_num(1).clamp(max=1)
        return torch.where(outsized[..., None], self.centre + offsets * shrink[..., None], states)
