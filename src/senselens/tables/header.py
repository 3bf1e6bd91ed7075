"""Find the header among the first rows of a sheet, and line the other rows up under it."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from senselens.progress import notice
from senselens.tables.cells import cell_text, is_blank
from senselens.tables.kwic import kwic_columns
from senselens.tables.table import header_key, unique_names

HEAD_ROWS = 40
_TITLE_ROWS = 3
_COLUMN_NAME = re.compile(r"(?=.*[^\W\d])\S(?:.{0,98}[^.!])?")

Cells = Sequence[Any]


@dataclass(frozen=True)
class ExpectedHeader:
    """What the caller knows of the header."""

    names: Collection[str]
    """Any one of these marks a row as the header."""
    optional: bool = False
    """If true, a table with none of the names has no header. If false, it has an unknown one."""
    comments: bool = False
    """Whether a text file may have comment lines, as lists of words do."""


@dataclass(frozen=True)
class Header:
    row: int
    """Its position among the rows, or -1 where there is none."""
    cells: Cells
    matches: int
    """How many of the expected names it has."""
    is_doubtful: bool = False
    """Whether only an expected name sets it apart from the rows above, as in a codebook."""

    @property
    def width(self) -> int:
        return filled_width(self.cells)

    def names(self, width: int) -> list[str]:
        if self.row < 0 and not self.matches:
            return [f"column_{position + 1}" for position in range(width)]
        cells = [*self.cells, *[None] * width][:width]
        return unique_names("" if cell is None else cell_text(cell) for cell in cells)

    def report_title(self, name: str, head: Sequence[Cells]) -> None:
        if any(map(filled_width, head[: max(self.row, 0)])):
            notice(f"The header of {name} is in row {self.row + 1}; the rows above are left out.")

    def body(self, rows: Iterable[Cells]) -> Iterator[tuple[int, Cells]]:
        """The rows below the header that are not blank, with their numbers."""
        for number, cells in enumerate(rows, 1):
            if number > self.row + 1 and filled_width(cells):
                yield number, cells


def find_header(head: Sequence[Cells], expected: ExpectedHeader) -> Header:
    """The row with the most expected names, or else the first row below any title.

    A header is the first row, or is wider than all rows before it. Where there must be one, it may
    also follow a blank row or be among the first few.
    """
    keys = set(map(header_key, expected.names))
    candidates = []
    widest = before = 0
    for position, cells in enumerate(head):
        filled = [cell for cell in cells if not is_blank(cell)]
        stands_out = len(filled) > widest or not (before or expected.optional)
        if filled and (stands_out or (position <= _TITLE_ROWS and not expected.optional)):
            names = [str(cell) for cell in filled if len(str(cell)) < 200]
            matches = len(keys.intersection(map(header_key, names)))
            matches += len(kwic_columns(names)) if "text" in keys else 0
            candidates.append(Header(position, cells, matches, not stands_out))
        widest, before = max(widest, len(filled)), len(filled)
    best = max(candidates, key=lambda header: header.matches, default=Header(-1, [], 0))
    if best.matches:
        return best
    if expected.optional:
        return Header(-1, max(head, key=filled_width, default=[]), 0)
    return _below_title(head) or best


def _below_title(head: Sequence[Cells]) -> Header | None:
    """The first row that is as wide as the table, if it reads as names and follows a title."""
    widths = [filled_width(cells) for cells in head]
    usual = Counter(filter(None, widths))
    width = max(usual, key=lambda width: (usual[width], width), default=0)
    row = next((at for at, own in enumerate(widths) if own >= width), 0)
    if width < 2 or not any(widths[:row]) or not any(widths[row + 1 :]):
        return None
    names = [cell for cell in head[row] if not is_blank(cell)]
    above = max(sum(not is_blank(cell) for cell in cells) for cells in head[:row])
    is_title = not widths[row - 1] or 2 * above <= len(names)
    are_names = all(isinstance(name, str) and _COLUMN_NAME.fullmatch(name) for name in names)
    return Header(row, head[row], 0) if is_title and are_names else None


def filled_width(cells: Cells) -> int:
    """The number of cells up to the last that holds something."""
    width = len(cells)
    while width and is_blank(cells[width - 1]):
        width -= 1
    return width
