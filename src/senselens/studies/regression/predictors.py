"""A table's columns as predictors: numbers, dates or categories."""

import re
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from senselens.errors import InputError
from senselens.stats.formula import Variable
from senselens.stats.labels import in_order
from senselens.studies.dates import as_years
from senselens.studies.grouped import TERM, GroupedUses
from senselens.tables.cells import NUMBER_FORMAT, parse_numbers

_TIME_NAMES = re.compile(r"(?<![a-z])(year|date|time|decade|century|period|month|week|day)", re.I)
_MANY_LEVELS = 12


@dataclass(frozen=True)
class Predictor:
    """`values` (uses,) holds numbers, or places in `levels`. NaN marks a missing value."""

    variable: Variable
    values: np.ndarray
    levels: list[str] | None = None
    is_date: bool = False
    """Dates are held as years with a fraction, so that their slope is per year."""

    @classmethod
    def read(cls, grouped: GroupedUses, variable: Variable) -> "Predictor":
        if variable.function == "C":
            return cls.of_labels(variable, _labels(grouped, variable.column))
        cells = _cells(grouped, variable.column)
        numbers, faulty = _numbers(cells)
        if len(faulty):
            predictor = cls._of_text(variable, _labels(grouped, variable.column), faulty)
        else:
            predictor = cls(variable, numbers)
        if variable.function != "log":
            return predictor
        if predictor.levels is not None or (predictor.values <= 0).any():
            raise InputError(f"{variable} needs numbers above 0 in every row; leave out the log.")
        return cls(variable, np.log(predictor.values))

    @classmethod
    def of_labels(cls, variable: Variable, labels: pl.Series) -> "Predictor":
        levels = in_order(labels.drop_nulls().unique())
        places = labels.cast(pl.Enum(levels)).to_physical().cast(pl.Float64)
        return cls(variable, places.to_numpy(), levels)

    @classmethod
    def _of_text(
        cls, variable: Variable, labels: pl.Series, non_numbers: np.ndarray
    ) -> "Predictor":
        """One stray word must not turn a column of years into sixty groups unnoticed."""
        name, present = variable.column, labels.is_not_null().to_numpy()
        or_categories = f"or write C({name}) to take its values as groups"
        if 2 * len(non_numbers) <= present.sum():
            raise InputError(
                f"The column {name!r} holds numbers, but also {labels[int(non_numbers[0])]!r:.40}; "
                f"{NUMBER_FORMAT}, leave the cell empty, {or_categories}."
            )
        distinct = labels.drop_nulls().unique(maintain_order=True)
        years = as_years(distinct, name)
        if not np.isnan(years).any():
            values = labels.replace_strict(distinct, years, return_dtype=pl.Float64)
            return cls(variable, values.to_numpy(), is_date=True)
        look_numeric = distinct.str.contains(r"^\W?\d[\d\s.,:/%-]*$|\b(1[5-9]|20)\d\d\b").to_numpy()
        if np.isfinite(years).mean() > 0.5 or (
            len(distinct) > _MANY_LEVELS and look_numeric.mean() > 0.5
        ):
            example = distinct[int(np.isnan(years).argmax())]
            raise InputError(
                f"The column {name!r} holds {example!r:.40}, which is no number or date; write "
                f"them as 1250.5 or 2020-12-31, {or_categories}."
            )
        return cls.of_labels(variable, labels)

    @property
    def name(self) -> str:
        return str(self.variable)

    @property
    def is_time(self) -> bool:
        return self.levels is None and (self.is_date or bool(_TIME_NAMES.search(self.name)))

    def take(self, rows: np.ndarray) -> "Predictor":
        """Some uses that have a value, with only the levels that they have."""
        values = self.values[rows]
        if self.levels is None:
            return replace(self, values=values)
        kept, places = np.unique(values.astype(int), return_inverse=True)
        return replace(self, values=places, levels=[self.levels[place] for place in kept])

    def with_reference(self, level: str) -> "Predictor":
        """With this level first."""
        assert self.levels is not None
        order = np.argsort([each != level for each in self.levels], kind="stable")
        levels = [self.levels[place] for place in order]
        return replace(self, values=np.argsort(order)[self.values], levels=levels)


def _cells(grouped: GroupedUses, name: str) -> pl.Series:
    """A column as it is stored, which for numbers is much quicker than as labels."""
    rows = grouped.columns
    if rows is None or (name.lower() == TERM and not rows.find(name)):
        return _labels(grouped, name)
    return rows.frame[rows.require(name)].alias("").gather(grouped.frame["row"])


def _numbers(cells: pl.Series) -> tuple[np.ndarray, np.ndarray]:
    """`parse_numbers`, without its detour through text where the cells are numbers already."""
    if cells.dtype.is_numeric() and not (values := cells.cast(float)).is_infinite().any():
        return values.to_numpy(), np.arange(0)
    return parse_numbers(cells)


def _labels(grouped: GroupedUses, name: str) -> pl.Series:
    if grouped.columns is not None:
        return grouped.column(name)
    if name != grouped.by:
        raise InputError(
            "Words without texts can have only one predictor; score the table first, and give "
            "the result to regress."
        )
    return grouped.frame["group"]
