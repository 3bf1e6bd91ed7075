"""Rank the senses that the dictionary lists for each use."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from senselens.arrays import softmax
from senselens.definitions.candidates import CandidateGroup, candidate_groups
from senselens.definitions.matchers import Matcher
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
    for group, cosines in similarities(matcher, dictionary, uses, queries):
        probabilities = softmax(calibration.sharpness * cosines + group.prior_features @ weights)
        orders = np.argsort(-probabilities, axis=1, kind="stable")[:, :top].tolist()
        fits = cosines.max(axis=1).tolist()
        for row, order, own, fit in zip(group.rows, orders, probabilities, fits, strict=True):
            if not math.isnan(fit):
                best = tuple(Definition.of(group.senses[i], own[i]) for i in order)
                rankings[row] = Ranking(best, poor_fit=fit < calibration.poor_fit)
    return rankings


def similarities(
    matcher: Matcher, dictionary: Dictionary, uses: Sequence[Use], queries: np.ndarray
) -> Iterator[tuple[CandidateGroup, np.ndarray]]:
    """Each group of uses with its cosines: (rows, senses)."""
    found = candidate_groups(dictionary, uses)
    for first in range(0, len(found), _CHOICES_AT_ONCE):
        some = found[first : first + _CHOICES_AT_ONCE]
        keys = matcher.keys([sense for group in some for sense in group.senses])
        ends = np.cumsum([len(group.senses) for group in some])
        for group, own in zip(some, np.split(keys, ends[:-1]), strict=True):
            yield group, queries[group.rows] @ own.T
