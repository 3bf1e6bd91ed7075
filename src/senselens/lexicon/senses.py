"""A sense: one word with one definition."""

from dataclasses import dataclass

from senselens.lexicon.schema import headword
from senselens.settings import WORDNET

SUPPLEMENT_SOURCE = "model-labelled supplement"


@dataclass(frozen=True, slots=True)
class Sense:
    """One meaning of one word. Synonyms share a concept, with its definition and examples."""

    key: str
    """The stable identifier, which other tools and stored files use: `bank%1:17:01::`."""
    name: str
    """`bank.n.01`, with this word's own sense number."""
    lemma: str
    """As the dictionary writes it, with its capitals, and spaces between words."""
    pos: str
    """n, v, a or r; empty where the dictionary gives none of these."""
    number: int
    concept: int
    """The index of the synset, from 0 to `Dictionary.size - 1`."""
    definition: str
    examples: tuple[str, ...]
    count: int
    """How often the sense was tagged in the dictionary's own corpus."""
    source: str = WORDNET
    """The dictionary that it comes from: `wordnet`, `model-labelled supplement` or a file name."""


def marked_definition(definition: str, source: str) -> str:
    """A definition for places with no room for its source, marked if a model wrote it."""
    return f"{definition} (model-labelled)" if source == SUPPLEMENT_SOURCE else definition


def sense_name(lemma: str, pos: str, number: int) -> str:
    """`keep_track.v.01`. The letter x stands for no part of speech."""
    return f"{headword(lemma)}.{pos or 'x'}.{number:02}"
