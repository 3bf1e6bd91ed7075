"""What `explain`, `compare` and `across_layers` return."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from senselens.definitions.results import Definition

if TYPE_CHECKING:  # these bring in torch, which showing a result does not need
    import polars as pl

    from senselens.scales.scale import Scale
    from senselens.scales.space import Space
    from senselens.text.uses import Use


class Displayed:
    """A result that draws itself in a notebook."""

    def _repr_mimebundle_(self, include: object = None, exclude: object = None) -> dict[str, Any]:
        from senselens.views.notebook import mimebundle

        return mimebundle(self)


@dataclass(frozen=True)
class OnScale:
    """A scale as a result names it: `low` and `high` are the words at its poles."""

    scale: str
    low: str
    high: str
    low_definition: str
    high_definition: str
    weak: bool = field(default=False, kw_only=True)
    """Whether this model places words on the scale only roughly."""

    @staticmethod
    def names(scale: Scale) -> tuple[str, str, str, str, str]:
        low, high = scale.low, scale.high
        return scale.name, low.label, high.label, low.definition, high.definition


@dataclass(frozen=True)
class ScaleScore(OnScale):
    """Where a use sits on a scale, and how well the scale applies to it."""

    score: float
    relevance: float


@dataclass(frozen=True)
class Difference(OnScale):
    """Where two uses sit on a scale. `difference` is the second minus the first."""

    first: float
    second: float
    difference: float
    relevance: float


@dataclass(frozen=True)
class LayerProfile(OnScale):
    """Where a use sits on a scale at each layer, from the embeddings up."""

    scores: list[float]


@dataclass(frozen=True)
class Explanation(Displayed):
    """Both readings of one use. `text[start:end]` is the target."""

    text: str
    target: str
    start: int
    end: int
    definitions: list[Definition]
    scales: list[ScaleScore]
    synonyms: list[str]
    open: bool
    """The definitions come from the whole dictionary, and need not be the word's own."""
    poor_fit: bool
    """None of the word's listed senses fits well."""
    method: str
    unlisted: float | None = None
    """The probability that the dictionary lacks this sense, if the matcher can estimate it."""
    reading: str = "word"
    """Whether the scales place the `word` itself, or its `framing` by the sentence."""

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)


@dataclass(frozen=True)
class Comparison(Displayed):
    """Two uses, the scales on which they differ most, and the chance that they share a sense."""

    first: Explanation
    second: Explanation
    scales: list[Difference]
    same_sense: bool
    same_sense_probability: float

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)


@dataclass(frozen=True)
class LayerScores(Displayed):
    """One use on a few scales, at every layer."""

    text: str
    target: str
    start: int
    end: int
    scales: list[LayerProfile]
    method: str
    reading: str = "word"

    @classmethod
    def of(
        cls,
        use: Use,
        states: np.ndarray,
        spaces: Sequence[Space],
        method: str,
        reading: str = "word",
    ) -> LayerScores:
        """`states` is (layers, width), with a space for each layer."""
        scores = np.array([space.scores(x) for space, x in zip(spaces, states, strict=True)])
        profiles = [
            LayerProfile(*OnScale.names(scale), profile)
            for scale, profile in zip(spaces[0].scales, scores.T.tolist(), strict=True)
        ]
        return cls(use.text, use.target, use.start, use.end, profiles, method, reading)

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)


def tidy(explanations: Sequence[Explanation]) -> pl.DataFrame:
    """A row for each use and scale. A use without scales has one row, so that none vanishes."""
    import polars as pl

    schema = {
        **{"use": int, "text": str, "target": str, "start": int, "end": int},
        **{"sense": str, "definition": str, "probability": float},
        **{"scale": str, "low": str, "high": str, "score": float, "relevance": float},
        "reading": str,
        "weak": bool,
    }
    rows = [
        vars(each) | best | shown | {"use": number}
        for number, each in enumerate(explanations)
        for best in [asdict(d) for d in each.definitions[:1]] or [{}]
        for shown in list(map(asdict, each.scales)) or [{}]
    ]
    return pl.DataFrame([[row.get(name) for name in schema] for row in rows], schema, orient="row")
