"""A linear map from another model's states to the two spaces of the shipped keys.

It is fitted on first use, from WordNet's own examples and definitions, and cached.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np

from senselens import store
from senselens.arrays import unit
from senselens.definitions.matchers.keys import ShippedKeys
from senselens.definitions.matchers.standardise import standardise
from senselens.definitions.matchers.towers import LENGTH
from senselens.definitions.templates import read_templates
from senselens.encoder import Encoder, read_vectors
from senselens.lexicon.dictionary import open_dictionary
from senselens.reference_sample import EXAMPLES, sample_examples
from senselens.text.uses import Use

MIN_WIDTH = LENGTH
"""A narrower model cannot fill the keys' space, and keeps the untrained matcher."""
TEMPLATES = 700

_LAYERS = 3
_RIDGE = 2.0  # times the number of inputs


@dataclass(frozen=True)
class Adapter:
    """A ridge regression from standardised states to both keys of the use's sense."""

    layers: tuple[int, ...]
    moments: np.ndarray
    """The examples' mean and standard deviation: (2, layers, width)."""
    template_mean: np.ndarray
    """The mean of what `read_templates` gives: (2, layers, width)."""
    weights: np.ndarray
    """(2, layers * width, length): to the trained space, and to the gloss space."""
    intercepts: np.ndarray

    def trained_queries(self, uses: Sequence[Use], states: np.ndarray) -> np.ndarray:
        return self._project(standardise(states, self.moments), 0)

    def gloss_queries(self, states: np.ndarray) -> np.ndarray:
        return self._project(standardise(states, self.moments), 1)

    def trained_keys(self, templates: np.ndarray) -> np.ndarray:
        return self._project(self._template_inputs(templates), 0)

    def gloss_keys(self, templates: np.ndarray) -> np.ndarray:
        return self._project(self._template_inputs(templates), 1)

    def _template_inputs(self, templates: np.ndarray) -> np.ndarray:
        return np.nan_to_num((templates - self.template_mean) / self.moments[1]).mean(axis=1)

    def _project(self, inputs: np.ndarray, space: int) -> np.ndarray:
        flat = inputs.reshape(len(inputs), self.weights.shape[1])
        return unit(flat @ self.weights[space] + self.intercepts[space])


def load_adapter(encoder: Encoder, layers: Sequence[int], shipped: ShippedKeys) -> Adapter:
    """Of more than three layers, three that are evenly spread are read."""
    places = np.linspace(0, len(layers) - 1, min(_LAYERS, len(layers))).round().astype(int)
    read = tuple(layers[place] for place in places)
    source = {"layers": read, "examples": EXAMPLES}
    stored = encoder.cached("adapter", source, lambda: _fit(encoder, read, shipped))
    return Adapter(read, **stored.arrays)


def _fit(encoder: Encoder, layers: Sequence[int], shipped: ShippedKeys) -> store.Stored:
    wordnet = open_dictionary()
    # The scales read the same sample, so whichever comes second finds its states in the cache.
    senses, uses = zip(*islice(sample_examples(encoder, wordnet), EXAMPLES), strict=True)
    label = "Fitting definitions to this model"
    states = read_vectors(encoder, uses, layers, label=label, cache=encoder.samples).vectors
    defined = np.random.RandomState(1).permutation(shipped.gloss_concepts)[:TEMPLATES]
    templates = read_templates(encoder, list(map(wordnet.members, defined)), layers)

    moments = np.stack([np.nanmean(states, axis=0), np.nanstd(states, axis=0).clip(1e-6)])
    template_mean = np.nanmean(templates, axis=0)
    of_templates = ((templates - template_mean) / moments[1]).reshape(-1, *states.shape[1:])
    inputs = np.nan_to_num(np.concatenate([standardise(states, moments), of_templates]))
    inputs = inputs.reshape(len(inputs), -1)
    concepts = np.concatenate([[sense.concept for sense in senses], np.repeat(defined, 2)])
    rows = shipped.gloss_rows(concepts)
    weights, intercepts = zip(
        _ridge(inputs, shipped.trained.keys(concepts)),
        _ridge(inputs[rows >= 0], shipped.gloss.keys(rows[rows >= 0])),
        strict=True,
    )
    return store.Stored(
        {
            "moments": moments,
            "template_mean": template_mean,
            "weights": np.stack(weights),
            "intercepts": np.stack(intercepts),
        }
    )


def _ridge(inputs: np.ndarray, keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The weights and the intercept."""
    centre, key_mean = inputs.mean(axis=0), keys.mean(axis=0)
    centred = inputs - centre
    gram = centred.T @ centred
    gram[np.diag_indices_from(gram)] += _RIDGE * len(gram)
    weights = np.linalg.solve(gram, centred.T @ (keys - key_mean))
    return weights, key_mean - centre @ weights
