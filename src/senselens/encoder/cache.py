"""The in-memory cache of vectors."""

import math
from collections.abc import Callable, Iterable, Sequence
from threading import Lock
from typing import Any, TypeVar

import numpy as np
from cachetools import LRUCache
from xxhash import xxh3_128_digest

Item = TypeVar("Item")


class VectorCache:
    """Keeps up to `max_bytes` of arrays, dropping the least recently used. Safe from any thread.

    With `tokens`, it keeps the state of every token that was read and not only the pooled vector,
    so another target in the same text needs no second pass.
    """

    def __init__(self, max_bytes: float = math.inf, *, tokens: bool = False) -> None:
        self.tokens = tokens
        self._arrays: LRUCache[bytes, np.ndarray] = LRUCache(max_bytes, lambda array: array.nbytes)
        self._lock = Lock()

    def clear(self) -> None:
        with self._lock:
            self._arrays.clear()

    def fetch(
        self, source: Any, items: Sequence[Item], read: Callable[[list[Item]], Iterable[np.ndarray]]
    ) -> list[np.ndarray]:
        """Each item's array, from `read` where it is not kept. `source` is the rest of its key."""
        prefix = ascii(source)
        keys = [xxh3_128_digest((prefix + ascii(item)).encode()) for item in items]
        with self._lock:
            found = {key: self._arrays[key] for key in keys if key in self._arrays}
            new = {key: item for key, item in zip(keys, items, strict=True) if key not in found}
            for key, array in zip(new, read(list(new.values())) if new else (), strict=True):
                found[key] = array.copy()  # a view would keep its whole batch alive
                if array.nbytes <= self._arrays.maxsize:
                    self._arrays[key] = found[key]
        return [found[key] for key in keys]
