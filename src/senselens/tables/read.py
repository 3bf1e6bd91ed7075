"""Open any table: a file, a folder, standard input, a list or a frame."""

import os
import re
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any, TypeAlias

import polars as pl

from senselens.errors import InputError
from senselens.paths import TableFile
from senselens.progress import notice
from senselens.tables.cells import plain
from senselens.tables.delimited import open_delimited
from senselens.tables.folder import join_tables, table_files
from senselens.tables.frames import open_memory
from senselens.tables.header import ExpectedHeader
from senselens.tables.jsonl import open_json, open_jsonl
from senselens.tables.kwic import with_joined_text
from senselens.tables.parquet import open_parquet
from senselens.tables.record import read_record, without_apostrophes
from senselens.tables.source import STDIN, Source
from senselens.tables.table import TEXT_COLUMNS, Rows, Table
from senselens.tables.word_sets import open_liwc, open_mapping
from senselens.tables.xlsx import open_xlsx

TableLike: TypeAlias = Any
"""A path, `-` for standard input, a list of texts or of dicts, or a pandas or Polars frame."""

_WORKBOOK = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_JSON_OBJECT = re.compile(rb'(\xef\xbb\xbf)?\s*\{\s*"[^"]*"\s*:')
_LIWC = re.compile(rb"(\xef\xbb\xbf)?%\s*[\r\n]\s*[0-9]+\s")
_JSON_ARRAY = re.compile(rb'(\xef\xbb\xbf)?\s*\[\s*\{\s*"')


def open_table(
    table: TableLike,
    *,
    expect: Collection[str] = (),
    headerless: bool = False,
    comments: bool = False,
    skip: Path | None = None,
) -> Table:
    """Learn a table's columns and height, so that its rows can be read in batches.

    The header is the row that holds the most of the names in `expect`. Where no row holds any, it
    is the first row below any title. With `headerless` there is then none. With that or
    `comments`, comment lines are left out. If `text` is expected, a `.txt` file without a header
    has one text a line, and a concordance gets its parts joined. `skip` is a file to leave out of
    a folder.
    """
    if isinstance(table, Table):
        return table
    expected = ExpectedHeader(expect, headerless, comments or headerless)
    if isinstance(table, Mapping):
        return open_mapping(table)
    if not isinstance(table, str | os.PathLike):
        return _with_text(open_memory(table), expected)
    file = TableFile.of(table)
    if file not in ("", STDIN) and os.path.isdir(Path(file).expanduser()):  # noqa: PTH112
        return _open_folder(file, expected, skip)
    return _open_file(file, expected)


def read_table(table: TableLike, *, expect: Collection[str] = (), headerless: bool = False) -> Rows:
    """All rows of a table at once. A row that cannot be read is an error."""
    opened = open_table(table, expect=expect, headerless=headerless)
    frames, numbers = [pl.DataFrame(schema=opened.schema)], list[int]()
    for rows in opened.batches():
        for position, problem in rows.problems.items():
            raise InputError(f"Row {rows.numbers[position]} of {rows.name}: {problem}.")
        frames.append(rows.frame)
        numbers.extend(rows.numbers)
    return Rows(opened.name, plain(pl.concat(frames)), numbers, has_header=opened.has_header)


def _with_text(table: Table, expected: ExpectedHeader) -> Table:
    lacks_text = "text" in expected.names and not table.find(*TEXT_COLUMNS)
    return with_joined_text(table) if lacks_text else table


def _open_file(file: TableFile, expected: ExpectedHeader) -> Table:
    return _with_text(_open_source(Source(file), expected), expected)


def _open_source(source: Source, expected: ExpectedHeader) -> Table:
    head = source.head(1024)
    if not head:
        raise InputError(f"{source.name} is empty; check the file.")
    if head.startswith(b"PAR1"):
        return open_parquet(source)
    if head.startswith(_WORKBOOK):
        return open_xlsx(source, expected)
    if source.suffix == ".dic" or _LIWC.match(head):
        return open_liwc(source)
    if source.suffix in (".jsonl", ".ndjson") and not _JSON_ARRAY.match(head):
        return open_jsonl(source)
    if source.suffix == ".json" or _JSON_ARRAY.match(head) or _JSON_OBJECT.match(head):
        return open_json(source)
    return without_apostrophes(open_delimited(source, expected), source.path)


def _open_folder(given: TableFile, expected: ExpectedHeader, skip: Path | None) -> Table:
    folder = Path(given).expanduser()
    skipped = skip and skip.resolve()
    paths = [path for path in table_files(folder) if path.resolve() != skipped]
    tables, others = {}, []
    for path in paths:
        file = given.at(path)
        table = _open_file(file, expected) if path.stat().st_size else None
        if table and (not expected.names or expected.optional or table.find(*expected.names)):
            tables[path.relative_to(folder).as_posix()] = table
        else:
            others.append(path)
    columns = " or ".join(map(repr, expected.names)) or "of any name"
    if not tables:
        raise InputError(f"{folder} holds no table with a column {columns}; check the path.")
    if others:
        notice(f"Left out {len(others):,} files with no column {columns}, such as {others[0]}.")
    # Results among their inputs would double the rows, but a folder of only results is read.
    if 0 < len(outputs := [name for name in tables if read_record(folder / name)]) < len(tables):
        notice(f"Left out {len(outputs):,} earlier results, such as {folder / outputs[0]}.")
        for name in outputs:
            del tables[name]
    return join_tables(str(folder), tables)
