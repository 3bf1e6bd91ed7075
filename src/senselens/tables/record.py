"""The record beside an output, and the apostrophes that keep spreadsheets from running text."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from importlib.metadata import version
from pathlib import Path
from typing import Any, cast

import polars as pl

from senselens.progress import notice
from senselens.record import Record
from senselens.store import atomic
from senselens.tables.cells import safely_named
from senselens.tables.source import checksum
from senselens.tables.table import Rows, Table

_NUMBER = r"^[+-](?:[0-9]+[.,]?[0-9]*|[.,][0-9]+)(?:[eE][+-]?[0-9]+)?$"


def record_path(path: Path) -> Path:
    return path.with_name(path.name + ".json")


def read_record(path: Path) -> Record:
    """The record that we wrote beside a table, or nothing."""
    try:
        record = json.loads(record_path(path).read_bytes())
    except (OSError, ValueError):
        return {}
    is_ours = isinstance(record, dict) and {"version", "output"} <= record.keys()
    return cast(Record, record if is_ours else {})


def matching_record(path: Path) -> Record:
    """The record beside a table, unless the table has been changed or replaced since."""
    if not (path.is_file() and (record := read_record(path))):
        return {}
    with path.open("rb") as file:
        return record if record["output"].get("checksum") == checksum(file) else {}


def write_record(path: Path, record: Mapping[str, Any]) -> None:
    content = {"version": version("senselens"), **record}
    with atomic(record_path(path)) as draft:
        draft.write_text(json.dumps(content, indent=2, default=str) + "\n", "utf-8")


@dataclass
class Apostrophes:
    """Puts apostrophes before formulas, and notes what is needed to take exactly those off.

    Listing every guarded cell would make the record as long as a corpus of tweets, so it lists
    the guarded columns, and the rare cells that looked guarded when they came.
    """

    header: list[int] = field(default_factory=list)
    columns: set[int] = field(default_factory=set)
    own: dict[int, list[int]] = field(default_factory=dict)
    height: int = 0

    def guard_header(self, names: list[str]) -> list[str]:
        self.header = _is_formula(pl.Series(names, dtype=pl.String)).arg_true().to_list()
        return ["'" + name if at in self.header else name for at, name in enumerate(names)]

    def guard(self, frame: pl.DataFrame) -> pl.DataFrame:
        guarded = []
        for at, series in enumerate(frame):
            if series.dtype != pl.String:
                continue
            if (own := _looks_guarded(series)).any():
                self.own.setdefault(at, []).extend(own.arg_true().cast(pl.Int64) + self.height)
            if (formulas := _is_formula(series)).any():
                self.columns.add(at)
                guarded.append(("'" + series).zip_with(formulas, series).alias(series.name))
        self.height += frame.height
        return frame.with_columns(guarded)

    def as_json(self) -> dict[str, Any]:
        columns = [
            {"column": at, "except_rows": self.own.get(at, [])} for at in sorted(self.columns)
        ]
        return {"header": self.header, "cells": columns}


def without_apostrophes(table: Table, path: Path) -> Table:
    """The table as it was before we wrote it, if the record beside it is about this very file."""
    try:
        written = read_record(path)["output"]
        header = set(written["apostrophes"]["header"])
        own = {each["column"]: each["except_rows"] for each in written["apostrophes"]["cells"]}
        recorded = written["checksum"]
    except (KeyError, TypeError):
        return table
    if not (header or own):
        return table
    if recorded != table.checksum():
        notice(f"{path} has changed since its record was written, so leading apostrophes stay.")
        return table
    names = [name[1:] if at in header else name for at, name in enumerate(table.schema)]

    def batches() -> Iterator[Rows]:
        first = 0
        for rows in table.batches():
            cells = list(map(safely_named, rows.frame))
            position = pl.int_range(first, first + rows.frame.height, eager=True)
            for at, kept in own.items():
                ours = _looks_guarded(cells[at]) & ~position.is_in(kept)
                cells[at] = cells[at].str.slice(1).zip_with(ours, cells[at])
            first += rows.frame.height
            yield replace(rows, frame=pl.DataFrame(dict(zip(names, cells, strict=True))))

    schema = pl.Schema(dict.fromkeys(names, pl.String))
    return replace(table, schema=schema, batches=batches, checksum=lambda: recorded + " unguarded")


def _is_formula(series: pl.Series) -> pl.Series:
    return (series.str.contains(r"^[=+\-@]") & ~series.str.contains(_NUMBER)).fill_null(False)


def _looks_guarded(series: pl.Series) -> pl.Series:
    return series.str.starts_with("'").fill_null(False) & _is_formula(series.str.slice(1))
