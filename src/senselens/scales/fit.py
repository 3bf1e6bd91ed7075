"""A scale from rated words or uses."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from senselens import stats
from senselens.errors import InputError
from senselens.lexicon.languages import ENGLISH
from senselens.progress import notice
from senselens.record import Record
from senselens.scales.core.labels import as_rated_list
from senselens.scales.directions import TermArrays, ridge
from senselens.scales.files.ratings import read_items
from senselens.scales.folds import FOLDS, deal, word_groups
from senselens.scales.scale import Pole, Scale, Term
from senselens.scales.source import SpaceSource
from senselens.scales.words import NOTICE
from senselens.tables import TableLike

MIN_WORDS = 10
AUTO = "auto"

# A built-in scale must correlate with the ratings by this many standard errors to be the start.
_AUTO_ERRORS = 3.0


@dataclass(frozen=True)
class FittedScale:
    scale: Scale
    agreement: stats.Correlation
    """Between the ratings and the scores of words that were left out of the fit."""
    start: str | None
    """The scale that the fit started from."""
    predictions: pl.DataFrame
    """Each item's `word`, `rating`, and `predicted` rating when its word was left out."""
    record: Record


def fit(
    lens: SpaceSource,
    ratings: TableLike,
    *,
    name: str | None = None,
    column: str | None = None,
    start: str | Scale | None = AUTO,
    seed: int = 0,
) -> FittedScale:
    """FittedScale a scale to ratings, as a correction of the scale `start`.

    `auto` takes the built-in scale that agrees best with the ratings, if one clearly does.
    """
    if lens.method == "basis":
        raise InputError("A fitted scale is no axis of a basis; use `method='projection'`.")
    vectors, dictionary = lens.builder().terms, lens.catalogue.dictionary
    items = read_items(ratings, dictionary)
    column = column or (name and items.column_for(name)) or items.only_column()
    terms, values = items.rated(column)
    groups = word_groups(terms, dictionary) if terms else np.zeros(0, int)
    if len(set(groups)) < MIN_WORDS or not np.ptp(values):
        raise InputError(f"A fit needs {MIN_WORDS} different words, with ratings that differ.")
    if any(term.is_bare for term in terms):
        notice(NOTICE)
    starts = _starts(lens, start)
    offsets = vectors.of_terms([*terms, *(t for each in starts for t in each.terms)])[: len(terms)]
    axes = [TermArrays.of(each, vectors.of_terms(each.terms)).direction() for each in starts]
    choice = SeedDirections(np.reshape(axes, (-1, offsets.shape[1])), must_fit=start == AUTO)
    folds = deal(groups, values > values.mean(), FOLDS, np.random.default_rng(seed))
    predicted = _left_out(offsets, values, folds, choice)
    first = None
    if (best := choice.best(offsets, values)) is not None:
        first = starts[best]
        if np.cov(offsets @ axes[best], values)[0, 1] < 0:
            first = Scale(first.name, first.high, first.low)
    seed_name = first.name if first else None
    record: Record = {"command": "scales fit", "column": column, "start": seed_name}
    return FittedScale(
        _scale(name or column, terms, values, first),
        stats.correlation(predicted, values),
        seed_name,
        pl.DataFrame({"word": [t.word for t in terms], "rating": values, "predicted": predicted}),
        lens.record | record | {"seed": seed},
    )


@dataclass(frozen=True)
class SeedDirections:
    """The directions that a fit may start from: (starts, width)."""

    axes: np.ndarray
    must_fit: bool

    def best(self, offsets: np.ndarray, values: np.ndarray) -> int | None:
        if not len(self.axes) or not np.ptp(values):
            return None
        fits = np.abs(np.corrcoef(values, self.axes @ offsets.T)[0, 1:])
        clear = np.arctanh(min(fits.max(), 0.999)) * np.sqrt(len(values)) > _AUTO_ERRORS
        return int(fits.argmax()) if clear or not self.must_fit else None

    def fit(self, offsets: np.ndarray, values: np.ndarray) -> np.ndarray:
        best = self.best(offsets, values)
        return ridge(
            offsets, values, np.zeros_like(offsets[0]) if best is None else self.axes[best]
        )


def _starts(lens: SpaceSource, start: str | Scale | None) -> list[Scale]:
    if start == AUTO:
        return lens.catalogue.composites if lens.dictionary.language == ENGLISH else []
    if len(named := [] if start is None else lens.catalogue.named([start])) > 1:
        raise InputError(f"{start} names several scales; start from one, or from auto or none.")
    return [as_rated_list(scale) for scale in named]


def _left_out(
    offsets: np.ndarray, values: np.ndarray, folds: np.ndarray, starts: SeedDirections
) -> np.ndarray:
    """Each fold's ratings as the other folds predict them. The start is chosen anew each time."""
    predicted = np.empty(len(values))
    for part in np.unique(folds):
        out = folds == part
        weights = starts.fit(offsets[~out], values[~out])
        predicted[out] = values[~out].mean() + (offsets[out] - offsets[~out].mean(axis=0)) @ weights
    return predicted


def _scale(name: str, terms: Sequence[Term], values: np.ndarray, start: Scale | None) -> Scale:
    """Terms above the mean rating form the high pole. The most extreme ones come first."""
    stage = max(term.stage for term in start.terms) + 1 if start else 1
    order = np.argsort(-np.abs(values - values.mean()), kind="stable")
    poles = []
    for side, is_high in (("low", False), ("high", True)):
        rows = [row for row in order if (values[row] > values.mean()) == is_high]
        own = tuple(replace(terms[row], rating=float(values[row]), stage=stage) for row in rows)
        poles.append(Pole(own[0].word, own + (start.poles[side].terms if start else ())))
    return Scale(name, *poles)
