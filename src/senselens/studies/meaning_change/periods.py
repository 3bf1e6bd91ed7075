"""Years or dates as a timeline of a few periods."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import polars as pl

from senselens.stats.labels import in_order
from senselens.studies.dates import as_years
from senselens.studies.grouped import GroupedUses, Notes
from senselens.tables.cells import parse_numbers

MAX_PERIODS = 12
_USES_A_PERIOD = 15
_MOSTLY = 0.8
_YEARS = (1, 2, 5, 10, 20, 25, 50, 100, 200, 500, 1000)


def times(labels: pl.Series, column: str) -> np.ndarray:
    """The labels as years with a fraction, and NaN where they are neither years nor dates."""
    numbers = parse_numbers(labels)[0]
    is_year = (numbers == np.round(numbers)) & (numbers >= 500) & (numbers <= 2500)
    return np.where(is_year, numbers, as_years(labels, column))


def in_time_order(groups: pl.Series, column: str) -> list[str]:
    """The distinct groups: by time if all are dates, and else as any labels are sorted."""
    labels = in_order(groups)
    years = times(pl.Series(labels, dtype=pl.String), column)
    return [labels[at] for at in np.argsort(years)] if np.isfinite(years).all() else labels


def in_periods(grouped: GroupedUses, notes: Notes) -> GroupedUses:
    """Put many years or dates into the shortest round periods that leave words enough uses."""
    frame = grouped.frame[grouped.ok]
    labels = frame["group"].unique().sort()
    if len(labels) <= MAX_PERIODS:
        return grouped
    years = times(labels, grouped.by)
    if (is_time := np.isfinite(years)).mean() < _MOSTLY:
        return grouped
    undated = grouped.frame["group"].is_in(labels.filter(~is_time).implode()).arg_true()
    grouped = grouped.failing(undated, f"no date under {grouped.by}")
    labels, years = labels.filter(is_time), years[is_time]
    usual = float(np.median(frame["word"].value_counts()["count"].to_numpy()))
    most = np.clip(usual // _USES_A_PERIOD, 3, MAX_PERIODS)
    names = next(
        names for period in _periods(years) if len(set(names := list(map(period, years)))) <= most
    )
    notes.add(
        f"The {len(labels):,} values of {grouped.by} were put into {len(set(names))} periods."
    )
    group = pl.col("group").replace_strict(labels, names, default=pl.col("group"))
    return replace(grouped, frame=grouped.frame.with_columns(group))


def is_timeline(groups: Sequence[str]) -> bool:
    """Whether there are more than two groups, each named by a number or a date."""
    return len(groups) > 2 and all(group[:1].isdecimal() for group in groups)


def _periods(years: np.ndarray) -> Iterator[Callable[[float], str]]:
    """Ways to name a time's period, from the shortest. The names sort in order of time."""
    if (years % 1).any():
        yield lambda year: str(_day(year))
        yield lambda year: str(_day(year) - (_day(year).astype(int) + 3) % 7)  # the week's Monday
        yield lambda year: str(_day(year))[:7]
        yield lambda year: f"{int(year)} Q{(int(str(_day(year))[5:7]) + 2) // 3}"
    for length in _YEARS:
        yield partial(_years_around, length=length)


def _years_around(year: float, length: int) -> str:
    first = int(year) // length * length
    return f"{first:04}" if length == 1 else f"{first:04}–{first + length - 1:04}"


def _day(year: float) -> np.datetime64:
    start, end = (np.datetime64(f"{int(year) + later:04}", "D") for later in (0, 1))
    return start + int((end - start).astype(int) * (year % 1) + 1e-6)
