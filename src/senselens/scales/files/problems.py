"""Collect what is wrong with a file's rows, so that one error can list it all."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from senselens.errors import InputError
from senselens.lexicon.senses import Sense
from senselens.progress import notice

MAX_LINES = 100


class Problems:
    """Faults stop the reading once every row has been seen. Notes do not.

    A place begins with `row` and its number.
    """

    def __init__(self, source: str) -> None:
        self.source = source
        self._faults: list[str] = []
        self._notes: list[str] = []

    def fault(self, place: str, text: str) -> None:
        self._faults.append(f"{place}: {text}")

    def note(self, place: str, text: str) -> None:
        self._notes.append(f"{place}: {text}")

    @contextmanager
    def at(self, place: str) -> Iterator[None]:
        """Record the block's error as a fault, and go on."""
        try:
            yield
        except InputError as error:
            self.fault(place, str(error))

    def report(self) -> None:
        if self._notes:
            notice(listing(f"{self.source},", self._notes))
        if self._faults:
            raise InputError(listing(f"{self.source},", sorted(self._faults, key=_row)))


def _row(line: str) -> int:
    return int(line.split()[1].rstrip(":"))


def listing(heading: str, lines: Sequence[str]) -> str:
    """One line after its heading, or several beneath it."""
    shown = list(dict.fromkeys(lines))
    if len(shown) == 1:
        return f"{heading} {shown[0]}"
    if len(shown) > MAX_LINES:
        shown[MAX_LINES:] = [f"and {len(shown) - MAX_LINES:,} more."]
    return "\n  ".join([heading.rstrip(",:") + ":", *shown])


def sense_line(scale: str, pole: str, sense: Sense) -> str:
    return f"{scale}, {pole}: {sense.name} ({sense.definition})"
