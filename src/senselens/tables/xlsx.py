"""Excel workbooks."""

import datetime
import io
import math
from collections.abc import Iterable, Iterator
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
    SheetVisibleEnum,
)
from xlsxwriter.exceptions import FileCreateError

from senselens.errors import InputError, first_line
from senselens.progress import notice
from senselens.tables.cells import as_text, cell_text, column_type, kind_of, values_of
from senselens.tables.header import HEAD_ROWS, Wanted, filled_width, find_header
from senselens.tables.source import Source
from senselens.tables.table import Line, Table, batched

MAX_ROWS = 1_048_575
MAX_COLUMNS = 16_384
MAX_CELL_LENGTH = 32_767


def open_xlsx(source: Source, wanted: Wanted) -> Table:
    """The first visible sheet that has the wanted header."""
    sheets = _sheets(source)
    heads = [list(islice(_rows(sheet), HEAD_ROWS)) for sheet in sheets]
    chosen = max(range(len(sheets)), key=lambda at: find_header(heads[at], wanted).matches > 0)
    sheet, header = sheets[chosen], find_header(heads[chosen], wanted)
    if len(sheets) > 1:
        notice(f"Of the {len(sheets)} sheets of {source.name}, only {sheet.name!r} is read.")
    header.report_title(source.name, heads[chosen])
    kinds: dict[int, set[type]] = {}
    height, width = 0, header.width
    for _, cells in header.body(_rows(sheet)):
        height, width = height + 1, max(width, filled_width(cells))
        for position, cell in enumerate(cells):
            kinds.setdefault(position, set()).add(kind_of(cell))
    first = sheet.start[1] if sheet.start else 0
    names = header.names(width - first) if header.row < 0 else header.names(width)[first:]
    schema = pl.Schema(
        {name: column_type(kinds.get(at, ())) for at, name in enumerate(names, first)}
    )

    def read() -> Iterator[Line]:
        for number, cells in header.body(_rows(sheet)):
            yield Line(number, cells[first:width], sum(len(str(cell)) for cell in cells))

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


def _sheets(source: Source) -> list[CalamineSheet]:
    with source.binary() as file:
        content = io.BytesIO(file.read())
    try:
        book = CalamineWorkbook.from_filelike(content)
        sheets = [
            book.get_sheet_by_name(sheet.name, load_merged_cells=False)
            for sheet in book.sheets_metadata
            if sheet.visible == SheetVisibleEnum.Visible
        ]
    except CalamineError as error:
        raise InputError(
            f"{source.name} is no workbook that can be read ({first_line(error)}); "
            "save it again as xlsx or CSV."
        ) from error
    if not (filled := [sheet for sheet in sheets if sheet.height]):
        raise InputError(f"{source.name} is empty; check the file.")
    return filled


def _rows(sheet: CalamineSheet) -> Iterator[list[Any]]:
    """Rows from cell A1 on."""
    margin = [None] * (sheet.start[1] if sheet.start else 0)
    for cells in sheet.iter_rows(preserve_errors=True, empty_as_none=True):
        yield margin + [_value(cell) for cell in cells[-sheet.width :]]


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
