"""Notices and progress bars. Both go to standard error."""

import logging
import sys
import time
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

FIRST_LINE_SECONDS = 3.0
_LONGEST_SILENCE = 60.0

logger = logging.getLogger("senselens")
_showing = ContextVar("showing", default=False)

OnStep = Callable[[str, int, int], None]
"""Told a bar's label, how many of its steps are done, and of how many."""
_listener: ContextVar[OnStep | None] = ContextVar("listener", default=None)
_outer: ContextVar["_Relay | None"] = ContextVar("outer", default=None)


def notice(message: str) -> None:
    """Tell the user something that bears on a result."""
    logger.warning("%s", message)


class _RateColumn(ProgressColumn):
    def render(self, task: Task) -> Text:
        return Text(f"{task.speed:,.0f}/s" if task.speed else "")


class _Lines:
    """Progress for a log file: nothing for a short job, then a line at growing intervals."""

    def __init__(self, label: str, total: int | None) -> None:
        self._label, self._total = label, total
        self._started, self._due, self._done = time.monotonic(), FIRST_LINE_SECONDS, 0

    def advance(self, steps: int) -> None:
        self._done += steps
        seconds = time.monotonic() - self._started
        has_shown, is_over = self._due > FIRST_LINE_SECONDS, self._done == self._total
        if steps and (seconds >= self._due or (has_shown and is_over)):
            self._due = seconds + min(max(seconds, 1), _LONGEST_SILENCE)
            count = f"{self._done:,}" + (f" of {self._total:,}" if self._total else "")
            print(f"{self._label}: {count} after {seconds:,.0f} s", file=sys.stderr, flush=True)


class _Relay:
    """A bar that goes to a listener. Bars inside it fill the time between its own steps."""

    def __init__(self, listener: OnStep, label: str, total: int) -> None:
        self._listener, self._label, self._total = listener, label, total
        self._done = self._told = 0

    def advance(self, steps: int) -> None:
        self._done += steps
        self._tell(self._done)

    def inner(self, total: int) -> Callable[[int], None]:
        share, done = min(1.0, (self._total - self._done) / max(total, 1)), 0

        def advance(steps: int) -> None:
            nonlocal done
            done += steps
            self._tell(self._done + int(share * done))

        return advance

    def _tell(self, done: int) -> None:
        self._told = min(max(self._told, done), self._total)
        self._listener(self._label, self._told, self._total)


@contextmanager
def listening(listener: OnStep) -> Iterator[None]:
    """Send this thread's progress to `listener` in place of bars. Its errors end the work."""
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


@contextmanager
def _relayed(listener: OnStep, label: str | None, total: int) -> Iterator[Callable[[int], None]]:
    if outer := _outer.get():
        yield outer.inner(total)
        return
    relay = _Relay(listener, label or "", total)
    token = _outer.set(relay)
    try:
        yield relay.advance
    finally:
        _outer.reset(token)


@contextmanager
def progress(label: str | None, total: int | None) -> Iterator[Callable[[int], None]]:
    """Show a bar with rate and time left, and yield the function that advances it.

    Where standard error is a file, it gets plain lines. Nothing shows without a label, or inside
    another bar.
    """
    if listener := _listener.get():
        with _relayed(listener, label, total or 0) as advance:
            yield advance
        return
    if label is None or _showing.get():
        yield lambda steps: None
        return
    console = Console(stderr=True)
    columns = (
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        MofNCompleteColumn(),
        _RateColumn(),
        TimeRemainingColumn(),
    )
    token = _showing.set(True)
    try:
        if not (console.is_terminal or console.is_jupyter):
            yield _Lines(label, total).advance
            return
        with Progress(*columns, console=console, transient=True, redirect_stdout=False) as bar:
            task = bar.add_task(label, total=total)
            yield lambda steps: bar.advance(task, steps)
    finally:
        _showing.reset(token)
