"""Excel workbooks."""

import datetime
import io
import math
import re
import warnings
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial
from itertools import islice
from pathlib import Path
from typing import Any

import polars as pl
import xlsxwriter
from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    SheetTypeEnum,
    SheetVisibleEnum,
)
from xlsxwriter.exceptions import FileCreateError
from xlsxwriter.utility import xl_cell_to_rowcol

from senselens.errors import InputError, first_line
from senselens.progress import notice
from senselens.tables.cells import as_text, cell_text, column_type, is_blank, kind_of, values_of
from senselens.tables.header import HEAD_ROWS, Cells, ExpectedHeader, filled_width, find_header
from senselens.tables.source import Source
from senselens.tables.table import RawRow, Table, batched, find_column

MAX_ROWS = 1_048_575
MAX_COLUMNS = 16_384
MAX_CELL_LENGTH = 32_767
_DENSE_CELLS = 1_000_000
_LAST_CELL = re.compile(rb'<(?:\w+:)?dimension ref="(?:[A-Z]+[0-9]+:)?([A-Z]{1,3}[0-9]+)"')


@dataclass(frozen=True)
class _Worksheet:
    name: str
    is_visible: bool
    rows: Callable[[], Iterator[Cells]]
    """The rows from cell A1 on."""

    @cached_property
    def head(self) -> list[Cells]:
        return list(islice(self.rows(), HEAD_ROWS))

    @cached_property
    def size(self) -> int:
        return sum(not is_blank(cell) for cells in self.rows() for cell in cells)


def open_xlsx(source: Source, expected: ExpectedHeader) -> Table:
    sheet = _chosen(source, _sheets(source), expected)
    header = find_header(sheet.head, expected)
    header.report_title(source.name, sheet.head)
    kinds: dict[int, set[type]] = {}
    height = 0
    for _, cells in header.body(sheet.rows()):
        height += 1
        for position, cell in enumerate(cells):
            if cell is not None:
                kinds.setdefault(position, set()).add(kind_of(cell))
    named = (at for at, cell in enumerate(header.cells) if not is_blank(cell))
    used = sorted({*kinds, *named})  # A column with neither a name nor a value is only a margin.
    header = replace(header, cells=_cells_at(header.cells, used))
    types = (column_type(kinds.get(at, ())) for at in used)
    schema = pl.Schema(zip(header.names(len(used)), types, strict=True))

    def read() -> Iterator[RawRow]:
        for number, cells in header.body(sheet.rows()):
            values = _cells_at(cells, used)
            yield RawRow(number, values, sum(len(str(value)) for value in values))

    return Table(
        source.name,
        schema,
        height,
        lambda: batched(source.name, schema, read()),
        source.checksum,
        has_header=header.row >= 0,
    )


def write_xlsx(frames: Iterable[pl.DataFrame], path: Path) -> None:
    """Strings become text cells, never formulas or links."""
    try:
        with xlsxwriter.Workbook(path, {"constant_memory": True, "use_zip64": True}) as book:
            sheet = book.add_worksheet()
            sheet.freeze_panes(1, 0)
            formats: dict[type, Any] = {
                datetime.date: book.add_format({"num_format": "yyyy-mm-dd"}),
                datetime.datetime: book.add_format({"num_format": "yyyy-mm-dd hh:mm:ss"}),
            }
            for row, values in enumerate(_header_and_rows(frames)):
                _check_size(row, len(values))
                for position, value in enumerate(values):
                    _write_cell(sheet, row, position, value, formats)
    except FileCreateError as error:
        raise OSError(first_line(error)) from error


def check_fits(table: Table) -> None:
    _check_size(table.height, len(table.schema))
    for rows in table.batches():
        for series in rows.frame:
            if series.dtype == pl.String or series.dtype.is_nested():
                texts = as_text(series)
                for position in (texts.str.len_bytes() > MAX_CELL_LENGTH).arg_true():
                    if _length(texts[position]) > MAX_CELL_LENGTH:
                        raise _too_long(rows.numbers[position])


def _length(text: str) -> int:
    """Excel counts UTF-16 units, so an emoji is two characters."""
    return len(text) if text.isascii() else len(text.encode("utf-16-le")) // 2


def _too_long(row: int) -> InputError:
    return InputError(
        f"Row {row} has a cell of over {MAX_CELL_LENGTH:,} characters, "
        "which xlsx cannot hold; write .parquet or .csv."
    )


def _check_size(height: int, width: int) -> None:
    if height > MAX_ROWS or width > MAX_COLUMNS:
        raise InputError(
            f"An xlsx sheet holds {MAX_ROWS:,} rows of {MAX_COLUMNS:,} columns at most; "
            "write .parquet or .csv."
        )


def _chosen(source: Source, sheets: list[_Worksheet], expected: ExpectedHeader) -> _Worksheet:
    """The sheet asked for, or the first with the expected header, or else the fullest."""
    names = [sheet.name for sheet in sheets]
    if (asked := source.options.sheet) is not None:
        by_number = {str(number): name for number, name in enumerate(names, 1)}
        if name := find_column(names, str(asked)) or by_number.get(str(asked)):
            sheets = [replace(sheets[names.index(name)], is_visible=True)]
        elif source.options.is_main:
            raise InputError(
                f"{source.name} has no sheet {asked!r}; choose from {', '.join(map(repr, names))}."
            )
    filled = [
        sheet for sheet in sheets if sheet.is_visible and any(map(filled_width, sheet.rows()))
    ]
    if not filled:
        raise InputError(f"{source.name} is empty; check the file.")
    if len(filled) == 1:
        return filled[0]

    def rank(sheet: _Worksheet) -> tuple[bool, int]:
        header = find_header(sheet.head, expected)
        fits = header.matches > 0 and not header.is_doubtful and any(header.body(sheet.head))
        return fits, 0 if fits else sheet.size

    sheet = max(filled, key=rank)
    notice(
        f"Of the {len(filled)} sheets of {source.name}, only {sheet.name!r} is read; "
        "`sheet` names another."
    )
    return sheet


def _sheets(source: Source) -> list[_Worksheet]:
    with source.binary() as file:
        content = file.read()
    with _reading(source):
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        is_sparse = _is_sparse(content)

    @cache
    def load(name: str) -> Callable[[], Iterator[Cells]]:
        with _reading(source):
            if is_sparse:
                return _sparse_rows(content, name).__iter__
            return partial(_dense_rows, book.get_sheet_by_name(name, load_merged_cells=False))

    def rows(name: str) -> Iterator[Cells]:
        return load(name)()

    return [
        _Worksheet(sheet.name, sheet.visible == SheetVisibleEnum.Visible, partial(rows, sheet.name))
        for sheet in book.sheets_metadata
        if sheet.typ == SheetTypeEnum.WorkSheet
    ]


@contextmanager
def _reading(source: Source) -> Iterator[None]:
    try:
        yield
    except (CalamineError, zipfile.BadZipFile, zlib.error, SyntaxError, KeyError) as error:
        raise InputError(
            f"{source.name} is no workbook that can be read ({first_line(error)}); "
            "save it again as xlsx or CSV."
        ) from error


def _is_sparse(content: bytes) -> bool:
    """Whether a sheet spans far more cells than it holds, as it does with one stray cell.

    Calamine would reserve memory for all of them: a gigabyte for a cell at Z1048576.
    """
    if not content.startswith(b"PK"):
        return False
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        for part in archive.infolist():
            with archive.open(part) as file:
                corner = _LAST_CELL.search(file.read(4096))
            if corner:
                row, position = xl_cell_to_rowcol(corner[1].decode())
                if (row + 1) * (position + 1) > max(_DENSE_CELLS, part.file_size):
                    return True
    return False


def _dense_rows(sheet: CalamineSheet) -> Iterator[Cells]:
    if sheet.start:
        margin = [None] * sheet.start[1]
        for cells in sheet.iter_rows(preserve_errors=True, empty_as_none=True):
            yield margin + [_value(cell) for cell in cells[-sheet.width :]]


def _sparse_rows(content: bytes, name: str) -> list[Cells]:
    import openpyxl  # It streams the cells that exist, but is ten times as slow for each.

    with warnings.catch_warnings(action="ignore"):
        sheet = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)[name]
        sheet.reset_dimensions()
        return [tuple(map(_value, cells)) for cells in sheet.iter_rows(values_only=True)]


def _cells_at(cells: Cells, positions: list[int]) -> list[Any]:
    return [cells[at] if at < len(cells) else None for at in positions]


def _value(cell: Any) -> Any:
    """A workbook keeps every number as a float, also the whole ones."""
    if isinstance(cell, float) and cell.is_integer() and abs(cell) < 1e15:
        return int(cell)
    return cell.value if isinstance(cell, CellError) else cell


def _header_and_rows(frames: Iterable[pl.DataFrame]) -> Iterator[tuple[Any, ...]]:
    for count, frame in enumerate(frames):
        if not count:
            yield tuple(frame.columns)
        yield from zip(*map(_cell_values, frame), strict=True)


def _cell_values(series: pl.Series) -> list[Any]:
    if series.dtype == pl.Float32:  # By way of its text, 0.1 does not become 0.100000001.
        series = as_text(series).cast(pl.Float64)
    return values_of(as_text(series) if series.dtype == pl.Array else series)


def _write_cell(sheet: Any, row: int, position: int, value: Any, formats: dict[type, Any]) -> None:
    kind = type(value)
    if value is None:
        return
    if kind is bool:
        sheet.write_boolean(row, position, value)
    elif (kind is int and abs(value) < 1e15) or (kind is float and math.isfinite(value)):
        sheet.write_number(row, position, value)
    elif kind in formats and value.year > 1900 and not getattr(value, "tzinfo", None):
        sheet.write_datetime(row, position, value, formats[kind])
    elif _length(text := cell_text(value)) > MAX_CELL_LENGTH:
        raise _too_long(row + 1)
    elif text.startswith("<r>") and text.endswith("</r>"):
        # The library would take this for its own rich-text markup, and write it unescaped.
        sheet.write_rich_string(row, position, text[0], text[1], text[2:])
    else:
        sheet.write_string(row, position, text)
