"""Join the two readings of one vector into an explanation."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from senselens.definitions import Definer, Ranking
from senselens.definitions.candidates import looks_like_name
from senselens.errors import InputError
from senselens.lexicon.dictionary import Dictionary
from senselens.pipeline import Pipeline
from senselens.results import Comparison, Difference, Explanation, OnScale, ScaleScore
from senselens.scales.builder import SpaceBuilder
from senselens.scales.catalogue import ScaleNames
from senselens.scales.framing.builder import FramingBuilder
from senselens.scales.framing.ranking import FramingRanker
from senselens.scales.ranking import ScaleRanker, SenseGuide
from senselens.scales.space import Space
from senselens.text.uses import Use
from senselens.threads import numpy_on_one_core

_BLOCK = 256
_PLAUSIBLE_SENSES = 10


@dataclass(frozen=True)
class _Block:
    """What is known of some uses before anything is chosen. `states` are the definer's."""

    uses: Sequence[Use]
    states: np.ndarray
    listed: list[Ranking]
    space: Space
    ranker: ScaleRanker | FramingRanker


@dataclass(frozen=True, kw_only=True)
class Explainer:
    """`states` always has the shape (uses, `layers`, width)."""

    space: Space
    builder: SpaceBuilder
    scale_layers: tuple[int, ...]
    definer: Definer
    dictionary: Dictionary
    method: str
    choose: bool
    """Whether to choose the `top` scales, or to show all of the space in its order."""
    top: int
    open: bool
    framing: FramingBuilder | None = None
    """With it, the scales place what the sentence says of the target, and not `states`."""

    @classmethod
    def of(
        cls,
        pipeline: Pipeline,
        scales: ScaleNames = None,
        *,
        reading: str = "word",
        top: int = 5,
        open: bool = False,
    ) -> "Explainer":
        """For the named scales, or else for up to `top` that describe the use."""
        if not isinstance(top, int | np.integer) or top < 1:
            raise InputError(f"`top` is {top!r}; it must be a whole number from 1.")
        builder = pipeline.builder_for(reading)
        return cls(
            space=builder.offered if scales is None else pipeline.space(scales, reading=reading),
            builder=pipeline.builder(),
            scale_layers=pipeline.layers,
            definer=pipeline.definer,
            dictionary=pipeline.dictionary,
            method=pipeline.method,
            choose=scales is None,
            top=top,
            open=open,
            framing=builder if isinstance(builder, FramingBuilder) else None,
        )

    @property
    def layers(self) -> list[int]:
        return sorted({*self.scale_layers, *self.definer.layers})

    @numpy_on_one_core()
    def explain(self, uses: Sequence[Use], states: np.ndarray) -> list[Explanation]:
        return [each for block in self._blocks(uses, states) for each in self._explain(block)]

    def scales(self, uses: Sequence[Use], states: np.ndarray) -> Iterator[list[ScaleScore]]:
        """The scales alone, as `explain` gives them."""
        return (each for block in self._blocks(uses, states) for each in self._scales(block))

    @numpy_on_one_core()
    def compare(self, uses: Sequence[Use], states: np.ndarray) -> Comparison:
        (both,) = self._blocks(uses, states)
        ranker, (a, b) = both.ranker, both.ranker.scores
        scales = [
            Difference(
                *OnScale.names(both.space.scales[row]),
                float(a[row]),
                float(b[row]),
                float(b[row] - a[row]),
                max(ranker.relevance(0, row), ranker.relevance(1, row)),
                weak=self.builder.is_weak(both.space.scales[row]),
            )
            for row in (ranker.differing(self.top) if self.choose else self._all)
        ]
        first, second = self._explain(both)
        same = self.definer.same_sense(uses[:1], both.states[:1], uses[1:], both.states[1:]).item()
        return Comparison(first, second, scales, same >= 0.5, same)

    def _blocks(self, uses: Sequence[Use], states: np.ndarray) -> Iterator[_Block]:
        for first in range(0, len(uses), _BLOCK):
            some = uses[first : first + _BLOCK]
            vectors, own = self._split(states[first : first + _BLOCK])
            listed = self.definer.rank(some, own, top=max(self.top, _PLAUSIBLE_SENSES))
            if self.framing:
                framed = self.framing.vectors(some, strict=True).vectors
                yield _Block(some, own, listed, self.space, self.framing.ranker(self.space, framed))
                continue
            chances = ({d.sense_key: d.probability for d in its.definitions} for its in listed)
            guides = [
                SenseGuide(self.dictionary, use, its, is_name=self._is_unlisted_name(use))
                for use, its in zip(some, chances, strict=True)
            ]
            concepts = (concept for guide in guides for concept in guide.pole_concepts())
            space = self.builder.with_pairs(self.space, concepts)
            yield _Block(some, own, listed, space, ScaleRanker(space, vectors, self.method, guides))

    def _explain(self, block: _Block) -> list[Explanation]:
        uses, states, shown = block.uses, block.states, block.listed
        if self.open:
            shown = self.definer.rank(uses, states, top=self.top, open=True)
        alike = self.definer.synonyms(uses, states, block.listed)
        readings = uses, shown, self._scales(block), alike
        return [
            Explanation(
                text=use.text,
                target=use.target,
                start=use.start,
                end=use.end,
                definitions=list(senses.definitions[: self.top]),
                scales=scales,
                synonyms=list(synonyms),
                open=senses.open,
                poor_fit=senses.poor_fit,
                unlisted=senses.unlisted,
                method=self.method,
                reading="framing" if self.framing else "word",
            )
            for use, senses, scales, synonyms in zip(*readings, strict=True)
        ]

    def _scales(self, block: _Block) -> Iterator[list[ScaleScore]]:
        ranker = block.ranker
        for use in range(len(block.uses)):
            yield [
                ScaleScore(
                    *OnScale.names(block.space.scales[row]),
                    float(ranker.scores[use, row]),
                    ranker.relevance(use, row),
                    weak=self.builder.is_weak(block.space.scales[row]),
                )
                for row in (ranker.telling(use, self.top) if self.choose else self._all)
            ]

    @property
    def _all(self) -> range:
        return range(len(self.space.scales))

    def _is_unlisted_name(self, use: Use) -> bool:
        return not self.dictionary.candidates(use.target) and looks_like_name(self.dictionary, use)

    def _split(self, states: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The vectors for the scales, and the states for the definitions."""
        for_scales, for_definitions = (
            states[:, [self.layers.index(layer) for layer in layers]]
            for layers in (self.scale_layers, self.definer.layers)
        )
        return for_scales.mean(axis=1), for_definitions
