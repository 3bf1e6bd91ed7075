"""CSV, TSV and plain text.

The header settles the separator. A sniffer that counts signs takes the commas of running text
for separators, and cannot tell a quoted cell from a sentence that opens with a quotation.
"""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice

import polars as pl

from senselens.errors import InputError
from senselens.tables.cells import is_blank, safely_named
from senselens.tables.header import HEAD_ROWS, Header, Wanted, filled_width, find_header
from senselens.tables.source import Source
from senselens.tables.table import Line, Rows, Table, batched

MAX_CELL_LENGTH = 100_000_000
_SEPARATORS = "\t,;|"
_NO_SEPARATOR = "\uffff"
_QUOTED = re.compile(r'"(?:[^"]|"")*+"')
_PROSE = ("", ".txt", ".text", ".md")


@dataclass(frozen=True)
class _Dialect:
    separator: str
    quoted: bool = True
    spaced: bool = False
    """Whether a space follows each separator."""

    def rows(self, lines: Iterable[str], *, strict: bool = False) -> Iterator[list[str]]:
        csv.field_size_limit(max(csv.field_size_limit(), MAX_CELL_LENGTH))
        return csv.reader(
            lines,
            delimiter=self.separator,
            quoting=csv.QUOTE_MINIMAL if self.quoted else csv.QUOTE_NONE,
            skipinitialspace=self.spaced,
            strict=strict,
        )


@dataclass(frozen=True)
class _Survey:
    """What one pass over the rows found."""

    height: int
    width: int
    uneven: int
    bare_quotes: bool
    broken_at: int | None


def open_delimited(source: Source, wanted: Wanted) -> Table:
    with source.text() as file:
        lines = list(islice(file, HEAD_ROWS))
    dialect, header = _dialect(lines, wanted)
    head = list(dialect.rows(lines))
    if source.suffix in _PROSE and "text" in wanted.names and not _is_table(head, dialect, header):
        return _open_prose(source)
    header.report_title(source.name, head)
    dialect, survey = _settle_quoting(source, dialect, header)
    # Cells under no name are a column if the header has room for them, and else a fault.
    width = survey.width if header.row < 0 else min(survey.width, len(header.cells))
    schema = pl.Schema(dict.fromkeys(header.names(max(width, header.width)), pl.String))

    def read() -> Iterator[Line]:
        with source.text() as file:
            for number, cells in header.body(dialect.rows(file)):
                yield _line(number, cells, len(schema), dialect.separator)

    return Table(
        source.name,
        schema,
        survey.height,
        lambda: map(_with_nulls, batched(source.name, schema, read())),
        source.checksum,
        has_header=header.row >= 0,
    )


def _is_table(head: list[list[str]], dialect: _Dialect, header: Header) -> bool:
    """Running text may hold a header's words too: "Text, context, and meaning"."""
    if not header.matches:
        return False
    widths = [len(cells) for _, cells in header.body(head)]
    lines_up = 2 * widths.count(len(header.cells)) > len(widths)
    is_tabbed = dialect.separator == "\t" and not is_blank(header.cells[0])  # and not indented
    return (is_tabbed or lines_up) if header.row == 0 else (is_tabbed and lines_up)


def _open_prose(source: Source) -> Table:
    """Every line that is not blank is a text."""
    schema = pl.Schema({"text": pl.String})

    def read() -> Iterator[Line]:
        with source.text() as file:
            for number, line in enumerate(file, 1):
                if not line.isspace():
                    yield Line(number, (line.rstrip("\r\n"),), len(line))

    height = sum(1 for _ in read())
    return Table(
        source.name, schema, height, lambda: batched(source.name, schema, read()), source.checksum
    )


def _dialect(lines: Sequence[str], wanted: Wanted) -> tuple[_Dialect, Header]:
    """The separator that shows the most wanted names, and then the most rows like the header."""

    def fit(separator: str) -> tuple[int, int, int]:
        head = list(_Dialect(separator).rows(lines))
        header = find_header(head, wanted)
        width = len(header.cells)
        return header.matches, sum(len(row) == width for row in head) * (width > 1), width

    dialect = _Dialect(max(_SEPARATORS, key=fit))
    cells = find_header(list(dialect.rows(lines)), wanted).cells
    if len(cells) < 2:
        dialect = _Dialect(_NO_SEPARATOR)
    elif all(cell.startswith(" ") for cell in cells[1:]):
        dialect = replace(dialect, spaced=True)
    return dialect, find_header(list(dialect.rows(lines)), wanted)


def _settle_quoting(source: Source, dialect: _Dialect, header: Header) -> tuple[_Dialect, _Survey]:
    """Quotation marks are ordinary text in a file that no CSV writer can have written."""
    literal = replace(dialect, quoted=False)
    quoted = _survey(source, dialect, header)
    is_tabbed = dialect.separator == "\t"
    if quoted.broken_at is None and not is_tabbed:
        return dialect, quoted
    # Two stray quotation marks in a tabbed file pass for one cell, and would swallow rows.
    survey = _survey(source, literal, header)
    has_strays = survey.bare_quotes and (quoted.uneven or not survey.uneven)
    if quoted.broken_at is None and not has_strays:
        return dialect, quoted
    if survey.broken_at is None and (is_tabbed or not survey.uneven):
        return literal, survey
    raise InputError(
        f"Row {quoted.broken_at} of {source.name} has a quotation mark that does not close its "
        'cell; put the whole cell in quotes and double those inside ("").'
    )


def _survey(source: Source, dialect: _Dialect, header: Header) -> _Survey:
    height = width = uneven = 0
    number, expected = header.row + 1, len(header.cells)
    bare_quotes = False
    with source.text() as file:
        try:
            for number, cells in header.body(dialect.rows(file, strict=True)):  # noqa: B007
                height += 1
                uneven += len(cells) != expected
                if len(cells) > width:
                    width = max(width, filled_width(cells))
                if not (dialect.quoted or bare_quotes):
                    bare_quotes = '"' in "".join(cells) and any(
                        '"' in cell and not _QUOTED.fullmatch(cell) for cell in cells
                    )
        except csv.Error:
            return _Survey(height, width, uneven, bare_quotes, number + 1)
    return _Survey(height, width, uneven, bare_quotes, None)


def _line(number: int, cells: Sequence[str], width: int, separator: str) -> Line:
    problem = None
    if len(cells) > width and filled_width(cells) > width:
        problem = f"more cells than the header; put quotes around a cell that holds {separator!r}"
        cells = [*cells[: width - 1], separator.join(cells[width - 1 :])]
    if len(cells) != width:
        cells = [*cells, *[""] * width][:width]
    return Line(number, cells, len("".join(cells)), problem)


def _with_nulls(rows: Rows) -> Rows:
    columns = {series.name: safely_named(series).replace("", None) for series in rows.frame}
    return replace(rows, frame=pl.DataFrame(columns))
