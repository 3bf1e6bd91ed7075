"""Notices and progress bars. Both go to standard error."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from rich.console import Console
from rich.progress import (
    BarColumn,
    MofNCompleteColumn,
    Progress,
    ProgressColumn,
    Task,
    TextColumn,
    TimeRemainingColumn,
)
from rich.text import Text

logger = logging.getLogger("senselens")
_showing = ContextVar("showing", default=False)


def notice(message: str) -> None:
    """Tell the user something that bears on a result."""
    logger.warning("%s", message)


class _RateColumn(ProgressColumn):
    def render(self, task: Task) -> Text:
        return Text(f"{task.speed:,.0f}/s" if task.speed else "")


@contextmanager
def progress(label: str | None, total: int | None) -> Iterator[Callable[[int], None]]:
    """Show a bar with rate and time left, and yield the function that advances it.

    Nothing shows without a label, inside another bar, or where standard error is a file.
    """
    console = Console(stderr=True)
    if label is None or _showing.get() or not (console.is_terminal or console.is_jupyter):
        yield lambda steps: None
        return
    columns = (
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        MofNCompleteColumn(),
        _RateColumn(),
        TimeRemainingColumn(),
    )
    token = _showing.set(True)
    try:
        with Progress(*columns, console=console, transient=True, redirect_stdout=False) as bar:
            task = bar.add_task(label, total=total)
            yield lambda steps: bar.advance(task, steps)
    finally:
        _showing.reset(token)
