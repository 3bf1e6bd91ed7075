"""A model's masked-word and next-sentence heads, fed with the encoder's last layer."""

import copy
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import torch

from senselens.encoder import Encoder, Window
from senselens.encoder.loading import load_model, unwrapped
from senselens.errors import ModelError
from senselens.settings import DEFAULT_MODEL, Settings

_MASKED = "AutoModelForMaskedLM"
_NEXT = "AutoModelForNextSentencePrediction"
_NAMES = {_MASKED: "masked-word", _NEXT: "next-sentence"}
_ROWS = 64


class Heads:
    """Each head is loaded when it is first needed."""

    def __init__(self, encoder: Encoder, settings: Settings) -> None:
        self._encoder, self._settings = encoder, settings
        self._loaded: dict[str, Any] = {}

    @property
    def mask(self) -> str:
        """How this model spells its mask."""
        if self._encoder.mask_token is None:
            raise ModelError(f"{self._encoder.name} has no mask; use a model such as BERT.")
        return self._encoder.mask_token

    @cached_property
    def mask_id(self) -> int:
        return self._encoder.windower.tokenizer.encode(self.mask, add_special_tokens=False).ids[-1]

    def load_next_sentence(self) -> None:
        """Raises `ModelError` if the model has no such head."""
        self._head(_NEXT)

    def fillers(self, windows: Sequence[Window]) -> np.ndarray:
        """The probability of every token at each window's one row: (windows, vocabulary)."""
        found = {
            index: row.exp().numpy()
            for indices, rows in self._run(_MASKED, windows)
            for index, row in zip(indices, rows, strict=True)
        }
        return np.array([found[index] for index in range(len(windows))])

    def tokens(self, windows: Sequence[Window], ids: Sequence[int]) -> np.ndarray:
        """The log-probability of the given token at each window's one row: (windows,)."""
        return self._chosen(_MASKED, windows, np.array(ids))

    def follows(self, windows: Sequence[Window]) -> np.ndarray:
        """The log-probability that each window's second text follows its first: (windows,)."""
        return self._chosen(_NEXT, windows, np.zeros(len(windows), int))

    def _chosen(self, kind: str, windows: Sequence[Window], outputs: np.ndarray) -> np.ndarray:
        found = np.empty(len(windows))
        for indices, rows in self._run(kind, windows):
            found[indices] = rows.numpy()[np.arange(len(indices)), outputs[indices]]
        return found

    def _run(
        self, kind: str, windows: Sequence[Window]
    ) -> Iterator[tuple[list[int], torch.Tensor]]:
        """Log-probabilities, for a few windows at a time: a row has the whole vocabulary."""
        encoder = self._encoder
        if windows and encoder.is_modified and isinstance(self._settings.model, torch.nn.Module):
            self._model(kind)
            # A hook may sit on the head as well, so the whole model runs as it is.
            for indices, logits in encoder.logits(windows):
                yield indices, logits.cpu().log_softmax(-1, torch.float64)
            return
        for indices, states in encoder.run(windows, [encoder.depth]):
            head = self._head(kind)
            for first in range(0, len(indices), _ROWS):
                some = states[first : first + _ROWS].to(head.device, head.dtype)
                with torch.no_grad():
                    logits = head(inputs_embeds=some).logits.cpu().reshape(len(some), -1)
                yield indices[first : first + _ROWS], logits.log_softmax(-1, torch.float64)

    def _head(self, kind: str) -> Any:
        """The model with its body taken out. Each family names its head's layers differently."""
        if kind not in self._loaded:
            head = copy.copy(model := self._model(kind))
            head._modules = {**model._modules, model.base_model_prefix: _Body(model.base_model)}
            self._loaded[kind] = head
        return self._loaded[kind]

    def _model(self, kind: str) -> Any:
        given = DEFAULT_MODEL if self._settings.model is None else self._settings.model
        is_object = isinstance(given, torch.nn.Module)
        classes = type(unwrapped(given)).__mro__ if is_object else ()
        if any(each.__name__.endswith(kind.removeprefix("AutoModel")) for each in classes):
            return unwrapped(given)
        lacks = ModelError(
            f"{self._encoder.name} has no trained {_NAMES[kind]} head; "
            "use a model that has one, such as google-bert/bert-base-uncased."
        )
        # A loaded model may have been trained further, and then its name finds the wrong head.
        if is_object:
            raise lacks
        try:
            return load_model(self._encoder.name, kind, self._encoder.revision)
        except ModelError as error:
            raise lacks from error


class _Body(torch.nn.Module):
    """Stands in for a model's body, and hands on the states that it is given."""

    def __init__(self, body: Any) -> None:
        super().__init__()
        self.pooler = getattr(body, "pooler", None)

    def forward(self, *_: Any, inputs_embeds: torch.Tensor, **__: Any) -> Any:
        from transformers.modeling_outputs import BaseModelOutputWithPooling

        pooled = None if self.pooler is None else self.pooler(inputs_embeds)
        return BaseModelOutputWithPooling(inputs_embeds, pooled)
