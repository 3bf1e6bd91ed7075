"""Definitions, synonyms and sameness of sense for uses whose vectors are at hand."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from senselens.definitions.arrays import softmax
from senselens.definitions.calibration import clues, pair_features
from senselens.definitions.matcher import Matcher
from senselens.definitions.results import Definition, Ranking
from senselens.definitions.trained import TrainedMatcher, load_matcher, shipped_matcher
from senselens.definitions.untrained import UntrainedMatcher
from senselens.encoder import Encoder
from senselens.lexicon.dictionary import Dictionary
from senselens.lexicon.senses import Sense
from senselens.progress import notice
from senselens.settings import FilePath
from senselens.text.targets import fold
from senselens.text.uses import Use

OPEN_TOP = 10
"""How many definitions open retrieval gives when all are asked for."""


class Definer:
    """Safe from any thread. `states` always has the shape (uses, `layers`, width)."""

    def __init__(
        self,
        encoder: Encoder,
        dictionary: Dictionary,
        *,
        layers: Sequence[int],
        matcher: FilePath | Matcher | None = None,
    ) -> None:
        """`layers` serve the untrained matcher; a trained one reads those it was trained on."""
        if matcher is None:
            matcher = shipped_matcher(encoder, dictionary)
            matcher = matcher or UntrainedMatcher(encoder, dictionary, layers)
        elif isinstance(matcher, str | os.PathLike):
            matcher = load_matcher(Path(matcher), encoder, dictionary)
        self.matcher: Matcher = matcher
        self.layers = matcher.layers
        self.trained = isinstance(matcher, TrainedMatcher)
        self._dictionary = dictionary
        self._noticed = False

    def rank(
        self, uses: Sequence[Use], states: np.ndarray, *, top: int | None, open: bool = False
    ) -> list[Ranking]:
        """Each word's own senses; the whole dictionary's with `open` or for an unlisted word."""
        if not len(uses) or not self._dictionary.size:
            return [Ranking()] * len(uses)
        return self._rank(uses, self.matcher.queries(uses, states), top, open)

    def synonyms(
        self, uses: Sequence[Use], states: np.ndarray, *, top: int = 5
    ) -> list[tuple[str, ...]]:
        """Other words that fit each use and its definition, the best first."""
        found = []
        for use, ranking in zip(uses, self.rank(uses, states, top=1), strict=True):
            own = self._dictionary.forms(fold(use.target))
            members = [m for d in ranking.definitions for m in self._dictionary.members(d.concept)]
            found.append(tuple(m.lemma for m in members if fold(m.lemma) not in own)[:top])
        return found

    def same_sense(
        self,
        uses: Sequence[Use],
        states: np.ndarray,
        other_uses: Sequence[Use],
        other_states: np.ndarray,
    ) -> np.ndarray:
        """For each use, the probability that it has the sense of the other at its place."""
        sides = (uses, states), (other_uses, other_states)
        one, other = (self.matcher.queries(*side) for side in sides)
        rankings = zip(*(self.rank(*side, top=None) for side in sides), strict=True)
        overlaps = np.array([_overlap(*pair) for pair in rankings])
        features = pair_features((one * other).sum(axis=1), overlaps)
        return 1 / (1 + np.exp(-features @ np.array(self.matcher.calibration.same_weights)))

    def _rank(
        self, uses: Sequence[Use], queries: np.ndarray, top: int | None, open: bool
    ) -> list[Ranking]:
        rankings = self._listed(uses, queries, top)
        readable = np.isfinite(queries).all(axis=1)
        rows = [
            r for r, own in enumerate(rankings) if readable[r] and (open or not own.definitions)
        ]
        found = self._retrieve([uses[row] for row in rows], queries[rows], top or OPEN_TOP, open)
        for row, definitions in zip(rows, found, strict=False):
            rankings[row] = replace(rankings[row], definitions=definitions, open=True)
        return rankings

    def _candidates(self, use: Use) -> Sequence[Sense]:
        return self._dictionary.candidates(use.target, lemma=use.lemma, pos=use.pos)

    def _listed(self, uses: Sequence[Use], queries: np.ndarray, top: int | None) -> list[Ranking]:
        calibration = self.matcher.calibration
        words: dict[tuple[str, str | None, str | None], list[int]] = {}
        for row in np.flatnonzero(np.isfinite(queries).all(axis=1)).tolist():
            words.setdefault((uses[row].target, uses[row].lemma, uses[row].pos), []).append(row)
        groups = [
            (rows, own) for rows in words.values() if (own := self._candidates(uses[rows[0]]))
        ]
        rankings = [Ranking()] * len(uses)
        if not groups:
            return rankings
        all_keys = self.matcher.keys([sense for _, senses in groups for sense in senses])
        ends = np.cumsum([len(senses) for _, senses in groups])
        for (rows, senses), keys in zip(groups, np.split(all_keys, ends[:-1]), strict=True):
            cosines = queries[rows] @ keys.T
            prior = clues(uses[rows[0]].target, senses) @ np.array(calibration.clue_weights)
            probabilities = softmax(calibration.sharpness * cosines + prior)
            orders = np.argsort(-probabilities, axis=1, kind="stable")[:, :top].tolist()
            poor = (cosines.max(axis=1) < calibration.poor_fit).tolist()
            for place, row in enumerate(rows):
                best = (Definition.of(senses[i], probabilities[place, i]) for i in orders[place])
                rankings[row] = Ranking(tuple(best), poor_fit=poor[place])
        return rankings

    def _retrieve(
        self, uses: Sequence[Use], queries: np.ndarray, top: int, build: bool
    ) -> list[tuple[Definition, ...]]:
        if not uses:
            return []
        if (index := self.matcher.index(build=build)) is None:
            if not self._noticed:
                notice(
                    f"The dictionary lacks {uses[0].target!r}. Words like it get no definition "
                    "unless you add --open, which first indexes the whole dictionary."
                )
            self._noticed = True
            return []
        hits = index.search(queries, top, sharpness=self.matcher.calibration.open_sharpness)
        return [
            tuple(Definition.of(self._member(use, c), p) for c, p in zip(*row, strict=True))
            for use, *row in zip(uses, *hits, strict=True)
        ]

    def _member(self, use: Use, concept: int) -> Sense:
        """The target's own sense in the concept, or else the concept's first."""
        own = (sense for sense in self._candidates(use) if sense.concept == concept)
        return next(own, None) or self._dictionary.members(concept)[0]


def _overlap(one: Ranking, other: Ranking) -> float:
    chances = {definition.concept: definition.probability for definition in one.definitions}
    return sum(chances.get(d.concept, 0.0) * d.probability for d in other.definitions)
