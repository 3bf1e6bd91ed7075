"""Join the two readings of one vector into an explanation."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from senselens.definitions import Definer, Ranking
from senselens.lexicon.dictionary import Dictionary
from senselens.results import Comparison, Difference, Explanation, OnScale, Score
from senselens.scales import ranking
from senselens.scales.sense_guide import SenseGuide
from senselens.scales.space import Space
from senselens.text.uses import Use

_BLOCK = 256
_PLAUSIBLE_SENSES = 10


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
        vectors, own = self._split(states)
        (a, b), relevance = self.space.scores(vectors), self.space.relevance(vectors).max(axis=0)
        rows: Sequence[int] = range(len(a))
        if self.choose and self.method == "basis":
            rows = ranking.largest(b - a, self.top)
        elif self.choose:
            guides = self._guides(uses, self.definer.rank(uses, own, top=_PLAUSIBLE_SENSES))
            rows = ranking.differing(self.space, vectors, self.top, guides)
        scales = [
            Difference(
                *OnScale.names(self.space.scales[row]),
                *(float(values[row]) for values in (a, b, b - a, relevance)),
            )
            for row in rows
        ]
        first, second = self.explain(uses, states)
        same = float(self.definer.same_sense(uses[:1], own[:1], uses[1:], own[1:])[0])
        return Comparison(first, second, scales, same >= 0.5, same)

    def scales(self, uses: Sequence[Use], states: np.ndarray) -> list[list[Score]]:
        """The scales alone, as `explain` gives them."""
        vectors, own = self._split(states)
        listed = self.definer.rank(uses, own, top=_PLAUSIBLE_SENSES)
        return self._scales(vectors, self._guides(uses, listed))

    def _block(self, uses: Sequence[Use], states: np.ndarray) -> list[Explanation]:
        vectors, own = self._split(states)
        listed = self.definer.rank(uses, own, top=max(self.top, _PLAUSIBLE_SENSES))
        shown = self.definer.rank(uses, own, top=self.top, open=True) if self.open else listed
        scales = self._scales(vectors, self._guides(uses, listed))
        readings = uses, shown, scales, self.definer.synonyms(uses, own)
        return [
            Explanation(
                text=use.text,
                target=use.target,
                start=use.start,
                end=use.end,
                definitions=list(senses.definitions[: self.top]),
                scales=its_scales,
                synonyms=list(synonyms),
                open=senses.open,
                poor_fit=senses.poor_fit,
                method=self.method,
            )
            for use, senses, its_scales, synonyms in zip(*readings, strict=True)
        ]

    def _scales(self, vectors: np.ndarray, guides: Sequence[SenseGuide]) -> list[list[Score]]:
        scores, relevance = self.space.scores(vectors), self.space.relevance(vectors)
        chosen: Sequence[Sequence[int]] = [range(len(self.space.scales))] * len(vectors)
        if self.choose and self.method == "basis":
            chosen = [ranking.largest(row, self.top) for row in scores]
        elif self.choose:
            chosen = ranking.telling(self.space, vectors, self.top, guides)
        return [
            [
                Score(
                    *OnScale.names(self.space.scales[row]),
                    float(scores[use, row]),
                    float(relevance[use, row]),
                )
                for row in rows
            ]
            for use, rows in enumerate(chosen)
        ]

    def _guides(self, uses: Sequence[Use], rankings: Sequence[Ranking]) -> list[SenseGuide]:
        return [
            SenseGuide(self.dictionary, use, {d.sense_key: d.probability for d in its.definitions})
            for use, its in zip(uses, rankings, strict=True)
        ]

    def _split(self, states: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The vectors for the scales, and the states for the definitions."""
        for_scales, for_definitions = (
            states[:, [self.layers.index(layer) for layer in layers]]
            for layers in (self.scale_layers, self.definer.layers)
        )
        return for_scales.mean(axis=1), for_definitions
