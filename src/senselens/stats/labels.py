"""The labels of groups, classes and units: which are missing, which are equal, and their order."""

import math
from collections.abc import Iterable, Sequence

import polars as pl

from senselens.errors import InputError

_MISSING = ["", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL"]


def tidied(cells: pl.Series) -> pl.Series:
    """Trimmed labels, null where R, pandas or a spreadsheet wrote a missing value.

    Among codes such as `EU`, `NA` is one more. A year that was stored as 1990.0 is 1990.
    """
    cells = cells.str.strip_chars().str.normalize()
    has_codes = (cells.str.contains("^[A-Z]{2}$") & (cells != "NA")).any()
    cells = cells.replace(_MISSING if has_codes else [*_MISSING, "NA"], None)
    are_numbers = cells.cast(pl.Float64, strict=False).null_count() == cells.null_count()
    return cells.str.replace(r"(\d)\.0+$", "$1") if are_numbers else cells


def in_order(labels: Iterable[str]) -> list[str]:
    """The distinct labels, sorted. If all are numbers, 9 comes before 10."""
    distinct = sorted(set(labels))
    numbers = all(math.isfinite(_number(label)) for label in distinct)
    return sorted(distinct, key=float) if numbers else distinct


def find_group(groups: Sequence[str], wanted: object) -> str:
    """The group with this label, or else the only one that differs in case or in writing 1.0."""
    label = str(wanted).strip()
    if label in groups:
        return label
    alike = [g for g in groups if g.casefold() == label.casefold() or _number(g) == _number(label)]
    if len(alike) != 1:
        raise InputError(f"There is no group {listed([label])}; choose from {listed(groups)}.")
    return alike[0]


def listed(labels: Sequence[str]) -> str:
    """The first few, for a message."""
    return ", ".join(repr(label[:60]) for label in labels[:8]) + (", …" if len(labels) > 8 else "")


def _number(label: str) -> float:
    try:
        return float(label)
    except ValueError:
        return math.nan
