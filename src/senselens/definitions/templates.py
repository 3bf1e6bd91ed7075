"""A concept as a text that a model can read: `bank, depository : a financial institution`."""

from collections.abc import Sequence
from itertools import accumulate, groupby

from senselens.encoder import Reading, reading_of
from senselens.lexicon.dictionary import Dictionary
from senselens.lexicon.examples import concept_examples
from senselens.lexicon.senses import Sense

Concept = Sequence[Sense]
"""A concept's members."""


def all_concepts(dictionary: Dictionary) -> list[Concept]:
    grouped = groupby(dictionary.all_senses(), lambda sense: sense.concept)
    return [tuple(members) for _, members in grouped]


def template(concept: Concept) -> str:
    return f"{_headwords(concept)} : {concept[0].definition}"


def member_readings(concept: Concept, *, causal: bool) -> list[Reading]:
    """Each member as a target in the one text, after the definition for a left-to-right model."""
    before = f"{concept[0].definition} : " if causal else ""
    text = before + _headwords(concept) if causal else template(concept)
    starts = accumulate((len(sense.lemma) + len(", ") for sense in concept), initial=len(before))
    return [
        Reading(text, (start, start + len(sense.lemma)))
        for sense, start in zip(concept, starts, strict=False)
    ]


def example_readings(dictionary: Dictionary, concept: Concept) -> list[Reading]:
    return [reading_of(use) for _, use in concept_examples(dictionary, concept[0].concept)]


def _headwords(concept: Concept) -> str:
    return ", ".join(sense.lemma for sense in concept)
