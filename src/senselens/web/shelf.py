"""What users leave on the server, for a bounded time and in bounded number."""

import secrets
import threading
from typing import Generic, TypeVar

from cachetools import TTLCache
from fastapi import HTTPException

Thing = TypeVar("Thing")

PLACES = 8
MINUTES = 60


class Shelf(Generic[Thing]):
    """Things go when nobody has asked for them for an hour, or to make room, the stalest first."""

    def __init__(self, noun: str, *, seconds: float = 60 * MINUTES) -> None:
        self._noun = noun
        self._things: TTLCache[str, Thing] = TTLCache(PLACES, seconds)
        self._lock = threading.Lock()

    def put(self, thing: Thing) -> str:
        """Keep a thing, under a key that nobody can guess."""
        key = secrets.token_urlsafe(16)
        with self._lock:
            self._things[key] = thing
        return key

    def get(self, key: str) -> Thing:
        with self._lock:
            if (thing := self._things.get(key)) is None:
                raise HTTPException(404, f"That {self._noun} is no longer kept; start it again.")
            self._things[key] = thing
        return thing

    def __contains__(self, key: str) -> bool:
        with self._lock:
            return key in self._things

    def discard(self, key: str) -> None:
        with self._lock:
            self._things.pop(key, None)

    def sweep(self) -> None:
        with self._lock:
            self._things.expire()

    def clear(self) -> None:
        with self._lock:
            self._things.clear()
