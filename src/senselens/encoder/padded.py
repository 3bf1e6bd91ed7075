"""The model's own forward pass, for every model that no faster pass is shown to equal."""

import copy
import inspect
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from threading import RLock
from typing import Any

import torch
from torch.nn import functional as F
from torch.nn.utils.rnn import pad_sequence

from senselens.encoder.batch import Batch
from senselens.encoder.loading import Checkpoint
from senselens.encoder.modifications import collects_states

_borrowing = RLock()


class PaddedPass:
    """A modified model runs as the very object that the user gave, on its own device.

    A copy would lose whatever its hooks refer to.
    """

    def __init__(self, checkpoint: Checkpoint, device: torch.device, dtype: torch.dtype) -> None:
        self._is_borrowed = bool(checkpoint.modifications)
        module = checkpoint.module
        self._module = module if self._is_borrowed else _converted(module, device, dtype)
        self._dtype = dtype
        self._typed = (checkpoint.config.get("type_vocab_size") or 0) > 1
        self._padding_id = checkpoint.config.get("pad_token_id") or 0
        self._has_decoder = self._is_borrowed and module.config.is_encoder_decoder
        takes_cache = "use_cache" in inspect.signature(module.forward).parameters
        self._options = {"use_cache": False} if takes_cache and not self._is_borrowed else {}
        assert checkpoint.word_vectors is not None
        self.word_vectors = checkpoint.word_vectors

    def __call__(self, batch: Batch, layers: Sequence[int] | None) -> torch.Tensor:
        """The states of the batch's rows: (rows, layers, width). None stands for all layers."""
        output = self._forward(batch, output_hidden_states=True)
        prefix = "encoder_" if self._has_decoder else ""
        hidden = list(output[f"{prefix}hidden_states"])
        # A hook on the whole model changes only this.
        hidden[-1] = output.get(f"{prefix}last_hidden_state", hidden[-1])
        width = max(each.shape[-1] for each in hidden)
        chosen = hidden if layers is None else [hidden[layer] for layer in layers]
        states = [_at_rows(each, batch).float() for each in chosen]
        # OPT-350m's last layer is narrower than its others.
        return torch.stack([F.pad(each, (0, width - each.shape[-1])) for each in states], dim=1)

    def padding_with(self, token: int) -> "PaddedPass":
        other = copy.copy(self)
        other._padding_id = token
        return other

    def logits(self, batch: Batch) -> torch.Tensor:
        """What a modified model's own head gives for windows of one row: (windows, outputs)."""
        logits = self._forward(batch)["logits"]
        return logits if logits.ndim == 2 else _at_rows(logits, batch)

    def _forward(self, batch: Batch, **options: bool) -> Any:
        def pad(flat: torch.Tensor, value: int = 0) -> torch.Tensor:
            return pad_sequence(list(flat.split(batch.lengths)), True, value)

        ids = pad(batch.ids, self._padding_id)
        inputs = {"input_ids": ids, "attention_mask": pad(torch.ones_like(batch.ids))}
        if self._typed and batch.types.any():
            inputs["token_type_ids"] = pad(batch.types)
        if self._has_decoder:
            inputs["decoder_input_ids"] = ids[:, :1]
        is_mixed = self._dtype != torch.float32
        with torch.autocast(ids.device.type, self._dtype, enabled=is_mixed), self._for_reading():
            return self._module(**inputs, **self._options, **options, return_dict=True)

    @contextmanager
    def _for_reading(self) -> Iterator[None]:
        """Switch off a borrowed model's dropout, and collect each state after the user's hooks."""
        if not self._is_borrowed:
            yield
            return
        with _borrowing:
            training = [module for module in self._module.modules() if module.training]
            for module in self._module.modules():
                module.training = False
                for key, hook in list(module._forward_hooks.items()):
                    if collects_states(hook):
                        module._forward_hooks.move_to_end(key)
            try:
                yield
            finally:
                for module in training:
                    module.training = True


def _converted(module: Any, device: torch.device, dtype: torch.dtype) -> Any:
    """A copy of the structure that shares the weights' memory wherever they need no converting.

    Autocast takes fp32 weights or those of its own type, but not the other 16-bit type.
    """

    def converted(weight: torch.Tensor) -> torch.nn.Parameter:
        kept = weight.dtype == torch.float32 or not weight.is_floating_point()
        return torch.nn.Parameter(weight.detach().to(device, None if kept else dtype), False)

    made = copy.deepcopy(module, {id(each): converted(each) for each in module.parameters()})
    made.eval().to(device)
    return made.float() if dtype == torch.float32 else made


def _at_rows(padded: torch.Tensor, batch: Batch) -> torch.Tensor:
    """(windows, tokens, ...) to (rows, ...). Prompt tuning puts tokens of its own in front."""
    lengths = torch.tensor(batch.lengths, device=batch.rows.device)
    window = torch.searchsorted(lengths.cumsum(0), batch.rows, right=True)
    position = batch.positions[batch.rows] + padded.shape[1] - max(batch.lengths)
    return padded[window.to(padded.device), position.to(padded.device)].to(batch.rows.device)
