"""Groups, units and scores from a table that `score` wrote. No model is needed."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from senselens import corpus
from senselens.corpus.shards import TEXT_COLUMNS
from senselens.errors import InputError
from senselens.scales.composites import COMPOSITES
from senselens.studies.grouped import Grouped, labels, some_columns, text_units
from senselens.tables import Rows, Table, TableLike, as_text, our_column, read_record
from senselens.tables.table import PREFIX
from senselens.text.uses import Use

ROW = "row"
_TARGET = ("target", "start", "end")
_PAIR = re.compile(r"[^\s:]+:[^\s:]+")
_DECIMAL = r"^\s*[^\w\s\[]?\d*[.,]\d*[1-9]"


def score_record(source: TableLike) -> dict[str, Any]:
    """The record that `score` left beside a file; empty if there is none."""
    is_file = isinstance(source, str | os.PathLike)
    record = read_record(Path(source).expanduser()) if is_file else {}
    return record if record.get("command") == "score" else {}


def text_column(table: Table, named: str | None, record: dict[str, Any]) -> str | None:
    """The one that the user names, else the one that `score` read."""
    earlier = record.get("finding", {}).get("text_column")
    return table.require(named) if named else table.find(*filter(None, [earlier]), *TEXT_COLUMNS)


def score_columns(
    table: Table, names: Sequence[str] | None, record: dict[str, Any], text: str | None
) -> dict[str, str]:
    """The column of each scale, or nothing unless the table holds them all.

    Beside texts, only columns of `score` count: a user's own `valence` may be people's ratings.
    """
    columns, first = list(table.schema), next(table.batches(), None)
    status = our_column(columns, "status")
    if first and status and (record or corpus.OK in first.cells(status)):
        after = columns[columns.index(status) + 1 :]
        names = names or [name for name in record.get("scales", ()) if our_column(columns, name)]
        if not names and our_column(columns, "target"):
            names = [name.removeprefix(PREFIX) for name in after if _is_score(first, name)]
        # Without a record, the columns before the status are taken to be the user's own.
        columns = columns if record or not after else after
    elif text or table.find("word"):
        return {}
    found = {name: column for name in names or () if (column := our_column(columns, name))}
    if found and not (text or table.find("word")):  # no model could make up for a missing column
        return {name: found.get(name) or table.require(name) for name in names or ()}
    return found if len(found) == len(set(names or ())) else {}


def group_scores(
    table: Table, columns: dict[str, str], text: str | None, *, by: str, unit: str | None
) -> tuple[Grouped, np.ndarray]:
    """The rows, and their scores: (rows, scales)."""
    quoted = text or table.find("word")
    group, units = table.require(by), unit and table.require(unit)
    status, *target = (our_column(table.schema, name) for name in ("status", *_TARGET))
    rows = some_columns(table, [group, units, status, quoted, *target, *columns.values()])
    if not rows.frame.height:
        raise InputError(f"{table.name} has no rows below its header; check the file.")
    values = np.column_stack([rows.floats(column) for column in columns.values()])

    if units:
        unit_of = labels(rows, units)
    elif quoted:
        unit_of = text_units(rows, quoted)
    else:
        unit_of = pl.int_range(len(values), eager=True).cast(pl.String)
    frame = pl.DataFrame({"group": labels(rows, group), "unit": unit_of})
    if status:
        statuses = labels(rows, status).str.to_lowercase()
        frame = frame.with_columns(status=statuses.fill_null("no status"))
    name = unit or ("text" if text else "word" if quoted else ROW)
    grouped = Grouped.of(frame, quoted_uses(rows, quoted), by, name)
    unscored = np.intersect1d(grouped.ok, np.flatnonzero(np.isnan(values).any(axis=1)))
    return grouped.failing(unscored, "no score").failing(rows.problems, "unreadable"), values


def quoted_uses(rows: Rows, text: str | None) -> list[Use]:
    """The texts of this column as written. Without offsets, a use has an empty target."""
    texts = as_text(rows.frame[text]).fill_null("") if text else rows.cells(None)
    target, *sides = (our_column(rows.frame.columns, name) for name in _TARGET)
    starts, ends = (  # beside whole texts, a start and an end are the user's own
        pl.Series(rows.cells(target and side), dtype=pl.String)
        .cast(pl.Float64, strict=False)
        .cast(pl.Int64, strict=False)
        .fill_null(0)
        for side in sides
    )
    return list(map(Use, texts, starts, ends))


def _is_score(rows: Rows, column: str) -> bool:
    """It has a scale's name, or most cells have decimals, as a joined year has not."""
    name = column.removeprefix(PREFIX)
    if name in COMPOSITES or _PAIR.fullmatch(name):
        return True
    cells = as_text(rows.frame[column]).drop_nulls()
    is_other = name.startswith(("top_", "probability"))
    return not is_other and 2 * cells.str.contains(_DECIMAL).sum() > len(cells)
