"""A trained matcher and its file."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Protocol

import numpy as np

from senselens import store
from senselens.definitions.calibration import Calibration
from senselens.definitions.headwords import Readout
from senselens.definitions.mapper import load_mapper
from senselens.definitions.matchers import GroupScores, cosine_scores
from senselens.definitions.matchers.index import Index
from senselens.definitions.matchers.towers import ARCHITECTURE, UseTower
from senselens.encoder import Encoder
from senselens.lexicon.dictionary import Dictionary
from senselens.lexicon.senses import Sense
from senselens.text.uses import Use

KIND = "matcher"


class QueryModel(Protocol):
    """The trained part that reads a use."""

    @property
    def layers(self) -> tuple[int, ...]: ...

    def __call__(self, uses: Sequence[Use], states: np.ndarray) -> np.ndarray:
        """From states of shape (uses, layers, width) to unit vectors: (uses, length)."""

    def stored(self) -> store.Stored:
        """Its weights. `info["architecture"]` says which class reads them back."""


@dataclass(frozen=True)
class TrainedMatcher:
    """Holds every concept's key, so whatever encoded the definitions is not needed again."""

    model: QueryModel
    concepts: Index
    calibration: Calibration
    readout: Readout | None = None

    @property
    def layers(self) -> tuple[int, ...]:
        return self.model.layers

    def queries(self, uses: Sequence[Use], states: np.ndarray) -> np.ndarray:
        return self.model(uses, states)

    def keys(self, senses: Sequence[Sense]) -> np.ndarray:
        return self.concepts.keys(np.array([sense.concept for sense in senses], np.int64))

    def scores(
        self, dictionary: Dictionary, uses: Sequence[Use], states: np.ndarray, queries: np.ndarray
    ) -> Iterator[GroupScores]:
        return cosine_scores(self, dictionary, uses, queries)

    def index(self, *, build: bool) -> Index:
        return self.concepts

    def save(self, path: Path, encoder: Encoder, dictionary: Dictionary) -> None:
        model = self.model.stored()
        readout = asdict(self.readout) if self.readout else {}
        arrays = model.arrays | self.concepts.arrays("index")
        arrays |= {f"readout.{name}": array for name, array in readout.items()}
        info = model.info | {"calibration": asdict(self.calibration), "model_name": encoder.name}
        store.save(path, KIND, _source(encoder, dictionary), store.Stored(arrays, info))


def load_matcher(path: Path, encoder: Encoder, dictionary: Dictionary) -> TrainedMatcher:
    """A saved matcher, which must have been trained for this model and dictionary."""
    return restore_matcher(store.load(path, KIND, _source(encoder, dictionary)), encoder)


def _source(encoder: Encoder, dictionary: Dictionary) -> store.Source:
    return {"model": encoder.fingerprint, "dictionary": dictionary.identity}


def restore_matcher(stored: store.Stored, encoder: Encoder) -> TrainedMatcher:
    index, readout = Index.named("index", stored.arrays), _taken("readout", stored.arrays)
    return TrainedMatcher(
        _query_model(stored, encoder),
        index,
        Calibration(**stored.info["calibration"]),
        Readout(**readout) if readout else None,
    )


def _taken(prefix: str, arrays: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    names = [name for name in arrays if name.startswith(f"{prefix}.")]
    return {name.removeprefix(f"{prefix}."): arrays.pop(name) for name in names}


def _query_model(stored: store.Stored, encoder: Encoder) -> QueryModel:
    if stored.info["architecture"] == ARCHITECTURE:
        return UseTower.restore(stored)
    return load_mapper(stored, encoder)
