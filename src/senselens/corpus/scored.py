"""The scores that a table holds already, and the record that says how they were made."""

import os
import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from itertools import count
from pathlib import Path
from threading import Lock

import numpy as np
import polars as pl
from cachetools import LRUCache

from senselens.corpus.shards import TEXT_COLUMNS
from senselens.corpus.targets import OK
from senselens.errors import InputError
from senselens.record import Record
from senselens.tables import Rows, Table, TableLike, as_text, our_column
from senselens.tables.cells import parse_numbers
from senselens.tables.frames import frame_columns, is_frame
from senselens.tables.record import matching_record
from senselens.tables.table import PREFIX
from senselens.tables.word_sets import CATEGORY
from senselens.text.uses import Use

TARGET_COLUMNS = ("target", "start", "end")
_PAIR = re.compile(r"[^:]+:[^:]+")
_REMEMBERED_BYTES = 256 * 2**20

# A Polars frame has no place for a record, and pandas drops one in many operations. So the process
# remembers the latest runs' scores, and knows a frame by them after any filter, sort or join.
_runs: LRUCache[int, tuple[Record, pl.DataFrame]] = LRUCache(
    _REMEMBERED_BYTES, lambda run: min(run[1].estimated_size() + 100_000, _REMEMBERED_BYTES)
)
_run_numbers, _lock = count(), Lock()


def remember(record: Record, added: pl.DataFrame) -> None:
    """Keep the record of a run of `score` whose columns went into a frame."""
    scores = pl.DataFrame([added[column] for column in record["columns"].values()])
    with _lock:
        _runs[next(_run_numbers)] = record, scores


def score_runs(source: TableLike) -> list[Record]:
    """The records of the runs of `score` whose scores are in this table, the latest first."""
    if isinstance(source, str | os.PathLike):
        record = matching_record(Path(source).expanduser())
        own = [record] if record.get("command") == "score" else []
        return [*own, *record.get("earlier", [])]
    if not is_frame(source):
        return []
    with _lock:
        runs = [_runs[number] for number in sorted(_runs, reverse=True)]
    found, claimed = [], set[str]()
    for record, scores in runs:
        held = frame_columns(source, set(scores.columns) - claimed)
        if held and all(_is_from(column, scores[column.name]) for column in held):
            found.append(record)
            claimed.update(column.name for column in held)
    return found


def run_columns(run: Record, table: Table) -> dict[str, str]:
    """The column of each of a run's scales that is still in the table."""
    # Records of the first release list only the scales.
    named = run.get("columns") or {s: our_column(table.schema, s) or "" for s in run["scales"]}
    return {scale: column for scale, column in named.items() if column and column in table.schema}


def after_status(table: Table) -> list[str] | None:
    """The columns that follow a `status` of ours. Earlier ones may be people's own ratings."""
    first, columns = next(table.batches(), None), list(table.schema)
    statuses = [name for name in columns if unprefixed(name).lower() == "status"]
    ours = [name for name in statuses if first and OK in map(str.lower, first.cells(name))]
    if not ours and statuses and our_column(columns, "target"):
        ours = statuses[-1:]  # the first rows may all lack a result
    return columns[columns.index(ours[0]) + 1 :] if ours else None


def known_scales(columns: Sequence[str], names: Collection[str]) -> list[str]:
    """The scales among the columns, by name alone: those in `names`, and any `LOW:HIGH`."""
    found = map(unprefixed, columns)
    return list(dict.fromkeys(n for n in found if n.casefold() in names or _PAIR.fullmatch(n)))


def text_column(table: Table, named: str | None, run: Record | None = None) -> str | None:
    """The one that the user names, else the one that `score` read."""
    earlier = (run or {}).get("finding", {}).get("text_column")
    if column := named or (earlier and table.find(earlier)):
        return table.require(column)
    with suppress(InputError):  # Stored scores serve even where it is unclear what was scored.
        return table.text_column()
    return table.find(*TEXT_COLUMNS)


def columns_before(table: Table, score_column: str) -> list[str]:
    """The columns as they were when this one was written. A later run may have other targets."""
    columns = list(table.schema)
    before = columns[: columns.index(score_column)]
    return before if our_column(before, "status") else columns  # The user has reordered them.


def term_columns(columns: Sequence[str]) -> list[str]:
    """The `term` that a search wrote, and its `category` if it has one. A user's own are not."""
    if (term := our_column(columns, "term")) is None:
        return []
    found = columns[columns.index(term) :][:3]
    names = list(map(unprefixed, found))
    return (
        list(found[: names.index("target")])
        if names[1:2] == ["target"] or names[1:] == [CATEGORY, "target"]
        else []
    )


def uses_of_rows(
    rows: Rows, text: str | None, shared: dict[str, str], columns: Sequence[str] = ()
) -> Iterator[Use]:
    """Each row's use, by our offsets among `columns`. Without offsets, the target is empty."""
    target, *sides = (our_column(columns or rows.frame.columns, name) for name in TARGET_COLUMNS)
    starts, ends = (  # Without a target column, a start and an end are the user's own.
        np.nan_to_num(parse_numbers(rows.frame[side])[0]).astype(int).tolist()
        if target and side
        else [0] * rows.frame.height
        for side in sides
    )
    texts = _shared_strings(as_text(rows.frame[text]), shared) if text else rows.cells(None)
    return map(Use, texts, starts, ends)


def unprefixed(column: str) -> str:
    while column.startswith(PREFIX):
        column = column.removeprefix(PREFIX)
    return column


def _shared_strings(cells: pl.Series, shared: dict[str, str]) -> list[str]:
    """A long document stands in thousands of rows, and is copied out of the column only once."""
    _, firsts, places = np.unique(cells.hash().to_numpy(), return_index=True, return_inverse=True)
    distinct = [shared.setdefault(text or "", text or "") for text in cells.gather(firsts)]
    return [distinct[place] for place in places.tolist()]


def _is_from(column: pl.Series, scores: pl.Series) -> bool:
    values = column.cast(pl.Float32, strict=False).drop_nulls().drop_nans()
    return bool(len(values)) and bool(np.isin(values.to_numpy(), scores.to_numpy()).all())
