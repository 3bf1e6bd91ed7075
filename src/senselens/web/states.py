"""Every layer's states of the texts read lately, so that a second word needs no second pass."""

from collections.abc import Sequence

import numpy as np
from cachetools import LRUCache

from senselens.encoder import Encoder, Reading, Window
from senselens.errors import ModelError, TargetError
from senselens.text.uses import Use

CACHE_BYTES = 256 * 2**20
Ids = tuple[int, ...]


class States:
    """For one thread. A text longer than the model's window is kept window by window."""

    def __init__(self, encoder: Encoder, cache_bytes: int = CACHE_BYTES) -> None:
        self._encoder = encoder
        self._layers = encoder.layers("all")
        self._kept: LRUCache[Ids, np.ndarray] = LRUCache(cache_bytes, lambda array: array.nbytes)

    def of(self, uses: Sequence[Use]) -> np.ndarray:
        """The mean of each target's tokens in every layer: (uses, layers, width)."""
        windows = [self._window(use) for use in uses]
        tokens = self._tokens({tuple(window.ids) for window in windows})
        states = np.array([tokens[tuple(w.ids)][list(w.rows)].mean(axis=0) for w in windows])
        if not np.isfinite(states).all():
            raise ModelError("The model's numbers overflowed; use --precision fp32.")
        return states

    def _window(self, use: Use) -> Window:
        plan = self._encoder.windower.plan([Reading(use.text, (use.start, use.end))])
        if plan.problems:
            raise TargetError(plan.problems[0])
        return plan.windows[0]

    def _tokens(self, wanted: set[Ids]) -> dict[Ids, np.ndarray]:
        """(tokens, layers, width) for each window."""
        found = {ids: self._kept[ids] for ids in wanted if ids in self._kept}
        if not (new := list(wanted - found.keys())):
            return found
        windows = [Window(ids, range(len(ids))) for ids in new]
        for ids, states in zip(new, self._encoder.states(windows, self._layers), strict=True):
            found[ids] = states.copy()  # a view would keep its whole batch alive
            if states.nbytes <= self._kept.maxsize:
                self._kept[ids] = found[ids]
        return found
