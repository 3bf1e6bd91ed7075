"""The labels of groups, classes and units: which are missing, which are equal, and their order."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence

import polars as pl

from senselens.errors import InputError
from senselens.progress import notice
from senselens.tables.cells import MISSING


def tidied(cells: pl.Series) -> pl.Series:
    """One spelling for each label, and null where a missing value was written.

    Labels that differ only in case or spaces take their most frequent spelling, and a year stored
    as 1990.0 becomes 1990. Among codes such as `EU`, `NA` is a code and not a gap.
    """
    counted = cells.drop_nulls().alias("label").value_counts()  # Only distinct labels are tidied.
    written, counts = counted.sort("count", "label", descending=[True, False])
    return cells.replace(written, _one_spelling(_trimmed(written), counts))


def _trimmed(cells: pl.Series) -> pl.Series:
    cells = cells.str.strip_chars().str.replace_all(r"\s+", " ").str.normalize()
    has_codes = (cells.str.contains("^[A-Z]{2}$") & (cells != "NA")).any()
    cells = cells.replace(["", *(gap for gap in MISSING if not (has_codes and gap == "NA"))], None)
    if cells.cast(pl.Float64, strict=False).null_count() == cells.null_count():
        return cells.str.replace(r"(\d)\.0+$", "$1")
    return cells


def _one_spelling(cells: pl.Series, counts: pl.Series) -> pl.Series:
    totals = Counter[str]()
    for label, count in zip(cells, counts, strict=True):
        if label is not None:
            totals[label] += count
    usual: dict[str, str] = {}
    merged = {}
    for label, _ in totals.most_common():
        if usual.setdefault(label.casefold(), label) != label:
            merged[label] = usual[label.casefold()]
    for label in list(merged)[:1]:
        more = f", as are {len(merged) - 1:,} more like it" if len(merged) > 1 else ""
        notice(f"The label {listed([label])} is taken for {listed([merged[label]])}{more}.")
    return cells.replace(merged) if merged else cells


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
