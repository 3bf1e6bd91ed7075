"""Tables in memory: lists, and pandas and Polars frames. pandas is never imported first."""

import sys
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import Any

import numpy as np
import polars as pl
import xxhash

from senselens.errors import InputError
from senselens.tables.cells import as_text, inferred_column, plain
from senselens.tables.table import BATCH_ROWS, Rows, Table, free_name, unique_names
from senselens.text.uses import Use


def is_frame(table: object) -> bool:
    return isinstance(table, pl.DataFrame) or _is_pandas(table)


def open_memory(table: Any, name: str = "The table") -> Table:
    frame = to_polars(table)

    def checksum() -> str:
        state = xxhash.xxh3_128(str(frame.schema).encode())
        for series in frame:
            state.update(as_text(series).hash().to_numpy().tobytes())
        return state.hexdigest()

    return Table(name, frame.schema, frame.height, lambda: slices(name, frame, 0), checksum)


def slices(name: str, frame: pl.DataFrame, before: int) -> Iterator[Rows]:
    for first in range(0, frame.height, BATCH_ROWS):
        part = frame.slice(first, BATCH_ROWS)
        yield Rows(name, part, range(before + first + 1, before + first + part.height + 1))


def to_polars(table: Any) -> pl.DataFrame:
    if isinstance(table, pl.LazyFrame):
        table = table.collect()
    if isinstance(table, pl.DataFrame):
        if pl.Object not in table.dtypes:
            return table
        return _frame(
            {each.name: each.to_list() if each.dtype == pl.Object else each for each in table}
        )
    if _is_pandas(table):
        names = unique_names(map(str, table.columns))
        return _frame({name: _from_pandas(table.iloc[:, at]) for at, name in enumerate(names)})
    if isinstance(table, Mapping | bytes) or not isinstance(table, Iterable):
        raise InputError(
            f"A {type(table).__name__} is no table; give a path, a list of texts or a frame."
        )
    items = list(table)
    if items and all(map(is_frame, items)):  # as pandas reads a file in chunks
        return pl.concat(map(to_polars, items), how="diagonal_relaxed")
    if any(isinstance(item, Use) for item in items):
        items = [item if isinstance(item, Mapping) else {"text": item} for item in items]
    if items and all(isinstance(item, Mapping) for item in items):
        keys = dict.fromkeys(key for item in items for key in item)
        return _frame({str(key): [item.get(key) for item in items] for key in keys})
    return _from_values("text", items).to_frame()


def frame_columns(frame: Any, names: Collection[str]) -> list[pl.Series]:
    """Those of the named columns that a pandas or Polars frame has."""
    held = [name for name in dict.fromkeys(frame.columns) if name in names]
    return to_polars(frame[held]).get_columns() if _is_pandas(frame) else [frame[n] for n in held]


def is_missing(value: object) -> bool:
    """None, NaN, or one of pandas' own missing values."""
    if "pandas" in sys.modules:
        return sys.modules["pandas"].isna(value) is True
    return value is None or (isinstance(value, float | np.floating) and bool(np.isnan(value)))


def like(table: Any, frame: pl.DataFrame) -> Any:
    """A result as a pandas frame if `table` is one, and else as it is."""
    if not _is_pandas(table):
        return plain(frame)
    return sys.modules["pandas"].DataFrame({each.name: _to_pandas(each) for each in plain(frame)})


def with_added(table: Any, rows: np.ndarray, added: pl.DataFrame) -> Any:
    """The given rows of the user's own frame, with its types and index, and our columns after."""
    if not _is_pandas(table):
        return table[rows].hstack(added)
    ours = like(table, added)
    theirs = table.iloc[rows]
    joined = sys.modules["pandas"].concat([theirs.reset_index(drop=True), ours], axis=1)
    return joined.set_axis(theirs.index)


def _is_pandas(table: object) -> bool:
    return "pandas" in sys.modules and isinstance(table, sys.modules["pandas"].DataFrame)


def _from_pandas(series: Any) -> pl.Series | list[Any]:
    if isinstance(series.dtype, np.dtype) and series.dtype.kind in "biuf":
        return pl.Series(series.to_numpy(), nan_to_null=True)
    return series.astype(object).where(series.notna(), None).tolist()


def _frame(columns: Mapping[str, pl.Series | list[Any]]) -> pl.DataFrame:
    """A column that holds `Use`s becomes their texts, with columns for their other fields."""
    spelled = dict(columns)
    for name, cells in columns.items():
        if isinstance(cells, list) and any(isinstance(cell, Use) for cell in cells):
            spelled[name] = [cell.text if isinstance(cell, Use) else cell for cell in cells]
            for field in ("start", "end", "lemma", "pos"):
                values = [getattr(c, field) if isinstance(c, Use) else None for c in cells]
                if any(value is not None for value in values):
                    spelled[free_name(field, spelled)] = values
    return pl.DataFrame(
        {
            name: _from_values(name, cells) if isinstance(cells, list) else cells
            for name, cells in spelled.items()
        }
    )


def _from_values(name: str, values: list[Any]) -> pl.Series:
    values = [value.item() if isinstance(value, np.generic) else value for value in values]
    values = [None if isinstance(value, float) and np.isnan(value) else value for value in values]
    return inferred_column(name, values)


def _to_pandas(series: pl.Series) -> Any:
    """Polars' own conversion needs pyarrow, which pandas users may not have."""
    pandas = sys.modules["pandas"]
    if series.dtype.is_integer() and series.has_nulls():
        return pandas.array(series.to_list(), dtype="Int64")
    if series.dtype.is_numeric():
        return series.to_numpy(writable=True)
    return pandas.Series(list(series.to_numpy()) if series.dtype == pl.Array else series.to_list())
