"""Dates as people write them, as numbers."""

import numpy as np
import polars as pl

from senselens.errors import InputError

_DAY_SECONDS = 24 * 3600

# Each pattern finds a date in a cell. Of its formats, the one that reads the most cells is used.
_DATES = (
    (r"^(\d{4}-\d\d?-\d\d?)(?:$|[T ])", ["%Y-%m-%d"]),
    (r"^(\d{4}/\d\d?/\d\d?)(?:$|[T ])", ["%Y/%m/%d"]),
    (r"^(\d{4}-\d\d)$", ["%Y-%m"]),
    (r"^(\d\d?\.\d\d?\.\d{4})\b", ["%d.%m.%Y"]),
    (r"^(\d\d?/\d\d?/\d{4})\b", ["%d/%m/%Y", "%m/%d/%Y"]),
    (r"\b(\d\d? [A-Za-z]{3,9} \d{4})\b", ["%d %B %Y"]),
    (r"\b([A-Za-z]{3,9} \d\d?, \d{4})\b", ["%B %d, %Y"]),
)
_CLOCK = r"[T ](\d\d?):(\d\d)(?::(\d\d))?(?:.*?([AaPp])[Mm]\b)?"


def as_years(labels: pl.Series, column: str) -> np.ndarray:
    """Dates as years with a fraction, and NaN for other labels. Time zones are ignored."""
    days = pl.Series([None] * len(labels), dtype=pl.Date)
    for pattern, formats in _DATES:
        if not days.has_nulls():
            break
        found = labels.str.extract(pattern)
        *others, best = sorted(
            (found.str.to_date(each, strict=False) for each in formats), key=pl.Series.count
        )
        if any(other.count() == best.count() and not other.equals(best) for other in others):
            raise InputError(
                f"The dates in {column!r} could have the day or the month first; "
                "write them as 2020-12-31."
            )
        days = days.fill_null(best)
    hours, minutes, seconds, half = labels.str.extract_groups(_CLOCK).struct.unnest()
    hours = hours.cast(int)
    hours = hours.zip_with(half.is_null(), hours % 12 + 12 * half.is_in(["P", "p"]).cast(int))
    time = (3600 * hours + 60 * minutes.cast(int) + seconds.cast(int).fill_null(0)).fill_null(0)
    elapsed = days.dt.ordinal_day().cast(float) - 1 + time / _DAY_SECONDS
    return (days.dt.year() + elapsed / (365 + days.dt.is_leap_year().cast(int))).to_numpy()
