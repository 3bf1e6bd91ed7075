"""Parquet files."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path

import polars as pl
from polars.io.plugins import register_io_source

from senselens.errors import InputError, first_line
from senselens.tables.cells import plain
from senselens.tables.frames import slices
from senselens.tables.source import Source
from senselens.tables.table import BATCH_ROWS, Rows, Table

_READ_ROWS = 4 * BATCH_ROWS


def open_parquet(source: Source) -> Table:
    with _scan(source) as scan:
        schema, height = scan.collect_schema(), scan.select(pl.len()).collect().item()

    def batches() -> Iterator[Rows]:
        for first in range(0, height, _READ_ROWS):
            with _scan(source) as scan:
                frame = scan.slice(first, _READ_ROWS).collect()
            yield from slices(source.name, frame, first)

    return Table(source.name, schema, height, batches, source.checksum)


def write_parquet(frames: Iterator[pl.DataFrame], path: Path) -> None:
    first = plain(next(frames))
    failures: list[BaseException] = []

    def feed(*_: object) -> Iterator[pl.DataFrame]:
        try:
            yield from chain([first], map(plain, frames))
        except BaseException as error:  # Polars would pass it on as one of its own
            failures.append(error)

    try:
        register_io_source(feed, schema=first.schema).sink_parquet(path, row_group_size=_READ_ROWS)
    except pl.exceptions.ComputeError as error:
        raise OSError(first_line(error)) from error
    if failures:
        raise failures[0]


@contextmanager
def _scan(source: Source) -> Iterator[pl.LazyFrame]:
    try:
        with source.binary() as file:
            yield pl.scan_parquet(file.read() if hasattr(file, "mtime") else file)  # gzipped
    except pl.exceptions.PolarsError as error:
        raise InputError(
            f"{source.name} is no Parquet file that can be read ({first_line(error)}); "
            "write it again."
        ) from error
