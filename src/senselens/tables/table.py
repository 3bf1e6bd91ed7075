"""An open table, and a run of its rows."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from operator import attrgetter
from typing import Any, TypeVar

import numpy as np
import polars as pl

from senselens.errors import InputError
from senselens.tables.cells import NUMBER_FORMAT, as_text, column, parse_numbers

_Line = TypeVar("_Line")

BATCH_ROWS = 8192
BATCH_CHARACTERS = 4_000_000
PREFIX = "senselens_"
TEXT_COLUMNS = ("text", "context", "sentence")


@dataclass(frozen=True)
class Rows:
    """Rows of a table. Cells of CSV and TSV files are strings, and empty ones are null."""

    name: str
    """What to call the table in a message."""
    frame: pl.DataFrame
    numbers: Sequence[int]
    """Each row's number as a spreadsheet shows it: the header counts, and so do blank rows."""
    problems: Mapping[int, str] = field(default_factory=dict)
    """Why a row could not be read, by its position in `frame`."""
    has_header: bool = True
    """Without a header, the columns are called `column_1`, `column_2` and so on."""

    def find(self, *names: str) -> str | None:
        """The column called by the first of `names` that is there, in any letter case."""
        return find_column(self.frame.columns, *names)

    def require(self, *names: str) -> str:
        return _require(self.name, self.frame.columns, names)

    def text_column(self) -> str:
        """The column `text`, `context` or `sentence`.

        Of several, it is the only one with targets in brackets, or else the one with sentences.
        """
        columns = [name for name in map(self.find, TEXT_COLUMNS) if name]
        if len(columns) < 2 or not self.frame.height:
            return self.require(*TEXT_COLUMNS)
        distinct = {tuple(self.cells(name)[:500]): name for name in reversed(columns)}
        for pattern in (r"\[[^\[\]]+\]", r"\S\s+\S+\s+\S|[^\x00-\u024f]{6}", r"\S"):
            shares = {
                name: np.mean([bool(re.search(pattern, cell[:2000])) for cell in cells])
                for cells, name in distinct.items()
            }
            if len(fitting := [name for name, share in shares.items() if share >= 0.5]) == 1:
                return fitting[0]
        raise InputError(
            f"In {self.name}, the columns {' and '.join(map(repr, columns))} could each be the "
            "text; name one with `text_column`."
        )

    def cells(self, column: str | None) -> list[str]:
        """A column as trimmed strings. Empty cells, and all cells of no column, are ''."""
        if column is None:
            return [""] * self.frame.height
        return as_text(self.frame[column]).fill_null("").str.strip_chars().to_list()

    def floats(self, column: str) -> np.ndarray:
        """A column as numbers, with NaN for an empty cell or NA. `0,5` is a half."""
        values, faulty = parse_numbers(self.frame[column])
        for position in faulty.tolist():
            raise InputError(
                f"Row {self.numbers[position]} of {self.name} has "
                f"{self.cells(column)[position][:40]!r} under {column!r}; {NUMBER_FORMAT}."
            )
        return values


@dataclass(frozen=True)
class Table:
    """A table whose columns and height are known, and whose rows can be read more than once."""

    name: str
    schema: pl.Schema
    height: int
    batches: Callable[[], Iterator[Rows]]
    checksum: Callable[[], str]
    """Changes whenever the content does."""
    has_header: bool = True

    def find(self, *names: str) -> str | None:
        """The column called by the first of `names` that is there, in any letter case."""
        return find_column(self.schema, *names)

    def require(self, *names: str) -> str:
        return _require(self.name, list(self.schema), names)

    def text_column(self) -> str:
        """What `Rows.text_column` says of the first rows, which are read only if it needs them."""
        has_several = sum(bool(self.find(name)) for name in TEXT_COLUMNS) > 1
        first = next(self.batches(), None) if has_several else None
        return first.text_column() if first else self.require(*TEXT_COLUMNS)


@dataclass(slots=True)
class RawRow:
    """One row on its way from a file into a frame, with a value for every column."""

    number: int
    values: Sequence[Any]
    size: int
    problem: str | None = None


def header_key(name: object) -> str:
    """Headers match whatever their case, spaces, hyphens and underscores."""
    return re.sub(r"[\s_\-\ufeff]+", "", str(name)).casefold()


def find_column(columns: Iterable[str], *names: str) -> str | None:
    columns = list(columns)
    for name in names:
        if name in columns:
            return name
        for candidate in columns:
            if header_key(candidate) == header_key(name):
                return candidate
    return None


def free_name(name: str, taken: Iterable[str]) -> str:
    """The name for a column that we add, prefixed until it differs from all of the user's."""
    used = {other.strip().casefold() for other in taken}
    while name.casefold() in used:
        name = PREFIX + name
    return name


def our_column(columns: Collection[str], name: str) -> str | None:
    """The column that the latest run named with `free_name`: the one with the most prefixes."""
    most = max((column.count(PREFIX) for column in columns), default=0)
    return find_column(columns, *(count * PREFIX + name for count in range(most, -1, -1)))


def unique_names(cells: Iterable[str]) -> list[str]:
    """Column names as written, numbered where they repeat."""
    names: dict[str, None] = {}
    for position, cell in enumerate(cells, 1):
        name = cell
        while name in names:
            name = f"{name or 'column'}_{position}"
        names[name] = None
    return list(names)


def batched(name: str, schema: pl.Schema, lines: Iterable[RawRow]) -> Iterator[Rows]:
    """Gather lines into frames of bounded size."""
    return (_rows(name, schema, held) for held in bounded(lines, attrgetter("size")))


def bounded(lines: Iterable[_Line], size_of: Callable[[_Line], int]) -> Iterator[list[_Line]]:
    """Lists of lines that make one batch each."""
    held: list[_Line] = []
    size = 0
    for line in lines:
        held.append(line)
        size += size_of(line)
        if len(held) == BATCH_ROWS or size > BATCH_CHARACTERS:
            yield held
            held, size = [], 0
    if held:
        yield held


def _rows(name: str, schema: pl.Schema, lines: list[RawRow]) -> Rows:
    by_column = zip(schema.items(), zip(*(line.values for line in lines), strict=True), strict=True)
    frame = pl.DataFrame({key: column(key, values, dtype) for (key, dtype), values in by_column})
    problems = {at: line.problem for at, line in enumerate(lines) if line.problem}
    return Rows(name, frame, [line.number for line in lines], problems)


def _require(table: str, columns: Sequence[str], names: Sequence[str]) -> str:
    if (found := find_column(columns, *names)) is not None:
        return found
    shown = ", ".join(repr(name[:40]) for name in columns[:12]) or "none"
    raise InputError(
        f"{table} has no column {' or '.join(map(repr, names))} (its columns: {shown}); "
        "check the name, and that the first row is a header."
    )
