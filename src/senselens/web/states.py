"""Every layer's states of the texts read lately, so that a second word needs no second pass."""

import threading

import numpy as np
from cachetools import LRUCache

from senselens.encoder import Encoder, Reading, Window
from senselens.errors import ModelError, TargetError
from senselens.text.uses import Use
from senselens.web.batcher import Batcher

CACHE_BYTES = 256 * 2**20
Ids = tuple[int, ...]


class States:
    """A text longer than the model's window is kept window by window."""

    def __init__(self, encoder: Encoder, cache_bytes: int = CACHE_BYTES) -> None:
        self._encoder = encoder
        self._layers = encoder.layers("all")
        self._kept: LRUCache[Ids, np.ndarray] = LRUCache(cache_bytes, lambda array: array.nbytes)
        self._lock = threading.Lock()
        self.passes = Batcher(self._read)

    def of(self, use: Use) -> np.ndarray:
        """The mean of the target's tokens in every layer: (layers, width)."""
        plan = self._encoder.windower.plan([Reading(use.text, (use.start, use.end))])
        if plan.problems:
            raise TargetError(plan.problems[0])
        (window,) = plan.windows
        ids = tuple(window.ids)
        if (tokens := self._find(ids)) is None:
            (tokens,) = self.passes([ids])
        states = tokens[list(window.rows)].mean(axis=0)
        if not np.isfinite(states).all():
            raise ModelError("The model's numbers overflowed; use --precision fp32.")
        return states

    def _find(self, ids: Ids) -> np.ndarray | None:
        with self._lock:
            return self._kept.get(ids)

    def _read(self, wanted: list[Ids]) -> list[np.ndarray]:
        """(tokens, layers, width) for each window."""
        found = {ids: states for ids in wanted if (states := self._find(ids)) is not None}
        new = [ids for ids in dict.fromkeys(wanted) if ids not in found]
        windows = [Window(ids, range(len(ids))) for ids in new]
        for ids, states in zip(new, self._encoder.states(windows, self._layers), strict=True):
            found[ids] = states.copy()  # a view would keep its whole batch alive
            if states.nbytes <= self._kept.maxsize:
                with self._lock:
                    self._kept[ids] = found[ids]
        return [found[ids] for ids in wanted]
