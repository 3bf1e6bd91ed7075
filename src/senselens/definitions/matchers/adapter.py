"""A linear map from another model's states to the two spaces of the shipped keys.

It is fitted on first use, from WordNet's own examples and definitions, and cached.
"""

from collections.abc import Iterator, Sequence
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
from senselens.lexicon.dictionary import Dictionary, open_dictionary
from senselens.lexicon.examples import concept_examples
from senselens.reference_sample import sees_context
from senselens.text.uses import Use

MIN_WIDTH = LENGTH
"""A narrower model cannot fill the keys' space, and keeps the untrained matcher."""
EXAMPLES = 4300
TEMPLATES = 700

_LAYERS = 3
_MIN_WORDS = 4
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
    key_mean: np.ndarray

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
        return unit(flat @ self.weights[space] + self.key_mean[space])


def load_adapter(encoder: Encoder, layers: Sequence[int], shipped: ShippedKeys) -> Adapter:
    """An encoder's upper layers are read, as the default model's are.

    Decoders differ in where they tell senses apart, so theirs are three of `layers`.
    """
    layers = layers if encoder.causal else encoder.layers()
    places = np.linspace(0, len(layers) - 1, min(_LAYERS, len(layers))).round().astype(int)
    read = tuple(layers[place] for place in places)
    source = {"layers": read, "examples": EXAMPLES}
    stored = encoder.cached("adapter", source, lambda: _fit(encoder, read, shipped))
    return Adapter(read, **stored.arrays)


def _fit(encoder: Encoder, layers: Sequence[int], shipped: ShippedKeys) -> store.Stored:
    wordnet = open_dictionary()
    uses, shown = zip(*islice(_examples(encoder, wordnet, shipped), EXAMPLES), strict=True)
    states = read_vectors(encoder, uses, layers, label="Fitting definitions to this model").vectors
    defined = np.random.RandomState(1).permutation(shipped.gloss_concepts)[:TEMPLATES]
    templates = read_templates(encoder, list(map(wordnet.members, defined)), layers)

    moments = np.stack([np.nanmean(states, axis=0), np.nanstd(states, axis=0).clip(1e-6)])
    template_mean = np.nanmean(templates, axis=0)
    of_templates = ((templates - template_mean) / moments[1]).reshape(-1, *states.shape[1:])
    inputs = np.nan_to_num(np.concatenate([standardise(states, moments), of_templates]))
    inputs = inputs.reshape(len(inputs), -1)
    concepts = np.concatenate([shown, np.repeat(defined, 2)])
    keys = np.hstack(
        [shipped.trained.keys(concepts), shipped.gloss.keys(shipped.gloss_rows(concepts))]
    )
    key_mean = keys[: len(uses)].mean(axis=0)
    gram = inputs.T @ inputs
    gram[np.diag_indices_from(gram)] += _RIDGE * len(gram)
    weights = np.linalg.solve(gram, inputs.T @ (keys - key_mean))
    return store.Stored(
        {
            "moments": moments,
            "template_mean": template_mean,
            "weights": np.stack(np.hsplit(weights, 2)),
            "key_mean": key_mean.reshape(2, LENGTH),
        }
    )


def _examples(
    encoder: Encoder, wordnet: Dictionary, shipped: ShippedKeys
) -> Iterator[tuple[Use, int]]:
    """The longest example of randomly chosen concepts that SemCor tags, whose keys are surest."""
    for concept in np.random.RandomState(0).permutation(shipped.gloss_concepts).tolist():
        members = wordnet.members(concept)
        if members[0].examples and any(sense.count for sense in members):
            uses = [use for _, use in concept_examples(wordnet, concept)]
            usable = [use for use in uses if sees_context(encoder, use, "target")]
            longest = max(usable, key=lambda use: len(use.text), default=None)
            if longest and len(longest.text.split()) >= _MIN_WORDS:
                yield longest, concept
