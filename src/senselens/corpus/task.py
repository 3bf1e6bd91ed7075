"""What `score` and `define` have in common."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Protocol

import polars as pl

from senselens.text.uses import Use

if TYPE_CHECKING:
    from senselens.lens import Lens


@dataclass(frozen=True)
class Values:
    """A row of results for each use. Problems and notes go by the use's position."""

    frame: pl.DataFrame
    problems: Mapping[int, str]
    notes: Mapping[int, str] = field(default_factory=dict)


class Reader(Protocol):
    """A task that has its model at hand."""

    @property
    def record(self) -> dict[str, Any]:
        """All that its results depend on, beyond the model and the uses."""

    def read(self, uses: Sequence[Use]) -> Values: ...


class Task(Protocol):
    """The options of a command, as a small value that can be sent to another machine."""

    @property
    def needs_lemmas(self) -> bool: ...

    @property
    def whole_text(self) -> str | None: ...

    def reader(self, lens: "Lens") -> Reader: ...
