"""What a matcher is: uses become queries, senses have keys, and the cosine compares them."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, Protocol

import numpy as np

from senselens.arrays import softmax
from senselens.definitions.calibration import Calibration
from senselens.definitions.candidates import CandidateGroup, candidate_groups
from senselens.definitions.headwords import Readout
from senselens.definitions.matchers.index import Index
from senselens.lexicon.dictionary import Dictionary
from senselens.lexicon.senses import Sense
from senselens.text.uses import Use

GROUPS_AT_ONCE = 2048


class GroupScores(NamedTuple):
    """What a matcher makes of the uses in one group. A use that cannot be read has NaN."""

    group: CandidateGroup
    probabilities: np.ndarray
    """(rows, senses)"""
    poor_fit: np.ndarray
    unlisted: np.ndarray | None = None


class Matcher(Protocol):
    @property
    def layers(self) -> tuple[int, ...]: ...

    @property
    def calibration(self) -> Calibration: ...

    @property
    def readout(self) -> Readout | None: ...

    def queries(self, uses: Sequence[Use], states: np.ndarray) -> np.ndarray:
        """From states of shape (uses, layers, width) to unit vectors: (uses, length)."""

    def keys(self, senses: Sequence[Sense]) -> np.ndarray:
        """Unit vectors: (senses, length)."""

    def scores(
        self, dictionary: Dictionary, uses: Sequence[Use], states: np.ndarray, queries: np.ndarray
    ) -> Iterator[GroupScores]:
        """The probabilities of each use's listed senses."""

    def index(self, *, build: bool) -> Index | None:
        """The whole dictionary's keys, unless they take long to make and `build` is false."""


def cosine_scores(
    matcher: Matcher, dictionary: Dictionary, uses: Sequence[Use], queries: np.ndarray
) -> Iterator[GroupScores]:
    """A softmax over the cosine and the prior features, weighted by the matcher's calibration."""
    calibration = matcher.calibration
    weights = np.array(calibration.clue_weights)
    for group, cosines in similarities(matcher, dictionary, uses, queries):
        probabilities = softmax(calibration.sharpness * cosines + group.prior_features @ weights)
        yield GroupScores(group, probabilities, cosines.max(axis=1) < calibration.poor_fit)


def similarities(
    matcher: Matcher, dictionary: Dictionary, uses: Sequence[Use], queries: np.ndarray
) -> Iterator[tuple[CandidateGroup, np.ndarray]]:
    """Each group of uses with its cosines: (rows, senses)."""
    found = candidate_groups(dictionary, uses)
    for first in range(0, len(found), GROUPS_AT_ONCE):
        some = found[first : first + GROUPS_AT_ONCE]
        keys = matcher.keys([sense for group in some for sense in group.senses])
        ends = np.cumsum([len(group.senses) for group in some])
        for group, own in zip(some, np.split(keys, ends[:-1]), strict=True):
            yield group, queries[group.rows] @ own.T
