"""Hand notices to the request that caused them, and not to the server's terminal."""

import logging
import re
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import fields

from senselens.errors import respell
from senselens.progress import logger
from senselens.settings import Settings

_CONTROLS = {
    "Lens(scales=...)": "the Scales page",
    "by": "“Group by”",
    "unit": "“Count once per”",
    "text_column": "“Texts”",
    "word": "words under “What to read”",
    "terms": "words under “What to read”",
    "whole_text": "“What to read”",
    "open": "“Search the whole dictionary”",
    "scales": "“Scales”",
    "sheet": "“Sheet”",
    "reading": "“Reading”",
    "reference": "“Compare with”",
    "on": "“Trend over” and “Hold equal”",
    "inventory": "“Merge or rename senses”",
}
_SETTINGS = {field.name for field in fields(Settings)}
_TWICE = re.compile(r"(,)? (words under “What to read”)(?: or| and) \2")

_gathered: ContextVar[list[str] | None] = ContextVar("gathered", default=None)


@contextmanager
def gathered() -> Iterator[list[str]]:
    """The notices that this thread gives inside the block."""
    notices: list[str] = []
    if _divert not in logger.filters:  # first, since the command line's own would put in flags
        logger.filters.insert(0, _divert)
    token = _gathered.set(notices)
    try:
        yield notices
    finally:
        _gathered.reset(token)


def with_controls(message: str) -> str:
    """The message with the page's controls in place of Python's arguments."""
    message = message.replace("with senselens scales search", "on the Scales page")
    spelled = respell(message, _control)
    return _TWICE.sub(lambda twice: f"{' or' * bool(twice[1])} {twice[2]}", spelled)


def _control(option: str) -> str:
    """An option that the page lacks is named with the place where it can be given."""
    where = "of senselens serve" if option in _SETTINGS else "on the command line"
    return _CONTROLS.get(option, f"--{option.replace('_', '-')} ({where})")


def _divert(record: logging.LogRecord) -> bool:
    notices = _gathered.get()
    if notices is not None and (message := with_controls(record.getMessage())) not in notices:
        notices.append(message)
    return notices is None
