"""Flags: those that must not repeat, and their names in messages that name Python's arguments."""

import logging
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import takewhile
from typing import Any

import typer

from senselens.errors import InputError, respell
from senselens.progress import logger

_RENAMED = {
    "Lens(scales=...)": "--scales",
    "scales": "--scale",
    "templates": "--template",
    "slots": "--slot",
    "next_sentence": "--next",
    "out": "-o",
}
_ONCE = {
    "--by": "name one column, or use regress for several",
    "--on": "join the predictors with +",
    "--unit": "name one column",
    "--reference": "name one group",
    "--word": "use --terms for several words",
}
_REPEATABLE = {"score": ("--by",), "define": ("--by",), "regress": ("--reference",)}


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


def refuse_repeats(arguments: Sequence[str]) -> None:
    """A second `--by` or `--word` looks like a request for both, and Click would keep the last."""
    given = takewhile("--".__ne__, arguments)
    counts = Counter(argument.partition("=")[0] for argument in given)
    counts["--word"] += counts["-w"]
    takes_many = _REPEATABLE.get(arguments[0], ()) if arguments else ()
    for flag, advice in _ONCE.items():
        if counts[flag] > 1 and flag not in takes_many:
            raise InputError(f"{flag} is given {counts[flag]} times; {advice}.")


def _flags(command: Any) -> Iterator[str]:
    yield from (flag for option in command.params for flag in option.opts if flag.startswith("--"))
    for subcommand in getattr(command, "commands", {}).values():
        yield from _flags(subcommand)
