"""CSV, TSV and plain text.

The header settles the separator. The sniffers of the standard library, CleverCSV and DuckDB count
signs instead, so they split running text at its commas or spaces and take apostrophes for quotes.
"""

import importlib.util
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

import polars as pl

from senselens.errors import InputError
from senselens.tables.cells import is_blank, safely_named
from senselens.tables.header import HEAD_ROWS, ExpectedHeader, Header, filled_width, find_header
from senselens.tables.kwic import ANTCONC_HEADER, lacks_antconc_header
from senselens.tables.source import Source
from senselens.tables.table import RawRow, Rows, Table, batched, bounded

MAX_CELL_LENGTH = 100_000_000
_SEPARATORS = "\t,;|"
_NO_SEPARATOR = "\uffff"
_JOINT = "\x1f"
_QUOTED = re.compile(r'"(?:[^"]|"")*+"')
_PROSE = ("", ".txt", ".text", ".md")
_COMMENT = re.compile(r"\s*(?:[;#%]+(?:\s|$)|;;;|##|//|[;#]\w+ \w+ \w)")
"""A comment line in a list of words. "#tag" and ";)" are words."""


def _private_csv() -> Any:
    """An instance of the `csv` parser of our own, since its limit on cells is otherwise global."""
    spec: Any = importlib.util.find_spec("_csv")
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    module.field_size_limit(MAX_CELL_LENGTH)
    return module


csv = _private_csv()


@dataclass(frozen=True)
class _Dialect:
    separator: str
    quoted: bool = True
    spaced: bool = False
    """Whether a space follows each separator."""
    comments: bool = False
    """Whether comment lines count as blank."""

    def rows(self, lines: Iterable[str], *, strict: bool = False) -> Iterator[list[str]]:
        return csv.reader(
            _without_comments(lines) if self.comments else lines,
            delimiter=self.separator,
            quoting=csv.QUOTE_MINIMAL if self.quoted else csv.QUOTE_NONE,
            skipinitialspace=self.spaced,
            strict=strict,
        )


@dataclass(frozen=True)
class _Scan:
    """What one pass over the rows found."""

    height: int
    width: int
    uneven: int
    bare_quotes: bool
    broken_at: int | None
    is_regular: bool = False
    """Whether the rows follow the header without a blank one, are as wide, and lack `_JOINT`."""


def open_delimited(source: Source, expected: ExpectedHeader) -> Table:
    with source.text() as file:
        lines = list(islice(file, HEAD_ROWS))
    dialect, header = _dialect(lines, expected)
    head = list(dialect.rows(lines))
    tabbed = _Dialect("\t", quoted=False)
    if "text" in expected.names and lacks_antconc_header(list(tabbed.rows(lines))):
        dialect, header = tabbed, Header(-1, ANTCONC_HEADER, len(ANTCONC_HEADER))
    if (
        source.suffix in _PROSE
        and "text" in expected.names
        and not _is_table(head, dialect, header)
    ):
        return _open_prose(source, comments=expected.comments)
    header.report_title(source.name, head)
    dialect, scan = _settle_quoting(source, dialect, header)
    # Cells under a blank header cell form a column. Cells beyond the header's end are a fault.
    width = scan.width if header.row < 0 else min(scan.width, len(header.cells))
    schema = pl.Schema(dict.fromkeys(header.names(max(width, header.width)), pl.String))

    def read() -> Iterator[RawRow]:
        with source.text() as file:
            for number, cells in header.body(dialect.rows(file)):
                yield _line(number, cells, len(schema), dialect.separator)

    def batches() -> Iterator[Rows]:
        if scan.is_regular and len(schema) == len(header.cells):
            return _regular_batches(
                source, dialect, schema, range(header.row + 1, header.row + 1 + scan.height)
            )
        return batched(source.name, schema, read())

    return Table(
        source.name,
        schema,
        scan.height,
        lambda: map(_with_nulls, batches()),
        source.checksum,
        has_header=header.row >= 0 or header.matches > 0,
    )


def _is_table(head: list[list[str]], dialect: _Dialect, header: Header) -> bool:
    """Whether a text file is a table. Prose may open with a header's words: "Text, context"."""
    if not header.matches:
        return False
    widths = [len(cells) for _, cells in header.body(head)]
    lines_up = 2 * widths.count(len(header.cells)) > len(widths)
    is_tabbed = dialect.separator == "\t" and not is_blank(
        header.cells[0]
    )  # A tab may only indent.
    return (is_tabbed or lines_up) if header.row <= 0 else (is_tabbed and lines_up)


def _without_comments(lines: Iterable[str]) -> Iterator[str]:
    """Comments become blank lines, so that rows keep their numbers."""
    return ("\n" if _COMMENT.match(line) else line for line in lines)


def _open_prose(source: Source, *, comments: bool) -> Table:
    """Every line that is not blank is a text."""
    schema = pl.Schema({"text": pl.String})

    def read() -> Iterator[RawRow]:
        with source.text() as file:
            for number, line in enumerate(_without_comments(file) if comments else file, 1):
                if not line.isspace():
                    yield RawRow(number, (line.rstrip("\r\n"),), len(line))

    height = sum(1 for _ in read())
    return Table(
        source.name, schema, height, lambda: batched(source.name, schema, read()), source.checksum
    )


def _dialect(lines: Sequence[str], expected: ExpectedHeader) -> tuple[_Dialect, Header]:
    """The separator that shows the most expected names, and then the most rows like the header."""

    def parted_by(separator: str) -> _Dialect:
        return _Dialect(separator, comments=expected.comments)

    def fit(separator: str) -> tuple[int, int, int]:
        head = list(parted_by(separator).rows(lines))
        header = find_header(head, expected)
        width = len(header.cells)
        return header.matches, sum(len(row) == width for row in head) * (width > 1), width

    dialect = parted_by(max(_SEPARATORS, key=fit))
    cells = find_header(list(dialect.rows(lines)), expected).cells
    if len(cells) < 2:
        dialect = parted_by(_NO_SEPARATOR)
    elif all(cell.startswith(" ") for cell in cells[1:]):
        dialect = replace(dialect, spaced=True)
    return dialect, find_header(list(dialect.rows(lines)), expected)


def _settle_quoting(source: Source, dialect: _Dialect, header: Header) -> tuple[_Dialect, _Scan]:
    """Read quotation marks as ordinary text if the file breaks the CSV rules for them."""
    literal = replace(dialect, quoted=False)
    quoted = _scan(source, dialect, header)
    is_tabbed = dialect.separator == "\t"
    if quoted.broken_at is None and not is_tabbed:
        return dialect, quoted
    # Two stray quotation marks in a tabbed file pass for one cell, and would swallow rows.
    scan = _scan(source, literal, header)
    has_strays = scan.bare_quotes and (quoted.uneven or not scan.uneven)
    if quoted.broken_at is None and not has_strays:
        return dialect, quoted
    if scan.broken_at is None and (is_tabbed or not scan.uneven):
        return literal, scan
    raise InputError(
        f"Row {quoted.broken_at} of {source.name} has a quotation mark that does not close its "
        'cell; put the whole cell in quotes and double those inside ("").'
    )


def _scan(source: Source, dialect: _Dialect, header: Header) -> _Scan:
    height = width = uneven = 0
    number, expected = header.row + 1, len(header.cells)
    bare_quotes = has_joint = False
    with source.text() as file:
        try:
            for number, cells in header.body(dialect.rows(file, strict=True)):  # noqa: B007
                height += 1
                uneven += len(cells) != expected
                has_joint |= _JOINT in "".join(cells)
                if len(cells) > width:
                    width = max(width, filled_width(cells))
                if not (dialect.quoted or bare_quotes):
                    bare_quotes = '"' in "".join(cells) and any(
                        '"' in cell and not _QUOTED.fullmatch(cell) for cell in cells
                    )
        except csv.Error:
            return _Scan(height, width, uneven, bare_quotes, number + 1)
    is_regular = not (uneven or has_joint) and number == header.row + 1 + height
    return _Scan(height, width, uneven, bare_quotes, None, is_regular)


def _regular_batches(
    source: Source, dialect: _Dialect, schema: pl.Schema, places: range
) -> Iterator[Rows]:
    """What `batched` gives for rows that need no repair, in a third of the time.

    Polars takes in one joined string and splits it much faster than it takes in its cells.
    """
    with source.text() as file:
        lines = map(_JOINT.join, islice(dialect.rows(file), places.start, places.stop))
        first = places.start + 1
        for held in bounded(lines, len):
            cells = pl.Series(held).str.split_exact(_JOINT, len(schema) - 1).struct.unnest()
            frame = pl.DataFrame(dict(zip(schema, cells, strict=True)))
            yield Rows(source.name, frame, range(first, first := first + len(held)), {})


def _line(number: int, cells: Sequence[str], width: int, separator: str) -> RawRow:
    problem = None
    if len(cells) > width and filled_width(cells) > width:
        problem = f"more cells than the header; put quotes around a cell that holds {separator!r}"
        cells = [*cells[: width - 1], separator.join(cells[width - 1 :])]
    if len(cells) != width:
        cells = [*cells, *[""] * width][:width]
    return RawRow(number, cells, len("".join(cells)), problem)


def _with_nulls(rows: Rows) -> Rows:
    columns = {series.name: safely_named(series).replace("", None) for series in rows.frame}
    return replace(rows, frame=pl.DataFrame(columns))
