"""Open retrieval: rank the whole dictionary's concepts for a use."""

import math
from collections.abc import Sequence
from functools import cached_property

import numpy as np
import torch

from senselens.arrays import softmax
from senselens.definitions.candidates import misspelt_senses
from senselens.definitions.headwords import Headwords, word_pieces
from senselens.definitions.matchers import Matcher
from senselens.definitions.matchers.index import Index, Neighbours
from senselens.definitions.results import Definition
from senselens.encoder import Encoder
from senselens.lexicon.dictionary import Dictionary
from senselens.lexicon.senses import Sense
from senselens.text.uses import Use

_SHORTLIST = 30
_HEADWORD_WEIGHT = 0.5  # against 1 for the key
_SHARPER = 1.5  # makes up for the lack of a prior; set on development data
_USES_AT_ONCE = 256


class Retriever:
    def __init__(self, encoder: Encoder, dictionary: Dictionary, matcher: Matcher) -> None:
        self._encoder, self._dictionary, self._matcher = encoder, dictionary, matcher

    def retrieve(
        self, index: Index, uses: Sequence[Use], states: np.ndarray, queries: np.ndarray, top: int
    ) -> list[tuple[Definition, ...]]:
        """The nearest keys, of which the best are weighed again by how well their words fit."""
        blocks = (slice(row, row + _USES_AT_ONCE) for row in range(0, len(uses), _USES_AT_ONCE))
        return [
            definitions
            for rows in blocks
            for definitions in self._block(index, uses[rows], states[rows], queries[rows], top)
        ]

    def _block(
        self, index: Index, uses: Sequence[Use], states: np.ndarray, queries: np.ndarray, top: int
    ) -> list[tuple[Definition, ...]]:
        own = [self._dictionary.candidates(use.target, lemma=use.lemma) for use in uses]
        meant = [
            () if senses else self._typo_senses(use) for use, senses in zip(uses, own, strict=True)
        ]
        hits = index.search(
            queries,
            max(top, _SHORTLIST),
            sharpness=self._matcher.calibration.open_sharpness,
            bonuses=[{s.concept: _typo_bonus(s) for s in reversed(senses)} for senses in meant],
        )
        # An unlisted word has no headword to recover: look-alikes would only mislead.
        listed = np.flatnonzero(list(map(bool, own)))
        if self._matcher.readout and len(listed):
            self._reweigh(hits, listed, self._matcher.readout(states[listed]))
        return [
            self._named(concepts, probabilities, [*own[row], *meant[row]], top)
            for row, (concepts, probabilities) in enumerate(zip(*hits, strict=True))
        ]

    def _reweigh(self, hits: Neighbours, rows: np.ndarray, lemmas: np.ndarray) -> None:
        """Redistribute each shortlist's probability by the lemma readout, in place."""
        concepts, places = np.unique(hits.concepts[rows, :_SHORTLIST], return_inverse=True)
        members = [self._dictionary.members(concept) for concept in concepts.tolist()]
        words = self._headwords([sense.lemma for senses in members for sense in senses])
        starts = np.cumsum([0, *map(len, members[:-1])])
        best = np.maximum.reduceat((torch.from_numpy(lemmas) @ words.T).numpy(), starts, axis=1)
        cosines = np.take_along_axis(best, places.reshape(len(rows), -1), axis=1)
        calibration, probabilities = self._matcher.calibration, hits.probabilities[rows]
        logits = np.log(probabilities.clip(1e-30)) / calibration.open_sharpness
        logits[:, :_SHORTLIST] += _HEADWORD_WEIGHT * cosines.clip(0)
        # What is left is mostly a choice among one word's senses, so their sharpness fits.
        weights = softmax(_SHARPER * calibration.sharpness * logits)
        mass, weight = (part[:, :_SHORTLIST].sum(axis=1) for part in (probabilities, weights))
        weights *= (mass / weight)[:, None]
        weights[:, _SHORTLIST:] = np.minimum(weights, probabilities)[:, _SHORTLIST:]
        hits.probabilities[rows] = weights

    def _named(
        self, concepts: np.ndarray, probabilities: np.ndarray, own: Sequence[Sense], top: int
    ) -> tuple[Definition, ...]:
        """A concept goes by the target's own sense if it has one, or else by its first."""
        order = np.argsort(-probabilities, kind="stable")[:top]
        names = {sense.concept: sense for sense in reversed(own)}
        senses = (names.get(c) or self._dictionary.members(c)[0] for c in concepts[order].tolist())
        return tuple(map(Definition.of, senses, probabilities[order]))

    def _typo_senses(self, use: Use) -> Sequence[Sense]:
        """What a misspelt target may stand for. A word that the model knows whole is no typo."""
        (pieces,) = word_pieces(self._encoder, [use.target])
        return misspelt_senses(self._dictionary, use) if len(pieces) > 1 else ()

    @cached_property
    def _headwords(self) -> Headwords:
        return Headwords(self._encoder)


def _typo_bonus(sense: Sense) -> float:
    """A near miss of a long, common word is seldom chance; that of a short, rare one often is."""
    return 2.0 * (len(sense.lemma) - 2) + 2.0 * math.log1p(sense.count)
