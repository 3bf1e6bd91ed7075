"""Hand notices to the request that caused them, and not to the server's terminal."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from senselens.progress import logger

_gathered: ContextVar[list[str] | None] = ContextVar("gathered", default=None)


@contextmanager
def gathered() -> Iterator[list[str]]:
    """The notices that this thread gives inside the block."""
    notices: list[str] = []
    logger.addFilter(_divert)
    token = _gathered.set(notices)
    try:
        yield notices
    finally:
        _gathered.reset(token)


def _divert(record: logging.LogRecord) -> bool:
    notices = _gathered.get()
    if notices is not None and record.getMessage() not in notices:
        notices.append(record.getMessage())
    return notices is None
