"""Give a column of Python values one type without changing any of them."""

import datetime
import json
import re
from collections.abc import Collection, Sequence
from typing import Any

import polars as pl

MIXED = pl.Struct({"senselens_json": pl.String})
"""The type of a column whose values are nested or of several kinds. Each is kept as JSON."""

GAPS = ("NA", "N/A", "#N/A", "NaN", "NULL")
"""How R, spreadsheets and databases write an empty cell."""

_SURROGATE = re.compile("[\ud800-\udfff]")
_TYPES: dict[frozenset[type], pl.DataType] = {
    frozenset(): pl.String(),
    frozenset({str}): pl.String(),
    frozenset({bool}): pl.Boolean(),
    frozenset({int}): pl.Int64(),
    frozenset({float}): pl.Float64(),
    frozenset({int, float}): pl.Float64(),
    frozenset({datetime.date}): pl.Date(),
    frozenset({datetime.datetime}): pl.Datetime("us"),
    frozenset({datetime.date, datetime.datetime}): pl.Datetime("us"),  # midnight, in a workbook
}


def kind_of(value: Any) -> type:
    """The value's type, unless a column of that type might change it."""
    if (type(value) is int and abs(value) > 2**53) or _is_broken(value):
        return object
    return type(value)


def column_type(kinds: Collection[type]) -> pl.DataType:
    return _TYPES.get(frozenset(kinds) - {type(None)}, MIXED)


def column(name: str, values: Sequence[Any], dtype: pl.DataType) -> pl.Series:
    if dtype != MIXED:
        return pl.Series(name, values, dtype, strict=False)
    encoded = [None if value is None else _to_json(value) for value in values]
    return pl.Series("senselens_json", encoded, pl.String).to_frame().to_struct(name)


def inferred_column(name: str, values: Sequence[Any]) -> pl.Series:
    return column(name, values, column_type(set(map(kind_of, values))))


def values_of(series: pl.Series) -> list[Any]:
    """The Python values that a column was made from."""
    if series.dtype != MIXED:
        return series.to_list()
    return [None if cell is None else json.loads(cell) for cell in series.struct[0]]


def as_json(series: pl.Series) -> pl.Series:
    """Each cell as JSON."""
    if series.dtype in (pl.Object, pl.Binary):
        series = inferred_column(series.name, values_of(series))
    if series.dtype == MIXED:
        return series.struct[0]
    wrapped = series.alias("v").to_frame().to_struct().struct.json_encode()
    cells = wrapped.str.strip_prefix('{"v":').str.strip_suffix("}")
    return cells.set(series.is_null(), None).alias(series.name)


def as_text(series: pl.Series) -> pl.Series:
    """Any column as strings, with nested values as JSON."""
    if isinstance(series.dtype, pl.List | pl.Array) and series.dtype.inner.is_numeric():
        return as_json(series)
    if series.dtype.is_nested() or series.dtype in (pl.Object, pl.Binary, pl.Duration):
        texts = [None if value is None else cell_text(value) for value in values_of(series)]
        return pl.Series(series.name, texts, pl.String)
    return series.cast(pl.String)


def are_nested(series: pl.Series) -> pl.Series:
    """Which cells hold a list or an object."""
    if series.dtype == MIXED:
        return series.struct[0].str.contains(r"^[\[{]").fill_null(False)
    return series.is_not_null() & series.dtype.is_nested()


def plain(frame: pl.DataFrame) -> pl.DataFrame:
    """The frame with its mixed columns as text."""
    return frame.with_columns(as_text(series) for series in frame if series.dtype == MIXED)


def cell_text(value: Any) -> str:
    if isinstance(value, bool | list | dict):
        return _to_json(value)
    if isinstance(value, bytes):  # some writers of Parquet keep their strings so
        return value.decode(errors="backslashreplace")
    return _SURROGATE.sub("\ufffd", str(value))


def _is_broken(value: Any) -> bool:
    """Whether a string holds half a surrogate pair, as a tweet cut inside an emoji does."""
    return isinstance(value, str) and not value.isascii() and bool(_SURROGATE.search(value))


def is_blank(value: Any) -> bool:
    return value is None or (isinstance(value, str) and not value.strip())


def _to_json(value: Any) -> str:
    encoded = json.dumps(value, ensure_ascii=False, default=_jsonable)
    return encoded.encode(errors="backslashreplace").decode()  # half a surrogate pair


def _jsonable(value: Any) -> Any:
    return value.tolist() if hasattr(value, "tolist") else cell_text(value)
