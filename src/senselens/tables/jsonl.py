"""JSON Lines, with one object a line, and JSON."""

import json
from collections import defaultdict
from collections.abc import Iterator
from typing import IO, Any

import polars as pl

from senselens.errors import InputError, first_line
from senselens.tables.cells import as_json, column_type, kind_of
from senselens.tables.frames import open_memory
from senselens.tables.source import Source
from senselens.tables.table import RawRow, Table, batched
from senselens.tables.word_sets import open_mapping

MAX_COLUMNS = 16_384


def open_jsonl(source: Source) -> Table:
    kinds: dict[str, set[type]] = defaultdict(set)
    height = 0
    for _, _, fields in _objects(source):
        height += 1
        for key, value in (fields or {}).items():
            kinds[key].add(kind_of(value))
        if len(kinds) > MAX_COLUMNS:
            raise InputError(f"{source.name} has over {MAX_COLUMNS:,} different keys; drop some.")
    if height and not kinds:
        raise InputError(f"{source.name} is not JSON Lines; write one JSON object a line.")
    schema = pl.Schema({key: column_type(found) for key, found in kinds.items()})

    def read() -> Iterator[RawRow]:
        for number, line, fields in _objects(source):
            values = [(fields or {}).get(key) for key in schema]
            yield RawRow(number, values, len(line), "not a JSON object" if fields is None else None)

    return Table(
        source.name, schema, height, lambda: batched(source.name, schema, read()), source.checksum
    )


def open_json(source: Source) -> Table:
    """An array of objects or of texts, or an object of lists. Anything else is JSON Lines."""
    with source.text() as file:
        first = file.readline()
        value = _parsed(first)
        if isinstance(value, dict) and (file.read(4096).strip() or not _are_lists(value)):
            return open_jsonl(source)
        try:
            value = json.loads(first + file.read())
        except (ValueError, RecursionError) as error:
            raise InputError(
                f"{source.name} is not JSON ({first_line(error)}); correct it."
            ) from error
    if isinstance(value, dict) and _are_lists(value):
        return open_mapping(value, source.name)
    return open_memory(value if isinstance(value, list) else [value], source.name)


def write_jsonl(frame: pl.DataFrame, file: IO[bytes]) -> None:
    if not frame.height:
        return
    # Each row is joined from its cells' JSON, since mixed columns hold theirs already.
    members = [
        (
            json.dumps(series.name, ensure_ascii=False) + ":" + as_json(series).fill_null("null")
        ).alias(str(at))
        for at, series in enumerate(frame)
    ]
    lines = pl.DataFrame(members).select("{" + pl.concat_str(pl.all(), separator=",") + "}\n")
    file.write(lines.to_series().str.join("").item().encode())


def _objects(source: Source) -> Iterator[tuple[int, str, dict[str, Any] | None]]:
    with source.text() as file:
        for number, line in enumerate(file, 1):
            if line.isspace():
                continue
            value = _parsed(line)
            yield number, line, value if isinstance(value, dict) else None


def _parsed(line: str) -> Any:
    try:
        return json.loads(line)
    except (ValueError, RecursionError):
        return None


def _are_lists(fields: dict[str, Any]) -> bool:
    return all(isinstance(value, list) for value in fields.values())
