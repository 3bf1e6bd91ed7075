"""What is usual for a model's states, so that what is particular to a word stands out."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from senselens import store
from senselens.definitions.templates import example_readings, member_readings
from senselens.encoder import Encoder, Reading, read_vectors
from senselens.lexicon.dictionary import Dictionary, open_dictionary

_SAMPLE = 200


@dataclass(frozen=True)
class Reference:
    """Each array is (2, layers, width): a sample's mean, and its standard deviation.

    Without them a few large dimensions, and the form of a template, would decide every cosine.
    """

    uses: np.ndarray
    templates: np.ndarray


def standardise(states: np.ndarray, usual: np.ndarray) -> np.ndarray:
    """States of shape (n, layers, width), by one of a `Reference`'s arrays."""
    return (states - usual[0]) / usual[1]


def load_reference(encoder: Encoder, dictionary: Dictionary, layers: Sequence[int]) -> Reference:
    # A few entries have no average to speak of, so a small glossary borrows WordNet's.
    sampled = dictionary if dictionary.size >= _SAMPLE else open_dictionary()
    source = {"layers": layers, "dictionary": sampled.identity}
    stored = encoder.cached("usual-states", source, lambda: _measure(encoder, sampled, layers))
    return Reference(**stored.arrays)


def _measure(encoder: Encoder, dictionary: Dictionary, layers: Sequence[int]) -> store.Stored:
    def usual(readings: Sequence[Reading]) -> np.ndarray:
        states = read_vectors(encoder, readings, layers, label="Sampling the dictionary").vectors
        return np.stack([np.nanmean(states, axis=0), np.nanstd(states, axis=0).clip(1e-6)])

    order = np.random.default_rng(0).permutation(dictionary.size)
    concepts = [dictionary.members(concept) for concept in order[: 4 * _SAMPLE]]
    templates = usual([member_readings(c, causal=encoder.causal)[0] for c in concepts[:_SAMPLE]])
    examples = [reading for c in concepts for reading in example_readings(dictionary, c)[:1]]
    uses = usual(examples) if len(examples) >= _SAMPLE // 4 else templates
    return store.Stored({"uses": uses, "templates": templates})
