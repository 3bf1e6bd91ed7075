"""The core as one model has it: shipped for the default model, and else fitted on first use."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache, cached_property
from typing import Any

import numpy as np

from senselens import store
from senselens.arrays import dequantise, quantise
from senselens.lexicon.senses import Sense
from senselens.scales.core import labels
from senselens.scales.core.aptness import PoleEstimates, SenseAptness, VectorAptness
from senselens.scales.core.table import core_digest, core_rows, wordnet
from senselens.scales.embedder import Embedder

KIND = "core"
SENSES_KIND = "core-senses"
LAYERS_KIND = "core-layers"

# Where a built-in list grades the same quality densely, it gives this much of the direction.
_LIST_SHARE = 0.75
# The dictionary's share in the estimate of a pole, when the target surely has a listed sense.
_SENSE_SHARE = 0.45

ListDirections = Callable[[Sequence[str]], np.ndarray]
"""From names of built-in lists to their directions: (names, width)."""


class FittedCore:
    """The directions of the core scales, and the estimates of when they apply."""

    def __init__(self, embedder: Embedder, list_directions: ListDirections) -> None:
        self.embedder, self._list_directions = embedder, list_directions
        self.names = list(core_rows())
        self.has_aptness = not embedder.together
        """A sweep over layers and a saved space need, and have, only the directions."""

    @property
    def source(self) -> dict[str, Any]:
        return self.embedder.source | {"labels": core_digest()}

    @cached_property
    def directions(self) -> np.ndarray:
        """Toward the high poles, in the order of `names`: (scales, width)."""
        if not self.embedder.together:
            return self._stored.arrays["directions"].astype(np.float32)
        if shipped := store.shipped(LAYERS_KIND, self.source | {"layers": "each"}):
            return dequantise(shipped.arrays, str(*self.embedder.layers))

        def build() -> store.Stored:
            return store.Stored({"directions": self.fit_directions(self.read())})

        return self.embedder.encoder.cached(LAYERS_KIND, self.source, build).arrays["directions"]

    @cached_property
    def agreement(self) -> dict[str, float]:
        """By scale, Spearman's correlation with the grades of words left out of the fit."""
        return dict(self._stored.info["agreement"])

    @cached_property
    def poles(self) -> np.ndarray:
        """The mean vector of the senses at each pole: (scales, 2, width)."""
        arrays = self._stored.arrays
        return (dequantise(arrays, "poles") + arrays["centre"]).reshape(len(self.names), 2, -1)

    def adopt(self, names: list[str], directions: np.ndarray) -> None:
        """Take a saved space's directions, so that its scores outlast changes to the labels."""
        self.names, self.directions, self.has_aptness = names, directions, False

    def estimates(
        self, vectors: np.ndarray, senses: Sequence[Mapping[Sense, float]] = ()
    ) -> PoleEstimates:
        """Which poles suit each of (uses, width), given any probabilities of the uses' senses."""
        found = self._by_vector(vectors)
        listed = {sense: None for chances in senses for sense in chances}
        known = {sense: own for sense in listed if (own := wordnet().keyed(sense.key))}
        if not known:
            return found
        by_sense = _sense_aptness()(list(known.values()))
        shares = _SENSE_SHARE * np.array([[its.get(s, 0) for s in known] for its in senses], "f4")
        rest = 1 - shares.sum(axis=1)[:, None, None]
        return PoleEstimates(
            rest * found.probability + np.tensordot(shares, by_sense.probability, 1),
            rest * found.salience + np.tensordot(shares, by_sense.salience, 1),
        )

    @property
    def base_rates(self) -> np.ndarray:
        """Each pole's mean salience over all labelled senses: (scales, 2)."""
        return self._stored.arrays["base_rates"].reshape(-1, 2)

    def read(self) -> labels.LabelledVectors:
        return labels.embed_labels(self.embedder, labels.read_labels())

    def fit(self) -> store.Stored:
        """All that is kept of the core, straight from the model."""
        from senselens.scales.core.positions import held_out_agreement  # only a fit needs SciPy

        data = self.read()
        directions = self.fit_directions(data)
        # Only their proportions matter, and near 1 they cannot overflow in 16 bits.
        directions /= np.maximum(np.abs(directions).max(axis=1, keepdims=True), 1e-30)
        arrays = VectorAptness.fit(data) | {"directions": directions.astype(np.float16)}
        arrays |= quantise(data.pole_means(), "poles", compress=True)
        agreement = dict(zip(core_rows(), held_out_agreement(data).tolist(), strict=True))
        return store.Stored(arrays, {"agreement": agreement})

    def fit_directions(self, data: labels.LabelledVectors) -> np.ndarray:
        """Directions along which the labelled senses have unit variance: (scales, width)."""
        from senselens.scales.core.positions import fit_directions

        def standardised(axes: np.ndarray) -> np.ndarray:
            return axes / np.maximum((data.means @ axes.T).std(axis=0), 1e-12)[:, None]

        directions = standardised(fit_directions(data))
        lists = {at: row["list"] for at, row in enumerate(core_rows().values()) if row["list"]}
        listed = standardised(self._list_directions(list(lists.values())))
        directions[list(lists)] += _LIST_SHARE * (listed - directions[list(lists)])
        return standardised(directions)

    @cached_property
    def _stored(self) -> store.Stored:
        return self.embedder.encoder.cached(KIND, self.source, self.fit)

    @cached_property
    def _by_vector(self) -> VectorAptness:
        return VectorAptness(self._stored.arrays)


def stored_by_layer(cores: Sequence[FittedCore]) -> store.Stored:
    """The directions of each single layer's core, as the package ships them."""
    arrays: dict[str, np.ndarray] = {}
    for core in cores:
        arrays |= quantise(
            core.fit_directions(core.read()), str(*core.embedder.layers), compress=True
        )
    return store.Stored(arrays)


def senses_source() -> dict[str, Any]:
    return {"labels": core_digest(), "dictionary": wordnet().identity}


def fit_senses() -> store.Stored:
    """What WordNet says of the poles. No model is involved, so one fit serves them all."""
    return store.Stored(SenseAptness.fit(labels.read_labels()))


@cache
def _sense_aptness() -> SenseAptness:
    return SenseAptness(store.cached(SENSES_KIND, senses_source(), fit_senses).arrays)
