"""The uses that a regression can take, and its design matrix."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl

from senselens import stats
from senselens.errors import InputError
from senselens.stats.formula import DesignMatrix, Factor, Term, Variable, variables_of
from senselens.stats.labels import find_group, listed
from senselens.studies.grouped import TERM, GroupedUses
from senselens.studies.regression.predictors import Predictor

MAX_WORDS = 200
"""How many words get a fixed effect. The uses of rarer ones are left out."""
WORD_COLUMNS = (TERM, "word", "lemma", "target")

_WORD = Variable("the word itself", "C")
_FEW_CODES = 8

References = Mapping[str, object] | Sequence[object] | object
"""By predictor; or levels, each written alone or as `party=left`."""


@dataclass(frozen=True)
class Model:
    """A formula with its data. `rows` are the positions of the uses that take part."""

    terms: Sequence[Term]
    predictors: Mapping[Variable, Predictor]
    rows: np.ndarray
    notes: Sequence[str] = ()

    @classmethod
    def of(cls, grouped: GroupedUses, terms: Sequence[Term]) -> "Model":
        """Leaves out uses with a missing value and copies of a text, and holds the words fixed."""
        predictors = {each: Predictor.read(grouped, each) for each in variables_of(terms)}
        model = cls(terms, predictors, np.arange(grouped.frame.height))
        model = model._complete()._without_copies(grouped)._with_words_fixed(grouped)
        for predictor in model.named:
            if np.ptp(predictor.values) == 0:
                value = predictor.levels[0] if predictor.levels else f"{predictor.values[0]:g}"
                raise InputError(
                    f"The predictor {predictor.name!r} is {value!r} in every use; leave it out."
                )
        return model._noting(*filter(None, map(_doubt, model.named)))

    @property
    def named(self) -> list[Predictor]:
        """The formula's own predictors."""
        return [each for variable, each in self.predictors.items() if variable != _WORD]

    @property
    def holds_words_fixed(self) -> bool:
        return _WORD in self.predictors

    @property
    def references(self) -> dict[str, str]:
        return {each.name: each.levels[0] for each in self.named if each.levels}

    @cached_property
    def centres(self) -> dict[Variable, float]:
        """A number that is never near zero, such as a year, is measured from its mean.

        With an interaction, the other predictors' rows would otherwise describe the year 0.
        """
        return {
            each.variable: float(each.values.mean())
            for each in self.named
            if each.levels is None and not each.values.min() <= 0 <= each.values.max()
        }

    @cached_property
    def design(self) -> DesignMatrix:
        levels = {variable: p.levels for variable, p in self.predictors.items() if p.levels}
        data = {
            variable: self._centred(variable, p.values) for variable, p in self.predictors.items()
        }
        return DesignMatrix.build(self.terms, data, levels)

    @cached_property
    def reported(self) -> list[int]:
        """The design's columns, without the intercept and the words' fixed effects."""
        columns = enumerate(self.design.columns)
        return [place for place, factors in columns if factors and factors[0].variable != _WORD]

    @property
    def coefficients(self) -> np.ndarray:
        """The reported columns as combinations: (reported, columns)."""
        return np.eye(len(self.design.columns))[self.reported]

    def fit(self, outcomes: np.ndarray, units: np.ndarray | None = None) -> stats.LeastSquares:
        return stats.LeastSquares(self.design.values, outcomes, units, names=self.design.names)

    def mean_row(self, fixed: Mapping[Variable, float]) -> np.ndarray:
        """The design's mean row if every use had these values, and kept its others: (columns,)."""
        row = self._column_means.copy()
        for place, factors in enumerate(self.design.columns):
            if any(factor.variable in fixed for factor in factors):
                row[place] = np.mean(math.prod(self._coded(factor, fixed) for factor in factors))
        return row

    def spread(self, factors: Sequence[Factor]) -> float:
        """What standardises a column: the standard deviations of its numbers, but for 0/1 ones."""
        numbers = (self.predictors[each.variable].values for each in factors if each.level is None)
        return float(np.prod([x.std(ddof=1) for x in numbers if not ((x == 0) | (x == 1)).all()]))

    def take(self, kept: np.ndarray) -> "Model":
        """The uses at some of its own positions."""
        predictors = {variable: each.take(kept) for variable, each in self.predictors.items()}
        return replace(self, predictors=predictors, rows=self.rows[kept])

    def with_references(self, references: References, units: np.ndarray) -> "Model":
        """Where none is named, the reference is the first level that has enough units."""
        chosen = dict(self._named_references(references))
        predictors, small = dict(self.predictors), []
        for each in self.named:
            if each.levels is None:
                continue
            counts = _unit_counts(each.values, units)
            is_large = counts >= stats.MIN_UNITS
            first = each.levels[is_large.argmax() if is_large.any() else counts.argmax()]
            predictors[each.variable] = each.with_reference(chosen.get(each.variable, first))
            small += [f"{each.name}[{each.levels[at]}]" for at in np.flatnonzero(~is_large)]
        few = f"These groups have fewer than {stats.MIN_UNITS} units: {listed(small)}."
        return replace(self, predictors=predictors)._noting(*[few] * bool(small))

    def _named_references(self, references: References) -> Iterator[tuple[Variable, str]]:
        categorical = {each.name.casefold(): each for each in self.named if each.levels}
        if isinstance(references, Mapping):
            wishes = [(str(name), level) for name, level in references.items()]
        else:
            given = references if isinstance(references, list | tuple) else [references]
            wishes = [_wish(str(each), categorical) for each in given if each is not None]
        for name, level in wishes:
            if (predictor := categorical.get(name.strip().casefold())) is None:
                raise InputError(
                    f"`reference` names {name!r}, which is no predictor with groups; choose from "
                    f"{listed([each.name for each in categorical.values()]) or 'none'}, or write "
                    f"C({name}) in the formula."
                )
            yield predictor.variable, find_group(predictor.levels or [], level)

    @cached_property
    def _column_means(self) -> np.ndarray:
        return self.design.values.mean(axis=0)

    def _centred(self, variable: Variable, values: np.ndarray) -> np.ndarray:
        return values - self.centres[variable] if variable in self.centres else values

    def _coded(self, factor: Factor, fixed: Mapping[Variable, float]) -> np.ndarray:
        predictor = self.predictors[factor.variable]
        values = np.asarray(fixed.get(factor.variable, predictor.values))
        if predictor.levels is None or factor.level is None:
            return self._centred(factor.variable, values)
        return values == predictor.levels.index(factor.level)

    def _noting(self, *notes: str) -> "Model":
        return replace(self, notes=[*self.notes, *notes])

    def _complete(self) -> "Model":
        missing = {each.name: np.isnan(each.values) for each in self.named}
        kept = np.flatnonzero(~np.any(list(missing.values()), axis=0))
        counts = "; ".join(
            f"{gaps.sum():,} no {name}" for name, gaps in missing.items() if gaps.any()
        )
        if not len(kept):
            raise InputError(f"No use has every predictor ({counts}); leave some out.")
        note = (
            f"{len(kept):,} of {len(self.rows):,} uses have every predictor. The others: {counts}."
        )
        return self.take(kept)._noting(*[note] * bool(counts))

    def _without_copies(self, grouped: GroupedUses) -> "Model":
        """Least squares weighs every use, so a text that was posted 500 times would decide it.

        Of the copies in one group and year, one stays, with all of its uses. It is chosen by a
        hash of its numbers, so that neither their size nor the order of rows decides.
        """
        frame = grouped.frame.select("text", "word")[self.rows].with_row_index()
        frame = frame.filter(pl.col("text").is_not_null(), pl.col("text").is_duplicated())
        places = frame["index"].to_numpy()
        values = {f"predictor {n}": each.values[places] for n, each in enumerate(self.named)}
        cells = [
            name
            for name, each in zip(values, self.named, strict=True)
            if each.levels or each.is_time
        ]
        frame = frame.with_columns(**values).with_columns(
            pl.col(cells).cast(float).floor(), order=pl.struct(*values).hash()
        )
        keys = ["text", "word", *cells]
        uses = [grouped.uses[row] for row in self.rows[places].tolist()]
        texts = {text: place for place, text in enumerate(sorted({use.text for use in uses}))}
        frame = frame.with_columns(
            written=pl.Series([texts[use.text] for use in uses], dtype=pl.Int64),
            start=pl.Series([use.start for use in uses], dtype=pl.Int64),
        ).sort("order", "written", "index")
        is_first = (pl.col("written") == pl.first("written").over(keys)) & pl.struct(
            *keys, "written", "start"
        ).is_first_distinct()
        copies = frame.filter(~is_first)["index"].to_numpy()
        if not len(copies):
            return self
        note = f"{len(copies):,} uses are in copies of other texts, which count once."
        return self.take(np.delete(np.arange(len(self.rows)), copies))._noting(note)

    def _with_words_fixed(self, grouped: GroupedUses) -> "Model":
        """Otherwise a different mix of words would pass for a different view of them."""
        frame = grouped.frame[self.rows]
        is_named = any(each.variable.column.lower() in WORD_COLUMNS for each in self.named)
        is_unit = (frame["unit"] == frame["word"]).all()
        if frame["word"].n_unique() < 2 or is_named or is_unit or not grouped.shares_words:
            return self
        words = Predictor.of_labels(_WORD, frame["word"].fill_null(""))
        places = words.values.astype(int)
        for each in self.named:
            own = np.empty(places.max() + 1)
            own[places] = each.values
            if (own[places] == each.values).all():
                return self._noting(
                    f"Each word has one {each.name}, so the mix of words cannot be held fixed."
                )
        commonest = np.argsort(-np.bincount(places), kind="stable")[:MAX_WORDS]
        kept = np.flatnonzero(np.isin(places, commonest))
        note = "The mix of words is held fixed."
        if rare := len(places) - len(kept):
            note += f" {rare:,} uses of words beyond the {MAX_WORDS} commonest are left out."
        # The words come first, so that a collinear predictor is the one that an error names.
        model = replace(
            self, terms=[(_WORD,), *self.terms], predictors={**self.predictors, _WORD: words}
        )
        return model.take(kept)._noting(note)


def _wish(text: str, categorical: Mapping[str, Predictor]) -> tuple[str, str]:
    """The predictor and the level that `party=left`, or `left` alone, names."""
    owners = [
        name
        for name, each in categorical.items()
        if text.casefold() in map(str.casefold, each.levels or [])
    ]
    name, is_pair, level = text.partition("=")
    if is_pair and not owners:
        return name, level
    if len(owners := owners or list(categorical)) != 1:
        raise InputError(
            f"Cannot tell which predictor has the reference {text!r}; name a predictor with "
            "groups too, as in party=left."
        )
    return owners[0], text


def _unit_counts(places: np.ndarray, units: np.ndarray) -> np.ndarray:
    """How many units each level has."""
    levels = places.max() + 1
    return np.bincount(pl.Series(units.astype(np.int64) * levels + places).unique() % levels)


def _doubt(predictor: Predictor) -> str | None:
    """A note on a column that may have been read otherwise than its author meant."""
    name = predictor.name
    if predictor.levels is not None:
        if len(set(map(str.casefold, predictor.levels))) < len(predictor.levels):
            return f"Some groups of {name} differ only in letter case, and are kept apart."
    elif not predictor.is_time:
        values = pl.Series(predictor.values).unique().to_numpy()
        if 2 < len(values) <= _FEW_CODES and np.isin(values, range(_FEW_CODES + 2)).all():
            return f"{name} is taken as a number. If its values name groups, write C({name})."
    return None
