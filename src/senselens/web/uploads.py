"""From an uploaded file to a table in memory."""

import io
import re
import tempfile
import zipfile
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath

import polars as pl

from senselens import corpus
from senselens.corpus.shards import TEXT_COLUMNS, ColumnRoles
from senselens.corpus.tasks import adapt_to_table
from senselens.errors import InputError
from senselens.tables import Rows, Table, as_text
from senselens.tables.folder import TABLE_SUFFIXES
from senselens.views.charts.parts import short
from senselens.web.notices import gathered

MAX_BYTES = 50 * 2**20
MAX_UNPACKED_BYTES = 200 * 2**20
MAX_ROWS = 200_000
MAX_COLUMNS = 500
TOO_LARGE = "is too large for the explorer; use the command senselens score."

_PREVIEW = 4
_MARKED = re.compile(r"\[[^\[\]]+\]")


@dataclass(frozen=True)
class Column:
    name: str
    values: int
    """How many different ones it holds."""


@dataclass(frozen=True)
class Description:
    """What the page needs to offer choices about a table."""

    name: str
    rows: int
    columns: list[Column]
    preview: list[list[str]]
    text_column: str
    has_targets: bool
    """Whether its rows seem to give their own targets."""
    notices: list[str]


@dataclass(frozen=True)
class Upload:
    table: Table
    description: Description


def read_upload(name: str, content: bytes) -> Upload:
    """`name` labels the table and hints at its format. It is never used as a path."""
    name = short(PurePosixPath(name.replace("\\", "/")).name, 100) or "table"
    _check_packing(name, content)
    ending = next((x for x in TABLE_SUFFIXES if name.lower().endswith(x)), "")
    with tempfile.TemporaryDirectory() as folder, gathered() as notices:
        path = Path(folder, "table" + ending)
        path.write_bytes(content)
        try:
            table = _in_memory(corpus.open_corpus(path), name)
        except InputError as error:
            raise InputError(str(error).replace(str(path), name)) from error
    return Upload(table, _describe(table, [text.replace(str(path), name) for text in notices]))


def usual_text_column(table: Table) -> str | None:
    """The column that `score` reads unasked: the texts, or the words of a word list."""
    return (
        table.find(*TEXT_COLUMNS)
        or adapt_to_table(table, corpus.ScoreTask(), corpus.Finding())[1].text_column
    )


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


def _describe(table: Table, notices: list[str]) -> Description:
    frame = pl.concat(rows.frame for rows in table.batches())
    cells = {series.name: as_text(series).fill_null("") for series in frame}
    longest = max(cells, key=lambda name: cells[name].str.len_bytes().sum())
    text = usual_text_column(table) or longest
    layout = ColumnRoles.of(table, corpus.Finding(text_column=text))
    marked = [bool(_MARKED.search(cell)) for cell in cells[text].head(100)]
    named = layout.dwug_offsets or any(layout.roles[role] for role in ("word", "target", "start"))
    first = zip(*(series.head(_PREVIEW) for series in cells.values()), strict=True)
    return Description(
        name=table.name,
        rows=table.height,
        columns=[
            Column(name, series.str.strip_chars().n_unique()) for name, series in cells.items()
        ],
        preview=[[short(cell, 100) for cell in row] for row in first],
        text_column=text,
        has_targets=bool(named) or 2 * sum(marked) > len(marked),
        notices=notices,
    )
