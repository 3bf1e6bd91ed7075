"""The plain pass, through transformers' own forward, for every other model."""

import copy
from collections.abc import Sequence

import torch
from torch.nn.utils.rnn import pad_sequence

from senselens.encoder.batch import Batch
from senselens.encoder.loading import Checkpoint


class PaddedPass:
    def __init__(self, checkpoint: Checkpoint, device: torch.device, dtype: torch.dtype) -> None:
        module = checkpoint.module
        # A copy of the structure that shares the weights' memory: moving it, converting it and
        # switching off dropout then leave the user's own model as it was.
        shared = {id(p): torch.nn.Parameter(p.detach(), False) for p in module.parameters()}
        self._module = copy.deepcopy(module, shared).eval().to(device)
        if dtype == torch.float32:
            self._module.float()
        self._dtype = dtype
        self._typed = (checkpoint.config.get("type_vocab_size") or 0) > 1
        self._padding_id = checkpoint.config.get("pad_token_id") or 0
        self.word_vectors = self._module.get_input_embeddings().weight

    def __call__(self, batch: Batch, layers: Sequence[int]) -> torch.Tensor:
        """The states of the batch's rows: (rows, layers, width)."""

        def pad(flat: torch.Tensor, value: int = 0) -> torch.Tensor:
            return pad_sequence(list(flat.split(batch.lengths)), True, value)

        mask = pad(torch.ones_like(batch.ids))
        inputs = {"input_ids": pad(batch.ids, self._padding_id), "attention_mask": mask}
        if self._typed:
            inputs["token_type_ids"] = pad(batch.types)
        with torch.autocast(mask.device.type, self._dtype, enabled=self._dtype != torch.float32):
            hidden = self._module(**inputs, output_hidden_states=True, return_dict=True)
        window, position = mask.nonzero()[batch.rows].T
        states = [hidden.hidden_states[layer][window, position].float() for layer in layers]
        return torch.stack(states, dim=1)
