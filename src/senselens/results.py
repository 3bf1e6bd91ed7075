"""What `explain` and `compare` return."""

from dataclasses import asdict, dataclass
from typing import Any

from senselens.definitions.results import Definition
from senselens.scales.scale import Scale


@dataclass(frozen=True)
class OnScale:
    """A scale as a result names it: `low` and `high` are the words at its poles."""

    scale: str
    low: str
    high: str
    low_definition: str
    high_definition: str

    @staticmethod
    def names(scale: Scale) -> tuple[str, str, str, str, str]:
        low, high = scale.low, scale.high
        return scale.name, low.label, high.label, low.definition, high.definition


@dataclass(frozen=True)
class Score(OnScale):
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
class Explanation:
    """Both readings of one use. `text[start:end]` is the target."""

    text: str
    target: str
    start: int
    end: int
    definitions: list[Definition]
    scales: list[Score]
    synonyms: list[str]
    open: bool
    """The definitions come from the whole dictionary, and need not be the word's own."""
    poor_fit: bool
    """None of the word's listed senses fits well."""
    method: str

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)


@dataclass(frozen=True)
class Comparison:
    """Two uses, the scales on which they differ most, and the chance that they share a sense."""

    first: Explanation
    second: Explanation
    scales: list[Difference]
    same_sense: bool
    same_sense_probability: float

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)
