"""Join the two readings of one vector into an explanation."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from senselens.definitions import Definer, Ranking
from senselens.lexicon.dictionary import Dictionary
from senselens.results import Comparison, Difference, Explanation, OnScale, Score
from senselens.scales import ranking
from senselens.scales.space import Space
from senselens.text.uses import Use

_BLOCK = 256


@dataclass(frozen=True, kw_only=True)
class Explainer:
    """`states` always has the shape (uses, `layers`, width)."""

    space: Space
    scale_layers: tuple[int, ...]
    definer: Definer
    dictionary: Dictionary
    method: str
    choose: bool
    """Whether to choose the `top` scales, or to show all of the space in its order."""
    top: int
    open: bool

    @property
    def layers(self) -> list[int]:
        return sorted({*self.scale_layers, *self.definer.layers})

    def explain(self, uses: Sequence[Use], states: np.ndarray) -> list[Explanation]:
        return [
            explanation
            for first in range(0, len(uses), _BLOCK)
            for explanation in self._block(uses[first : first + _BLOCK], states[first:][:_BLOCK])
        ]

    def compare(self, uses: Sequence[Use], states: np.ndarray) -> Comparison:
        first, second = self.explain(uses, states)
        vectors, own = self._split(states)
        (a, b), relevance = self.space.scores(vectors), self.space.relevance(vectors).max(axis=0)
        scales = [
            Difference(
                *OnScale.names(self.space.scales[row]),
                *(float(values[row]) for values in (a, b, b - a, relevance)),
            )
            for row in self._rows(b - a, relevance, lambda: [])
        ]
        same = float(self.definer.same_sense(uses[:1], own[:1], uses[1:], own[1:])[0])
        return Comparison(first, second, scales, same >= 0.5, same)

    def _block(self, uses: Sequence[Use], states: np.ndarray) -> list[Explanation]:
        vectors, own = self._split(states)
        rankings = self.definer.rank(uses, own, top=self.top, open=self.open)
        synonyms = self.definer.synonyms(uses, own)
        readings = self.space.scores(vectors), self.space.relevance(vectors), rankings, synonyms
        return [self._one(*row) for row in zip(uses, *readings, strict=True)]

    def _one(
        self,
        use: Use,
        scores: np.ndarray,
        relevance: np.ndarray,
        senses: Ranking,
        synonyms: Sequence[str],
    ) -> Explanation:
        scales = [
            Score(*OnScale.names(self.space.scales[row]), float(scores[row]), float(relevance[row]))
            for row in self._rows(scores, relevance, lambda: [])
        ]
        return Explanation(
            text=use.text,
            target=use.target,
            start=use.start,
            end=use.end,
            definitions=list(senses.definitions),
            scales=scales,
            synonyms=list(synonyms),
            open=senses.open,
            poor_fit=senses.poor_fit,
            method=self.method,
        )

    def _rows(self, values: np.ndarray, relevance: np.ndarray, wrong: object) -> Sequence[int]:
        if not self.choose:
            return range(len(values))
        if self.method == "basis":
            return ranking.largest(values, self.top)
        return ranking._distinct(self.space, np.maximum(relevance, 0) * np.abs(values), self.top)

    def _split(self, states: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The vectors for the scales, and the states for the definitions."""
        for_scales, for_definitions = (
            states[:, [self.layers.index(layer) for layer in layers]]
            for layers in (self.scale_layers, self.definer.layers)
        )
        return for_scales.mean(axis=1), for_definitions
