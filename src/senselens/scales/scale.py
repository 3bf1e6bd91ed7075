"""Scales as words and senses, before any model has read them."""

from dataclasses import dataclass, field
from functools import cached_property

from senselens.lexicon.senses import Sense
from senselens.text.uses import Use

NEGATION = "not "
"""What the low pole of a core scale starts with when its quality has no opposite."""


@dataclass(frozen=True, slots=True)
class Term:
    """One member of a pole: a dictionary sense, or a word with the user's own evidence.

    With no sense, example or definition it is a bare word, read in neutral sentences.
    """

    word: str
    sense: Sense | None = None
    examples: tuple[Use, ...] = ()
    definition: str = ""
    rating: float | None = None
    """Where on the scale it belongs. A scale with rated terms is fitted to them."""
    stage: int = 1
    """Rated terms of a later stage correct the direction that the earlier ones give."""

    @classmethod
    def of(cls, sense: Sense) -> "Term":
        return cls(sense.lemma, sense, definition=sense.definition)

    @property
    def is_plain_sense(self) -> bool:
        """Whether all that it stands for comes from the dictionary."""
        return not self.examples and bool(self.sense and self.sense.definition == self.definition)

    @property
    def is_bare(self) -> bool:
        return not (self.sense or self.examples or self.definition)


@dataclass(frozen=True, slots=True)
class Pole:
    label: str
    terms: tuple[Term, ...]
    core: str = ""
    """The name of the core scale that this is a pole of. Its one term then only defines it."""
    synonyms: tuple[str, ...] = ()
    """Other plain words that name a core scale's pole."""

    @classmethod
    def of(cls, sense: Sense) -> "Pole":
        return cls(sense.lemma, (Term.of(sense),))

    @property
    def is_negated(self) -> bool:
        """Whether this is only the lack of a quality, as in "not red"."""
        return bool(self.core) and self.label.startswith(NEGATION)

    @property
    def senses(self) -> list[Sense]:
        return [term.sense for term in self.terms if term.sense]

    @property
    def definition(self) -> str:
        """A single sense's definition, or else the pole's first words."""
        if len(self.terms) == 1 and self.terms[0].definition:
            return self.terms[0].definition
        words = list(dict.fromkeys(term.word for term in self.terms))
        return ", ".join(words[:6]) + (", …" if len(words) > 6 else "")


@dataclass(frozen=True)
class Scale:
    """A higher score means nearer the high pole."""

    name: str
    low: Pole
    high: Pole
    borrows: bool = field(default=False, kw_only=True)
    """Whether the core scales that its poles lie on help to give its direction."""

    @classmethod
    def between(cls, low: Sense, high: Sense, name: str | None = None) -> "Scale":
        return cls(name or f"{low.name}:{high.name}", Pole.of(low), Pole.of(high))

    @property
    def terms(self) -> tuple[Term, ...]:
        """The low pole's terms, then the high pole's."""
        return self.low.terms + self.high.terms

    @property
    def poles(self) -> dict[str, Pole]:
        return {"low": self.low, "high": self.high}

    @property
    def core(self) -> tuple[str, int] | None:
        """The core scale that this is, if any, with 1, or with -1 if its poles are swapped."""
        name = self.high.core
        if not name or self.low.core != name:
            return None
        return name, 1 if name.endswith(f":{self.high.label}") else -1

    @cached_property
    def lone_senses(self) -> dict[int, Sense]:
        """The senses that are a whole pole, by concept. A pole of many stands for no one word."""
        poles = (pole for pole in (self.low, self.high) if len(pole.terms) == 1)
        return {sense.concept: sense for pole in poles for sense in pole.senses}
