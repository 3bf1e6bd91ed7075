"""A trained mapper: forward to definitions, and in reverse to words."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import cached_property

import numpy as np
import torch

from senselens import store
from senselens.arrays import unit
from senselens.definitions.mapper.features import Contexts, Embed, read_contexts
from senselens.definitions.mapper.network import Network, NetworkShape
from senselens.definitions.mapper.words import WordTable, static_vectors
from senselens.encoder import Encoder, Reading, read_vectors, reading_of
from senselens.errors import InputError, StoreError
from senselens.text.uses import Use

ARCHITECTURE = "mapper"

_USES_AT_ONCE = 2048
_WEIGHTS = "mapper."


@dataclass(frozen=True, kw_only=True)
class MapperConfig:
    """Where a mapper's inputs come from. Files store it under the name `recipe`."""

    layers: tuple[int, ...]
    precomputed: bool
    """Whether the layers are the user's own arrays, which the encoder cannot supply."""
    gloss_model: str
    gloss_fingerprint: str
    vocabulary: tuple[str, ...]
    """The words that reverse mapping chooses from."""


@dataclass(frozen=True)
class Mapper:
    network: Network
    config: MapperConfig
    encoder: Encoder
    table: WordTable | None = None

    @property
    def layers(self) -> tuple[int, ...]:
        return self.config.layers

    def __call__(self, uses: Sequence[Use], states: np.ndarray) -> np.ndarray:
        """From states of shape (uses, `layers`, width) to unit vectors: (uses, length)."""
        queries = self.predict(uses, self.contexts(uses, states))
        queries[~Contexts.of(states).readable()] = np.nan
        return queries

    def predict(self, uses: Sequence[Use], contexts: Contexts) -> np.ndarray:
        """The same from contexts that are at hand."""
        queries = np.empty((len(uses), self.network.shape.length), np.float32)
        for first in range(0, len(uses), _USES_AT_ONCE):
            rows = slice(first, first + _USES_AT_ONCE)
            words = self.static([use.target for use in uses[rows]])
            with torch.no_grad():
                queries[rows] = unit(self.network(words, contexts.take(rows)).cpu().numpy())
        return queries

    def reverse(self, contexts: Contexts, keys: np.ndarray, top: int) -> list[tuple[str, ...]]:
        """Equation 2: the words that, put in each context, are mapped nearest to its key.

        `keys` are the definitions' embeddings: (uses, length). A mapper that was trained
        without the static word vector cannot tell words apart, and gives none.
        """
        if not self.network.shape.word_width:
            return [()] * len(keys)
        found, words = [], self._vocabulary_vectors
        with torch.no_grad():
            for transformed, key in zip(self.network.transform(contexts), keys, strict=True):
                mapped = self.network.map(words, transformed.expand(len(words), -1))
                best = np.argsort(-unit(mapped.cpu().numpy()) @ key, kind="stable")[:top]
                found.append(tuple(self.config.vocabulary[row] for row in best))
        return found

    def static(self, words: Sequence[str]) -> np.ndarray:
        return static_vectors(self.encoder, self.table, words)

    def contexts(self, uses: Sequence[Use], states: np.ndarray) -> Contexts:
        """What the network reads of each use. Only what `states` lacks is embedded."""
        shape = self.network.shape
        if self.config.precomputed:
            if states.shape != (len(uses), shape.layers, shape.width):
                raise InputError(
                    "This mapper was trained on precomputed arrays; call it from Python with "
                    f"arrays of shape (uses, {shape.layers}, {shape.width}) from the same source."
                )
            return Contexts.of(states)
        encoder = self._gloss_encoder if shape.inputs == "sentence" else self.encoder
        known = dict(zip(map(reading_of, uses), states, strict=True))
        return read_contexts(shape.inputs, encoder, uses, self.layers, _embed_beside(known))

    def stored(self) -> store.Stored:
        weights = self.network.state_dict()
        arrays = {_WEIGHTS + name: value.cpu().numpy() for name, value in weights.items()}
        info = {"architecture": ARCHITECTURE, "shape": asdict(self.network.shape)}
        if self.table:
            arrays["words"] = self.table.vectors
        words = list(self.table.rows) if self.table else None
        return store.Stored(arrays, info | {"recipe": asdict(self.config), "words": words})

    @cached_property
    def _vocabulary_vectors(self) -> np.ndarray:
        return self.static(self.config.vocabulary)

    @cached_property
    def _gloss_encoder(self) -> Encoder:
        name, main = self.config.gloss_model, self.encoder
        encoder = Encoder(name, device=str(main.device), precision=main.float_precision)
        if not encoder.fingerprint.accepts(self.config.gloss_fingerprint):
            raise StoreError(f"{name} has changed since this mapper was trained; train it again.")
        return encoder


def load_mapper(stored: store.Stored, encoder: Encoder) -> Mapper:
    """Read back what `Mapper.stored` gave."""
    network = Network(NetworkShape(**stored.info["shape"]))
    network.load_state_dict(
        {name: torch.tensor(stored.arrays[_WEIGHTS + name]) for name in network.state_dict()}
    )
    config = stored.info["recipe"]
    config = config | {name: tuple(config[name]) for name in ("layers", "vocabulary")}
    rows = {word: row for row, word in enumerate(stored.info["words"] or ())}
    table = WordTable(rows, stored.arrays["words"]) if rows else None
    return Mapper(network.to(encoder.device).eval(), MapperConfig(**config), encoder, table)


def _embed_beside(known: dict[Reading, np.ndarray]) -> Embed:
    def embed(encoder: Encoder, readings: Sequence[Reading], layers: Sequence[int]) -> np.ndarray:
        missing = [reading for reading in readings if reading not in known]
        found = known | dict(
            zip(missing, read_vectors(encoder, missing, layers).vectors, strict=True)
        )
        return np.array([found[r] for r in readings]).reshape(-1, len(layers), encoder.width)

    return embed
