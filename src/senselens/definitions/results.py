"""What the definition reading returns."""

from dataclasses import dataclass

from senselens.lexicon.senses import Sense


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
        )


@dataclass(frozen=True, slots=True)
class Ranking:
    """One use's definitions, the likeliest first."""

    definitions: tuple[Definition, ...] = ()
    open: bool = False
    """They were retrieved from the whole dictionary, and need not be the word's own."""
    poor_fit: bool = False
    """The dictionary lists the word, but none of its senses fits well."""
