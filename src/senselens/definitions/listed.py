"""Rank the senses that the dictionary lists for each use."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from senselens.arrays import softmax
from senselens.definitions.candidates import Choice, choices
from senselens.definitions.matcher import Matcher
from senselens.definitions.results import Definition, Ranking
from senselens.lexicon.dictionary import Dictionary
from senselens.text.uses import Use

_CHOICES_AT_ONCE = 2048


def rank_listed(
    matcher: Matcher,
    dictionary: Dictionary,
    uses: Sequence[Use],
    queries: np.ndarray,
    top: int | None,
) -> list[Ranking]:
    """A use with no listed sense, or whose query is NaN, gets no definitions."""
    calibration = matcher.calibration
    weights = np.array(calibration.clue_weights)
    rankings = [Ranking()] * len(uses)
    for choice, cosines in similarities(matcher, dictionary, uses, queries):
        probabilities = softmax(calibration.sharpness * cosines + choice.clues @ weights)
        orders = np.argsort(-probabilities, axis=1, kind="stable")[:, :top].tolist()
        fits = cosines.max(axis=1).tolist()
        for row, order, chances, fit in zip(choice.rows, orders, probabilities, fits, strict=True):
            if not math.isnan(fit):
                best = tuple(Definition.of(choice.senses[i], chances[i]) for i in order)
                rankings[row] = Ranking(best, poor_fit=fit < calibration.poor_fit)
    return rankings


def similarities(
    matcher: Matcher, dictionary: Dictionary, uses: Sequence[Use], queries: np.ndarray
) -> Iterator[tuple[Choice, np.ndarray]]:
    """Each group of uses with its cosines: (rows, senses)."""
    found = choices(dictionary, uses)
    for first in range(0, len(found), _CHOICES_AT_ONCE):
        some = found[first : first + _CHOICES_AT_ONCE]
        keys = matcher.keys([sense for choice in some for sense in choice.senses])
        ends = np.cumsum([len(choice.senses) for choice in some])
        for choice, own in zip(some, np.split(keys, ends[:-1]), strict=True):
            yield choice, queries[choice.rows] @ own.T
