"""A fine-tuned model taken apart: its encoder, its head, and scales at the layer between them."""

import os
from collections.abc import Iterable
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np

from senselens.downstream.answers import Answering
from senselens.downstream.heads import find_head
from senselens.downstream.states import HeadInputs, Text, as_texts, read_first_tokens, read_passages
from senselens.downstream.tasks import task_of
from senselens.encoder.loading import load_model, load_tokenizer
from senselens.errors import InputError, ModelError
from senselens.pipeline import Pipeline
from senselens.scales.builder import SpaceBuilder
from senselens.scales.catalogue import Catalogue, ScaleNames
from senselens.scales.space import Space
from senselens.settings import Dictionaries, Settings

Texts: TypeAlias = Iterable[Text] | HeadInputs
"""Texts or pairs, or the states that `FineTuned.read` has made of them."""

_KINDS = ("ForSequenceClassification", "ForQuestionAnswering")


class FineTuned:
    """A classifier, regressor or extractive question answerer, by name, folder or object.

    With `no_answer`, a question may get the answer `""`. The other options are those of `Lens`,
    but `auto` precision is fp32 here: in 16 bits a close decision may not be the model's own.
    """

    def __init__(
        self,
        model: Any,
        *,
        tokenizer: Any = None,
        no_answer: bool = False,
        scales: Any = None,
        dictionary: Dictionaries | None = None,
        language: str | None = None,
        device: str = "auto",
        precision: str = "auto",
    ) -> None:
        if isinstance(model, str | os.PathLike):
            name = os.fspath(model)
            kind = _kind(name, load_model(name).config.architectures or [])
            model = load_model(name, f"AutoModel{kind}")
        else:
            _kind(type(model).__name__, [parent.__name__ for parent in type(model).__mro__])
        settings = Settings(
            model=model,
            tokenizer=tokenizer,
            decoder_reading="plain",
            layers=-1,
            method="basis",
            scales=scales,
            dictionary=dictionary,
            language=language,
            device=device,
            precision="fp32" if precision == "auto" else precision,
        )
        self.lens = Pipeline(settings)
        self.tokenizer = load_tokenizer(self.lens.encoder.name) if tokenizer is None else tokenizer
        self.task = task_of(model, no_answer=no_answer)
        self.head = find_head(model, self.tokenizer)
        self.builder = self.lens.builder("target" if isinstance(self.task, Answering) else "first")

    def read(self, texts: Texts) -> HeadInputs:
        """Run the encoder. Whatever takes texts takes the result too, and skips that pass."""
        encoder = self.lens.encoder
        if not isinstance(texts, HeadInputs):
            read = read_passages if isinstance(self.task, Answering) else read_first_tokens
            return read(encoder, self.tokenizer, as_texts(texts))
        if texts.model != encoder.fingerprint:
            raise InputError("Another model read these states; give the texts themselves.")
        return texts

    def logits(self, texts: Texts) -> np.ndarray:
        """(texts, outputs), or for questions (tokens, 2)."""
        return self.read(texts).map(self.head.logits)

    def predict(self, texts: Texts) -> np.ndarray:
        """Each text's class name, number or answer, by the model's own head."""
        states = self.read(texts)
        return self.task.predict(self.logits(states), states)

    @property
    def basis(self) -> Space:
        """SensePOLAR's space, from the user's own scales or else the dictionary's antonyms."""
        return self.builder.whole

    def space(self, scales: ScaleNames = None) -> Space:
        """The named scales, or those of the basis, in the directions that `Lens` gives them."""
        return self._projections.build(
            self.lens.catalogue.all() if scales is None else self.catalogue.named(scales)
        )

    @cached_property
    def readable(self) -> Space:
        """What explanations choose from: the user's own scales, or else the core."""
        return self.space("core" if self.catalogue.offers_core else None)

    @cached_property
    def catalogue(self) -> Catalogue:
        """Names mean here what they mean to a `Lens`. In the basis, plain words name a pair."""
        return self.lens.catalogue.for_projection()

    @cached_property
    def _projections(self) -> SpaceBuilder:
        return SpaceBuilder(self.builder.embedder, self.catalogue, "projection", use_saved=False)


def _kind(name: str, architectures: list[str]) -> str:
    for kind in _KINDS:
        if any(architecture.endswith(kind) for architecture in architectures):
            return kind
    raise ModelError(
        f"{name} has no head that classifies texts or answers questions; name a fine-tuned "
        "model, such as distilbert/distilbert-base-uncased-finetuned-sst-2-english."
    )
