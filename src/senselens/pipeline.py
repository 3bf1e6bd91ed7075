"""One model and one dictionary, with the scales and the matcher that are built from them."""

from __future__ import annotations

from dataclasses import replace
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from senselens import store
from senselens.errors import InputError
from senselens.lexicon.dictionary import Dictionary, lens_dictionary
from senselens.progress import notice
from senselens.record import Record
from senselens.scales.catalogue import Catalogue, ScaleNames
from senselens.scales.files.saved import saved_path
from senselens.settings import (
    DEFAULT_METHOD,
    DEFAULT_MODEL,
    POOLINGS,
    READINGS,
    Settings,
    check_choice,
)

if TYPE_CHECKING:  # these import torch, which a study of stored scores does not need
    from senselens.definitions import Definer
    from senselens.encoder import Encoder
    from senselens.scales.builder import SpaceBuilder
    from senselens.scales.framing.builder import FramingBuilder
    from senselens.scales.space import Space


class Pipeline:
    """What every command reads with. Each part is loaded when it is first needed.

    `Lens` adds the commands. Code below `Lens` takes a `Pipeline`.
    """

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self._builders: dict[str, SpaceBuilder] = {}

    @classmethod
    def from_settings(cls, settings: Settings) -> Self:
        """One that has loaded nothing yet."""
        made = cls.__new__(cls)
        Pipeline.__init__(made, settings)
        return made

    def __reduce__(self) -> tuple[Any, ...]:
        """Only the settings are pickled, so another process loads its own model."""
        return type(self).from_settings, (self.settings.portable(),)

    def with_model(self, model: Any) -> Pipeline:
        """The same dictionary and scales, without the settings that belong to this one's model."""
        own = self.catalogue.own or None  # the scales of a saved space, but not its vectors
        unset: dict[str, Any] = dict.fromkeys(("tokenizer", "revision", "layers", "matcher"))
        return Pipeline(replace(self.settings, model=model, scales=own, **unset))

    @property
    def method(self) -> str:
        """`projection` or `basis`."""
        return self.settings.method or DEFAULT_METHOD

    @cached_property
    def dictionary(self) -> Dictionary:
        """The dictionary that gives senses and word forms."""
        return lens_dictionary(self.settings)

    @cached_property
    def catalogue(self) -> Catalogue:
        """Every scale that can be asked for by name."""
        return Catalogue(self.dictionary, self.settings)

    @cached_property
    def encoder(self) -> Encoder:
        """The loaded model."""
        from senselens.encoder import Encoder

        settings = self.settings
        encoder = Encoder(
            DEFAULT_MODEL if settings.model is None else settings.model,
            tokenizer=settings.tokenizer,
            revision=settings.revision,
            decoder_reading=settings.decoder_reading,
            device=settings.device,
            precision=settings.precision,
            context_sentences=settings.context_sentences,
            made_with=(self._saved_space or _made_from(settings.matcher)).get("model"),
        )
        if settings.model is None and (language := self.dictionary.language) != "en":
            notice(f"The default model knows only English; name a `model` that knows {language!r}.")
        if encoder.sees_only_left:
            notice(
                f"{encoder.name} reads left to right, so words after the target have no "
                "effect, and a target that opens its text has no context at all."
            )
        return encoder

    @cached_property
    def layers(self) -> tuple[int, ...]:
        """The layers whose states are averaged. SensePOLAR's basis reads the second-to-last."""
        from senselens.scales.layer_check import default_layers

        layers = self.settings.layers
        if layers is None and self.encoder.fingerprint.accepts(self._saved_space.get("model")):
            layers = self._saved_space.get("layers")
        if layers is None and self.method != "basis":
            return default_layers(self.encoder)
        return self.encoder.layers(-2 if layers is None else layers)

    @cached_property
    def _saved_space(self) -> store.Source:
        """What the user's saved space was made with, if there is one."""
        return _made_from(saved_path(self.settings.scales))

    @cached_property
    def definer(self) -> Definer:
        """What ranks a use's definitions."""
        from senselens.definitions import Definer

        matcher = self.settings.matcher
        return Definer(self.encoder, self.dictionary, layers=self.layers, matcher=matcher)

    @property
    def record(self) -> Record:
        """What every result depends on, as JSON values."""
        return self.encoder.record | {
            "dictionary": self.dictionary.identity,
            "language": self.dictionary.language,
            "layers": list(self.layers),
            "method": self.method,
        }

    @cached_property
    def framing(self) -> FramingBuilder:
        """What makes the spaces of the framing reading."""
        from senselens.scales.framing.builder import FramingBuilder

        return FramingBuilder(self.builder())

    def space(
        self, scales: ScaleNames = None, *, pooling: str = "target", reading: str = "word"
    ) -> Space:
        """The named scales, or else the user's own or the built-in ones, as this model has them.

        For whole texts, `pooling` is `mean` (of the tokens) or `first` (token). A space for the
        `reading` of `framing` scores what a text says of its target, and not the word itself.
        """
        return self.builder_for(reading, pooling).space(self.catalogue.named(scales))

    def builder_for(self, reading: str, pooling: str = "target") -> SpaceBuilder | FramingBuilder:
        """What makes the spaces of a reading."""
        check_choice("reading", reading, READINGS)
        if reading == "word":
            return self.builder(pooling)
        if pooling != "target":
            raise InputError("Framing is read of a target, and a whole text has none.")
        return self.framing

    def builder(self, pooling: str = "target") -> SpaceBuilder:
        """What makes the spaces of one way of pooling."""
        from senselens.scales.builder import SpaceBuilder
        from senselens.scales.embedder import Embedder

        check_choice("pooling", pooling, POOLINGS)
        if pooling not in self._builders:
            catalogue = self.catalogue  # a faulty file of scales is reported before the model loads
            embedder = Embedder(self.encoder, self.layers, pooling)
            self._builders[pooling] = SpaceBuilder(embedder, catalogue, self.method)
        return self._builders[pooling]


def _made_from(path: str | PathLike[str] | None) -> store.Source:
    return store.source_of(Path(path).expanduser()) if path else {}
