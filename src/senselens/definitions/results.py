"""What the definition reading returns."""

from dataclasses import dataclass

from senselens.lexicon.senses import Sense
from senselens.settings import WORDNET


@dataclass(frozen=True, slots=True)
class Definition:
    """A sense, and how likely it is to be the one that is meant."""

    sense: str
    sense_key: str
    definition: str
    probability: float
    lemma: str
    pos: str
    concept: int
    source: str = WORDNET
    """The dictionary that lists it: `wordnet`, `model-labelled supplement` or a file's name."""

    @classmethod
    def of(cls, sense: Sense, probability: float) -> "Definition":
        return cls(
            sense.name,
            sense.key,
            sense.definition,
            float(probability),
            sense.lemma,
            sense.pos,
            sense.concept,
            sense.source,
        )


@dataclass(frozen=True, slots=True)
class Ranking:
    """One use's definitions, the likeliest first."""

    definitions: tuple[Definition, ...] = ()
    open: bool = False
    """They were retrieved from the whole dictionary, and need not be the word's own."""
    poor_fit: bool = False
    """The dictionary lists the word, but none of its senses fits well."""
    unlisted: float | None = None
    """The probability that no listed sense fits, or `None` if the matcher cannot estimate it.

    Unless the ranking is `open`, this and the probabilities of all listed senses sum to one.
    """
