"""The mean and spread of a model's states, by which a matcher standardises them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from senselens import store
from senselens.encoder import Encoder, read_vectors
from senselens.lexicon.dictionary import Dictionary, open_dictionary
from senselens.reference_sample import reference_sample
from senselens.text.uses import Use

_SAMPLE = 200


@dataclass(frozen=True)
class StateMoments:
    """Each array is (2, layers, width): a sample's mean, and its standard deviation.

    Without them a few large dimensions, and the form of a template, would decide every cosine.
    """

    uses: np.ndarray
    templates: np.ndarray


def standardise(states: np.ndarray, moments: np.ndarray) -> np.ndarray:
    """Standardise states of shape (n, layers, width) by one array of `StateMoments`."""
    return (states - moments[0]) / moments[1]


def state_moments(encoder: Encoder, dictionary: Dictionary, layers: Sequence[int]) -> StateMoments:
    """Measured on the start of the reference sample, and cached."""
    dictionary = dictionary.base
    # A few entries give no stable mean, so a small glossary borrows WordNet's.
    sampled = dictionary if dictionary.size >= _SAMPLE else open_dictionary()

    def moments(uses: Sequence[Use]) -> np.ndarray:
        states = read_vectors(encoder, uses[:_SAMPLE], layers, label="Sampling states").vectors
        return np.stack([np.nanmean(states, axis=0), np.nanstd(states, axis=0).clip(1e-6)])

    def measure() -> store.Stored:
        uses, templates = reference_sample(encoder, sampled, examples=6 * _SAMPLE)
        return store.Stored({"uses": moments(uses), "templates": moments(templates)})

    source = {"layers": layers, "dictionary": sampled.identity}
    return StateMoments(**encoder.cached("state-moments", source, measure).arrays)
