"""The reference sample, whose mean is a score's zero and whose spread is its unit."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from senselens import store
from senselens.errors import InputError
from senselens.lexicon.dictionary import Dictionary
from senselens.lexicon.examples import concept_examples
from senselens.scales.embedder import Embedder
from senselens.text.uses import Use

EXAMPLES = 6000
TEMPLATES = 1000
MIN_EXAMPLES = 30
SHRINKAGE = 0.1


@dataclass(frozen=True)
class Reference:
    """`mean` and `template_mean` are (width,), and `covariance` is (width, width)."""

    mean: np.ndarray
    covariance: np.ndarray
    template_mean: np.ndarray
    """Where `word : definition` templates lie. They are moved from there to `mean`."""

    def spread(self, axes: np.ndarray) -> np.ndarray:
        """The sample's standard deviation along each of (axes, width)."""
        return np.sqrt(np.maximum(((axes @ self.covariance) * axes).sum(axis=-1), 0))

    def whiten(self, offsets: np.ndarray) -> np.ndarray:
        """Unit vectors for offsets from the mean, with the sample's large directions shrunk."""
        return unit(offsets @ self._whitening)

    @cached_property
    def _whitening(self) -> np.ndarray:
        width = len(self.mean)
        ridge = SHRINKAGE * np.trace(self.covariance) / width * np.eye(width)
        # Any square root of the inverse gives the same cosines, and Cholesky's is the quickest.
        return np.linalg.inv(np.linalg.cholesky(self.covariance + ridge)).T.astype(np.float32)


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12)


def load_reference(embedder: Embedder, dictionary: Dictionary) -> Reference:
    source = embedder.source | {"dictionary": dictionary.identity}
    arrays = store.cached("reference", source, lambda: measure(embedder, dictionary)).arrays
    upper = np.zeros((len(arrays["mean"]),) * 2, np.float32)
    upper[np.triu_indices_from(upper)] = arrays["covariance"]
    return Reference(arrays["mean"], upper + np.triu(upper, 1).T, arrays["template_mean"])


def measure(embedder: Embedder, dictionary: Dictionary) -> store.Stored:
    """The sample's statistics, with only the upper half of the symmetric covariance."""
    examples, templates = _sample(embedder, dictionary)
    if len(examples) < MIN_EXAMPLES:
        raise InputError(
            f"Scores need a reference sample of at least {MIN_EXAMPLES} example sentences in "
            f"the language '{dictionary.language}'; give a --dictionary that has them."
        )
    vectors = embedder(examples + templates, "Reading the reference sample")
    sample = vectors[: len(examples)]
    sample = sample[~np.isnan(sample[:, 0])]
    covariance = np.cov(sample, rowvar=False).astype(np.float32)
    return store.Stored(
        {
            "mean": sample.mean(axis=0),
            "covariance": covariance[np.triu_indices_from(covariance)],
            "template_mean": np.nanmean(vectors[len(examples) :], axis=0),
        }
    )


def _sample(embedder: Embedder, dictionary: Dictionary) -> tuple[list[Use], list[Use]]:
    """One example each of randomly chosen concepts, and the templates of the first of them."""
    examples: list[Use] = []
    templates: list[Use] = []
    # RandomState's stream is frozen across NumPy's releases, so the sample never changes.
    for concept in np.random.RandomState(0).permutation(dictionary.size):
        for sense, use in concept_examples(dictionary, concept):
            if embedder.sees_context(use):
                examples.append(use)
                templates.append(embedder.template(sense.lemma, sense.definition))
                break
        if len(examples) == EXAMPLES:
            break
    return examples, templates[:TEMPLATES]
