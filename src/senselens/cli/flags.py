"""Messages name Python's arguments. On the command line they name the flags instead."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import typer

from senselens.errors import respell
from senselens.progress import logger

_RENAMED = {
    "Lens(scales=...)": "--scales",
    "scales": "--scale",
    "templates": "--template",
    "slots": "--slot",
    "next_sentence": "--next",
    "out": "-o",
}


def with_flags(app: typer.Typer, message: str) -> str:
    if "`" not in message:
        return message
    flags = {flag[2:].replace("-", "_"): flag for flag in _flags(typer.main.get_command(app))}
    return respell(message, (flags | _RENAMED).get)


@contextmanager
def notices_with_flags(app: typer.Typer) -> Iterator[None]:
    def rewrite(record: logging.LogRecord) -> bool:
        record.msg, record.args = with_flags(app, record.getMessage()), ()
        return True

    logger.addFilter(rewrite)
    try:
        yield
    finally:
        logger.removeFilter(rewrite)


def _flags(command: Any) -> Iterator[str]:
    yield from (flag for option in command.params for flag in option.opts if flag.startswith("--"))
    for subcommand in getattr(command, "commands", {}).values():
        yield from _flags(subcommand)
