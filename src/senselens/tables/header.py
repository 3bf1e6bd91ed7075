"""Find the header among the first rows of a sheet, and line the other rows up under it."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from senselens.progress import notice
from senselens.tables.cells import cell_text, is_blank
from senselens.tables.table import header_key, unique_names

HEAD_ROWS = 40
_TITLE_ROWS = 3


@dataclass(frozen=True)
class Wanted:
    """What the caller knows of the header."""

    names: Collection[str]
    """Any one of these marks a row as the header."""
    optional: bool = False
    """Whether a table with none of the names has no header, or one that we do not know."""


@dataclass(frozen=True)
class Header:
    row: int
    """Its position among the rows, or -1 where there is none."""
    cells: Sequence[Any]
    matches: int

    @property
    def width(self) -> int:
        return filled_width(self.cells)

    def names(self, width: int) -> list[str]:
        if self.row < 0:
            return [f"column_{position + 1}" for position in range(width)]
        cells = [*self.cells, *[None] * width][:width]
        return unique_names("" if cell is None else cell_text(cell) for cell in cells)

    def report_title(self, name: str, head: Sequence[Sequence[Any]]) -> None:
        if any(map(filled_width, head[: max(self.row, 0)])):
            notice(f"The header of {name} is in row {self.row + 1}; the rows above are left out.")

    def body(self, rows: Iterable[Sequence[Any]]) -> Iterator[tuple[int, Sequence[Any]]]:
        """The rows below the header that are not blank, with their numbers."""
        for number, cells in enumerate(rows, 1):
            if number > self.row + 1 and filled_width(cells):
                yield number, cells


def find_header(head: Sequence[Sequence[Any]], wanted: Wanted) -> Header:
    """The row with the most wanted names, among those that may have only a title above them.

    Such a row follows a blank one or is wider than all before it. Where there must be a header,
    it may also be any of the first few.
    """
    keys = set(map(header_key, wanted.names))
    candidates = []
    widest = before = 0
    for position, cells in enumerate(head):
        filled = [cell for cell in cells if not is_blank(cell)]
        is_early = position <= _TITLE_ROWS and not wanted.optional
        if filled and (not before or len(filled) > widest or is_early):
            found = {header_key(cell) for cell in filled if len(str(cell)) < 200}
            candidates.append(Header(position, cells, len(keys & found)))
        widest, before = max(widest, len(filled)), len(filled)
    best = max(candidates, key=lambda header: header.matches, default=Header(-1, [], 0))
    if best.matches or not wanted.optional:
        return best
    return Header(-1, max(head, key=filled_width, default=[]), 0)


def filled_width(cells: Sequence[Any]) -> int:
    """The number of cells up to the last that holds something."""
    width = len(cells)
    while width and is_blank(cells[width - 1]):
        width -= 1
    return width
