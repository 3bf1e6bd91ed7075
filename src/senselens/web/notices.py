"""Hand notices to the request that caused them, and not to the server's terminal."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from senselens.errors import respell
from senselens.progress import logger

_CONTROLS = {
    "Lens(scales=...)": "the Scales page",
    "by": "“Group by”",
    "unit": "“Count once per”",
    "text_column": "“Texts”",
    "word": "“What to read”",
    "terms": "“What to read”",
    "open": "“Search the whole dictionary”",
}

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


def with_controls(message: str) -> str:
    """The message with the page's controls in place of Python's arguments.

    An option that the page lacks belongs to the command that started the server.
    """
    return respell(message, lambda name: _CONTROLS.get(name, "--" + name.replace("_", "-")))


def _divert(record: logging.LogRecord) -> bool:
    notices = _gathered.get()
    if notices is not None and (message := with_controls(record.getMessage())) not in notices:
        notices.append(message)
    return notices is None
