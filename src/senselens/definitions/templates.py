"""A concept as a text that a model can read: `bank, depository : a financial institution`."""

from collections.abc import Sequence
from itertools import accumulate, groupby

import numpy as np

from senselens.encoder import Encoder, Reading, read_vectors, reading_of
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


def definition_reading(concept: Concept, *, causal: bool) -> Reading:
    """The definition as the target, in the text of `member_readings`."""
    text, length = member_readings(concept, causal=causal)[0].text, len(concept[0].definition)
    return Reading(text, (0, length) if causal else (len(text) - length, len(text)))


def read_templates(
    encoder: Encoder, concepts: Sequence[Concept], layers: Sequence[int]
) -> np.ndarray:
    """The mean states of each concept's words and of its definition: (concepts, 2, layers, width).

    Both come from one pass over the template. A part that the model cannot read is NaN.
    """
    words = [member_readings(concept, causal=encoder.sees_only_left) for concept in concepts]
    definitions = [
        definition_reading(concept, causal=encoder.sees_only_left) for concept in concepts
    ]
    readings = [*definitions, *(reading for own in words for reading in own)]
    states = read_vectors(encoder, readings, layers).vectors
    ends = np.cumsum([len(concepts), *map(len, words)])
    of_definitions, *of_words = np.split(states, ends[:-1])
    return np.stack([np.stack([own.mean(axis=0) for own in of_words]), of_definitions], axis=1)


def example_readings(dictionary: Dictionary, concept: Concept) -> list[Reading]:
    return [reading_of(use) for _, use in concept_examples(dictionary, concept[0].concept)]


def _headwords(concept: Concept) -> str:
    return ", ".join(sense.lemma for sense in concept)
