"""The values of cells: their types, and how text spells a number or a missing value."""

import datetime
import json
import re
from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
import polars as pl

from senselens.errors import TargetError

MIXED = pl.Struct({"senselens_json": pl.String})
"""The type of a column whose values are nested or of several kinds. Each is kept as JSON."""

MISSING = ("NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL")
"""How R, pandas, spreadsheets and databases write a missing value. Every reader uses this list."""
NUMBER_FORMAT = "write a number, with a decimal point and no thousands separator"
NOT_WHOLE = "offsets are not two whole numbers"

_GROUPED = r"^[+-]?[1-9][0-9]{0,2}%s[0-9]{3}$"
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


def parse_numbers(cells: pl.Series) -> tuple[np.ndarray, np.ndarray]:
    """A column as floats, with NaN for missing values, and the positions of cells that are neither.

    `0,5` is a half. `1,000` may be one or a thousand, so it is a number only in a column whose
    other cells show that the comma is a decimal sign. There, `1.000` is in doubt instead.
    """
    cells = as_text(cells)
    values = cells.cast(pl.Float64, strict=False)
    if values.null_count() == cells.null_count() and values.is_finite().all():
        return values.to_numpy(writable=True), np.arange(0)
    cells = cells.str.strip_chars().str.replace("\u2212", "-")
    cells = cells.set(cells.str.to_lowercase().is_in(["", *map(str.lower, MISSING)]), None)
    if not cells.filter(cells.str.contains(",")).str.contains(_GROUPED % ",").all():
        cells = cells.set(cells.str.contains(_GROUPED % r"\."), "").str.replace(",", ".")
    values = cells.cast(pl.Float64, strict=False)
    faulty = cells.is_not_null() & ~values.is_finite().fill_null(False)
    return values.set(faulty, None).to_numpy(writable=True), faulty.arg_true().to_numpy()


def parse_number(cell: str) -> float | None:
    """`parse_numbers` for one cell: None for a missing value, and ValueError for other text."""
    if cell.isascii() and cell.isdecimal() and len(cell) < 16:  # Offsets come a million at a time.
        return float(cell)
    (value,), faulty = parse_numbers(pl.Series([cell]))
    if len(faulty):
        raise ValueError(cell)
    return None if np.isnan(value) else float(value)


def parse_offsets(start: str | None, end: str | None) -> tuple[int, int] | None:
    """Two cells as a span, or None if both are empty. pandas writes 7 as 7.0 beside a gap."""
    if not (start or end):
        return None
    try:
        first, last = (parse_number((cell or "").removesuffix(".0")) for cell in (start, end))
    except ValueError:
        first = last = None
    if first is None or last is None or first % 1 or last % 1:
        raise TargetError("Its offsets are not two whole numbers; correct them.", NOT_WHOLE)
    return int(first), int(last)


def kind_of(value: Any) -> type:
    """The value's type, or `object` if a Polars column of that type would change the value."""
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
    return [None if cell is None else json.loads(cell) for cell in safely_named(series).struct[0]]


def safely_named(series: pl.Series) -> pl.Series:
    """The series, renamed if Polars would take its name, such as `^x$` or `*`, for a pattern.

    Even the methods of a series select it by name, so a user's column passes through here first.
    """
    return series.alias("cells") if series.name.startswith(("^", "*")) else series


def as_json(series: pl.Series) -> pl.Series:
    """Each cell as JSON."""
    series = safely_named(series)
    if series.dtype in (pl.Object, pl.Binary):
        series = inferred_column(series.name, values_of(series))
    if series.dtype == MIXED:
        return series.struct[0]
    wrapped = series.alias("v").to_frame().to_struct().struct.json_encode()
    cells = wrapped.str.strip_prefix('{"v":').str.strip_suffix("}")
    return cells.set(series.is_null(), None).alias(series.name)


def as_text(series: pl.Series) -> pl.Series:
    """Any column as strings, with nested values as JSON. The result is `safely_named`."""
    series = safely_named(series)
    if isinstance(series.dtype, pl.List | pl.Array) and series.dtype.inner.is_numeric():
        return as_json(series)
    if series.dtype.is_nested() or series.dtype in (pl.Object, pl.Binary, pl.Duration):
        texts = [None if value is None else cell_text(value) for value in values_of(series)]
        return pl.Series(series.name, texts, pl.String)
    return series.cast(pl.String)


def are_nested(series: pl.Series) -> pl.Series:
    """Which cells hold a list or an object."""
    series = safely_named(series)
    if series.dtype == MIXED:
        return series.struct[0].str.contains(r"^[\[{]").fill_null(False)
    return series.is_not_null() & series.dtype.is_nested()


def plain(frame: pl.DataFrame) -> pl.DataFrame:
    """The frame with its mixed columns as text."""
    mixed = (series for series in frame if series.dtype == MIXED)
    return frame.with_columns(as_text(series).alias(series.name) for series in mixed)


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
