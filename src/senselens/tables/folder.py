"""A folder of files as one table."""

import os
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path

import polars as pl

from senselens.errors import InputError
from senselens.store import digest
from senselens.tables.cells import as_text
from senselens.tables.source import table_suffix
from senselens.tables.table import Rows, Table, find_column, free_name

TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".jsonl", ".ndjson", ".parquet", ".xlsx")
_NOT_DATA = (".", "~$", "__macosx")
_NOTES = ("readme", "license", "licence")


def table_files(folder: Path) -> list[Path]:
    """The tables in a folder and below it, sorted by path. Links to folders are followed once."""
    found, seen = [], set[str]()
    for parent, folders, names in os.walk(folder, onerror=_unreadable, followlinks=True):
        if (real := os.path.realpath(parent)) in seen:
            folders.clear()
            continue
        seen.add(real)
        # A folder is listed under its own name rather than under that of a link beside it.
        visible = (name for name in folders if not name.lower().startswith(_NOT_DATA))
        folders[:] = sorted(visible, key=lambda name: (Path(parent, name).is_symlink(), name))
        found += [Path(parent, name) for name in names if not name.lower().startswith(_NOT_DATA)]
    return sorted(
        path
        for path in found
        if table_suffix(path) in TABLE_SUFFIXES
        and path.stem.lower() not in _NOTES
        and path.is_file()
    )


def _unreadable(error: OSError) -> None:
    if not isinstance(error, NotADirectoryError):
        raise InputError(f"Cannot read {error.filename} ({error.strerror}); check the folder.")


def join_tables(name: str, tables: Mapping[str, Table]) -> Table:
    """One table after another under all their columns, with each row's file in `file`."""
    types: dict[str, pl.DataType] = {}
    renames = {file: _merge_columns(table.schema, types) for file, table in tables.items()}
    file_column = free_name("file", types)
    schema = pl.Schema({**types, file_column: pl.String()})

    def batches() -> Iterator[Rows]:
        for file, table in tables.items():
            for rows in table.batches():
                given = {renames[file][series.name]: series for series in rows.frame}
                given[file_column] = pl.repeat(file, rows.frame.height, eager=True)
                columns = {
                    key: _conform(given.get(key), dtype, rows.frame.height)
                    for key, dtype in schema.items()
                }
                yield replace(rows, frame=pl.DataFrame(columns))

    def checksum() -> str:
        return digest({file: table.checksum() for file, table in tables.items()})

    return Table(name, schema, sum(table.height for table in tables.values()), batches, checksum)


def _merge_columns(schema: pl.Schema, types: dict[str, pl.DataType]) -> dict[str, str]:
    """Add a file's columns to `types`, and say which of those each became."""
    renames: dict[str, str] = {}
    for name, dtype in schema.items():
        others = (key for key in types if key not in schema and key not in renames.values())
        merged = renames[name] = name if name in types else find_column(others, name) or name
        types[merged] = dtype if types.get(merged, dtype) == dtype else pl.String()
    return renames


def _conform(series: pl.Series | None, dtype: pl.DataType, height: int) -> pl.Series:
    if series is None:
        return pl.Series(dtype=dtype).clear(height)
    return series if series.dtype == dtype else as_text(series)
