"""Definitions, synonyms and sameness of sense for uses whose vectors are at hand."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from senselens.definitions.calibration import pair_features
from senselens.definitions.candidates import looks_like_name
from senselens.definitions.mapper import Mapper
from senselens.definitions.matchers import Matcher
from senselens.definitions.matchers.joint import joint_matcher
from senselens.definitions.matchers.trained import TrainedMatcher, load_matcher
from senselens.definitions.matchers.untrained import UntrainedMatcher
from senselens.definitions.ranking import rank_listed
from senselens.definitions.results import Ranking
from senselens.definitions.retrieval import Retriever
from senselens.definitions.synonyms import fitting_words, other_words
from senselens.encoder import Encoder
from senselens.lexicon.dictionary import Dictionary
from senselens.lexicon.languages import ENGLISH
from senselens.progress import notice
from senselens.settings import FilePath
from senselens.text.function_words import FUNCTION_WORDS
from senselens.text.targets import fold, quote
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
        """The shipped matcher and a saved one read their own layers, and ignore `layers`."""
        if matcher is None:
            matcher = joint_matcher(encoder, dictionary, layers)
            matcher = matcher or UntrainedMatcher(encoder, dictionary, layers)
        elif isinstance(matcher, str | os.PathLike):
            matcher = load_matcher(Path(matcher).expanduser(), encoder, dictionary)
        self.matcher: Matcher = matcher
        self.layers = matcher.layers
        self.trained = not isinstance(matcher, UntrainedMatcher)
        self._dictionary = dictionary
        self._retriever = Retriever(encoder, dictionary, matcher)
        self._said_unlisted = False

    def rank(
        self, uses: Sequence[Use], states: np.ndarray, *, top: int | None, open: bool = False
    ) -> list[Ranking]:
        """Each word's own senses; the whole dictionary's with `open` or for an unlisted word."""
        if not len(uses) or not self._dictionary.size:
            return [Ranking()] * len(uses)
        return self._rank(uses, states, self.matcher.queries(uses, states), top, open=open)

    def synonyms(
        self,
        uses: Sequence[Use],
        states: np.ndarray,
        rankings: Sequence[Ranking],
        *,
        top: int = 5,
    ) -> list[tuple[str, ...]]:
        """Other words that fit each use, the best first, given its senses from `rank`."""
        if not len(uses) or not self._dictionary.size:
            return [()] * len(uses)
        queries = self.matcher.queries(uses, states)
        rankings = [replace(each, definitions=each.definitions[:OPEN_TOP]) for each in rankings]
        found: list[Sequence[str]]
        if isinstance(self.matcher, TrainedMatcher) and isinstance(self.matcher.model, Mapper):
            found = self._reverse(self.matcher.model, uses, states, rankings, 2 * top)
        else:
            found = [
                fitting_words(self.matcher, self._dictionary, query, ranking)
                for query, ranking in zip(queries, rankings, strict=True)
            ]
        return [
            other_words(self._dictionary, use, words)[:top]
            for use, words in zip(uses, found, strict=True)
        ]

    def same_sense(
        self,
        uses: Sequence[Use],
        states: np.ndarray,
        other_uses: Sequence[Use],
        other_states: np.ndarray,
    ) -> np.ndarray:
        """For each use, the probability that it has the sense of the other at its place."""
        one = self.matcher.queries(uses, states)
        other = self.matcher.queries(other_uses, other_states)
        features = pair_features(
            (one * other).sum(axis=1),
            self._rank(uses, states, one, None),
            self._rank(other_uses, other_states, other, None),
        )
        return 1 / (1 + np.exp(-features @ np.array(self.matcher.calibration.same_weights)))

    def _rank(
        self,
        uses: Sequence[Use],
        states: np.ndarray,
        queries: np.ndarray,
        top: int | None,
        *,
        open: bool = False,
    ) -> list[Ranking]:
        scores = self.matcher.scores(self._dictionary, uses, states, queries)
        rankings = rank_listed(scores, len(uses), top)
        readable = np.flatnonzero(np.isfinite(queries).all(axis=1)).tolist()
        for row in readable:
            if not rankings[row].definitions:
                rankings[row] = Ranking(unlisted=1.0)
        rows = [
            row
            for row in readable
            if open or not (rankings[row].definitions or self._is_undefinable(uses[row]))
        ]
        if not rows:
            return rankings
        if (index := self.matcher.index(build=open)) is None:
            self._say_unlisted(uses[rows[0]])
            return rankings
        found = self._retriever.retrieve(
            index, [uses[row] for row in rows], states[rows], queries[rows], top or OPEN_TOP
        )
        for row, definitions in zip(rows, found, strict=True):
            rankings[row] = replace(rankings[row], definitions=definitions, open=True)
        return rankings

    def _is_undefinable(self, use: Use) -> bool:
        """Function words and names resemble no definition, so the nearest would mislead."""
        is_english = self._dictionary.language == ENGLISH
        is_function_word = is_english and fold(use.target) in FUNCTION_WORDS
        return is_function_word or looks_like_name(self._dictionary, use)

    def _reverse(
        self,
        mapper: Mapper,
        uses: Sequence[Use],
        states: np.ndarray,
        rankings: Sequence[Ranking],
        top: int,
    ) -> list[Sequence[str]]:
        """The paper's own reverse mapping, from each best definition."""
        rows = [row for row, ranking in enumerate(rankings) if ranking.definitions]
        senses = [self._dictionary.sense(rankings[row].definitions[0].sense_key) for row in rows]
        contexts = mapper.contexts([uses[row] for row in rows], states[rows])
        words = iter(mapper.reverse(contexts, self.matcher.keys(senses), top))
        return [next(words) if ranking.definitions else () for ranking in rankings]

    def _say_unlisted(self, use: Use) -> None:
        if self._dictionary.size and not self._said_unlisted:
            self._said_unlisted = True
            notice(
                f"The dictionary lacks {quote(use.target)}. Such words get no definition from this "
                "model unless you add `open`, which first indexes the whole dictionary."
            )
