"""From an uploaded file to a table in memory."""

import io
import re
import tempfile
import zipfile
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath
from typing import Literal

import numpy as np
import polars as pl
from python_calamine import CalamineError, CalamineWorkbook

from senselens import corpus
from senselens.corpus.shards import ColumnRoles
from senselens.corpus.tasks import adapt_to_table
from senselens.errors import InputError
from senselens.paths import TableFile
from senselens.stats.labels import in_order, tidied
from senselens.studies.dates import as_years
from senselens.tables import Rows, Table, as_text
from senselens.tables.cells import parse_numbers
from senselens.tables.folder import TABLE_SUFFIXES
from senselens.views.charts.parts import short
from senselens.web.bodies import MAX_NAME
from senselens.web.notices import gathered

MAX_BYTES = 50 * 2**20
MAX_UNPACKED_BYTES = 200 * 2**20
MAX_ROWS = 200_000
MAX_COLUMNS = 500
TOO_LARGE = "is too large for the explorer; use the command senselens score."

_PREVIEW = 4
_MAX_GROUPS = 200
_SAMPLE = 2000
_WORDS = r"\p{L}{2}\s+\p{L}+\s+\p{L}{2}"  # as in a text that opens with a date
_PROSE = r"\S\s+\S+\s+\S|\[[^\[\]]+\]|[^\x00-\u024f]{6}"
_MARKED = re.compile(r"\[[^\[\]]+\]")


@dataclass(frozen=True)
class Column:
    name: str
    values: int
    """How many different ones it holds."""
    kind: Literal["number", "date", "text"]
    groups: list[str]
    """Its values in order, if they are few enough to be groups."""


@dataclass(frozen=True)
class Description:
    """What the page needs to offer choices about a table."""

    name: str
    rows: int
    columns: list[Column]
    preview: list[list[str]]
    text_column: str | None
    """None if no column seems to hold texts."""
    has_targets: bool
    """Whether its rows seem to give their own targets."""
    notices: list[str]
    sheets: list[str]


@dataclass(frozen=True)
class Upload:
    table: Table
    description: Description
    sheet: str | None

    def column(self, name: str) -> Column:
        own = self.table.require(name)
        return next(column for column in self.description.columns if column.name == own)


def read_upload(name: str, content: bytes, sheet: str | None = None) -> Upload:
    """`name` labels the table and hints at its format. It is never used as a path."""
    name = short(PurePosixPath(name.replace("\\", "/")).name, 100) or "table"
    _check_packing(name, content)
    ending = next((x for x in TABLE_SUFFIXES if name.lower().endswith(x)), "")
    with tempfile.TemporaryDirectory() as folder, gathered() as notices:
        path = Path(folder, "table" + ending)
        path.write_bytes(content)
        try:
            table = _in_memory(corpus.open_corpus(TableFile(path, sheet=sheet)), name)
        except InputError as error:
            raise InputError(str(error).replace(str(path), name)) from error
    notices = [text.replace(str(path), name) for text in notices]
    return Upload(table, _describe(table, notices, _sheets(content)), sheet)


def usual_text_column(table: Table) -> str | None:
    """The column that `score` reads unasked: the texts, or the words of a word list."""
    with suppress(InputError):
        return table.text_column()
    return adapt_to_table(table, corpus.ScoreTask(), corpus.Finding())[1].text_column


def _sheets(content: bytes) -> list[str]:
    with suppress(CalamineError):
        if content.startswith((b"PK", b"\xd0\xcf")):
            return CalamineWorkbook.from_filelike(io.BytesIO(content)).sheet_names
    return []


def _check_packing(name: str, content: bytes) -> None:
    """A small file may unpack to any size."""
    if content.startswith(b"\x1f\x8b"):
        raise InputError(f"{name} is gzipped; unpack it first, or use the command senselens score.")
    with suppress(zipfile.BadZipFile), zipfile.ZipFile(io.BytesIO(content)) as workbook:
        if sum(part.file_size for part in workbook.infolist()) > MAX_UNPACKED_BYTES:
            raise InputError(f"{name} {TOO_LARGE}")


def _in_memory(table: Table, name: str) -> Table:
    if not table.height:
        raise InputError(f"{name} has no rows below its header; check the file.")
    if table.height > MAX_ROWS or len(table.schema) > MAX_COLUMNS:
        raise InputError(
            f"With over {MAX_ROWS:,} rows or {MAX_COLUMNS} columns, {name} {TOO_LARGE}"
        )
    batches: list[Rows] = []
    size = 0.0
    for rows in table.batches():
        batches.append(replace(rows, name=name))
        if (size := size + rows.frame.estimated_size()) > MAX_UNPACKED_BYTES:
            raise InputError(f"{name} {TOO_LARGE}")
    checksum = table.checksum()
    return replace(table, name=name, batches=lambda: iter(batches), checksum=lambda: checksum)


def _describe(table: Table, notices: list[str], sheets: list[str]) -> Description:
    frame = pl.concat(rows.frame for rows in table.batches())
    cells = {series.name: as_text(series).fill_null("") for series in frame}
    columns = [_column(name, series) for name, series in cells.items()]
    prose = [c.name for c in columns if c.kind == "text" and _is_prose(cells[c.name])]
    longest = max(prose, key=lambda name: cells[name].str.len_bytes().sum(), default=None)
    text = usual_text_column(table) or longest
    first = zip(*(series.head(_PREVIEW) for series in cells.values()), strict=True)
    return Description(
        name=table.name,
        rows=table.height,
        columns=columns,
        preview=[[short(cell, 100) for cell in row] for row in first],
        text_column=text,
        has_targets=text is not None and _has_targets(table, text, cells[text]),
        notices=notices,
        sheets=sheets,
    )


def _column(name: str, cells: pl.Series) -> Column:
    values = tidied(cells.alias("")).drop_nulls().unique(maintain_order=True)
    groups = in_order(values) if len(values) <= _MAX_GROUPS else []
    shown = groups if max(map(len, groups), default=0) <= MAX_NAME else []
    return Column(name, len(values), _kind(values.head(_SAMPLE), name), shown)


def _kind(values: pl.Series, name: str) -> Literal["number", "date", "text"]:
    if values.is_empty() or values.str.contains(_WORDS).any():
        return "text"
    if not len(parse_numbers(values)[1]):
        return "number"
    with suppress(InputError):
        return "date" if np.isfinite(as_years(values, name)).all() else "text"
    return "date"  # a regression will say what is unclear about them


def _is_prose(cells: pl.Series) -> bool:
    filled = cells.filter(cells != "").head(_SAMPLE)
    return 2 * filled.str.contains(_PROSE).sum() > len(filled)


def _has_targets(table: Table, text: str, cells: pl.Series) -> bool:
    layout = ColumnRoles.of(table, corpus.Finding(text_column=text))
    marked = [bool(_MARKED.search(cell)) for cell in cells.head(100)]
    named = layout.dwug_offsets or any(layout.roles[role] for role in ("word", "target", "start"))
    return bool(named) or 2 * sum(marked) > len(marked)
