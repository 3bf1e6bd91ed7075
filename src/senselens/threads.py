"""Keep NumPy's threads off the cores that the model needs."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from threading import Lock
from typing import Any

import numpy  # noqa: F401 - loads the BLAS that the controller must find
from threadpoolctl import ThreadpoolController

_lock = Lock()
_limits: list[Any] = []


@contextmanager
def numpy_on_one_core() -> Iterator[None]:
    """For arithmetic between passes of the model, which then run up to six times as fast.

    BLAS's idle threads spin for a while after each product. The limit holds for the whole process,
    so the last thread to leave lifts it.
    """
    with _lock:
        _limits.append(_blas().limit(limits=1))
    try:
        yield
    finally:
        with _lock:
            _limits.pop().restore_original_limits()


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")
