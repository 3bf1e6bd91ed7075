"""The reference sample, whose mean is a score's zero and whose spread is its unit."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from senselens import store
from senselens.arrays import unit
from senselens.errors import InputError
from senselens.lexicon.dictionary import Dictionary
from senselens.progress import notice
from senselens.reference_sample import MIN_WORDS, reference_sample
from senselens.scales.embedder import Embedder

SHRINKAGE = 1.0


@dataclass(frozen=True)
class ReferenceStatistics:
    """`mean` and `template_mean` are (width,), and `covariance` is (width, width)."""

    mean: np.ndarray
    covariance: np.ndarray
    template_mean: np.ndarray
    """Where `word : definition` templates lie. They are moved from there to `mean`."""

    @classmethod
    def of(cls, stored: store.Stored) -> "ReferenceStatistics":
        mean = stored.arrays["mean"]
        upper = np.zeros((len(mean), len(mean)), np.float32)
        upper[np.triu_indices_from(upper)] = stored.arrays["covariance"]
        return cls(mean, upper + np.triu(upper, 1).T, stored.arrays["template_mean"])

    def stored(self) -> store.Stored:
        """The covariance is symmetric, so its upper half is enough."""
        upper = self.covariance[np.triu_indices_from(self.covariance)]
        arrays = {"mean": self.mean, "covariance": upper, "template_mean": self.template_mean}
        return store.Stored(arrays)

    def spread(self, axes: np.ndarray) -> np.ndarray:
        """The sample's standard deviation along each of (axes, width)."""
        return np.sqrt(np.maximum(((axes @ self.covariance) * axes).sum(axis=-1), 0))

    def standardise(self, axes: np.ndarray) -> np.ndarray:
        """The axes at the lengths that give the sample's scores a standard deviation of 1."""
        spread = self.spread(axes)[..., None]
        return np.divide(axes, spread, out=np.zeros_like(axes), where=spread > 0)

    def correlations(self, axes: np.ndarray, others: np.ndarray) -> np.ndarray:
        """How the sample's scores on two sets of axes correlate: (axes, others)."""
        return self.standardise(axes) @ self.covariance @ self.standardise(others).T

    def whiten(self, offsets: np.ndarray) -> np.ndarray:
        """Unit vectors for offsets from the mean, with the sample's large directions shrunk."""
        return unit(offsets @ self._whitening)

    @cached_property
    def _whitening(self) -> np.ndarray:
        width = len(self.mean)
        ridge = SHRINKAGE * np.trace(self.covariance) / width * np.eye(width)
        # Any square root of the inverse gives the same cosines, and Cholesky's is the quickest.
        return np.linalg.inv(np.linalg.cholesky(self.covariance + ridge)).T.astype(np.float32)


def load_reference(embedder: Embedder, dictionary: Dictionary) -> ReferenceStatistics:
    source = embedder.source | {"dictionary": dictionary.identity}
    stored = embedder.encoder.cached("reference", source, lambda: measure(embedder, dictionary))
    return ReferenceStatistics.of(stored)


def measure(embedder: Embedder, dictionary: Dictionary) -> store.Stored:
    examples, templates = reference_sample(embedder.encoder, dictionary, embedder.pooling)
    if not any(use.lemma for use in examples):  # a dictionary's own examples have theirs
        notice(
            f"There are too few example sentences in '{dictionary.language}', so the scores' zero "
            "and unit come from a fixed sample of the language's words."
        )
    vectors = embedder.sample(examples + templates, "Reading the reference sample")
    sample = vectors[: len(examples)]
    sample = sample[~np.isnan(sample[:, 0])]
    if len(sample) < MIN_WORDS:
        raise InputError(
            f"{embedder.encoder.name} cannot read the language '{dictionary.language}'; "
            "choose a model that can with `model`."
        )
    covariance = np.cov(sample, rowvar=False).astype(np.float32)
    template_mean = np.nanmean(vectors[len(examples) :], axis=0)
    return ReferenceStatistics(sample.mean(axis=0), covariance, template_mean).stored()
